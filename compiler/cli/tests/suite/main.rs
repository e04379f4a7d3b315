//! Every test that needs more than one crate. They share one binary, since linking is most of their build time.
//!
//! | variable | effect |
//! | --- | --- |
//! | `FLINKC_FULL=1` | runs the whole of each slow suite, in place of a quick slice |
//! | `FLINKC_CASES=REGEX` | runs the conformance cases and snapshots whose `file/name` matches |
//! | `UPDATE_EXPECT=1` | rewrites the snapshots |

mod build;
mod command;
mod conformance;
mod snapshots;
mod support;
