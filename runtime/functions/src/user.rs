//! How kernels reach the functions that users write in Rust.
//!
//! A call of one is lowered to a declaration of this module. Under the JIT, that passes it on to the
//! [`Implementation`] at its site. Generated Rust calls the method of the same name itself, so that it can be inlined.
//! Arguments and results are in their encoded form.

use std::any::Any;
use std::sync::Arc;

use flinkc_core::operator::{Batched, BatchedTypes};
use flinkc_core::state::Entry;
use flinkc_core::value::Row;
use flinkc_core::{Batch, Context, DataType, Error, Field, Result, RowKind, RowType};
use flinkc_declare::function;

use crate::declaration::{Rest, Site};

/// A value in its encoded form, or NULL.
pub type Encoded<'a> = Option<&'a [u8]>;

/// A scalar function. A table function is one that returns an array of rows.
pub trait Callable: Send + Sync {
    /// Computes the result.
    fn call<'a>(&self, cx: &'a Context, site: &'a Site, arguments: &[Encoded<'a>]) -> Result<Encoded<'a>>;
}

/// An aggregate function, whose accumulator is the object in the entry's slot `at`. The site's first argument is `at`.
pub trait Accumulating: Any + Send + Sync {
    /// Whether it has `retract`.
    fn retracts(&self) -> bool;

    /// Whether it has `merge`.
    fn merges(&self) -> bool {
        true
    }

    /// Counts a row in.
    fn accumulate(&self, cx: &Context, site: &Site, entry: &mut Entry<'_>, at: i32, row: &[Encoded<'_>]) -> Result<()>;

    /// Takes a row back.
    fn retract(&self, cx: &Context, site: &Site, entry: &mut Entry<'_>, at: i32, row: &[Encoded<'_>]) -> Result<()>;

    /// Counts in the rows of another accumulator, given as the bytes that it saved.
    fn merge(&self, cx: &Context, site: &Site, entry: &mut Entry<'_>, at: i32, saved: &[u8]) -> Result<()>;

    /// Computes the result.
    fn result<'a>(&self, cx: &'a Context, site: &Site, entry: &mut Entry<'_>, at: i32) -> Result<Encoded<'a>>;
}

/// A user's function, for code that is compiled at run time.
#[derive(Clone)]
pub enum Implementation {
    /// A scalar or table function.
    Callable(Arc<dyn Callable>),
    /// The same, if it takes many rows at a time.
    Batched(Arc<dyn Batched>),
    /// An aggregate function.
    Accumulating(Arc<dyn Accumulating>),
}

#[function(volatile)]
fn call<'a>(cx: &'a Context, site: &'a Site, arguments: Rest<'a, '_>) -> Result<Option<&'a [u8]>> {
    match site.implementation() {
        Some(Implementation::Callable(function)) => function.call(cx, site, arguments.encoded()),
        Some(Implementation::Batched(function)) => call_alone(&**function, cx, site, arguments.encoded()),
        _ => Err(not_linked()),
    }
}

/// The types of a call with these arguments and this result.
pub fn batched_types(arguments: impl Iterator<Item = DataType>, result: &DataType) -> BatchedTypes {
    let arguments = arguments.enumerate().map(|(index, ty)| Field::new(format!("f{index}"), ty));
    BatchedTypes {
        arguments: RowType::new(arguments.collect()),
        result: RowType::new(vec![Field::new("result", result.clone())]),
    }
}

/// A batch of one row, for a call that cannot have an operator of its own, as in the condition of an outer join.
fn call_alone<'a>(function: &dyn Batched, cx: &'a Context, site: &Site, values: &[Encoded<'_>]) -> Result<Encoded<'a>> {
    let types = batched_types(site.arguments().iter().cloned(), site.result());
    let (mut arguments, mut results) = (Batch::default(), Batch::default());
    let mut row = arguments.begin(types.arguments.layout().fixed_size());
    types.arguments.layout().slots().iter().zip(values).for_each(|(&slot, &value)| row.set_field(slot, value));
    arguments.commit(RowKind::Insert)?;
    function.call(cx, &types, &arguments, &mut results)?;
    Ok(Row::new(&types.result, results.row(0)).get(0).map(|result| &*cx.bytes(result.bytes)))
}

#[function]
fn accumulate(cx: &Context, site: &Site, entry: &mut Entry<'_>, at: i32, arguments: Rest<'_, '_>) -> Result<()> {
    accumulating(site)?.accumulate(cx, site, entry, at, arguments.encoded())
}

#[function]
fn retract(cx: &Context, site: &Site, entry: &mut Entry<'_>, at: i32, arguments: Rest<'_, '_>) -> Result<()> {
    accumulating(site)?.retract(cx, site, entry, at, arguments.encoded())
}

#[function]
fn merge(cx: &Context, site: &Site, entry: &mut Entry<'_>, at: i32, saved: &[u8]) -> Result<()> {
    accumulating(site)?.merge(cx, site, entry, at, saved)
}

#[function]
fn result<'a>(cx: &'a Context, site: &Site, entry: &mut Entry<'_>, at: i32) -> Result<Option<&'a [u8]>> {
    accumulating(site)?.result(cx, site, entry, at)
}

fn accumulating(site: &Site) -> Result<&dyn Accumulating> {
    if let Some(Implementation::Accumulating(function)) = site.implementation() {
        Ok(&**function)
    } else {
        Err(not_linked())
    }
}

/// Constant folding gets this error, and so leaves the call to the job.
fn not_linked() -> Error {
    Error::new("a user function has no Rust code")
}
