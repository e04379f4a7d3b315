//! Writes each change as an event. As in Flink, an update is a delete and an insert.

use flinkc_core::value::Row;
use flinkc_core::{Result, RowKind, RowType};

use super::{Envelope, Images, Operation};
use crate::format::Encoder;
use crate::format::json::Settings;

pub struct EventEncoder {
    settings: Settings,
    fields: RowType,
    /// The text before and after the row, in each kind of event.
    insert: [String; 2],
    delete: [String; 2],
}

impl EventEncoder {
    pub fn new(envelope: &Envelope, settings: Settings, fields: RowType) -> Self {
        let frame = |operation| {
            let null = |key| if settings.style.skip_null_fields { String::new() } else { format!(r#""{key}":null,"#) };
            let (start, end) = match (envelope.images, operation) {
                (Images::BeforeAndAfter, Operation::Insert) => (null("before") + r#""after":"#, ",".into()),
                (Images::BeforeAndAfter, _) => (r#""before":"#.into(), format!(",{}", null("after"))),
                (Images::DataAndOld, _) => (r#""data":"#.into(), ",".into()),
                (Images::DataAndOldLists, _) => (r#""data":["#.into(), "],".into()),
            };
            let (name, _) = envelope.operations.iter().find(|(_, it)| *it == operation).expect("every tool has both");
            [format!("{{{start}"), format!(r#"{end}"{}":"{name}"}}"#, envelope.operation_key)]
        };
        Self { insert: frame(Operation::Insert), delete: frame(Operation::Delete), settings, fields }
    }
}

impl Encoder for EventEncoder {
    fn encode(&mut self, kind: RowKind, row: &[u8], out: &mut Vec<u8>) -> Result<()> {
        let ([before_row, after_row], start) = (if kind.adds() { &self.insert } else { &self.delete }, out.len());
        out.extend_from_slice(before_row.as_bytes());
        self.settings.write_row(out, Row::new(&self.fields, row)).inspect_err(|_| out.truncate(start))?;
        out.extend_from_slice(after_row.as_bytes());
        Ok(())
    }
}
