//! Converts text between UTF-8, which is all that formats know, and the encoding of a file.

use std::io::{self, BufRead, Cursor, Read};

use encoding_rs::{DecoderResult, Encoding, UTF_8, UTF_16BE, UTF_16LE};
use flinkc_core::error::quoted;
use flinkc_core::{Error, Result};

use crate::options::{Checked, Options};

/// The encoding that an option names.
pub fn option(options: &mut Options, key: &str) -> Checked<Option<&'static Encoding>> {
    // As in Java, UTF-16 without a byte order mark is big-endian.
    let named = |name: &str| match name.eq_ignore_ascii_case("utf-16") {
        true => Some(UTF_16BE),
        false => Encoding::for_label_no_replacement(name.as_bytes()),
    };
    options.parsed(key, "an encoding such as 'UTF-8', 'UTF-16LE', 'windows-1252' or 'Shift_JIS'", named)
}

/// The encoding of a text that starts with `head`, and the length of its byte order mark.
pub fn detect(head: &[u8], declared: Option<&'static Encoding>) -> io::Result<(&'static Encoding, usize)> {
    if matches!(head, [0xff, 0xfe, 0, 0, ..] | [0, 0, 0xfe, 0xff, ..]) {
        return Err(io::Error::other("it is in UTF-32; save it as UTF-8"));
    }
    let unmarked = match head {
        [1..=255, 0, 1..=255, 0, ..] => UTF_16LE,
        [0, 1..=255, 0, 1..=255, ..] => UTF_16BE,
        _ => UTF_8,
    };
    Ok(Encoding::for_bom(head).unwrap_or((declared.unwrap_or(unmarked), 0)))
}

/// Whether the bytes are UTF-8, apart from a character that the next bytes may complete.
pub fn is_utf8(bytes: &[u8], is_last: bool) -> bool {
    let rest = &bytes[Encoding::utf8_valid_up_to(bytes)..];
    str::from_utf8(rest).err().is_none_or(|error| error.error_len().is_none() && !is_last)
}

/// Reads text as UTF-8. What is malformed becomes a byte that is not UTF-8, so that its record is a bad row.
pub struct ToUtf8<R> {
    input: R,
    decoder: Option<encoding_rs::Decoder>,
    decoded: Cursor<Vec<u8>>,
}

impl<R: BufRead> ToUtf8<R> {
    const STEP: usize = 32 << 10;

    pub fn new(input: R, encoding: &'static Encoding) -> Self {
        Self { input, decoder: Some(encoding.new_decoder_without_bom_handling()), decoded: Cursor::default() }
    }
}

impl<R: BufRead> Read for ToUtf8<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.decoded.fill_buf()?.is_empty()
            && let Some(decoder) = &mut self.decoder
        {
            let bytes = self.input.fill_buf()?;
            let (is_last, out) = (bytes.is_empty(), self.decoded.get_mut());
            out.resize(Self::STEP, 0);
            let (result, read, written) = decoder.decode_to_utf8_without_replacement(bytes, out, is_last);
            out.truncate(written);
            match result {
                DecoderResult::Malformed(..) => out.push(0xff),
                DecoderResult::InputEmpty if is_last => self.decoder = None,
                _ => {}
            }
            self.input.consume(read);
            self.decoded.set_position(0);
        }
        self.decoded.read(buffer)
    }
}

/// What a file in this encoding starts with.
pub fn byte_order_mark(encoding: &'static Encoding) -> &'static [u8] {
    match encoding {
        _ if encoding == UTF_16LE => b"\xff\xfe",
        _ if encoding == UTF_16BE => b"\xfe\xff",
        _ => b"",
    }
}

/// Converts the UTF-8 that `out` has from `start` on.
#[inline]
pub fn convert(encoding: &'static Encoding, out: &mut Vec<u8>, start: usize) -> Result<()> {
    if encoding == UTF_8 {
        return Ok(());
    }
    let utf8 = out.split_off(start);
    let text = String::from_utf8_lossy(&utf8);
    if encoding == UTF_16LE || encoding == UTF_16BE {
        out.extend(text.encode_utf16().flat_map(if encoding == UTF_16LE {
            u16::to_le_bytes
        } else {
            u16::to_be_bytes
        }));
        return Ok(());
    }
    let (bytes, _, has_unmappable) = encoding.encode(&text);
    if has_unmappable {
        let error = Error::new(format!("{} has a character that {} lacks", quoted(text.trim_end()), encoding.name()));
        return Err(error.with_help("write the table as UTF-8"));
    }
    out.extend_from_slice(&bytes);
    Ok(())
}
