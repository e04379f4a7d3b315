//! The query for a table's rows. Its conditions only narrow those, and they are tested again here.

use flinkc_core::types::Zone;
use flinkc_core::value::Fixed;
use flinkc_core::{Batch, DataType, Environment, Kind, Result, RowKind, Value};
use postgres::Row;
use postgres::types::Type;

use super::cells::{self, Cell, Reader};
use super::connection::Relation;
use super::parameters::{self, Parameter};
use crate::format::{Assembler, BadRows, Origin, Unit};
use crate::jdbc::Settings;
use crate::{Bound, Range, Scan, Table};

/// A longer list would come near the limit on parameters.
const MOST_RANGES: usize = 1000;

/// Asks for some columns, and turns the answers into rows.
pub struct Selection {
    pub table: Table,
    /// The columns of an answer, by position in the table.
    columns: Vec<usize>,
    pub assembler: Assembler,
    zone: Zone,
    rows: u64,
}

/// Conditions that must all hold, with the text of their parameters.
#[derive(Default)]
pub struct Conditions {
    pub sql: Vec<String>,
    values: Vec<Vec<u8>>,
}

impl Selection {
    pub fn new(table: &Table, scan: Scan, settings: &Settings, environment: &Environment) -> Self {
        let mut columns =
            Vec::from_iter(scan.columns.iter().chain(scan.filter.iter().flat_map(|it| &it.columns)).copied());
        columns.sort_unstable();
        columns.dedup();
        let origins = (0..table.columns.len())
            .map(|column| columns.binary_search(&column).map_or(Origin::Connector, Origin::Field));
        let mut assembler = Assembler::new(table, &Vec::from_iter(origins), scan, BadRows::failing(), environment);
        assembler.restart(&format!("the table {}", settings.table_name), Unit::Row);
        Self { table: table.clone(), columns, assembler, zone: environment.zone.clone(), rows: 0 }
    }

    pub fn sql(&self, relation: &Relation, conditions: &Conditions) -> Result<String> {
        let item = |&column: &usize| {
            let column = &self.table.columns[column];
            relation.column(&column.name).map(|(name, ty)| name + cells::cast(ty, &column.ty.kind))
        };
        let items = self.columns.iter().map(item).collect::<Result<Vec<_>>>()?.join(", ");
        let filter =
            if conditions.sql.is_empty() { String::new() } else { format!(" WHERE {}", conditions.sql.join(" AND ")) };
        Ok(format!("SELECT {items} FROM {}{filter}", relation.name))
    }

    pub fn add(&mut self, answers: &[Row], batch: &mut Batch) -> Result<()> {
        let (mut output, zone) = (self.assembler.output(&[], true, batch), &self.zone);
        answers.iter().try_for_each(|answer| {
            self.rows += 1;
            output.count_row(self.rows);
            output.push(RowKind::Insert, 0..0, |target, row, remarks| {
                let (cell, ty) =
                    (answer.get::<_, Option<Cell<'_>>>(target.field), answer.columns()[target.field].type_());
                Reader { zone, remarks }.read(cell.map(|cell| cell.0), ty, &target.ty.kind, row, target.slot)
            })
        })
    }

    pub fn text(&self, ty: &DataType, bytes: &[u8]) -> Vec<u8> {
        let mut text = Vec::new();
        parameters::write(Value::new(ty, bytes), &self.zone, &mut text);
        text
    }

    /// The condition of a bound, unless the server might judge a row otherwise than the job does.
    pub fn restrict(&self, relation: &Relation, bound: &Bound, conditions: &mut Conditions) -> Result<()> {
        let column = &self.table.columns[bound.column];
        let ((name, theirs), ty) = (relation.column(&column.name)?, &column.ty);
        let Some(cast) = comparable(theirs, &ty.kind).filter(|_| bound.ranges.len() <= MOST_RANGES) else {
            return Ok(());
        };
        // The server may have more digits, which are rounded or cut off here.
        let is_rounded = matches!(ty.kind, Kind::Decimal(..) | Kind::Timestamp(_) | Kind::TimestampLtz(_));
        let end = |end: &Option<Vec<u8>>, step: i64| {
            let value = Value::new(ty, end.as_ref()?);
            Some(match &ty.kind {
                Kind::Decimal(..) => self.text(ty, &Fixed::integer(&ty.kind, value.integer() + i128::from(step))),
                kind if kind.is_timestamp() => {
                    self.text(ty, &Fixed::timestamp(kind, value.timestamp().plus_millis(1000 * step)))
                }
                _ => self.text(ty, value.bytes),
            })
        };
        let mut branches = Vec::from_iter(bound.admits_null.then(|| format!("{name} IS NULL")));
        for Range { least, most } in &bound.ranges {
            let mut parameter = |text: Vec<u8>| conditions.parameter(text, cast);
            branches.push(match (end(least, -1), end(most, 1)) {
                (Some(text), Some(_)) if least == most && !is_rounded && !can_have(theirs, &text) => "false".into(),
                (Some(text), Some(_)) if least == most && !is_rounded => format!("{name} = {}", parameter(text)),
                // The order of text depends on the collation there.
                _ if ty.kind.is_text() => format!("{name} IS NOT NULL"),
                (Some(least), Some(most)) => format!("{name} BETWEEN {} AND {}", parameter(least), parameter(most)),
                (Some(least), None) => format!("{name} >= {}", parameter(least)),
                (None, Some(most)) => format!("{name} <= {}", parameter(most)),
                (None, None) => format!("{name} IS NOT NULL"),
            });
        }
        conditions.sql.push(format!("({})", branches.join(" OR ")));
        Ok(())
    }
}

impl Conditions {
    pub fn parameter(&mut self, text: Vec<u8>, cast: &str) -> String {
        self.values.push(text);
        format!("${}::{cast}", self.values.len())
    }

    pub fn parameters(&self) -> Vec<Parameter<'_>> {
        self.values.iter().map(|text| Parameter(Some(text))).collect()
    }
}

/// The type to send a value in, if the server compares that with the column as the job would.
pub fn comparable(theirs: &Type, ours: &Kind) -> Option<&'static str> {
    let is_integer = [Type::INT2, Type::INT4, Type::INT8].contains(theirs);
    Some(match (theirs, ours) {
        _ if is_integer && ours.is_integer() => "int8",
        _ if (is_integer || *theirs == Type::NUMERIC) && ours.exact_digits().is_some() => "numeric",
        (&Type::BOOL, Kind::Boolean) => "bool",
        (&Type::DATE, Kind::Date) => "date",
        (&Type::TIMESTAMP, Kind::Timestamp(_)) => "timestamp",
        (&Type::TIMESTAMPTZ, Kind::TimestampLtz(_)) => "timestamptz",
        (&Type::UUID, _) if ours.is_text() => "uuid",
        (&Type::BPCHAR, _) if ours.is_text() => "bpchar",
        _ if cells::is_text(theirs) && ours.is_text() => "text",
        _ => return None,
    })
}

/// Whether a column of this type could have the value, which the server would otherwise refuse.
pub fn can_have(ty: &Type, text: &[u8]) -> bool {
    let suits = |(at, byte): (usize, &u8)| {
        if matches!(at, 8 | 13 | 18 | 23) { *byte == b'-' } else { byte.is_ascii_hexdigit() }
    };
    !text.contains(&0) && (*ty != Type::UUID || text.len() == 36 && text.iter().enumerate().all(suits))
}
