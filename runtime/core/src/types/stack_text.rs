//! Short text that needs no allocation.

use std::fmt;

use crate::value::as_text;

/// Text on the stack, with room for any printed number. A write that does not fit fails.
#[derive(Clone, Copy, Debug)]
pub struct StackText {
    bytes: [u8; 48],
    len: usize,
}

impl Default for StackText {
    fn default() -> Self {
        Self { bytes: [0; _], len: 0 }
    }
}

impl fmt::Write for StackText {
    #[inline]
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let end = self.len + text.len();
        self.bytes.get_mut(self.len..end).ok_or(fmt::Error)?.copy_from_slice(text.as_bytes());
        self.len = end;
        Ok(())
    }
}

impl std::ops::Deref for StackText {
    type Target = str;

    #[inline]
    fn deref(&self) -> &str {
        as_text(&self.bytes[..self.len]).expect("only whole strings are written")
    }
}
