//! Groups, flags and backreferences.

use super::{Needs, Parsed, Refusal, Translator, Width};

const UNCLOSED: &str = "a ( is never closed";

impl Translator {
    /// Translates from after a `(`.
    pub(super) fn group(&mut self) -> Parsed<Width> {
        let outer_flags = self.input.flags;
        let opening = if !self.input.eat('?') {
            self.capturing(String::new())?
        } else if let Some(opening) = ["(?=", "(?!", "(?<=", "(?<!", "(?>"].into_iter().find(|o| self.eat_all(&o[2..]))
        {
            self.needs = Needs::Backtracking;
            opening
        } else if self.input.eat('<') {
            let name = self.name()?;
            self.capturing(name)?
        } else if self.flags()? == ':' {
            "(?:"
        } else if ['*', '+', '?'].into_iter().any(|c| self.input.eat(c)) {
            return Err(Refusal::Malformed("a *, + or ? follows flags"));
        } else {
            return Ok(Width::Zero);
        };
        self.out.push_str(opening);
        let width = self.alternatives()?;
        self.input.expect(UNCLOSED)?;
        self.input.flags = outer_flags;
        self.out.push(')');
        Ok(if opening.ends_with(['=', '!']) { Width::Zero } else { width })
    }

    fn eat_all(&mut self, text: &str) -> bool {
        self.input.rest_starts_with(text) && text.chars().all(|c| self.input.eat(c))
    }

    fn capturing(&mut self, name: String) -> Parsed<&'static str> {
        if !name.is_empty() && self.groups.contains(&name) {
            return Err(Refusal::Malformed("two groups have one name"));
        }
        self.groups.push(name);
        Ok("(")
    }

    /// Reads a group's name and the `>` after it.
    fn name(&mut self) -> Parsed<String> {
        let name = self.input.until('>', "a group's name lacks its >")?;
        if name.starts_with(|c: char| c.is_ascii_alphabetic()) && name.chars().all(|c| c.is_ascii_alphanumeric()) {
            Ok(name)
        } else {
            Err(Refusal::Malformed("a group's name is not an ASCII letter followed by letters and digits"))
        }
    }

    /// Sets flags, and returns the `:` or `)` that ends them.
    fn flags(&mut self) -> Parsed<char> {
        let mut on = true;
        loop {
            let (letter, flags) = (self.input.expect(UNCLOSED)?.char(), &mut self.input.flags);
            match letter {
                ':' | ')' => return Ok(letter),
                '-' if on => on = false,
                'i' => flags.ignore_case = on,
                'd' => flags.unix_lines = on,
                'm' => flags.multiline = on,
                's' => flags.dot_all = on,
                'u' => flags.unicode_case = on,
                'x' => flags.comments = on,
                'U' => (flags.unicode_classes, flags.unicode_case) = (on, on),
                'c' => return Err(Refusal::Unsupported("the flag (?c)".into())),
                _ => return Err(Refusal::Malformed("a (? is followed by an unknown flag")),
            }
        }
    }

    /// Translates from after `\k`, or after the first digit of a group's number.
    pub(super) fn backreference(&mut self, first: char) -> Parsed<Width> {
        let number = match first.to_digit(10) {
            // Further digits count for as long as they name a group that has begun.
            Some(digit) => self.input.digits(digit, 10, self.groups.len() as u32) as usize,
            None if self.input.eat('<') => {
                let name = self.name()?;
                let index = self.groups.iter().position(|group| *group == name);
                index.ok_or(Refusal::Malformed("a backreference names no group"))? + 1
            }
            None => return Err(Refusal::Malformed(r"a \k is not followed by <name>")),
        };
        (self.needs, self.highest_reference) = (Needs::Backtracking, self.highest_reference.max(number));
        let flag = if self.input.flags.ignore_case { "i" } else { "" };
        self.out.push_str(&format!(r"(?{flag}:\{number})"));
        Ok(Width::Some)
    }
}
