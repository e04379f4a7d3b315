//! Searching for a fixed string.

use flinkc_core::Result;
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
        self.0.find(text)
    }

    /// The stretches of `text` between its places, of which there is at least one. It must not be empty.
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
