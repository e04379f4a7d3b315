//! The aligned table.

use std::iter::repeat_n;

use flinkc_core::error::printable;
use flinkc_core::types::Zone;
use flinkc_core::value::Row;
use flinkc_core::{Field, Result, RowKind};
use unicode_width::UnicodeWidthStr;

use super::Printer;
use super::lines::{Cells, KIND_COLUMN};

/// The first rows, up to either limit, are held back to set the widths. A wider value after them widens its column.
const SAMPLE_ROWS: u64 = 1000;
const SAMPLE_BYTES: usize = 1 << 20;
/// A longer value sticks out of its column, so that it does not pad every other row.
const WIDEST_COLUMN: usize = 200;

pub struct Grid {
    columns: Vec<Column>,
    with_kinds: bool,
    cells: Cells,
    /// The cells not yet printed, each ended by a line break, which `printable` never leaves in one.
    held: String,
    has_header: bool,
    rows: u64,
}

struct Column {
    name: String,
    width: usize,
    right_aligned: bool,
}

impl Grid {
    pub fn new(fields: &[Field], with_kinds: bool, zone: Zone) -> Self {
        let column = |(name, right_aligned)| {
            let name = printable(name).into_owned();
            Column { width: name.width(), name, right_aligned }
        };
        let fields = fields.iter().map(|field| (field.name.as_str(), field.ty.kind.is_numeric()));
        let columns = with_kinds.then_some((KIND_COLUMN, false)).into_iter().chain(fields).map(column).collect();
        Self { columns, with_kinds, cells: Cells::new(zone), held: String::new(), has_header: false, rows: 0 }
    }

    fn write_held(&mut self, out: &mut Vec<u8>) {
        if !std::mem::replace(&mut self.has_header, true) {
            self.write_rule(out);
            self.write_cells(out, self.columns.iter().map(|column| column.name.as_str()));
            self.write_rule(out);
        }
        self.write_cells(out, self.held.split_terminator('\n'));
        self.held.clear();
    }

    fn write_cells<'a>(&self, out: &mut Vec<u8>, cells: impl Iterator<Item = &'a str>) {
        for (cell, (index, column)) in cells.zip(self.columns.iter().enumerate().cycle()) {
            let padding = column.width.saturating_sub(cell.width());
            let (before, after) = if column.right_aligned { (padding, 0) } else { (0, padding) };
            out.push(b'|');
            out.extend(repeat_n(b' ', before + 1).chain(cell.bytes()).chain(repeat_n(b' ', after + 1)));
            if index + 1 == self.columns.len() {
                out.extend_from_slice(b"|\n");
            }
        }
    }

    fn write_rule(&self, out: &mut Vec<u8>) {
        for column in &self.columns {
            out.push(b'+');
            out.extend(repeat_n(b'-', column.width + 2));
        }
        out.extend_from_slice(b"+\n");
    }
}

impl Printer for Grid {
    fn row(&mut self, out: &mut Vec<u8>, kind: RowKind, row: Row<'_>) -> Result<()> {
        if self.with_kinds {
            self.held.extend([kind.symbol(), "\n"]);
        }
        for (column, value) in self.columns[usize::from(self.with_kinds)..].iter_mut().zip(row.iter()) {
            let cell = printable(value.map_or("<NULL>", |value| self.cells.text(value)));
            column.width = column.width.max(cell.width().min(WIDEST_COLUMN));
            self.held.extend([&cell, "\n"]);
        }
        self.rows += 1;
        if self.has_header || self.rows >= SAMPLE_ROWS || self.held.len() >= SAMPLE_BYTES {
            self.write_held(out);
        }
        Ok(())
    }

    fn release(&mut self, out: &mut Vec<u8>) {
        if self.rows > 0 {
            self.write_held(out);
        }
    }

    fn footer(&mut self, out: &mut Vec<u8>) {
        self.write_held(out);
        if self.rows > 0 {
            self.write_rule(out);
        }
        let (noun, plural) = (if self.with_kinds { "change" } else { "row" }, if self.rows == 1 { "" } else { "s" });
        out.extend(format!("{} {noun}{plural}\n", self.rows).bytes());
    }
}
