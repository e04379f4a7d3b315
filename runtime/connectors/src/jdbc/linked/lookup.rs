//! Asks for the rows of many keys in one query.

use flinkc_core::connector::{CacheOptions, Lookup};
use flinkc_core::row::{self, Layout};
use flinkc_core::{Batch, DataType, Environment, Kind, Result};
use postgres::types::Type;

use super::connection::{Connection, Relation};
use super::parameters;
use super::selection::{Conditions, Selection, can_have, comparable};
use crate::jdbc::Settings;
use crate::{LookupTable, Scan};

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
