//! What follows a backslash.

use super::scanner::Scanner;
use super::{Parsed, Refusal, property};

pub const VERTICAL_SPACE: &str = r"\n\x{B}\x{C}\r\x{85}\x{2028}\x{2029}";
const HORIZONTAL_SPACE: &str = r"\x{20}\t\x{A0}\x{1680}\x{180E}\x{2000}-\x{200A}\x{202F}\x{205F}\x{3000}";

pub enum Escape {
    /// A code point, which may be half of a surrogate pair.
    Char(u32),
    /// A class in brackets.
    Set(String),
    /// A letter or digit that has no meaning inside a class.
    Other(char),
}

impl Scanner {
    /// Reads from after a backslash.
    pub fn escape(&mut self) -> Parsed<Escape> {
        let letter = self.raw().ok_or(Refusal::Malformed("it ends in a backslash"))?;
        let unicode = self.flags.unicode_classes;
        let members = match letter.to_ascii_lowercase() {
            'd' => if unicode { r"\d" } else { "0-9" }.into(),
            's' => if unicode { r"\s" } else { r"\x{20}\t-\r" }.into(),
            'w' => if unicode { r"\w" } else { "0-9A-Za-z_" }.into(),
            'h' => HORIZONTAL_SPACE.into(),
            'v' => VERTICAL_SPACE.into(),
            'p' => property::members(&self.property_name()?, self.flags)?,
            _ => return self.character(letter),
        };
        Ok(Escape::Set(format!("[{}{members}]", if letter.is_ascii_uppercase() { "^" } else { "" })))
    }

    fn property_name(&mut self) -> Parsed<String> {
        const INCOMPLETE: &str = r"a \p is not followed by {name}";
        if self.eat('{') { self.until('}', INCOMPLETE) } else { Ok(self.expect(INCOMPLETE)?.char().into()) }
    }

    fn character(&mut self, letter: char) -> Parsed<Escape> {
        let code = match letter {
            'a' => Some(0x07),
            't' => Some(0x09),
            'n' => Some(0x0A),
            'f' => Some(0x0C),
            'r' => Some(0x0D),
            'e' => Some(0x1B),
            'c' => self.raw().map(|c| u32::from(c) ^ 0x40),
            '0' => self
                .digit(0, 8, 7)
                .map(|first| (0..2).fold(first, |code, _| self.digit(code, 8, 0o377).unwrap_or(code))),
            'x' if self.eat('{') => {
                self.digit(0, 16, 15).map(|first| self.digits(first, 16, char::MAX.into())).filter(|_| self.eat('}'))
            }
            'x' => self.hexadecimal(2),
            'u' => self.hexadecimal(4).map(|unit| self.with_low_surrogate(unit)),
            'N' if self.eat('{') => return Err(Refusal::Unsupported(r"\N{name}".into())),
            _ if letter.is_ascii_alphanumeric() => return Ok(Escape::Other(letter)),
            _ => Some(letter.into()),
        };
        code.map(Escape::Char).ok_or(Refusal::Malformed("a character's code is incomplete or too large"))
    }

    fn hexadecimal(&mut self, length: usize) -> Option<u32> {
        (0..length).try_fold(0, |code, _| self.digit(code, 16, u32::MAX))
    }

    /// Joins the `\uD83D` of `\uD83D\uDE80` with its other half.
    fn with_low_surrogate(&mut self, unit: u32) -> u32 {
        let start = self.position;
        if (0xD800..0xDC00).contains(&unit)
            && self.eat('\\')
            && self.eat('u')
            && let Some(low @ 0xDC00..0xE000) = self.hexadecimal(4)
        {
            return 0x10000 + ((unit - 0xD800) << 10) + (low - 0xDC00);
        }
        self.position = start;
        unit
    }
}
