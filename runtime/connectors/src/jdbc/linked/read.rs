//! Scans a table, or looks keys up in it. What the server is asked only narrows the rows, and they are tested again here.

use flinkc_core::connector::{CacheOptions, Lookup, Progress, Source};
use flinkc_core::row::{self, Layout};
use flinkc_core::types::Zone;
use flinkc_core::value::Fixed;
use flinkc_core::{Batch, DataType, Environment, Kind, Result, RowKind, Value};
use postgres::Row;
use postgres::types::Type;

use super::cells::{self, Cell, Reader};
use super::connection::{Connection, Relation};
use super::parameters::{self, Parameter};
use crate::format::{Assembler, BadRows, Origin, Unit};
use crate::jdbc::Settings;
use crate::{Bound, LookupTable, Range, Scan, Table};

/// A longer list would come near the limit on parameters.
const MOST_RANGES: usize = 1000;

/// Asks for some columns, and turns the answers into rows.
struct Selection {
    table: Table,
    /// The columns of an answer, by position in the table.
    columns: Vec<usize>,
    assembler: Assembler,
    zone: Zone,
    rows: u64,
}

/// Conditions that must all hold, with the text of their parameters.
#[derive(Default)]
struct Conditions {
    sql: Vec<String>,
    values: Vec<Vec<u8>>,
}

impl Selection {
    fn new(table: &Table, scan: Scan, settings: &Settings, environment: &Environment) -> Self {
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

    fn sql(&self, relation: &Relation, conditions: &Conditions) -> Result<String> {
        let item = |&column: &usize| {
            let column = &self.table.columns[column];
            relation.column(&column.name).map(|(name, ty)| name + cells::cast(ty, &column.ty.kind))
        };
        let items = self.columns.iter().map(item).collect::<Result<Vec<_>>>()?.join(", ");
        let filter =
            if conditions.sql.is_empty() { String::new() } else { format!(" WHERE {}", conditions.sql.join(" AND ")) };
        Ok(format!("SELECT {items} FROM {}{filter}", relation.name))
    }

    fn add(&mut self, answers: &[Row], batch: &mut Batch) -> Result<()> {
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

    fn text(&self, ty: &DataType, bytes: &[u8]) -> Vec<u8> {
        let mut text = Vec::new();
        parameters::write(Value::new(ty, bytes), &self.zone, &mut text);
        text
    }

    /// The condition of a bound, unless the server might judge a row otherwise than the job does.
    fn restrict(&self, relation: &Relation, bound: &Bound, conditions: &mut Conditions) -> Result<()> {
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
    fn parameter(&mut self, text: Vec<u8>, cast: &str) -> String {
        self.values.push(text);
        format!("${}::{cast}", self.values.len())
    }

    fn parameters(&self) -> Vec<Parameter<'_>> {
        self.values.iter().map(|text| Parameter(Some(text))).collect()
    }
}

/// The type to send a value in, if the server compares that with the column as the job would.
fn comparable(theirs: &Type, ours: &Kind) -> Option<&'static str> {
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
fn can_have(ty: &Type, text: &[u8]) -> bool {
    let suits = |(at, byte): (usize, &u8)| {
        if matches!(at, 8 | 13 | 18 | 23) { *byte == b'-' } else { byte.is_ascii_hexdigit() }
    };
    !text.contains(&0) && (*ty != Type::UUID || text.len() == 36 && text.iter().enumerate().all(suits))
}

/// Reads one snapshot of the table through a cursor. No other could go on from its middle, so checkpoints wait for its end.
struct TableScan {
    connection: Connection,
    selection: Selection,
    bounds: Vec<Bound>,
    has_begun: bool,
}

pub fn open_source(table: &Table, settings: Settings, scan: Scan, environment: &Environment) -> Box<dyn Source> {
    let bounds =
        scan.filter.iter().filter(|_| settings.pushes_filters).flat_map(|filter| filter.bounds.clone()).collect();
    let selection = Selection::new(table, scan, &settings, environment);
    Box::new(TableScan { connection: Connection::new(settings, environment), selection, bounds, has_begun: false })
}

impl Source for TableScan {
    fn read(&mut self, output: &mut Batch) -> Result<Progress> {
        let (settings, Self { connection, selection, bounds, has_begun }) = (self.connection.settings.clone(), self);
        let answers = connection.run(0, |session| {
            if !std::mem::replace(has_begun, true) {
                let (relation, mut conditions) = (session.relation(&settings.table_name)?, Conditions::default());
                bounds.iter().try_for_each(|bound| selection.restrict(&relation, bound, &mut conditions))?;
                if let Some((column, least, most)) = settings.span {
                    let [least, most] = [least, most].map(|end| conditions.parameter(end.to_string().into(), "int8"));
                    conditions.sql.push(format!(
                        "{} BETWEEN {least} AND {most}",
                        relation.column(&selection.table.columns[column].name)?.0
                    ));
                }
                session.execute("BEGIN READ ONLY; SET LOCAL cursor_tuple_fraction = 1")?;
                let declare = format!("DECLARE scan NO SCROLL CURSOR FOR {}", selection.sql(&relation, &conditions)?);
                session.query(&declare, &conditions.parameters())?;
            }
            session.query(&format!("FETCH {} FROM scan", settings.fetch_size), &[])
        })?;
        selection.add(&answers, output)?;
        Ok(if answers.len() < settings.fetch_size as usize { Progress::End } else { Progress::More })
    }

    fn save(&self) -> Vec<u8> {
        Vec::new()
    }

    fn restore(&mut self, _: &[u8]) -> Result<()> {
        Ok(())
    }

    fn can_save(&self) -> bool {
        !self.has_begun
    }
}

struct KeyLookup {
    connection: Connection,
    selection: Selection,
    keys: Vec<(DataType, Option<usize>)>,
    layout: Layout,
}

pub fn open_lookup(
    LookupTable { table, columns, keys }: &LookupTable,
    settings: Settings,
    environment: &Environment,
) -> Box<dyn Lookup> {
    let selection = Selection::new(table, Scan { columns: columns.clone(), filter: None }, &settings, environment);
    let layout = Layout::new(keys.iter().map(|(ty, _)| ty.repr()));
    Box::new(KeyLookup { connection: Connection::new(settings, environment), selection, keys: keys.clone(), layout })
}

impl KeyLookup {
    /// Each field of the keys is one array, so that any number of keys has the same statement.
    fn conditions(
        selection: &Selection,
        fields: &[(DataType, Option<usize>)],
        layout: &Layout,
        relation: &Relation,
        keys: &Batch,
    ) -> Result<Conditions> {
        let (mut conditions, mut names, mut arrays) = (Conditions::default(), Vec::new(), Vec::new());
        for ((ty, column), &slot) in fields.iter().zip(layout.slots()) {
            let Some(column) = column.map(|column| &selection.table.columns[column]) else { continue };
            let (mut name, theirs) = relation.column(&column.name)?;
            let cast = match (comparable(theirs, &ty.kind), &column.ty.kind) {
                // The key is compared with the value as it is read, which may have fewer digits.
                (Some("numeric"), Kind::Decimal(_, scale)) if *theirs == Type::NUMERIC && *scale > 0 => {
                    name = format!("round({name}, {scale})");
                    "numeric"
                }
                (Some(cast), &Kind::Timestamp(precision @ ..6) | &Kind::TimestampLtz(precision @ ..6)) => {
                    name = format!(
                        "({name} - extract(microseconds FROM {name})::int8 % {} * interval '1 us')",
                        10i32.pow((6 - precision).into())
                    );
                    cast
                }
                (Some(cast), _) => cast,
                (None, kind) if kind.is_text() => {
                    name += "::text";
                    "text"
                }
                (None, _) => continue,
            };
            let mut array = vec![b'{'];
            for (index, (_, key)) in keys.iter().enumerate() {
                array.extend((index > 0).then_some(b','));
                match row::field(key, slot).map(|bytes| selection.text(ty, bytes)).filter(|text| can_have(theirs, text))
                {
                    Some(text) => parameters::write_quoted(&text, &mut array),
                    None => array.extend(b"NULL"),
                }
            }
            array.push(b'}');
            names.push(name);
            arrays.push(conditions.parameter(array, &format!("{cast}[]")));
        }
        conditions.sql.extend(match &names[..] {
            [] => None,
            [name] => Some(format!("{name} = ANY({})", arrays[0])),
            _ => Some(format!("({}) IN (SELECT * FROM unnest({}))", names.join(", "), arrays.join(", "))),
        });
        Ok(conditions)
    }
}

impl Lookup for KeyLookup {
    fn cache(&self) -> Option<CacheOptions> {
        self.connection.settings.cache
    }

    fn fetch(&mut self, keys: &Batch, rows: &mut Batch) -> Result<()> {
        let Self { connection, selection, keys: fields, layout } = self;
        let (name, retries) = (connection.settings.table_name.clone(), connection.settings.lookup_retries);
        let answers = connection.run(retries, |session| {
            let relation = session.relation(&name)?;
            let conditions = Self::conditions(selection, fields, layout, &relation, keys)?;
            session.query(&selection.sql(&relation, &conditions)?, &conditions.parameters())
        })?;
        selection.add(&answers, rows)
    }
}
