//! Avro's container files: a header with the schema, then packed blocks of records, each followed by a marker.

use std::sync::Arc;

use flinkc_core::checkpoint::codec;
use flinkc_core::error::quoted;
use flinkc_core::{Error, Result, RowKind, RowType};

use super::binary::{self, write_bytes, write_items, write_long};
use super::schema::Schema;
use super::{CODECS, Codec, read, write};
use crate::format::{Container, Decoder, Input, Output, Unit};

const MAGIC: &[u8] = b"Obj\x01";
const BLOCK_BYTES: usize = 64 << 10;

type Marker = [u8; 16];

pub struct FileDecoder {
    fields: RowType,
    header: Option<Header>,
    /// How many records of the file have been read.
    records: u64,
    unpacked: Vec<u8>,
}

struct Header {
    bytes: Vec<u8>,
    rows: read::Rows,
    codec: Codec,
    marker: Marker,
}

impl FileDecoder {
    pub fn new(fields: RowType) -> Self {
        Self { fields, header: None, records: 0, unpacked: Vec::new() }
    }

    /// Returns the header's length, or 0 if it goes on past these bytes.
    fn read_header(&mut self, bytes: &[u8]) -> Result<usize> {
        if !bytes.iter().zip(MAGIC).all(|(byte, wanted)| byte == wanted) {
            return Err(Error::new("this is no Avro file").with_help("check the table's format"));
        }
        let (mut rest, mut schema, mut codec) = (bytes.get(MAGIC.len()..).unwrap_or_default(), &b""[..], &b"null"[..]);
        let entries = binary::items(&mut rest, |rest| {
            match (binary::bytes(rest, None)?, binary::bytes(rest, None)?) {
                (b"avro.schema", value) => schema = value,
                (b"avro.codec", value) => codec = value,
                _ => {}
            }
            Ok(())
        });
        let Ok(marker) = entries.and_then(|()| binary::array(&mut rest)) else { return Ok(0) };
        let known = CODECS.iter().find(|(name, _)| name.as_bytes() == codec);
        let &(_, codec) = known.ok_or_else(|| Error::new(format!("the codec {} is unknown", quoted(codec))))?;
        let rows = read::Rows::new(Schema::parse([&*String::from_utf8_lossy(schema)])?, &self.fields, None)?;
        let bytes = bytes[..bytes.len() - rest.len()].to_vec();
        Ok(self.header.insert(Header { bytes, rows, codec, marker }).bytes.len())
    }
}

/// Takes the number of a block's records, their bytes and its marker, unless those go on past the input.
fn block<'a>(input: &mut &'a [u8]) -> Option<(i64, &'a [u8], Marker)> {
    Some((binary::long(input).ok()?, binary::bytes(input, None).ok()?, binary::array(input).ok()?))
}

impl Decoder for FileDecoder {
    fn decode(&mut self, Input { bytes, .. }: Input<'_>, output: &mut Output<'_>) -> Result<usize> {
        output.count_row(self.records + 1);
        let Some(Header { rows, codec, marker, .. }) = &self.header else {
            return self.read_header(bytes).map_err(|error| output.locate(0, &error));
        };
        let mut rest = bytes;
        let Some((count, packed, end)) = block(&mut rest) else { return Ok(0) };
        let damaged = |output: &mut Output<'_>, cause: &dyn std::fmt::Display| {
            output.locate(0, &Error::new(format!("the block of this row is damaged: {cause}")))
        };
        if end != *marker {
            return Err(damaged(output, &"it does not end with the file's marker"));
        }
        codec.unpack(packed, &mut self.unpacked).map_err(|cause| damaged(output, &cause))?;
        let (mut records, length) = (&self.unpacked[..], bytes.len() - rest.len());
        for _ in 0..count.min(records.len() as i64 + 1024) {
            self.records += 1;
            output.count_row(self.records);
            // Where a record cannot be followed to its end, no later one can be found.
            if let Some((record, starts)) = rows.locate(&mut records).map_err(|error| damaged(output, &error))? {
                output.take(0..0, |output| record.add(&rows.schema, &starts, RowKind::Insert, output))?;
            }
        }
        if records.is_empty() { Ok(length) } else { Err(damaged(output, &"it has more than its records")) }
    }

    fn unit(&self) -> Unit {
        Unit::Row
    }

    fn restart(&mut self) {
        (self.header, self.records) = (None, 0);
    }

    fn save(&self) -> Vec<u8> {
        codec::encode(&(self.records, self.header.as_ref().map(|header| header.bytes.clone())))
    }

    fn restore(&mut self, saved: &[u8]) -> Result<()> {
        let header: Option<Vec<u8>>;
        (self.records, header) = codec::decode(saved)?;
        header.map_or(Ok(()), |bytes| self.read_header(&bytes).map(drop))
    }

    fn is_text(&self) -> bool {
        false
    }
}

pub struct FileWriter {
    rows: Arc<write::Rows>,
    codec: Codec,
    marker: Marker,
    /// Until it is written.
    header: Vec<u8>,
    records: Vec<u8>,
    count: i64,
}

impl FileWriter {
    pub fn new(rows: Arc<write::Rows>, schema: &str, codec: Codec) -> Self {
        let (marker, mut header) = (fastrand::u128(..).to_le_bytes(), MAGIC.to_vec());
        let (name, _) = CODECS.iter().find(|(_, other)| *other == codec).expect("every codec is listed");
        _ = write_items(&mut header, [["avro.schema", schema], ["avro.codec", name]].into_iter(), |out, entry| {
            entry.iter().for_each(|text| write_bytes(out, text.as_bytes()));
            Ok(())
        });
        header.extend(marker);
        Self { rows, codec, marker, header, records: Vec::new(), count: 0 }
    }
}

impl Container for FileWriter {
    fn add(&mut self, row: &[u8], out: &mut Vec<u8>) -> Result<()> {
        self.rows.write(row, &mut self.records)?;
        self.count += 1;
        if self.records.len() >= BLOCK_BYTES { self.flush(out) } else { Ok(()) }
    }

    fn held_bytes(&self) -> usize {
        self.records.len()
    }

    fn flush(&mut self, out: &mut Vec<u8>) -> Result<()> {
        out.append(&mut self.header);
        if self.count > 0 {
            write_long(out, std::mem::take(&mut self.count));
            let packed = self.codec.pack(&self.records);
            write_bytes(out, &packed.map_err(|cause| Error::new(format!("cannot pack a block: {cause}")))?);
            out.extend(self.marker);
            self.records.clear();
        }
        Ok(())
    }
}
