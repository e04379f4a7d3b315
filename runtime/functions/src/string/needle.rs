//! Searching for a fixed string.

use flinkc_core::{Result, bytes};
use memchr::memmem::Finder;

use crate::declaration::Prepare;

/// A string to search for, with its searcher.
pub struct Needle(Finder<'static>);

impl Prepare for Needle {
    fn prepare(text: &str) -> Result<Self> {
        Ok(Self(Finder::new(text).into_owned()))
    }
}

impl Needle {
    /// The string itself.
    #[inline]
    pub fn bytes(&self) -> &[u8] {
        self.0.needle()
    }

    /// The offset of its first place in `text`.
    #[inline]
    pub fn find(&self, text: &[u8]) -> Option<usize> {
        match *self.bytes() {
            [byte] => find_byte(byte, text),
            _ => self.0.find(text),
        }
    }

    /// The stretch at `index` of [`Needle::split`].
    #[inline]
    pub fn piece<'t>(&self, text: &'t [u8], index: usize) -> Option<&'t [u8]> {
        if let (&[byte], ..64) = (self.bytes(), index) {
            let (mut places, mut start) = (bytes::places(byte, text), 0);
            for _ in 0..index {
                (start, places) = (places.trailing_zeros() as usize + 1, places & places.wrapping_sub(1));
            }
            if places != 0 {
                return Some(&text[start..places.trailing_zeros() as usize]);
            }
        }
        self.split(text).nth(index)
    }

    /// The stretches of `text` between its places: at least one. The needle must not be empty.
    #[inline]
    pub fn split<'t>(&self, text: &'t [u8]) -> impl Iterator<Item = &'t [u8]> + Clone {
        let mut rest = Some(text);
        std::iter::from_fn(move || {
            let text = rest?;
            let found = self.find(text);
            rest = found.map(|at| &text[at + self.bytes().len()..]);
            Some(&text[..found.unwrap_or(text.len())])
        })
    }
}

/// Like `memchr`, but looks at the first two words inline: a separator is mostly so near that the call would cost more.
#[inline]
fn find_byte(byte: u8, text: &[u8]) -> Option<usize> {
    const ONES: u64 = u64::from_le_bytes([1; 8]);
    let mut skipped = 0;
    for word in text.as_chunks().0.iter().take(2) {
        let differences = u64::from_le_bytes(*word) ^ (ONES * u64::from(byte));
        // The lowest flag marks the first zero byte; a borrow can falsify only those above it.
        let zeros = differences.wrapping_sub(ONES) & !differences & (ONES << 7);
        if zeros != 0 {
            return Some(skipped + zeros.trailing_zeros() as usize / 8);
        }
        skipped += word.len();
    }
    memchr::memchr(byte, &text[skipped..]).map(|at| skipped + at)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn splitting_agrees_with_the_standard_library(text in "[./0a-hé]{0,90}", needle in "[/é]\\.?") {
            let prepared = Needle::prepare(&needle).unwrap();
            let pieces: Vec<_> = prepared.split(text.as_bytes()).collect();
            for index in 0..=pieces.len() {
                prop_assert_eq!(prepared.piece(text.as_bytes(), index), pieces.get(index).copied());
            }
            prop_assert_eq!(pieces, text.split(&needle).map(str::as_bytes).collect::<Vec<_>>());
        }
    }
}
