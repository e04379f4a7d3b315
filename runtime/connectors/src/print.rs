//! The `print` connector, which writes each change as a line such as `+I[1, tea]`.

use std::io::{IsTerminal, stderr, stdout};

use flinkc_core::connector::Sink;
use flinkc_core::error::printable;
use flinkc_core::terminal::Standard;
use flinkc_core::types::{Timestamp, Zone};
use flinkc_core::value::{BytesAs, Row};
use flinkc_core::{Batch, Field, Kind, Result, RowType, Value};

use crate::format::print::{big_decimal, display, java_time};
use crate::options::{Checked, Options};
use crate::stdout::write_lines;
use crate::{Accepts, Connector, Insert, SinkPlan, Table};

pub const CONNECTOR: Connector =
    Connector { name: "print", metadata: |_| Ok(Vec::new()), source: None, sink: Some(plan), statistics: None };

fn plan<'t>(table: &'t Table, insert: &'t Insert, options: &mut Options) -> Checked<SinkPlan<'t>> {
    options.ignore(&["sink.parallelism"]);
    let partition = insert.static_partition.iter().map(|(key, value)| format!("{}={value}", table.columns[*key].name));
    let labels: Vec<_> = options.text("print-identifier").into_iter().chain(partition).collect();
    let sink = Print {
        ty: RowType::new(table.columns.iter().map(|column| Field::new(&column.name, column.ty.clone())).collect()),
        prefix: if labels.is_empty() { String::new() } else { labels.join(":") + "> " },
        to_standard_error: options.flag("standard-error")?,
        lines: Vec::new(),
    };
    Ok(SinkPlan { accepts: Accepts::Retractions, open: Box::new(|_| Ok(Box::new(sink))) })
}

struct Print {
    ty: RowType,
    prefix: String,
    to_standard_error: bool,
    lines: Vec<u8>,
}

impl Sink for Print {
    fn write(&mut self, batch: &Batch) -> Result<()> {
        let on_terminal = if self.to_standard_error { stderr().is_terminal() } else { stdout().is_terminal() };
        let out = &mut self.lines;
        out.clear();
        for (kind, row) in batch.iter() {
            let start = out.len();
            display(out, format_args!("{}{kind}", self.prefix));
            list(out, *b"[]", Row::new(&self.ty, row).iter(), java_text);
            if on_terminal {
                let line = out.split_off(start);
                display(out, printable(&String::from_utf8_lossy(&line)));
            }
            out.push(b'\n');
        }
        write_lines(if self.to_standard_error { Standard::Error } else { Standard::Output }, out)
    }
}

/// Appends what `toString` gives for the Java object that Flink holds the value in.
pub fn java_text(out: &mut Vec<u8>, value: Option<Value<'_>>) {
    let Some(value) = value else { return display(out, "null") };
    match value.ty.kind {
        Kind::Boolean => display(out, value.boolean()),
        Kind::Binary(_) | Kind::Varbinary(_) => {
            list(out, *b"[]", value.bytes.iter(), |out, &byte| display(out, byte as i8))
        }
        Kind::Decimal(_, scale) => {
            let mut buffer = itoa::Buffer::new();
            big_decimal(out, value.integer() < 0, buffer.format(value.integer().unsigned_abs()), scale.into());
        }
        Kind::Time(_) => display(out, java_time(Timestamp::from_millis(value.time().millis().into()), false)),
        Kind::Timestamp(_) | Kind::TimestampLtz(_) => {
            let is_instant = matches!(value.ty.kind, Kind::TimestampLtz(_));
            display(out, format_args!("{}T{}", value.timestamp().date(), java_time(value.timestamp(), is_instant)));
            out.extend(is_instant.then_some(b'Z'));
        }
        Kind::Array(_) => list(out, *b"[]", value.array().iter(), java_text),
        Kind::Row(_) => {
            display(out, "+I");
            list(out, *b"[]", value.row().iter(), java_text);
        }
        Kind::Map(..) | Kind::Multiset(_) => list(out, *b"{}", value.map().iter(), |out, (key, value)| {
            java_text(out, key);
            out.push(b'=');
            java_text(out, value);
        }),
        _ => display(out, value.display(&Zone::UTC, BytesAs::Utf8)),
    }
}

fn list<T>(out: &mut Vec<u8>, [open, close]: [u8; 2], items: impl Iterator<Item = T>, print: impl Fn(&mut Vec<u8>, T)) {
    out.push(open);
    for (index, item) in items.enumerate() {
        out.extend_from_slice(if index > 0 { b", " } else { b"" });
        print(out, item);
    }
    out.push(close);
}
