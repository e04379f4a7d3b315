//! Between Rust values and packed rows.
//!
//! A conversion trusts that its Rust type has the [`Shape`] of the SQL type, which is checked when a query is compiled.
//! It checks what only a value can tell: NULL, length and range.

mod nested;
mod place;
mod scalar;
mod shape;

use std::fmt::Display;

use flinkc_core::{DataType, Value};
#[cfg(feature = "jit")]
pub use nested::write_map;
pub use place::{Place, Returned, RowBuilder};
pub use shape::Shape;

use crate::{Error, Result};

/// A Rust type that stands for a SQL type. Only `flinkc` and the code that it generates implement this.
#[diagnostic::on_unimplemented(
    message = "`{Self}` stands for no SQL type",
    note = "SQL has no unsigned integers, and takes a ROW as a tuple"
)]
pub trait SqlType {
    #[doc(hidden)]
    const SHAPE: Shape;
}

/// A Rust type whose values a query can take: what a user function returns.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be turned into a SQL value",
    note = "SQL has no unsigned integers, and takes a ROW as a tuple"
)]
pub trait ToSql: SqlType {
    #[doc(hidden)]
    fn write(&self, ty: &DataType, place: impl Place) -> Result<()>;
}

/// A Rust type whose values a query can give: what a user function takes.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be read from a SQL value",
    note = "SQL has no unsigned integers, and gives a ROW as a tuple"
)]
pub trait FromSql: SqlType {
    /// This type, with whatever it borrows living for `'a`.
    type Item<'a>;

    /// Gives `None` if a NULL meets a type that is no `Option`.
    #[doc(hidden)]
    fn read(value: Option<Value<'_>>) -> Option<Self::Item<'_>>;

    /// Reads the arguments of an aggregate: one as itself, and any other number as a tuple.
    #[doc(hidden)]
    #[inline]
    fn read_all<'a>(mut values: impl ExactSizeIterator<Item = Option<Value<'a>>>) -> Result<Option<Self::Item<'a>>> {
        argument::<Self>(values.next().flatten())
    }
}

/// Reads an argument of a user function. `None` means that it is NULL and `T` is no `Option`, which skips the call.
#[inline]
pub fn argument<'a, T: FromSql + ?Sized>(value: Option<Value<'a>>) -> Result<Option<T::Item<'a>>> {
    match (T::read(value), value) {
        (None, Some(value)) => Err(Error::new(format!("an argument of type {} holds a NULL", value.ty.kind))
            .with_help("take `Option`s inside it, as in `Vec<Option<i32>>`")),
        (read, _) => Ok(read),
    }
}

impl<T: SqlType + ?Sized> SqlType for &T {
    const SHAPE: Shape = T::SHAPE;
}

impl<T: ToSql + ?Sized> ToSql for &T {
    #[inline]
    fn write(&self, ty: &DataType, place: impl Place) -> Result<()> {
        T::write(self, ty, place)
    }
}

impl<T: SqlType> SqlType for Option<T> {
    const SHAPE: Shape = T::SHAPE;
}

impl<T: ToSql> ToSql for Option<T> {
    #[inline]
    fn write(&self, ty: &DataType, place: impl Place) -> Result<()> {
        match self {
            Some(value) => value.write(ty, place),
            None if ty.nullable => place.null(),
            None => Err(misfit("NULL", ty)),
        }
    }
}

impl<T: FromSql> FromSql for Option<T> {
    type Item<'a> = Option<T::Item<'a>>;

    #[inline]
    fn read(value: Option<Value<'_>>) -> Option<Self::Item<'_>> {
        if value.is_some() { T::read(value).map(Some) } else { Some(None) }
    }
}

impl<T: SqlType, E> SqlType for Result<T, E> {
    const SHAPE: Shape = T::SHAPE;
}

/// An error stops the job.
impl<T: ToSql, E: Display> ToSql for Result<T, E> {
    #[inline]
    fn write(&self, ty: &DataType, place: impl Place) -> Result<()> {
        self.as_ref().map_err(foreign)?.write(ty, place)
    }
}

/// The error for a value that the SQL type does not have.
#[cold]
pub fn misfit(value: impl Display, ty: impl Display) -> Error {
    Error::new(format!("{value} does not fit {ty}"))
}

/// A user's error as one of ours.
#[cold]
pub fn foreign(error: impl Display) -> Error {
    // One of ours prints its advice on a second line, which would be escaped as a part of the message.
    let text = error.to_string();
    match text.split_once("\n  help: ") {
        Some((message, help)) => Error::new(message).with_help(help),
        None => Error::new(text),
    }
}
