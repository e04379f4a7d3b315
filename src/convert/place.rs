//! Where a converted value goes.

use flinkc_core::row::{RowWriter, Scalar, check_size};
use flinkc_core::types::quote_identifier;
use flinkc_core::{Context, DataType, Field, Kind};

use super::ToSql;
use crate::Result;

/// Takes one value in its encoded form.
pub trait Place: Sized {
    /// Takes NULL.
    fn null(self) -> Result<()>;

    /// Takes a value of fixed width.
    fn scalar(self, value: impl Scalar) -> Result<()>;

    /// Takes the bytes that `build` appends to a buffer.
    fn build(self, build: impl FnOnce(&mut Vec<u8>) -> Result<()>) -> Result<()>;

    /// Takes text or binary.
    #[inline]
    fn bytes(self, bytes: &[u8]) -> Result<()> {
        check_size(bytes.len())?;
        self.build(|buffer| {
            buffer.extend_from_slice(bytes);
            Ok(())
        })
    }

    /// Takes a value of the `ROW` type `ty`, whose fields `fill` sets.
    #[inline]
    fn row(self, ty: &DataType, fill: impl FnOnce(&mut RowBuilder<'_>) -> Result<()>) -> Result<()> {
        let Kind::Row(ty) = &ty.kind else { unreachable!("{ty} has not the shape of a row") };
        self.build(|buffer| fill(&mut RowBuilder::new(RowWriter::new(buffer, ty.layout().fixed_size()), ty.fields())))
    }
}

/// A field of a row, or an element of an array.
pub struct Slot<'a, 'b> {
    pub writer: &'a mut RowWriter<'b>,
    pub index: usize,
    pub offset: usize,
}

impl Place for Slot<'_, '_> {
    #[inline]
    fn null(self) -> Result<()> {
        self.writer.set_null(self.index, true);
        Ok(())
    }

    #[inline]
    fn scalar(self, value: impl Scalar) -> Result<()> {
        self.writer.set(self.offset, value);
        Ok(())
    }

    #[inline]
    fn build(self, build: impl FnOnce(&mut Vec<u8>) -> Result<()>) -> Result<()> {
        self.writer.build_bytes(self.offset, build)
    }
}

/// The result of a user function, which lives in the kernel's arena.
pub struct Returned<'a, 'b>(pub &'a Context, pub &'b mut Option<&'a [u8]>);

impl Place for Returned<'_, '_> {
    #[inline]
    fn null(self) -> Result<()> {
        *self.1 = None;
        Ok(())
    }

    #[inline]
    fn scalar(self, value: impl Scalar) -> Result<()> {
        *self.1 = Some(self.0.encode(value));
        Ok(())
    }

    #[inline]
    fn build(self, build: impl FnOnce(&mut Vec<u8>) -> Result<()>) -> Result<()> {
        check_size(self.1.insert(self.0.try_build(build)?).len())
    }
}

/// A packed row that takes Rust values. Its fields must be set in order.
pub struct RowBuilder<'a> {
    writer: RowWriter<'a>,
    fields: &'a [Field],
    /// The position and offset of the field that [`RowBuilder::push`] sets next.
    next: (usize, usize),
}

impl<'a> RowBuilder<'a> {
    /// Fills the row of these fields that `writer` has started.
    #[inline]
    pub fn new(writer: RowWriter<'a>, fields: &'a [Field]) -> Self {
        Self { writer, fields, next: (0, fields.len().div_ceil(8)) }
    }

    /// Sets the field at a place that is known ahead of time.
    #[inline(always)]
    pub fn set(&mut self, index: usize, offset: usize, value: &impl ToSql) -> Result<()> {
        let field = &self.fields[index];
        let written = value.write(&field.ty, Slot { writer: &mut self.writer, index, offset });
        written.map_err(|error| error.at(quote_identifier(&field.name)))
    }

    /// Sets the next field.
    #[inline]
    pub fn push(&mut self, value: &impl ToSql) -> Result<()> {
        let (index, offset) = self.next;
        self.next = (index + 1, offset + self.fields[index].ty.repr().width());
        self.set(index, offset, value)
    }
}
