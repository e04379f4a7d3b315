//! Fills a row with some columns of a table, one field at a time.

use flinkc_core::row::{Layout, Repr, RowWriter, Slot};
use flinkc_core::{DataType, Error, Result};

use super::Remarks;
use crate::Table;

/// Where the values of a table's column come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// The field of the format with this index.
    Field(usize),
    /// The connector: see [`super::Assembler::set_constant`].
    Connector,
}

/// A field to read, and the place for its value.
#[derive(Clone, Debug)]
pub struct Target {
    /// Its index among the format's fields.
    pub field: usize,
    /// Its type.
    pub ty: DataType,
    /// Its slot in the row.
    pub slot: Slot,
    /// Its column in the table.
    pub(super) column: usize,
    is_time: bool,
}

impl Target {
    /// The `field` of a column that comes from the connector.
    pub(super) const CONSTANT: usize = usize::MAX;
}

/// What a decoder found in a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Filled {
    /// A value, which it wrote to the slot.
    Value,
    /// NULL. It wrote nothing.
    Null,
}

/// Fills a variable-length slot with whatever `build` appends, or leaves the row as it was if that fails.
#[inline]
pub fn try_build(
    row: &mut RowWriter<'_>,
    slot: Slot,
    build: impl FnOnce(&mut Vec<u8>) -> Result<()>,
) -> Result<Filled> {
    row.build_bytes(slot.offset, |out| {
        let start = out.len();
        build(out).map(|()| Filled::Value).inspect_err(|_| out.truncate(start))
    })
}

/// Some columns of a table, laid out as a row.
pub(super) struct Projection {
    pub targets: Vec<Target>,
    pub fixed_size: usize,
    /// The targets again: those of variable length, and the others.
    pub by_width: (Vec<Target>, Vec<Target>),
}

impl Projection {
    pub fn new(table: &Table, origins: &[Origin], columns: &[usize]) -> Self {
        let layout = Layout::new(columns.iter().map(|&column| table.columns[column].ty.repr()));
        let target = |(&column, &slot): (&usize, &Slot)| {
            let field = if let Origin::Field(field) = origins[column] { field } else { Target::CONSTANT };
            let (ty, is_time) = (&table.columns[column].ty, table.event_time == Some(column));
            Target { field, ty: ty.with_nullable(ty.nullable && !is_time), slot, column, is_time }
        };
        let targets: Vec<_> = columns.iter().zip(layout.slots()).map(target).collect();
        let by_width = targets.iter().cloned().partition(|target| target.slot.repr == Repr::Bytes);
        Self { targets, fixed_size: layout.fixed_size(), by_width }
    }

    /// Fails with the column at fault.
    #[inline(always)]
    pub fn fill(
        &self,
        row: &mut RowWriter<'_>,
        constants: &[Option<Vec<u8>>],
        remarks: &mut Remarks,
        read: &mut impl FnMut(&Target, &mut RowWriter<'_>, &mut Remarks) -> Result<Filled>,
    ) -> Result<(), (usize, Error)> {
        for target in &self.targets {
            remarks.column = target.column;
            let filled = if target.field == Target::CONSTANT {
                Ok(fill_constant(row, target.slot, constants[target.column].as_deref()))
            } else {
                read(target, row, remarks)
            };
            match filled {
                Ok(Filled::Value) => continue,
                Ok(Filled::Null) if target.ty.nullable => {}
                Ok(Filled::Null) => return Err((target.column, missing_value(target))),
                Err(error) => remarks.tolerate(&target.ty, error).map_err(|error| (target.column, error))?,
            }
            row.set_null(target.slot.index, true);
        }
        Ok(())
    }
}

fn fill_constant(row: &mut RowWriter<'_>, slot: Slot, constant: Option<&[u8]>) -> Filled {
    if constant.is_none() {
        return Filled::Null;
    }
    row.set_field(slot, constant);
    Filled::Value
}

#[cold]
fn missing_value(target: &Target) -> Error {
    let rule = if target.is_time { "the row's event time" } else { "NOT NULL" };
    Error::new(format!("the value is NULL, but the column is {rule}"))
}
