//! The `flinkc` crate as a program uses it: the macro, the JIT, build scripts and user functions.

#![deny(unsafe_code)]

mod aggregates;
mod allocations;
mod building;
mod embedded;
mod examples;
mod functions;
mod jit;
mod process;
mod rustc;
mod snapshots;
mod table_api;
mod table_functions;
mod time;
mod types;
mod workers;

use flinkc::{Changes, Record};

/// Each change as its kind, and what `show` makes of its row.
fn shown<'a, R: Record>(changes: Changes<'a, R>, show: impl Fn(R::Ref<'a>) -> String) -> Vec<String> {
    changes.map(|change| format!("{} {}", change.kind, show(change.row))).collect()
}
