//! The format `debezium-json`: each change is an envelope around a row of the format `json`.

use flinkc_core::value::Row;
use flinkc_core::{Error, Result, RowKind, RowType};

use super::Encoder;
use super::json::Settings;
use crate::options::{Checked, Options};

pub fn encoder(options: &mut Options, fields: &RowType) -> Checked<Box<dyn Encoder>> {
    if options.flag("schema-include")? {
        let error = Error::new("a Debezium record cannot be written with its schema");
        return Err(options.invalid("schema-include", error.with_help("remove the option, which is for reading")));
    }
    Ok(Box::new(DebeziumEncoder { settings: Settings::new(options, "debezium-json", fields)?, fields: fields.clone() }))
}

struct DebeziumEncoder {
    settings: Settings,
    fields: RowType,
}

impl Encoder for DebeziumEncoder {
    /// As in Flink, an update is a delete and a create.
    fn encode(&mut self, kind: RowKind, row: &[u8], out: &mut Vec<u8>) -> Result<()> {
        let (before_row, after_row) = match (kind.adds(), self.settings.style.skip_null_fields) {
            (true, false) => (r#"{"before":null,"after":"#, r#","op":"c"}"#),
            (true, true) => (r#"{"after":"#, r#","op":"c"}"#),
            (false, false) => (r#"{"before":"#, r#","after":null,"op":"d"}"#),
            (false, true) => (r#"{"before":"#, r#","op":"d"}"#),
        };
        let start = out.len();
        out.extend_from_slice(before_row.as_bytes());
        self.settings.write_row(out, Row::new(&self.fields, row)).inspect_err(|_| out.truncate(start))?;
        out.extend_from_slice(after_row.as_bytes());
        Ok(())
    }
}
