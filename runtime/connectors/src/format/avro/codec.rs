//! Packs and unpacks the blocks of an Avro file.

use std::io::{self, Read, Write};

use flinkc_core::row::MAX_ROW_BYTES;

use super::Codec;

/// A block holds at least one row, and is seldom much larger than that.
const MOST_BYTES: usize = 4 * MAX_ROW_BYTES;

impl Codec {
    pub fn unpack(self, block: &[u8], out: &mut Vec<u8>) -> io::Result<()> {
        let too_large = || io::Error::other(format!("it unpacks to more than {} MiB", MOST_BYTES >> 20));
        out.clear();
        let stream: Box<dyn Read + '_> = match self {
            Self::Null => Box::new(block),
            Self::Deflate => Box::new(flate2::bufread::DeflateDecoder::new(block)),
            Self::Bzip2 => Box::new(bzip2::bufread::BzDecoder::new(block)),
            Self::Xz => Box::new(lzma_rust2::XzReader::new(block, true)),
            Self::Zstandard => Box::new(ruzstd::decoding::StreamingDecoder::new(block).map_err(io::Error::other)?),
            Self::Snappy => {
                let (packed, checksum) = block.split_last_chunk().ok_or(io::ErrorKind::UnexpectedEof)?;
                let length = Some(snap::raw::decompress_len(packed)?).filter(|&length| length <= MOST_BYTES);
                out.resize(length.ok_or_else(too_large)?, 0);
                snap::raw::Decoder::new().decompress(packed, out)?;
                let is_sound = crc32fast::hash(out) == u32::from_be_bytes(*checksum);
                return is_sound.then_some(()).ok_or_else(|| io::Error::other("its checksum is wrong"));
            }
        };
        if stream.take(MOST_BYTES as u64 + 1).read_to_end(out)? > MOST_BYTES { Err(too_large()) } else { Ok(()) }
    }

    pub fn pack(self, records: &[u8]) -> io::Result<Vec<u8>> {
        match self {
            Self::Null => Ok(records.into()),
            Self::Deflate => {
                let mut encoder = flate2::write::DeflateEncoder::new(Vec::new(), Default::default());
                encoder.write_all(records).and_then(|()| encoder.finish())
            }
            Self::Bzip2 => {
                let mut encoder = bzip2::write::BzEncoder::new(Vec::new(), Default::default());
                encoder.write_all(records).and_then(|()| encoder.finish())
            }
            Self::Xz => {
                // A higher preset only has a dictionary that is larger than a block.
                let mut encoder = lzma_rust2::XzWriter::new(Vec::new(), lzma_rust2::XzOptions::with_preset(1))?;
                encoder.write_all(records).and_then(|()| encoder.finish())
            }
            Self::Zstandard => {
                Ok(ruzstd::encoding::compress_to_vec(records, ruzstd::encoding::CompressionLevel::Fastest))
            }
            Self::Snappy => {
                let packed = snap::raw::Encoder::new().compress_vec(records)?;
                Ok([&packed[..], &crc32fast::hash(records).to_be_bytes()].concat())
            }
        }
    }
}
