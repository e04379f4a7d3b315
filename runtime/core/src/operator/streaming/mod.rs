//! The operators that keep their result up to date under any changes, with all their memory in keyed state.
//!
//! Each takes a row back only after it has emitted it, and before it emits the row that replaces it.

mod aggregate;
mod coalesce;
mod deduplicate;
mod join;
mod over;
mod short_top_n;
pub(super) mod top_n;
mod upsert;

pub use aggregate::{AggregateOptions, GroupAggregate};
pub use coalesce::{Coalesce, Hold};
pub use deduplicate::Deduplicate;
pub use join::StreamJoin;
pub use over::StreamOver;
pub use short_top_n::ShortTopN;
pub use top_n::{RankOptions, TopN};
pub use upsert::{MaterializeUpserts, Normalize};

use super::keys::Keys;
