//! The cargo features behind connectors and formats. Any table can be checked without them, but not opened.

use flinkc_core::types::quote_identifier;
use flinkc_core::{Error, Result};

use crate::Table;
use crate::format::{FORMATS, Format, Medium};

macro_rules! features {
    ($($constant:ident = $name:literal;)*) => {
        $(
            #[doc = concat!("Whether `", $name, "` is on. Generated code asserts it.")]
            pub const $constant: bool = cfg!(feature = $name);
        )*
        const ALL: &[(&str, bool)] = &[$(($name, $constant)),*];
    };
}

features! {
    AVRO = "avro";
    JDBC = "jdbc";
    KAFKA = "kafka";
    PARQUET = "parquet";
    PROTOBUF = "protobuf";
    SCHEMA_REGISTRY = "schema-registry";
}

/// Gives the first expression if all of the features are on, and otherwise the second.
macro_rules! if_linked {
    ($($feature:literal),+ => $linked:expr, $otherwise:expr) => {{
        #[cfg(all($(feature = $feature),+))]
        let value = $linked;
        #[cfg(not(all($(feature = $feature),+)))]
        let value = $otherwise;
        value
    }};
}
pub(crate) use if_linked;

/// Stands for the opening of a connector whose feature is off.
#[cfg(not(all(feature = "jdbc", feature = "kafka")))]
pub(crate) fn unlinked<T>() -> Result<T> {
    unreachable!("a table's features are checked before it is opened")
}

/// The features that a table needs, as far as its options are known.
pub fn needed(table: &Table) -> Vec<&'static str> {
    of(table, |format, name| format.name == name)
}

/// Those that it may need, whichever format a variable names. Only that of files can be one.
pub fn possible(table: &Table) -> Vec<&'static str> {
    of(table, |format, name| format.name == name || name.contains("${") && format.suits(Medium::Files))
}

/// Refuses to open a table that needs a feature which is off.
pub(crate) fn check(table: &Table) -> Result<()> {
    let is_named = |format: &Format, name: &str| {
        crate::template::expand(name, Some(&|name| std::env::var(name))).ok().flatten().as_deref() == Some(format.name)
    };
    of(table, is_named).into_iter().find(|feature| !ALL.contains(&(feature, true))).map_or(Ok(()), |feature| {
        let table = quote_identifier(&table.name);
        Err(Error::new(format!("table {table} needs the feature `{feature}`, and this program was built without it"))
            .with_help("add it to the features of flinkc, and build again"))
    })
}

fn of(table: &Table, is_named: impl Fn(&Format, &str) -> bool) -> Vec<&'static str> {
    let connector =
        table.option("connector").and_then(|name| ["jdbc", "kafka"].into_iter().find(|it| name.ends_with(it)));
    let names = ["format", "key.format", "value.format"].map(|key| table.option(key));
    let formats = FORMATS.iter().filter(|format| names.iter().flatten().any(|name| is_named(format, name)));
    connector.into_iter().chain(formats.flat_map(|format| format.features).copied()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with(options: &[(&str, &str)]) -> Table {
        let options = options.iter().map(|&(key, value)| (key.into(), value.into())).collect();
        let (name, columns, partition_keys, primary_key, event_time) = Default::default();
        Table { name, columns, partition_keys, primary_key, event_time, options }
    }

    #[test]
    fn a_table_needs_those_of_its_connector_and_its_formats() {
        assert_eq!(possible(&with(&[("connector", "filesystem"), ("format", "csv")])), [""; 0]);
        let upserts = with(&[("connector", "upsert-kafka"), ("key.format", "raw"), ("value.format", "avro-confluent")]);
        assert_eq!(needed(&upserts), ["kafka", "avro", "schema-registry"]);
        let open = with(&[("connector", "filesystem"), ("format", "${FORMAT}")]);
        assert_eq!((needed(&open), possible(&open)), (vec![], vec!["avro", "parquet"]));
    }
}
