//! Fills one fixed-width slot in each row of a run.

use flinkc_core::row::Scalar;

use super::{Cell, Content, Material, Rows, set_null};
use crate::format::notation::{Notation, is_code};
use crate::format::usual::{self, Field, Job, LastDate};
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
        if records.is_empty() {
            return 0;
        }
        let (cells, rows) = (&mut self.cells[..records.len()], &self.bounds[..records.len()]);
        if target.field == Target::CONSTANT {
            let value = from.constants[target.column].as_deref();
            return rows.iter().take_while(|&&row| store(&mut self.data[row..], target, value)).count();
        }
        from.cells.find(target.field, records, cells);
        remarks.column = target.column;
        // The readers of the usual spellings pass over zeros before a number.
        let plain = match remarks.is_exact && target.ty.kind.is_numeric() {
            true => count_before_code(cells, from.cells.bytes()),
            false => cells.len(),
        };
        let (cells, rows) = (&cells[..plain], &rows[..plain]);
        let Material { notation, .. } = from;
        let column = Column { target, bytes: from.cells.bytes(), cells, rows, data: &mut self.data, notation, remarks };
        usual::with_reader(&target.ty.kind, notation.point(), &mut LastDate::default(), column)
    }
}

fn count_before_code(cells: &[Cell], bytes: &[u8]) -> usize {
    cells.iter().take_while(|cell| !is_code(cell.text(bytes))).count()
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

impl Job for Column<'_> {
    type Outcome = usize;

    #[inline(never)]
    fn run<T: Scalar>(mut self, mut read: impl FnMut(Field<'_>) -> Option<T>) -> usize {
        let (bytes, cells, rows, mut index) = (self.bytes, self.cells, self.rows, 0);
        loop {
            let slots = &mut self.data[self.target.slot.offset..];
            for (cell, &row) in cells[index..].iter().zip(&rows[index..]) {
                let Some(value) = read(Field::new(&bytes[..cell.end as usize], cell.len())) else { break };
                value.write(&mut slots[row..]);
                index += 1;
            }
            if index == cells.len() || !self.read_unusual(cells[index], rows[index]) {
                return index;
            }
            index += 1;
        }
    }
}

impl Column<'_> {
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
    let slot = &mut row[target.slot.offset..][..target.slot.repr.width()];
    match value {
        Some(value) => slot.copy_from_slice(value),
        None => {
            slot.fill(0);
            set_null(row, target);
        }
    }
    value.is_some() || target.ty.nullable
}
