//! Kafka's record batch, the form in which messages travel and are stored ("magic" 2).

use std::io::{self, Write as _};

use bytes::BufMut as _;
use flinkc_core::room::{self, Room};
use flinkc_core::varint::{self, unzigzag, zigzag};

use crate::kafka::linked::encode::Record;

const HEADER_BYTES: usize = 61;
/// A record's length, attributes, time and offset, and the lengths of its key and value, at their longest.
const MOST_FRAMING_BYTES: usize = 5 + 1 + 10 + 5 + 5 + 5;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Message<'a> {
    pub millis: i64,
    pub key: Option<&'a [u8]>,
    pub value: Option<&'a [u8]>,
    /// In their final form, with their count.
    pub headers: &'a [u8],
}

#[derive(Default)]
pub struct RecordBatch {
    records: Vec<u8>,
    count: i32,
    first_millis: i64,
    latest_millis: i64,
}

/// By this a broker knows a batch that it has already written.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stamp {
    pub producer: i64,
    pub epoch: i16,
    pub sequence: i32,
}

/// The numbers are those in a batch's attributes.
#[derive(Clone, Copy)]
pub enum Compression {
    None = 0,
    Gzip = 1,
    Snappy = 2,
    Lz4 = 3,
    Zstd = 4,
}

fn length_code(bytes: Option<&[u8]>) -> u64 {
    zigzag(bytes.map_or(-1, |bytes| bytes.len() as i64))
}

#[inline(always)]
fn put_sized(room: &mut Room<'_>, bytes: Option<&[u8]>) {
    varint::put(room, length_code(bytes));
    room.bytes(bytes.unwrap_or_default());
}

fn read_sized<'a>(input: &mut &'a [u8]) -> Option<&'a [u8]> {
    let length = usize::try_from(unzigzag(varint::read(input)?)).ok()?;
    input.split_off(..length)
}

impl<'a> Message<'a> {
    #[inline]
    pub fn new(record: &Record<'a>, now_millis: i64, headers: &'a mut Vec<u8>) -> Self {
        let headers = if record.headers.is_some() { write_headers(record, headers) } else { &[0] };
        Self { millis: record.timestamp.unwrap_or(now_millis), key: record.key, value: record.value, headers }
    }

    fn content_bytes(&self) -> usize {
        self.key.map_or(0, <[u8]>::len) + self.value.map_or(0, <[u8]>::len) + self.headers.len()
    }
}

fn write_headers<'a>(record: &Record<'_>, out: &'a mut Vec<u8>) -> &'a [u8] {
    out.clear();
    varint::write(out, zigzag(record.header_entries().count() as i64));
    for (name, value) in record.header_entries() {
        room::fill(out, MOST_FRAMING_BYTES + name.len() + value.map_or(0, <[u8]>::len), |room| {
            put_sized(room, Some(name));
            put_sized(room, value);
        });
    }
    out
}

impl RecordBatch {
    pub fn count(&self) -> i32 {
        self.count
    }

    /// Before compression.
    pub fn size(&self) -> usize {
        HEADER_BYTES + self.records.len()
    }

    #[inline]
    pub fn has_room(&self, message: &Message<'_>, most_bytes: usize) -> bool {
        self.size() + MOST_FRAMING_BYTES + message.content_bytes() <= most_bytes
    }

    #[inline]
    pub fn push(&mut self, message: &Message<'_>) {
        if self.count == 0 {
            (self.first_millis, self.latest_millis) = (message.millis, message.millis);
        }
        let (time, offset) = (zigzag(message.millis - self.first_millis), zigzag(self.count.into()));
        let numbers = [time, offset, length_code(message.key), length_code(message.value)];
        let length = 1 + numbers.into_iter().map(varint::size).sum::<usize>() + message.content_bytes();
        room::fill(&mut self.records, MOST_FRAMING_BYTES + message.content_bytes(), |room| {
            varint::put(room, zigzag(length as i64));
            room.byte(0);
            varint::put(room, time);
            varint::put(room, offset);
            put_sized(room, message.key);
            put_sized(room, message.value);
            room.bytes(message.headers);
        });
        (self.count, self.latest_millis) = (self.count + 1, self.latest_millis.max(message.millis));
    }

    pub fn messages(&self) -> impl Iterator<Item = Message<'_>> {
        let mut rest = &self.records[..];
        std::iter::from_fn(move || {
            let mut record = read_sized(&mut rest)?.get(1..)?;
            let (time, _offset) = (varint::read(&mut record)?, varint::read(&mut record)?);
            let (key, value) = (read_sized(&mut record), read_sized(&mut record));
            Some(Message { millis: self.first_millis + unzigzag(time), key, value, headers: record })
        })
    }

    /// It keeps its memory.
    pub fn clear(&mut self) {
        self.records.clear();
        self.count = 0;
    }

    pub fn write(&self, stamp: Stamp, compression: Compression, out: &mut Vec<u8>) -> io::Result<()> {
        const MAGIC: u8 = 2;
        const NO_LEADER_EPOCH: i32 = -1;
        // The broker fills in the first offset.
        out.put_i64(0);
        sized(out, |out| {
            out.put_i32(NO_LEADER_EPOCH);
            out.put_u8(MAGIC);
            prefixed(out, crc32c::crc32c, |out| {
                out.put_i16(compression as i16);
                out.put_i32(self.count - 1);
                out.put_i64(self.first_millis);
                out.put_i64(self.latest_millis);
                out.put_i64(stamp.producer);
                out.put_i16(stamp.epoch);
                out.put_i32(stamp.sequence);
                out.put_i32(self.count);
                compression.write(&self.records, out)
            })
        })
    }
}

/// Appends some bytes after their length.
pub fn sized(out: &mut Vec<u8>, write: impl FnOnce(&mut Vec<u8>) -> io::Result<()>) -> io::Result<()> {
    prefixed(out, |bytes| bytes.len() as u32, write)
}

fn prefixed(
    out: &mut Vec<u8>,
    prefix: impl FnOnce(&[u8]) -> u32,
    write: impl FnOnce(&mut Vec<u8>) -> io::Result<()>,
) -> io::Result<()> {
    out.put_u32(0);
    let start = out.len();
    write(out)?;
    let number = prefix(&out[start..]);
    out[start - 4..start].copy_from_slice(&number.to_be_bytes());
    Ok(())
}

impl Stamp {
    /// That of a producer which is not idempotent.
    pub const NONE: Self = Self { producer: -1, epoch: -1, sequence: -1 };

    /// That of the batch after one with so many messages.
    pub fn after(self, count: i32) -> Self {
        if self == Self::NONE { self } else { Self { sequence: self.sequence.wrapping_add(count) & i32::MAX, ..self } }
    }

    /// One that a broker takes whatever it remembers of this producer.
    pub fn renewed(self) -> Option<Self> {
        self.epoch.checked_add(1).filter(|_| self != Self::NONE).map(|epoch| Self { epoch, sequence: 0, ..self })
    }
}

impl Compression {
    pub const NAMED: [(&str, Self); 5] = [
        ("none", Self::None),
        ("gzip", Self::Gzip),
        ("snappy", Self::Snappy),
        ("lz4", Self::Lz4),
        ("zstd", Self::Zstd),
    ];

    fn write(self, bytes: &[u8], out: &mut Vec<u8>) -> io::Result<()> {
        match self {
            Self::None => out.write_all(bytes),
            Self::Gzip => {
                let mut encoder = flate2::write::GzEncoder::new(out, flate2::Compression::default());
                encoder.write_all(bytes).and_then(|()| encoder.try_finish())
            }
            Self::Snappy => out.write_all(&snap::raw::Encoder::new().compress_vec(bytes)?),
            Self::Lz4 => {
                let blocks = lz4_flex::frame::FrameInfo::new().block_size(lz4_flex::frame::BlockSize::Max64KB);
                let mut encoder = lz4_flex::frame::FrameEncoder::with_frame_info(blocks, out);
                encoder.write_all(bytes).and_then(|()| Ok(encoder.try_finish()?))
            }
            Self::Zstd => out.write_all(&zstd::bulk::compress(bytes, zstd::DEFAULT_COMPRESSION_LEVEL)?),
        }
    }
}
