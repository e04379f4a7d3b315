//! Partition values as folder names, such as `region=north/day=2024-02-29`.

use std::path::Path;

use flinkc_core::error::quoted;
use flinkc_core::types::quote_identifier;
use flinkc_core::value::Fixed;
use flinkc_core::{DataType, Error, Kind, Result, Value};

use crate::format::guess::Guess;
use crate::format::notation::Notation;
use crate::format::print::display;
use crate::options::{Checked, Options};
use crate::print::java_text;
use crate::{Table, TableError};

/// A column of `PARTITIONED BY`.
pub struct Key {
    /// Its position in the table.
    pub column: usize,
    pub name: String,
    pub ty: DataType,
}

/// The keys of a table, from the outermost folder to the innermost.
pub struct Partitioning {
    pub keys: Vec<Key>,
    /// What stands for NULL and the empty string.
    default_name: String,
}

impl Partitioning {
    pub fn new(table: &Table, options: &mut Options) -> Checked<Self> {
        let key = |&column: &usize| Key {
            column,
            name: table.columns[column].name.clone(),
            ty: table.columns[column].ty.clone(),
        };
        let keys: Vec<_> = table.partition_keys.iter().map(key).collect();
        if let Some(key) = keys.iter().find(|key| key.ty.kind.is_nested() || key.ty.kind.is_interval()) {
            let message = format!("a partition key cannot have the type {}", key.ty.kind);
            return Err(TableError::of_column(&key.name, message, "cast it to STRING"));
        }
        let default_name = options.text("partition.default-name").unwrap_or_else(|| "__DEFAULT_PARTITION__".into());
        Ok(Self { keys, default_name })
    }

    /// Appends the name of the folder for a value of `key`, and a slash. The name is one plain component of a path,
    /// whatever the value: it holds `=`, and no slash.
    pub fn write_folder(&self, out: &mut Vec<u8>, key: &Key, value: Option<&[u8]>) {
        out.extend_from_slice(key.name.as_bytes());
        escape_from(out, out.len() - key.name.len());
        out.push(b'=');
        let start = out.len();
        match value {
            None | Some([]) => out.extend_from_slice(self.default_name.as_bytes()),
            Some(bytes) if key.ty.kind.is_text() || key.ty.kind.is_binary() => out.extend_from_slice(bytes),
            Some(bytes) => java_text(out, Some(Value::new(&key.ty, bytes))),
        }
        escape_from(out, start);
        out.push(b'/');
    }

    /// The key that a folder's name sets, with the text of its value.
    pub fn parse_folder(&self, name: &str) -> Option<(&Key, Vec<u8>)> {
        let (key, value) = name.split_once('=')?;
        let key = unescape(key);
        Some((self.keys.iter().find(|candidate| candidate.name.as_bytes() == key)?, unescape(value)))
    }

    /// Any key that a folder's name sets, with what its value shows of its type.
    pub fn guess_folder(&self, name: &str) -> Option<(String, Guess)> {
        let (key, value) = name.split_once('=').filter(|(key, _)| !key.is_empty())?;
        let guess =
            if value == self.default_name { Guess::Nothing } else { Notation::default().guess(&unescape(value)) };
        Some((String::from_utf8(unescape(key)).ok()?, guess))
    }

    /// The encoded value that the folders above `file` give to `key`.
    pub fn value_in_path(&self, key: &Key, file: &Path) -> Result<Option<Vec<u8>>> {
        let name = quote_identifier(&key.name);
        let Some(value) = file.parent().and_then(|folder| self.value_in_folder(key, folder)) else {
            let error = Error::new(format!("{} is in no folder for the partition key {name}", file.display()));
            return Err(
                error.with_help(format!("move it below a folder named {}", quoted(format!("{}=VALUE", key.name))))
            );
        };
        value.map_err(|error| Error::new(format!("{}, partition key {name}: {}", file.display(), error.message())))
    }

    /// The encoded value that a folder, or one above it, gives to `key`, if any does.
    pub fn value_in_folder(&self, key: &Key, folder: &Path) -> Option<Result<Option<Vec<u8>>>> {
        let mut folders =
            folder.ancestors().filter_map(|folder| self.parse_folder(&folder.file_name()?.to_string_lossy()));
        folders.find(|(found, _)| found.column == key.column).map(|(_, text)| self.parse_value(key, &text))
    }

    /// The encoded value that `text` stands for.
    pub fn parse_value(&self, key: &Key, text: &[u8]) -> Result<Option<Vec<u8>>> {
        let is_default = text == self.default_name.as_bytes();
        let value = match &key.ty.kind {
            // Only the empty string can have been written there.
            kind if is_default => (!key.ty.nullable && (kind.is_text() || kind.is_binary())).then(Vec::new),
            kind if kind.is_text() => Some(String::from_utf8_lossy(text).into_owned().into_bytes()),
            kind if kind.is_binary() => Some(text.to_vec()),
            // Flink writes a date as its day number.
            Kind::Date
                if let Some(days) =
                    crate::format::parse::integer(text).filter(|days| days.unsigned_abs() < 100_000) =>
            {
                Some(Fixed::new(days as i32).to_vec())
            }
            kind => Notation::default().parse_exactly(kind, text)?.map(|value| value.to_vec()),
        };
        if value.is_none() && !key.ty.nullable {
            return Err(Error::new("the value is NULL, but the column is NOT NULL"));
        }
        Ok(value)
    }
}

/// Replaces the bytes that Flink and Hive keep out of folder names by `%` and their code.
fn escape_from(out: &mut Vec<u8>, start: usize) {
    let is_reserved = |byte: &u8| byte.is_ascii_control() || b"\"#%'*/:=?\\{}[]^".contains(byte);
    if !out[start..].iter().any(is_reserved) && str::from_utf8(&out[start..]).is_ok() {
        return;
    }
    let text = out.split_off(start);
    let is_utf8 = str::from_utf8(&text).is_ok();
    for byte in text {
        if is_reserved(&byte) || !(is_utf8 || byte.is_ascii()) {
            display(out, format_args!("%{byte:02X}"))
        } else {
            out.push(byte)
        }
    }
}

fn unescape(text: &str) -> Vec<u8> {
    percent_encoding::percent_decode_str(text).collect()
}
