//! Functions from values to rows. To a kernel such a function returns an array of rows, which `UNNEST` then takes apart.

use std::fmt::Display;
use std::marker::PhantomData;

use flinkc_core::row::{Repr, check_size};
use flinkc_core::value::write_array;
use flinkc_core::{Context, Kind};
use flinkc_functions::declaration::Site;
use flinkc_functions::user::{Callable, Encoded};
use smallvec::SmallVec;

use super::{Apply, Signature, for_each_arity, guarded};
use crate::convert::{Place, Returned, Shape, argument, foreign};
use crate::{FromSql, Result, SqlType, ToSql};

/// A Rust function or closure that `LATERAL TABLE` can call. It takes up to 12 [`FromSql`] values, and returns an
/// iterator or a `Vec` of rows, perhaps inside a `Result` or an `Option`.
///
/// A row of one column is a [`ToSql`] value, and a row of several is a tuple. The compiler infers `S`.
#[diagnostic::on_unimplemented(
    message = "this is not a table function that SQL can call",
    note = "it must take the Rust types of SQL types, and return an iterator or a `Vec` of such values or of tuples"
)]
pub trait TableFunction<S>: Send + Sync + 'static {
    #[doc(hidden)]
    const SIGNATURE: Signature;

    #[doc(hidden)]
    fn invoke<'a>(&self, cx: &'a Context, site: &Site, arguments: &[Encoded<'_>]) -> Result<Encoded<'a>>;
}

/// What a table function may return. `Via` only keeps the implementations apart.
///
/// `IntoIterator` would not do: a `Result` is one, and drops its error.
pub trait Rows<Via> {
    /// One row.
    type Row: ToSql;

    /// Each row.
    fn rows(self) -> Result<impl Iterator<Item = Self::Row>>;
}

impl<I: Iterator<Item: ToSql>> Rows<()> for I {
    type Row = I::Item;

    fn rows(self) -> Result<impl Iterator<Item = I::Item>> {
        Ok(self)
    }
}

impl<T: ToSql> Rows<Vec<()>> for Vec<T> {
    type Row = T;

    fn rows(self) -> Result<impl Iterator<Item = T>> {
        Ok(self.into_iter())
    }
}

impl<R: Rows<Via>, Via> Rows<Option<Via>> for Option<R> {
    type Row = R::Row;

    fn rows(self) -> Result<impl Iterator<Item = R::Row>> {
        Ok(self.map(R::rows).transpose()?.into_iter().flatten())
    }
}

impl<R: Rows<Via>, E: Display, Via> Rows<Result<Via>> for Result<R, E> {
    type Row = R::Row;

    fn rows(self) -> Result<impl Iterator<Item = R::Row>> {
        self.map_err(foreign)?.rows()
    }
}

macro_rules! table_function {
    ($($T:ident)*) => {
        #[allow(non_snake_case, unused_mut, unused_variables)]
        impl<F, R: Rows<Via>, Via, $($T: FromSql),*> TableFunction<fn(Via, $($T),*) -> R> for F
        where
            F: Fn($($T),*) -> R + Send + Sync + 'static,
            F: for<'a> Apply<($($T::Item<'a>,)*), Output: Rows<Via>>,
        {
            const SIGNATURE: Signature = Signature { input: Shape::Row(&[$($T::SHAPE),*]), output: R::Row::SHAPE };

            #[inline]
            fn invoke<'a>(&self, cx: &'a Context, site: &Site, arguments: &[Encoded<'_>]) -> Result<Encoded<'a>> {
                let mut values = site.rest(0, arguments).iter();
                $(let Some($T) = argument::<$T>(values.next().flatten())? else { return Ok(None) };)*
                collect(cx, site, self.apply(($($T,)*)).rows()?).map(Some)
            }
        }
    };
}
for_each_arity!(table_function);

/// Encodes the rows as an array. The limit on a value's size ends an endless iterator.
fn collect<'a>(cx: &'a Context, site: &Site, rows: impl Iterator<Item: ToSql>) -> Result<&'a [u8]> {
    let Kind::Array(ty) = &site.result().kind else { unreachable!("a table function gives an array") };
    let has_one_column = matches!(&ty.kind, Kind::Row(row) if row.fields().len() == 1);
    let (mut packed, mut size) = (SmallVec::<[Encoded<'a>; 32]>::new(), 0);
    for row in rows {
        let mut encoded = None;
        let place = Returned(cx, &mut encoded);
        if has_one_column { place.row(ty, |fields| fields.push(&row)) } else { row.write(ty, place) }?;
        size += Repr::Bytes.width() + encoded.map_or(0, <[u8]>::len);
        check_size(size).map_err(|error| error.with_help("all rows of one call of a table function count as one"))?;
        packed.push(encoded);
    }
    Ok(cx.build(|buffer| write_array(buffer, ty, packed)))
}

/// A table function as kernels call it.
pub struct Tabular<F, S> {
    /// What it takes and gives.
    pub signature: Signature,
    function: F,
    inferred: PhantomData<fn() -> S>,
}

impl<F: TableFunction<S>, S> Tabular<F, S> {
    /// Wraps a function.
    pub const fn new(function: F) -> Self {
        Self { signature: F::SIGNATURE, function, inferred: PhantomData }
    }
}

impl<F: TableFunction<S>, S> Callable for Tabular<F, S> {
    #[inline]
    fn call<'a>(&self, cx: &'a Context, site: &'a Site, arguments: &[Encoded<'a>]) -> Result<Encoded<'a>> {
        guarded(|| self.function.invoke(cx, site, arguments))
    }
}
