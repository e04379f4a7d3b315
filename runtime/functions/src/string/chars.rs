//! Counting characters in UTF-8 without decoding it. A character is a code point.

/// Whether this byte is the first of a character.
#[inline]
fn starts_char(byte: u8) -> bool {
    byte & 0xC0 != 0x80
}

/// The number of characters.
#[inline]
pub fn count(text: &[u8]) -> usize {
    if text.is_ascii() { text.len() } else { text.iter().filter(|&&byte| starts_char(byte)).count() }
}

/// The first `count` characters and the rest, unless there are fewer.
#[inline]
pub fn split(text: &[u8], count: usize) -> Option<(&[u8], &[u8])> {
    if text.get(..count)?.is_ascii() {
        return Some(text.split_at(count));
    }
    boundaries(text).nth(count).map(|at| text.split_at(at))
}

/// The rest and the last `count` characters, unless there are fewer.
#[inline]
pub fn split_back(text: &[u8], count: usize) -> Option<(&[u8], &[u8])> {
    let (head, tail) = text.split_at(text.len().checked_sub(count)?);
    if tail.is_ascii() {
        return Some((head, tail));
    }
    boundaries(text).nth_back(count).map(|at| text.split_at(at))
}

/// At most the first `count` characters.
#[inline]
pub fn take(text: &[u8], count: usize) -> &[u8] {
    split(text, count).map_or(text, |(head, _)| head)
}

/// What follows the first `count` characters.
#[inline]
pub fn skip(text: &[u8], count: usize) -> &[u8] {
    split(text, count).map_or(&[], |(_, tail)| tail)
}

/// The offset of each character, and then of the end.
fn boundaries(text: &[u8]) -> impl DoubleEndedIterator<Item = usize> {
    (0..=text.len()).filter(|&at| text.get(at).is_none_or(|&byte| starts_char(byte)))
}

/// A SQL integer as a count, with 0 for a negative one.
#[inline]
pub fn clamp(count: i64) -> usize {
    usize::try_from(count.max(0)).unwrap_or(usize::MAX)
}
