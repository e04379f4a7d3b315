//! Between SQL values and the text of cells. No time zone of the machine or the job has a part in that.

use flinkc_connectors::parse_value;
use flinkc_core::types::Zone;
use flinkc_core::value::BytesAs;
use flinkc_core::{DataType, Value};
use flinkc_functions::json::{NullKey, Style};
use flinkc_functions::print;
use flinkc_plan::{Diagnostic, Result};

use super::grid::Cell;

/// The text that [`encode`] reads back.
pub fn text_of(value: Value<'_>) -> String {
    let (kind, mut text) = (&value.ty.kind, Vec::new());
    if kind.is_binary() {
        print::base64(&mut text, value.bytes);
    } else if kind.is_nested() || kind.is_interval() {
        let style = Style { plain_decimals: true, null_key: NullKey::Literal("null".into()), ..Style::default() };
        // Only a NULL key without a name can fail.
        _ = style.write(&mut text, Some(value));
    } else {
        return value.display(&Zone::UTC, BytesAs::Hex).to_string();
    }
    String::from_utf8_lossy(&text).into_owned()
}

/// The value of a cell, in this type.
pub fn encode(cell: &Cell, ty: &DataType) -> Result<Option<Vec<u8>>> {
    let refuse = |message| Diagnostic::new(cell.span, message);
    match cell.value.as_deref() {
        None if ty.nullable => Ok(None),
        None => Err(refuse(format!("this is NULL, and its type is {ty}")).help("give it a value")),
        Some("") if !ty.kind.is_text() && !ty.kind.is_binary() => {
            Err(refuse("this cell is empty".into()).help("write a value, or NULL"))
        }
        Some(text) => parse_value(ty, text).map(Some).map_err(|error| {
            // The reader's own advice is about the options of a format.
            refuse(error.message().into()).help(format!("write a value of type {}, {}", ty.kind, example(ty)))
        }),
    }
}

fn example(ty: &DataType) -> &'static str {
    match &ty.kind {
        kind if kind.is_timestamp() => "as in 2026-03-01 10:15:00",
        kind if kind.is_nested() => "in JSON",
        kind if kind.is_binary() => "in Base64",
        _ => "or NULL",
    }
}

/// An expected cell as [`text_of`] would spell its value, so that `12.5` matches `12.50`.
pub fn respell(cell: &Cell, ty: &DataType) -> Option<String> {
    let text = cell.value.as_deref()?;
    Some(parse_value(ty, text).map_or_else(|_| text.into(), |bytes| text_of(Value::new(ty, &bytes))))
}
