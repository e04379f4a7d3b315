//! A statement, which is printed without a frame so that it can be run.

use flinkc_core::error::printable;
use flinkc_core::value::Row;
use flinkc_core::{Field, Result, RowKind};

use super::Printer;
use super::lines::Cells;

/// The name of the only column of a result that is a statement.
pub const STATEMENT_COLUMN: &str = "$statement";

pub struct Statement(pub Cells);

pub fn is_statement(fields: &[Field]) -> bool {
    matches!(fields, [only] if only.name == STATEMENT_COLUMN)
}

impl Printer for Statement {
    fn row(&mut self, out: &mut Vec<u8>, _: RowKind, row: Row<'_>) -> Result<()> {
        for value in row.iter().flatten() {
            self.0.text(value).lines().for_each(|line| out.extend(printable(line).bytes().chain([b'\n'])));
        }
        Ok(())
    }
}
