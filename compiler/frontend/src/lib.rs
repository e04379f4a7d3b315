//! Turns a script into validated logical plans.
//!
//! `sql` parses text into the small tree of `ast`, `validate` resolves that tree's names and types, and `session`
//! applies the statements in order, keeping their definitions in the `catalog`. The Table API builds the same tree.

#[expect(missing_docs, reason = "the parts are named as in SQL")]
pub mod ast;
mod catalog;
mod session;
pub mod sql;
mod validate;

use flinkc_plan::job::Script;
use flinkc_plan::{Result, Span};

pub use crate::session::{Options, Session};

/// Parses and validates a whole script.
pub fn analyze(script: &str, options: &Options) -> Result<Script> {
    let mut session = Session::new(options.clone());
    sql::parse(script, Span::of(script))?.into_iter().try_for_each(|statement| session.apply(statement))?;
    Ok(session.take_script())
}
