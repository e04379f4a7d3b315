//! Every test that needs more than one crate. They share one binary, since linking is most of their build time.
//!
//! | variable | effect |
//! | --- | --- |
//! | `FLINKC_FULL=1` | runs the whole of each slow suite, in place of a quick slice |
//! | `FLINKC_CASES=REGEX` | runs the conformance cases and snapshots whose `file/name` matches |
//! | `FLINKC_SEED=NUMBER` | draws other random expressions and damaged scripts |
//! | `UPDATE_EXPECT=1` | rewrites the snapshots, the generated part of `docs/functions.md`, and what the manual's commands print |

mod aggregates;
mod build;
mod command;
mod conformance;
#[cfg(all(unix, feature = "server-tests"))]
mod connectors;
mod differential;
mod examples;
mod expressions;
mod files;
mod help;
mod hostile_text;
mod inferred;
mod limits;
#[cfg(unix)]
mod manual;
mod monitoring;
mod mutations;
mod optimizer;
mod parallel;
mod recovery;
mod reference;
mod shell;
mod snapshots;
mod spilling;
mod support;
mod testing;
mod time;
mod tpch;
