//! The changes of a query's result.

use std::fmt;
use std::iter::FusedIterator;
use std::marker::PhantomData;

use flinkc_core::row::{self, Repr, Slot};
use flinkc_core::value::Row;
use flinkc_core::{Batch, RowType, Value};

use crate::{FromSql, RowKind};

/// One change of a table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Change<T> {
    /// What happens to the row.
    pub kind: RowKind,
    /// The row.
    pub row: T,
}

impl<T> Change<T> {
    /// The same change of another row, as when one query feeds another.
    pub fn map<U>(self, convert: impl FnOnce(T) -> U) -> Change<U> {
        Change { kind: self.kind, row: convert(self.row) }
    }
}

/// An owned row of a query's result. Only `flinkc` and the code that it generates implement this.
pub trait Record: Sized {
    /// The same row, borrowed from the query. It decodes a field when asked for it.
    type Ref<'a>: Copy + fmt::Debug + Into<Self>;

    #[doc(hidden)]
    fn view(row: Packed<'_>) -> Self::Ref<'_>;
}

impl Record for () {
    type Ref<'a> = ();

    fn view(_: Packed<'_>) {}
}

/// A packed row that gives Rust values.
#[derive(Clone, Copy)]
pub struct Packed<'a>(pub Row<'a>);

impl<'a> Packed<'a> {
    /// The field at a place that is known ahead of time, as its natural Rust type.
    #[inline(always)]
    pub fn get<T: FromSql>(self, index: usize, offset: usize, repr: Repr) -> T::Item<'a> {
        let bytes = row::field(self.0.bytes, Slot { index, offset, repr });
        let value = bytes.map(|bytes| Value::new(&self.0.ty.fields()[index].ty, bytes));
        T::read(value).expect("only a nullable type holds NULL")
    }
}

/// An iterator over the changes that one call of a query caused. It allocates nothing.
pub struct Changes<'a, R> {
    rest: row::Changes<'a>,
    ty: &'a RowType,
    row: PhantomData<fn() -> R>,
}

impl<'a, R: Record> Changes<'a, R> {
    #[inline]
    pub(crate) fn new(batch: &'a Batch, ty: &'a RowType) -> Self {
        Self { rest: batch.iter(), ty, row: PhantomData }
    }

    /// Whether no change is left.
    pub fn is_empty(&self) -> bool {
        self.rest.len() == 0
    }

    /// The same changes with rows that outlive the next call of the query.
    pub fn owned(self) -> impl ExactSizeIterator<Item = Change<R>> {
        self.map(|change| change.map(Into::into))
    }

    #[inline]
    pub(crate) fn next_packed(&mut self) -> Option<Change<Packed<'a>>> {
        self.rest.next().map(|(kind, row)| Change { kind, row: Packed(Row::new(self.ty, row)) })
    }
}

impl<'a, R: Record> Iterator for Changes<'a, R> {
    type Item = Change<R::Ref<'a>>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        self.next_packed().map(|change| change.map(R::view))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.rest.size_hint()
    }
}

impl<R: Record> ExactSizeIterator for Changes<'_, R> {}

impl<R: Record> FusedIterator for Changes<'_, R> {}

impl<R> Clone for Changes<'_, R> {
    fn clone(&self) -> Self {
        Self { rest: self.rest.clone(), ..*self }
    }
}

impl<R: Record> fmt::Debug for Changes<'_, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.clone()).finish()
    }
}
