//! Functions that users write in Rust.

mod aggregate;
mod scalar;
mod table;

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};

pub use aggregate::{Aggregate, Aggregating, Retract};
use flinkc_core::error::quoted;
pub use scalar::{Scalar, ScalarFunction};
pub use table::{TableFunction, Tabular};

use crate::convert::Shape;
use crate::{Error, Result};

/// What a Rust function takes and gives, to be held against its declaration in SQL.
#[derive(Clone, Copy, Debug)]
pub struct Signature {
    /// The parameters as a row, or the input of an aggregate.
    pub input: Shape,
    /// The result, or one row of a table function.
    pub output: Shape,
}

/// A function applied to a tuple. Unlike `Fn`, a bound on this lets the result borrow from the arguments, or not.
pub trait Apply<Arguments> {
    /// What it returns.
    type Output;

    /// Calls it.
    fn apply(&self, arguments: Arguments) -> Self::Output;
}

/// Invokes a macro once for each number of parameters, with a name for the type of each.
macro_rules! for_each_arity {
    ($implement:ident) => {
        $crate::function::for_each_arity!(@from $implement A B C D E G H I J K L N);
    };
    (@from $implement:ident) => {
        $implement!();
    };
    (@from $implement:ident $First:ident $($T:ident)*) => {
        $implement!($First $($T)*);
        $crate::function::for_each_arity!(@from $implement $($T)*);
    };
}
use for_each_arity;

macro_rules! apply {
    ($($T:ident)*) => {
        #[allow(non_snake_case)]
        impl<F: Fn($($T),*) -> R, R, $($T),*> Apply<($($T,)*)> for F {
            type Output = R;

            #[inline]
            fn apply(&self, ($($T,)*): ($($T,)*)) -> R {
                self($($T),*)
            }
        }
    };
}
for_each_arity!(apply);

/// Runs a user's code, and turns a panic into an error. The kernel adds the call that it came from.
#[inline]
pub(crate) fn guarded<T>(code: impl FnOnce() -> Result<T>) -> Result<T> {
    // An error stops the job, so nothing sees what the code left half done.
    catch_unwind(AssertUnwindSafe(code)).unwrap_or_else(|payload| Err(panicked(&*payload)))
}

#[cold]
fn panicked(payload: &dyn Any) -> Error {
    let text = payload.downcast_ref::<String>().map(String::as_str).or_else(|| payload.downcast_ref().copied());
    Error::new(format!(
        "a function panicked{}",
        text.map_or_else(String::new, |text| format!(" with {}", quoted(text)))
    ))
}
