//! Functions from values to a value.

use std::marker::PhantomData;

use flinkc_core::Context;
use flinkc_functions::declaration::Site;
use flinkc_functions::user::{Callable, Encoded};

use super::{Apply, Signature, for_each_arity, guarded};
use crate::convert::{Returned, Shape, argument};
use crate::{FromSql, Result, SqlType, ToSql};

/// A Rust function or closure that SQL can call: it takes up to 12 [`FromSql`] values, and returns a [`ToSql`] one.
///
/// The compiler infers `S`. The crate's documentation describes NULL and errors.
#[diagnostic::on_unimplemented(
    message = "this is not a function that SQL can call",
    note = "each parameter and the result must be the Rust type of a SQL type, such as `i32`, `&str` or `Option<f64>`"
)]
pub trait ScalarFunction<S>: Send + Sync + 'static {
    #[doc(hidden)]
    const SIGNATURE: Signature;

    #[doc(hidden)]
    fn invoke<'a>(&self, cx: &'a Context, site: &Site, arguments: &[Encoded<'_>]) -> Result<Encoded<'a>>;
}

macro_rules! scalar_function {
    ($($T:ident)*) => {
        #[allow(non_snake_case, unused_mut, unused_variables)]
        impl<F, R: SqlType, $($T: FromSql),*> ScalarFunction<fn($($T),*) -> R> for F
        where
            F: Fn($($T),*) -> R + Send + Sync + 'static,
            F: for<'a> Apply<($($T::Item<'a>,)*), Output: ToSql>,
        {
            const SIGNATURE: Signature = Signature { input: Shape::Row(&[$($T::SHAPE),*]), output: R::SHAPE };

            #[inline]
            fn invoke<'a>(&self, cx: &'a Context, site: &Site, arguments: &[Encoded<'_>]) -> Result<Encoded<'a>> {
                let (mut values, mut result) = (site.rest(0, arguments).iter(), None);
                $(let Some($T) = argument::<$T>(values.next().flatten())? else { return Ok(None) };)*
                self.apply(($($T,)*)).write(site.result(), Returned(cx, &mut result))?;
                Ok(result)
            }
        }
    };
}
for_each_arity!(scalar_function);

/// A scalar function as kernels call it.
pub struct Scalar<F, S> {
    /// What it takes and gives.
    pub signature: Signature,
    function: F,
    inferred: PhantomData<fn() -> S>,
}

impl<F: ScalarFunction<S>, S> Scalar<F, S> {
    /// Wraps a function.
    pub const fn new(function: F) -> Self {
        Self { signature: F::SIGNATURE, function, inferred: PhantomData }
    }
}

impl<F: ScalarFunction<S>, S> Callable for Scalar<F, S> {
    #[inline]
    fn call<'a>(&self, cx: &'a Context, site: &'a Site, arguments: &[Encoded<'a>]) -> Result<Encoded<'a>> {
        guarded(|| self.function.invoke(cx, site, arguments))
    }
}
