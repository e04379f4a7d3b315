//! Fills one fixed-width slot in each row of a run.

use flinkc_core::Kind;
use flinkc_core::row::{Repr, Scalar};
use flinkc_core::types::Date;

use super::{Cell, Content, Material, Rows, set_null};
use crate::format::notation::Notation;
use crate::format::usual::{self, Field};
use crate::format::{Remarks, Target};

impl Rows {
    /// Returns the number of rows before the first whose value is bad or needs a warning.
    pub(super) fn fill(
        &mut self,
        target: &Target,
        from: &Material<'_>,
        records: &[u32],
        remarks: &mut Remarks,
    ) -> usize {
        let (cells, rows) = (&mut self.cells[..records.len()], &self.bounds[..records.len()]);
        if target.field == Target::CONSTANT {
            let value = from.constants[target.column].as_deref();
            return rows.iter().take_while(|&&row| store(&mut self.data[row..], target, value)).count();
        }
        from.cells.find(target.field, records, cells);
        remarks.column = target.column;
        let Material { notation, .. } = from;
        let column = Column { target, bytes: from.cells.bytes(), cells, rows, data: &mut self.data, notation, remarks };
        let (kind, is_narrow) = (&target.ty.kind, target.slot.repr == Repr::I64);
        let point = if notation.has_decimal_comma() { b',' } else { b'.' };
        match *kind {
            Kind::Boolean => column.read(usual::boolean),
            Kind::TinyInt => column.read(|field| i8::try_from(usual::integer(field)?).ok()),
            Kind::SmallInt => column.read(|field| i16::try_from(usual::integer(field)?).ok()),
            Kind::Int => column.read(|field| i32::try_from(usual::integer(field)?).ok()),
            Kind::BigInt => column.read(usual::integer),
            Kind::Float => column.read(|field| usual::float(field, point)),
            Kind::Double => column.read(|field| usual::double(field, point)),
            Kind::Decimal(precision, scale) if is_narrow => {
                column.read(|field| usual::decimal(field, point, precision, scale))
            }
            Kind::Decimal(precision, scale) => column.read(|field| usual::wide_decimal(field, point, precision, scale)),
            Kind::Date => column.read(|field| usual::date(field).map(Date::days)),
            Kind::Timestamp(precision) | Kind::TimestampLtz(precision) => {
                let mut timestamps = usual::Timestamps::new(precision, matches!(kind, Kind::TimestampLtz(_)));
                match is_narrow {
                    true => column.read(|field| Some(timestamps.read(field)?.millis())),
                    false => column.read(|field| Some(timestamps.read(field)?.to_wide())),
                }
            }
            _ => column.read(|_| None::<bool>),
        }
    }
}

struct Column<'a> {
    target: &'a Target,
    bytes: &'a [u8],
    cells: &'a [Cell],
    rows: &'a [usize],
    data: &'a mut [u8],
    notation: &'a Notation,
    remarks: &'a mut Remarks,
}

impl Column<'_> {
    /// Reads with `usual` what it can, and the rest with the notation.
    #[inline(never)]
    fn read<T: Scalar>(mut self, mut usual: impl FnMut(Field<'_>) -> Option<T>) -> usize {
        let Self { bytes, cells, rows, target: &Target { slot, .. }, .. } = self;
        for (index, (&cell, &row)) in cells.iter().zip(rows).enumerate() {
            match usual(Field::new(&bytes[..cell.end as usize], (cell.end - cell.start) as usize)) {
                Some(value) => value.write(&mut self.data[row + slot.offset..row + slot.offset + T::WIDTH]),
                None if self.read_unusual(cell, row) => {}
                None => return index,
            }
        }
        cells.len()
    }

    #[inline(never)]
    fn read_unusual(&mut self, cell: Cell, row: usize) -> bool {
        let value = self.notation.parse(&self.target.ty.kind, cell.text(self.bytes), self.remarks);
        if self.remarks.is_pending() || matches!(cell.content, Content::Doubling(_)) {
            self.remarks.discard();
            return false;
        }
        value.is_ok_and(|value| store(&mut self.data[row..], self.target, value.as_deref()))
    }
}

/// Returns whether the column admits the value.
fn store(row: &mut [u8], target: &Target, value: Option<&[u8]>) -> bool {
    match value {
        Some(value) => row[target.slot.offset..][..value.len()].copy_from_slice(value),
        None => set_null(row, target),
    }
    value.is_some() || target.ty.nullable
}
