//! The escapes of JSON strings.

use flinkc_core::bytes;
use flinkc_core::value::as_text;

use crate::print;

/// A word with a one in each byte.
pub(super) const ONES: u64 = u64::MAX / 255;

/// Each character with an escape of one letter, and that letter.
const SHORT_ESCAPES: [(u8, u8); 8] =
    [(b'"', b'"'), (b'\\', b'\\'), (b'/', b'/'), (8, b'b'), (12, b'f'), (b'\n', b'n'), (b'\r', b'r'), (b'\t', b't')];

/// The position of the first quote, backslash or control character from `at` on, or else the length.
#[inline(always)]
pub(super) fn find_special(bytes: &[u8], mut at: usize) -> usize {
    #[cfg(target_arch = "x86_64")]
    while let Some(chunk) = bytes.get(at..).and_then(<[u8]>::first_chunk::<16>) {
        use std::arch::x86_64::*;
        // SAFETY: every x86-64 processor has SSE2, and the chunk has the 16 bytes that the load reads.
        let found = unsafe {
            let chunk = _mm_loadu_si128(chunk.as_ptr().cast());
            let flipped = _mm_xor_si128(chunk, _mm_set1_epi8(2));
            let quotes_and_controls = _mm_cmpeq_epi8(_mm_min_epu8(flipped, _mm_set1_epi8(0x20)), flipped);
            _mm_movemask_epi8(_mm_or_si128(quotes_and_controls, _mm_cmpeq_epi8(chunk, _mm_set1_epi8(0x5c))))
        };
        if found != 0 {
            return at + found.trailing_zeros() as usize;
        }
        at += 16;
    }
    while let Some(chunk) = bytes.get(at..at + 8).and_then(<[u8]>::first_chunk) {
        let word = u64::from_le_bytes(*chunk);
        let found = mark_specials(word) & !word & (ONES * 0x80);
        if found != 0 {
            return at + found.trailing_zeros() as usize / 8;
        }
        at += 8;
    }
    at + bytes[at..].iter().take_while(|&&byte| byte >= b' ' && byte != b'"' && byte != b'\\').count()
}

/// Whether text is ASCII that needs no escape.
#[inline(always)]
pub(super) fn is_plain(text: &[u8]) -> bool {
    !bytes::any(text, |word| word | mark_specials(word))
}

/// Sets the top bit of the first quote, backslash or control character, and of no ASCII byte before it.
#[inline(always)]
fn mark_specials(word: u64) -> u64 {
    // A byte borrows if it is below what is taken from it. Flipping bit 1 puts the quote just above the control
    // characters, so one subtraction finds both.
    (word ^ (ONES * 2)).wrapping_sub(ONES * 0x21) | (word ^ (ONES * 0x5c)).wrapping_sub(ONES)
}

/// Appends text in quotes, escaping only what JSON requires.
pub fn write_string(out: &mut Vec<u8>, text: &str) {
    let (bytes, mut start) = (text.as_bytes(), 0);
    out.push(b'"');
    loop {
        let end = find_special(bytes, start);
        out.extend_from_slice(&bytes[start..end]);
        let Some(&special) = bytes.get(end) else { return out.push(b'"') };
        match short_escape(special.into()) {
            Some(letter) => out.extend([b'\\', letter]),
            None => print::display(out, format_args!("\\u{special:04X}")),
        }
        start = end + 1;
    }
}

pub(super) fn short_escape(character: char) -> Option<u8> {
    SHORT_ESCAPES.iter().find(|&&(escaped, _)| char::from(escaped) == character).map(|&(_, letter)| letter)
}

/// The UTF-16 unit of the escape at the start of `text`, and the escape's length.
pub(super) fn read_escape(text: &[u8]) -> Option<(u16, usize)> {
    match text {
        [b'\\', b'u', rest @ ..] => {
            let digits = rest.get(..4).filter(|digits| digits.iter().all(u8::is_ascii_hexdigit))?;
            Some((u16::from_str_radix(as_text(digits)?, 16).ok()?, 6))
        }
        [b'\\', letter, ..] => SHORT_ESCAPES.iter().find(|(_, known)| known == letter).map(|&(it, _)| (it.into(), 2)),
        _ => None,
    }
}

/// Appends what lies between a string's quotes, without its escapes. Half a surrogate pair becomes `?`, as in Java.
pub(super) fn unescape(out: &mut Vec<u8>, mut text: &[u8]) {
    while let Some(at) = memchr::memchr(b'\\', text) {
        out.extend_from_slice(&text[..at]);
        text = &text[at..];
        let before = text.len();
        let units = std::iter::from_fn(|| read_escape(text).inspect(|&(_, length)| text = &text[length..]));
        for character in char::decode_utf16(units.map(|(unit, _)| unit)) {
            out.extend_from_slice(character.unwrap_or('?').encode_utf8(&mut [0; 4]).as_bytes());
        }
        if text.len() == before {
            out.push(b'\\');
            text = &text[1..];
        }
    }
    out.extend_from_slice(text);
}

#[cfg(test)]
mod tests {
    use super::{find_special, is_plain};

    #[test]
    fn each_width_of_the_search_finds_the_same_bytes() {
        for (byte, at) in (0..=255).flat_map(|byte| [3, 15, 16, 23, 26].map(|at| (byte, at))) {
            let mut text = [b'a'; 28];
            text[at] = byte;
            let is_special = byte < b' ' || byte == b'"' || byte == b'\\';
            assert_eq!(find_special(&text, 0), if is_special { at } else { text.len() });
            for start in 0..=at {
                assert_eq!(is_plain(&text[start..=at]), byte.is_ascii() && !is_special);
            }
        }
    }
}
