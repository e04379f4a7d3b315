//! Recognizes and unpacks compressed input.

use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use flate2::read::{MultiGzDecoder, ZlibDecoder};
use ruzstd::decoding::errors::{FrameDecoderError, ReadFrameHeaderError};
use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};

use super::stream::Stream;

type Unpack = fn(Stream) -> Stream;

/// What unpacks a stream that starts with `head`, if it is packed. Binary data can start with anything, so
/// unless the stream `is_text`, only its file's name counts.
pub fn detect(head: &[u8], path: &Path, is_text: bool) -> io::Result<Option<Unpack>> {
    let refuse = |what: &str| Err(io::Error::other(format!("it is {what}")));
    let extension = path.extension().and_then(|extension| extension.to_str()).unwrap_or("");
    match head {
        _ if !is_text && !matches!(extension, "gz" | "gzip" | "zst" | "deflate" | "bz2" | "xz") => Ok(None),
        [0x1f, 0x8b, ..] => Ok(Some(|stream| Box::new(MultiGzDecoder::new(stream)))),
        [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Ok(Some(|stream| {
            Box::new(Zstd { input: BufReader::new(stream), frame: FrameDecoder::new(), in_frame: false })
        })),
        [0x78, ..] if extension == "deflate" => Ok(Some(|stream| Box::new(ZlibDecoder::new(stream)))),
        [b'B', b'Z', b'h', ..] if extension == "bz2" => refuse("packed with bzip2; unpack it, or use gzip or zstd"),
        [0xfd, b'7', b'z', b'X', ..] => refuse("packed with xz; unpack it, or use gzip or zstd"),
        [b'P', b'K', 3, 4, ..] | [0xd0, 0xcf, 0x11, 0xe0, ..] => {
            refuse("a zip archive or a spreadsheet; unpack it, or save it as CSV")
        }
        [b'P', b'A', b'R', b'1', ..] if extension == "parquet" => refuse("a Parquet file; set 'format' = 'parquet'"),
        [b'O', b'b', b'j', 1, ..] => refuse("an Avro file; declare a table with 'format' = 'avro'"),
        _ => Ok(None),
    }
}

/// Reads any number of zstd frames, and checks their checksums.
struct Zstd {
    input: BufReader<Stream>,
    frame: FrameDecoder,
    in_frame: bool,
}

impl Zstd {
    fn start_frame(&mut self) -> io::Result<()> {
        match self.frame.reset(&mut self.input) {
            Ok(()) => self.in_frame = true,
            Err(FrameDecoderError::ReadFrameHeaderError(ReadFrameHeaderError::SkipFrame { length, .. })) => {
                if io::copy(&mut self.input.by_ref().take(length.into()), &mut io::sink())? < length.into() {
                    return Err(damaged("it ends within a frame"));
                }
            }
            Err(cause) => return Err(damaged(cause)),
        }
        Ok(())
    }
}

impl Read for Zstd {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            if !self.in_frame {
                if self.input.fill_buf()?.is_empty() {
                    return Ok(0);
                }
                self.start_frame()?;
            } else if self.frame.can_collect() > 0 {
                return self.frame.read(buffer);
            } else if !self.frame.is_finished() {
                self.frame.decode_blocks(&mut self.input, BlockDecodingStrategy::UptoBlocks(1)).map_err(damaged)?;
            } else if self
                .frame
                .get_checksum_from_data()
                .is_some_and(|sum| Some(sum) != self.frame.get_calculated_checksum())
            {
                return Err(damaged("its checksum is wrong"));
            } else {
                self.in_frame = false;
            }
        }
    }
}

fn damaged(cause: impl std::fmt::Display) -> io::Error {
    io::Error::other(format!("the zstd data cannot be unpacked: {cause}"))
}
