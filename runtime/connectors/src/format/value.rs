//! Reads one value that a person has written.

use flinkc_core::error::quoted;
use flinkc_core::value::Row;
use flinkc_core::{Batch, DataType, Error, Field, Result, RowKind, RowType};
use flinkc_functions::json::Parser;

use super::json::{RecordReader, Settings};
use super::notation::{Notation, decode_base64};
use super::{Filled, Remarks};
use crate::options::Options;

/// Encodes a value that is not NULL, and refuses one that would lose something. Bytes are written in Base64, and a
/// nested value in JSON.
pub fn parse_value(ty: &DataType, text: &str) -> Result<Vec<u8>> {
    let (kind, mut bytes) = (&ty.kind, Vec::new());
    let value = match () {
        () if kind.is_text() => Some(text.into()),
        () if kind.is_binary() => decode_base64(text.as_bytes(), &mut bytes).map(|()| Some(bytes))?,
        () if kind.is_nested() => parse_nested(ty, text.as_bytes())?,
        () => Notation::default().parse_exactly(kind, text.as_bytes())?.map(|value| value.to_vec()),
    };
    value.ok_or_else(|| Error::new(format!("{} is not a valid {kind}", quoted(text))))
}

fn parse_nested(ty: &DataType, text: &[u8]) -> Result<Option<Vec<u8>>> {
    let fields = RowType::new(vec![Field::new("value", ty.clone())]);
    let settings = Options::new(&[], None).and_then(|mut options| Settings::new(&mut options, "json", &fields));
    let (settings, mut parser) = (settings.map_err(|error| error.error)?, Parser::default());
    let json = parser.parse(text).map_err(|malformed| malformed.error(text))?;
    let (layout, mut batch, mut remarks) = (fields.layout(), Batch::default(), Remarks::new(false));
    let mut row = batch.begin(layout.fixed_size());
    let filled = RecordReader::new(&fields).read_value(&settings, (0, json), layout.slot(0), &mut row, &mut remarks)?;
    if matches!(filled, Filled::Null) || remarks.is_pending() {
        return Ok(None);
    }
    batch.commit(RowKind::Insert)?;
    Ok(Row::new(&fields, batch.row(0)).get(0).map(|value| value.bytes.into()))
}
