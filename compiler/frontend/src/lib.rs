//! Turns a script into validated logical plans.
//!
//! `sql` parses text into the small tree of `ast`, `validate` resolves that tree's names and types, and `session`
//! applies the statements in order, keeping their definitions in the `catalog`.

mod ast;
mod catalog;
mod session;
mod sql;
mod validate;

use flinkc_plan::Result;
use flinkc_plan::job::Script;

pub use crate::session::Options;
use crate::session::Session;

/// Parses and validates a whole script, without touching any data.
pub fn analyze(script: &str, options: &Options) -> Result<Script> {
    let mut session = Session::new(options);
    sql::parse(script)?.into_iter().try_for_each(|statement| session.apply(statement))?;
    Ok(session.finish())
}
