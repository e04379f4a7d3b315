//! How kernels reach the functions that users write in Rust.
//!
//! A call of one is lowered to a declaration of this module. Under the JIT, that passes it on to the
//! [`Implementation`] at its site. Generated Rust calls the method of the same name itself, so that it can be inlined.
//! Arguments and results are in their encoded form.

use std::sync::Arc;

use flinkc_core::state::Entry;
use flinkc_core::{Context, Error, Result};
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
pub trait Accumulating: Send + Sync {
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
    /// An aggregate function.
    Accumulating(Arc<dyn Accumulating>),
}

#[function(volatile)]
fn call<'a>(cx: &'a Context, site: &'a Site, arguments: Rest<'a, '_>) -> Result<Option<&'a [u8]>> {
    let Some(Implementation::Callable(function)) = site.implementation() else { return Err(not_linked()) };
    function.call(cx, site, arguments.encoded())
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
