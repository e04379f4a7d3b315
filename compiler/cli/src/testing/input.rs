//! Turns the rows of an `input` step into changes of a source.

use flinkc_core::value::write_row;
use flinkc_core::{Batch, RowKind};
use flinkc_plan::logical::Source;
use flinkc_plan::{Diagnostic, Result};

use super::grid::{Cell, KIND_COLUMN, Line};
use super::values::encode;

/// The changes below a header, as rows of the `wanted` columns of a source. One that the header lacks is NULL.
pub fn changes(lines: &[Line], source: &Source, wanted: &[usize]) -> Result<Batch> {
    let (table, mut batch) = (&source.table, Batch::default());
    let Some((header, rows)) = lines.split_first() else { return Ok(batch) };
    // The table may have a column of that name too.
    let named = header.cells.iter().filter(|cell| cell.word() == KIND_COLUMN).count();
    let has_kinds = header.cells.first().is_some_and(|cell| cell.word() == KIND_COLUMN)
        && named > table.columns.iter().filter(|column| column.name == KIND_COLUMN).count();
    let given = positions(&header.cells[usize::from(has_kinds)..], source)?;
    if let Some(&lacking) = wanted.iter().find(|&column| !table.columns[*column].ty.nullable && !given.contains(column))
    {
        let message = format!("the job reads the column `{}`, which is NOT NULL", table.columns[lacking].name);
        return Err(Diagnostic::new(header.span, message).help("add it to these rows"));
    }
    let ty = table.row_of(wanted);
    for Line { cells, span } in rows {
        let kind = if has_kinds { kind_of(&cells[0], source)? } else { RowKind::Insert };
        let (mut values, mut row) = (vec![None; table.columns.len()], Vec::new());
        for (cell, &column) in cells[usize::from(has_kinds)..].iter().zip(&given) {
            values[column] = encode(cell, &table.columns[column].ty)?;
        }
        write_row(&mut row, &ty, wanted.iter().map(|&column| values[column].as_ref()));
        flinkc_core::row::check_size(row.len()).map_err(|error| Diagnostic::from_error(*span, &error))?;
        batch.push(kind, &row);
    }
    Ok(batch)
}

fn positions(names: &[Cell], Source { table, .. }: &Source) -> Result<Vec<usize>> {
    let (known, mut positions) = (table.columns.iter().map(|column| &column.name), Vec::new());
    for (name, span) in names.iter().map(|cell| (cell.word(), cell.span)) {
        let Some(position) = known.clone().position(|known| known == name) else {
            let message = format!("`{}` has no stored or metadata column `{name}`", table.name);
            return Err(Diagnostic::new(span, message).suggest(name, known));
        };
        if positions.contains(&position) {
            return Err(Diagnostic::new(span, format!("the header has `{name}` twice")).help("remove one"));
        }
        positions.push(position);
    }
    Ok(positions)
}

fn kind_of(cell: &Cell, Source { table, traits, .. }: &Source) -> Result<RowKind> {
    let refuse = |message: String, help| Err(Diagnostic::new(cell.span, message).help(help));
    match RowKind::ALL.into_iter().find(|kind| kind.symbol() == cell.word()) {
        None => refuse(format!("`{}` is no kind of change", cell.word()), "write +I, -U, +U or -D"),
        Some(kind) if kind != RowKind::Insert && !traits.updating => refuse(
            format!("`{}` only inserts, and gives no {kind}", table.name),
            "write +I; a table has other changes with a format such as 'debezium-json', or with 'upsert-kafka'",
        ),
        Some(RowKind::UpdateBefore) if traits.upserts => {
            refuse(format!("`{}` is updated by its key, and gives no -U", table.name), "write only the +U")
        }
        Some(kind) => Ok(kind),
    }
}
