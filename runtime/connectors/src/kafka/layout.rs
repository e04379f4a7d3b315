//! Which columns of a table are in a message's key, which in its value, and which in its metadata.

use encoding_rs::{Encoding, UTF_8};
use flinkc_core::error::{nearest, quoted};
use flinkc_core::{Field, RowType};

use super::Metadata;
use crate::format::{Format, Medium, Schema, charset};
use crate::options::{Checked, Options};
use crate::{Table, TableError};

pub struct Layout {
    pub key: Option<Half>,
    pub value: Half,
    /// Each with its column.
    pub metadata: Vec<(usize, Metadata)>,
}

/// The key or the value.
pub struct Half {
    /// What the options of its format start with.
    prefix: Option<&'static str>,
    pub format: &'static Format,
    pub schema: Schema,
    /// The column of each of the schema's fields, with those of its metadata last.
    pub columns: Vec<usize>,
    pub encoding: &'static Encoding,
}

fn within<T>(prefix: Option<&str>, options: &mut Options, read: impl FnOnce(&mut Options) -> T) -> T {
    match prefix {
        Some(prefix) => options.within(prefix, read),
        None => read(options),
    }
}

fn format(options: &mut Options) -> Checked<&'static Format> {
    options.require_literal("format")?;
    Ok(Format::chosen(options, Medium::Messages)?.expect("it is written out"))
}

/// The format of values, with the prefix of its options.
pub fn value_format(options: &mut Options) -> Checked<(Option<&'static str>, &'static Format)> {
    let prefix = options.is_set("value.format").then_some("value");
    if prefix.is_some() && options.is_set("format") {
        return options.refuse("format", "the table has both 'format' and 'value.format'", "remove one");
    }
    Ok((prefix, within(prefix, options, format)?))
}

impl Layout {
    pub fn new(table: &Table, options: &mut Options, is_upsert: bool) -> Checked<Self> {
        let (prefix, value_format) = value_format(options)?;
        check_primary_key(table, value_format, is_upsert)?;
        for key in ["key.fields", "key.fields-prefix", "value.fields-include"] {
            options.require_literal(key)?;
        }
        let keys = if is_upsert { table.primary_key.clone() } else { key_fields(table, options)? };
        let key_prefix = options.text("key.fields-prefix").unwrap_or_default();
        let repeats_key =
            options.choice("value.fields-include", &[("ALL", true), ("EXCEPT_KEY", false)])?.unwrap_or(true);
        if repeats_key && !key_prefix.is_empty() {
            let help = "set 'value.fields-include' = 'EXCEPT_KEY'";
            return options.refuse(
                "key.fields-prefix",
                "with a prefix, the key's columns cannot be in the value too",
                help,
            );
        }
        let key = (!keys.is_empty()).then(|| key_half(table, keys.clone(), &key_prefix, options)).transpose()?;

        let is_in_value =
            |&column: &usize| table.columns[column].metadata.is_none() && (repeats_key || !keys.contains(&column));
        let mut columns: Vec<_> = (0..table.columns.len()).filter(is_in_value).collect();
        let mut schema = Schema { medium: Medium::Messages, ..table.row_of(&columns).into() };
        schema.key = table.primary_key.iter().filter_map(|column| columns.binary_search(column).ok()).collect();
        let mut metadata = Vec::new();
        for (column, key) in table.columns.iter().enumerate().filter_map(|(at, it)| Some((at, it.metadata.as_deref()?)))
        {
            metadata.extend(Metadata::named(key).map(|metadata| (column, metadata)));
            if let Some(key) = key.strip_prefix("value.") {
                schema.metadata.push(key.into());
                columns.push(column);
            }
        }
        Ok(Self { key, value: Half::new(prefix, value_format, schema, columns, options)?, metadata })
    }

    pub fn halves(&self) -> Vec<&Half> {
        self.key.iter().chain([&self.value]).collect()
    }

    /// Calls `make` for the key, if there is one, and for the value, each within its options.
    pub fn both<T>(
        &self,
        options: &mut Options,
        make: impl Fn(&Half, &mut Options) -> Checked<T>,
    ) -> Checked<(Option<T>, T)> {
        let mut make = |half: &Half| within(half.prefix, options, |options| make(half, options));
        Ok((self.key.as_ref().map(&mut make).transpose()?, make(&self.value)?))
    }
}

impl Half {
    fn new(
        prefix: Option<&'static str>,
        format: &'static Format,
        schema: Schema,
        columns: Vec<usize>,
        options: &mut Options,
    ) -> Checked<Self> {
        let encoding =
            within(
                prefix,
                options,
                |it| if format.name == "raw" { charset::option(it, "raw.charset") } else { Ok(None) },
            );
        Ok(Self { prefix, format, schema, columns, encoding: encoding?.unwrap_or(UTF_8) })
    }
}

fn check_primary_key(table: &Table, format: &Format, is_upsert: bool) -> Checked<()> {
    let (message, help) = match (is_upsert, table.primary_key.is_empty(), format.is_changelog) {
        (true, true, _) => ("'upsert-kafka' needs a primary key", "declare one, as in PRIMARY KEY (id) NOT ENFORCED"),
        (true, _, true) => {
            ("'upsert-kafka' takes a format of plain rows", "use the connector 'kafka' for a changelog format")
        }
        (false, false, false) => (
            "nothing keeps a primary key unique in a topic of plain rows",
            "remove it, or use the connector 'upsert-kafka'",
        ),
        _ => return Ok(()),
    };
    Err(TableError::of_table(message, help))
}

fn key_fields(table: &Table, options: &mut Options) -> Checked<Vec<usize>> {
    if !options.is_set("key.format") && !options.is_set("key.fields") {
        return Ok(Vec::new());
    }
    let names = options.required("key.fields", "id")?.unwrap_or_default();
    let physical = || table.columns.iter().enumerate().filter(|(_, column)| column.metadata.is_none());
    let find = |name: &str| match physical().find(|(_, column)| column.name == name) {
        Some((index, _)) => Ok(index),
        None => {
            let near = nearest(name, physical().map(|(_, column)| &column.name));
            let help = near.map_or("put ; between the names".into(), |near| format!("did you mean '{near}'?"));
            options.refuse("key.fields", format!("{} is no physical column of the table", quoted(name)), help)
        }
    };
    names.split(';').map(str::trim).map(find).collect()
}

fn key_half(table: &Table, columns: Vec<usize>, prefix: &str, options: &mut Options) -> Checked<Half> {
    let format = options.within("key", format)?;
    if format.is_changelog {
        return options.refuse("key.format", "a key is a plain row, and no change", "use a format such as 'json'");
    }
    let field = |field: &Field| match field.name.strip_prefix(prefix) {
        Some(name) => Ok(Field::new(name, field.ty.clone())),
        None => {
            let message = format!("the key's column {} lacks the prefix {}", quoted(&field.name), quoted(prefix));
            Err(TableError::of_column(&field.name, message, "rename it, or change 'key.fields-prefix'"))
        }
    };
    let fields = RowType::new(table.row_of(&columns).fields().iter().map(field).collect::<Checked<_>>()?);
    Half::new(Some("key"), format, Schema { medium: Medium::Messages, ..fields.into() }, columns, options)
}
