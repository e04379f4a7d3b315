//! The `raw` format: each line or message is the value of the table's one column, as its bytes.

use flinkc_core::error::quoted;
use flinkc_core::row::{self, Repr, RowWriter, Slot};
use flinkc_core::{Error, Kind, Result, RowKind, RowType};

use super::{Decoder, Encoder, Filled, Input, Output, unsupported_column};
use crate::TableError;
use crate::options::{Checked, Options};

pub fn decoder(options: &mut Options, fields: &RowType) -> Checked<Box<dyn Decoder>> {
    Ok(Box::new(Raw::new(options, fields)?))
}

pub fn encoder(options: &mut Options, fields: &RowType) -> Checked<Box<dyn Encoder>> {
    Ok(Box::new(Raw::new(options, fields)?))
}

struct Raw {
    kind: Kind,
    slot: Slot,
    big_endian: bool,
}

impl Raw {
    fn new(options: &mut Options, fields: &RowType) -> Checked<Self> {
        let [field] = fields.fields() else {
            return Err(TableError::of_table(
                format!("the format 'raw' holds one column, not {}", fields.fields().len()),
                "declare one STRING column for the whole line, or use 'csv' or 'json'",
            ));
        };
        let kind = field.ty.kind.clone();
        if !(kind.is_text() || kind.is_binary() || kind.is_integer() || kind.is_float() || kind == Kind::Boolean) {
            return Err(unsupported_column("raw", field, "it holds text, bytes, a boolean, an integer or a float"));
        }
        let big_endian = options.choice("endianness", &[("big-endian", true), ("little-endian", false)])?;
        Ok(Self { kind, slot: fields.layout().slot(0), big_endian: big_endian.unwrap_or(true) })
    }

    fn read(&self, line: &[u8], slot: Slot, row: &mut RowWriter<'_>) -> Result<Filled> {
        if slot.repr == Repr::Bytes {
            row.set_bytes(slot.offset, line);
            return Ok(Filled::Value);
        }
        let (width, mut word) = (slot.repr.width(), [0; 8]);
        if line.len() != width {
            let error =
                Error::new(format!("{} has {} bytes, but a raw {} has {width}", quoted(line), line.len(), self.kind));
            return Err(error.with_help("the format 'raw' reads numbers in binary; for numbers in text, use 'csv'"));
        }
        let value = &mut word[..width];
        value.copy_from_slice(line);
        match slot.repr {
            Repr::Bool => value[0] = u8::from(value[0] != 0),
            _ if self.big_endian => value.reverse(),
            _ => {}
        }
        row.set_field(slot, Some(value));
        Ok(Filled::Value)
    }

    /// The length of the first line. A number may hold the byte of a line feed, so its width comes first.
    fn line_length(&self, bytes: &[u8], is_last: bool) -> Option<usize> {
        let width = self.slot.repr.width();
        match bytes.get(width) {
            _ if self.slot.repr == Repr::Bytes => {}
            Some(b'\n') => return Some(width),
            None if !is_last => return None,
            _ => {}
        }
        memchr::memchr(b'\n', bytes).or(is_last.then_some(bytes.len()))
    }
}

impl Decoder for Raw {
    fn decode(&mut self, Input { bytes, is_last }: Input<'_>, output: &mut Output<'_>) -> Result<usize> {
        let mut done = 0;
        while done < bytes.len() && !output.is_full() {
            let Some(length) = self.line_length(&bytes[done..], is_last) else { break };
            let mut line = &bytes[done..done + length];
            if self.slot.repr == Repr::Bytes || length != self.slot.repr.width() {
                line = line.strip_suffix(b"\r").unwrap_or(line);
            }
            if self.kind.is_text() && memchr::memchr(b'\r', line).is_some() {
                output.warn(done, "carriage return", || {
                    "a carriage return without a line feed does not end a line in this format".into()
                });
            }
            output
                .push(RowKind::Insert, done..done + line.len(), |target, row, _| self.read(line, target.slot, row))?;
            done = bytes.len().min(done + length + 1);
        }
        Ok(done)
    }

    fn decode_message(&mut self, message: Option<&[u8]>, output: &mut Output<'_>) -> Result<()> {
        output.push(RowKind::Insert, 0..message.map_or(0, <[u8]>::len), |target, row, _| {
            message.map_or(Ok(Filled::Null), |bytes| self.read(bytes, target.slot, row))
        })
    }

    fn is_text(&self) -> bool {
        self.kind.is_text()
    }
}

impl Encoder for Raw {
    fn encode(&mut self, _: RowKind, row: &[u8], out: &mut Vec<u8>) -> Result<()> {
        let Some(value) = row::field(row, self.slot) else {
            let error = Error::new("the format 'raw' cannot write NULL");
            return Err(error.with_help("leave such rows out with IS NOT NULL, or replace the value with COALESCE"));
        };
        let reversed = self.big_endian && self.slot.repr != Repr::Bytes;
        if reversed {
            out.extend(value.iter().rev())
        } else {
            out.extend_from_slice(value)
        }
        Ok(())
    }

    fn is_absent(&self, row: &[u8]) -> bool {
        row::is_null(row, 0)
    }

    fn is_text(&self) -> bool {
        self.kind.is_text()
    }
}
