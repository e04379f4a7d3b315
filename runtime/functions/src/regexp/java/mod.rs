//! Rewrites a pattern of `java.util.regex` in the syntax that `regex-syntax` and `fancy-regex` share.
//!
//! The result leans on no default and no flag of theirs: each class is spelled out, each literal is escaped, and each
//! group is numbered.

mod class;
mod escape;
mod group;
mod property;
mod scanner;

use std::fmt::Display;

use flinkc_core::Error;
use flinkc_core::error::quoted;

use self::escape::Escape;
use self::scanner::Scanner;
use crate::string::wildcard::Symbol;

/// The longest pattern, in bytes.
const MAX_LENGTH: usize = 1 << 20;
/// The deepest nesting of groups and classes.
const MAX_DEPTH: usize = 50;

pub struct Translation {
    pub pattern: String,
    pub groups: usize,
    pub needs: Needs,
}

/// How to write `^` and `$`. Java's also match around line breaks, which takes lookaround to say.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Anchors {
    /// As the ends of the text, which is right for any text that meets the pattern's [`Needs`].
    AtEnds,
    Exact,
}

/// What must hold for an automaton to give Java's answer, from the least to the most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Needs {
    Nothing,
    /// The text does not end in a line break.
    NoFinalBreak,
    /// The text is not empty and has no line break.
    OneLine,
    /// No automaton can.
    Backtracking,
}

/// Why a pattern has no matcher.
#[derive(Clone, Debug)]
pub enum Refusal {
    /// Java refuses it too, for this reason.
    Malformed(&'static str),
    /// Java accepts this part of it.
    Unsupported(String),
    TooLarge,
}

impl Refusal {
    pub fn beyond_engine(error: impl Display) -> Self {
        Self::Unsupported(format!("its form ({})", error.to_string().lines().last().unwrap_or_default()))
    }

    pub fn into_error(self, pattern: &str) -> Error {
        let pattern = format!("the regular expression {}", quoted(pattern));
        match self {
            Self::Malformed(reason) => Error::new(format!("{pattern} is malformed: {reason}"))
                .with_help("escape a special character that is meant as itself, or put it in brackets"),
            Self::Unsupported(part) => Error::new(format!("in {pattern}, {part} is not supported yet")),
            Self::TooLarge => Error::new(format!("{pattern} is too large")).with_help(format!(
                "use smaller counts in {{...}}, at most {MAX_DEPTH} levels of nesting and at most {} MiB of pattern",
                MAX_LENGTH >> 20
            )),
        }
    }
}

type Parsed<T = ()> = Result<T, Refusal>;

pub fn is_line_break(c: char) -> bool {
    matches!(c, '\n' | '\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

pub fn translate(source: &str, anchors: Anchors) -> Parsed<Translation> {
    if source.len() > MAX_LENGTH {
        return Err(Refusal::TooLarge);
    }
    let mut translator = Translator {
        input: Scanner::new(source),
        out: String::new(),
        anchors,
        needs: Needs::Nothing,
        groups: Vec::new(),
        highest_reference: 0,
        depth: 0,
    };
    translator.alternatives()?;
    let Translator { mut input, mut out, needs, groups, highest_reference, .. } = translator;
    if input.next().is_some() {
        return Err(Refusal::Malformed("a ) closes no group"));
    }
    // A reference to a missing group just fails to match, as one to a group that took no part does.
    if highest_reference > groups.len() {
        out.extend(["|", class::NOTHING, &"()".repeat(highest_reference - groups.len())]);
    }
    Ok(Translation { pattern: out, groups: groups.len(), needs })
}

struct Translator {
    input: Scanner,
    out: String,
    anchors: Anchors,
    needs: Needs,
    /// The name of each capturing group so far, which may be empty.
    groups: Vec<String>,
    highest_reference: usize,
    depth: usize,
}

/// Whether an atom takes characters. The engines refuse to repeat one that does not.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Width {
    Zero,
    Some,
}

impl Translator {
    /// Translates up to the next `)` or the end.
    fn alternatives(&mut self) -> Parsed<Width> {
        let mut widest = Width::Zero;
        while !matches!(self.input.peek(), None | Some(Symbol::Bare(')'))) {
            if self.input.eat('|') {
                self.out.push('|');
            } else {
                let start = self.out.len();
                let width = self.atom()?;
                self.quantifier(start, width)?;
                widest = widest.max(width);
            }
        }
        Ok(widest)
    }

    fn atom(&mut self) -> Parsed<Width> {
        // Java reads a count that follows nothing as repeating the empty string.
        if self.input.peek() == Some(Symbol::Bare('{')) {
            return Ok(Width::Zero);
        }
        let flags = self.input.flags;
        let set = match self.input.expect("the pattern ends too soon")? {
            Symbol::Bare('(') => return self.nested(Self::group),
            Symbol::Bare('^') => return Ok(self.line_start()),
            Symbol::Bare('$') => return Ok(self.line_end(flags.multiline)),
            Symbol::Bare('*' | '+' | '?') => return Err(Refusal::Malformed("a *, + or ? has nothing to repeat")),
            Symbol::Bare('.') if flags.dot_all => "(?s:.)".into(),
            Symbol::Bare('.') => format!("[^{}]", self.line_breaks()),
            Symbol::Bare('[') => flags.folded(self.nested(Self::class)?),
            Symbol::Bare('\\') => match self.input.escape()? {
                Escape::Char(code) => class::literal(code, flags),
                Escape::Set(set) => set,
                Escape::Other(letter) => return self.special(letter),
            },
            symbol => class::literal(symbol.char().into(), flags),
        };
        self.out.push_str(&set);
        Ok(Width::Some)
    }

    fn nested<T>(&mut self, parse: fn(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth == MAX_DEPTH {
            return Err(Refusal::TooLarge);
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    /// Applies any quantifier to the atom that was written from the offset `start` on.
    fn quantifier(&mut self, start: usize, width: Width) -> Parsed {
        let Some((least, most)) = self.input.repetition()? else { return Ok(()) };
        let lazy = self.input.eat('?');
        let possessive = !lazy && self.input.eat('+');
        if width == Width::Zero {
            if least == 0 {
                self.out.insert_str(start, if lazy { "(?:|" } else { "(?:" });
                self.out.push_str(if lazy { ")" } else { "|)" });
            }
            return Ok(());
        }
        let most = most.map(|most| most.to_string()).unwrap_or_default();
        self.out.push_str(&format!("{{{least},{most}}}{}", if lazy { "?" } else { "" }));
        if possessive {
            self.needs = Needs::Backtracking;
            self.out.insert_str(start, "(?>");
            self.out.push(')');
        }
        Ok(())
    }

    /// An escape that stands for no single character.
    fn special(&mut self, letter: char) -> Parsed<Width> {
        Ok(match letter {
            'b' if self.input.rest_starts_with("{g}") => return Err(Refusal::Unsupported(r"\b{g}".into())),
            'A' | 'z' | 'b' | 'B' => self.assertion(Needs::Nothing, "", &format!(r"\{letter}")),
            'G' => self.assertion(Needs::Backtracking, "", r"\G"),
            'Z' => self.line_end(false),
            'R' => {
                self.out.push_str(&format!(r"(?:\r\n|[{}])", escape::VERTICAL_SPACE));
                Width::Some
            }
            'k' | '1'..='9' => self.backreference(letter)?,
            'X' => return Err(Refusal::Unsupported(r"\X".into())),
            _ => return Err(Refusal::Malformed("a backslash precedes a letter that is no escape")),
        })
    }

    fn line_breaks(&self) -> &'static str {
        if self.input.flags.unix_lines { r"\n" } else { r"\n\r\x{85}\x{2028}\x{2029}" }
    }

    /// Rules out the middle of a `\r\n`, which is one break.
    fn outside_break(&self) -> &'static str {
        if self.input.flags.unix_lines { "" } else { r"(?!(?<=\r)\n)" }
    }

    fn line_start(&mut self) -> Width {
        if !self.input.flags.multiline {
            return self.assertion(Needs::Nothing, "", r"\A");
        }
        let exact = format!(r"(?<![^{}]){}(?!\z)", self.line_breaks(), self.outside_break());
        self.assertion(Needs::OneLine, r"\A", &exact)
    }

    fn line_end(&mut self, multiline: bool) -> Width {
        let (breaks, outside) = (self.line_breaks(), self.outside_break());
        if multiline {
            return self.assertion(Needs::OneLine, r"\z", &format!("(?![^{breaks}]){outside}"));
        }
        let pair = if self.input.flags.unix_lines { "" } else { r"\r\n|" };
        self.assertion(Needs::NoFinalBreak, r"\z", &format!(r"(?=(?:{pair}[{breaks}]|)\z){outside}"))
    }

    /// Writes an assertion: `at_ends` if there is such a form and it is wanted, or else `exact`.
    fn assertion(&mut self, needs: Needs, at_ends: &str, exact: &str) -> Width {
        self.needs = self.needs.max(needs);
        self.out.push_str(if self.anchors == Anchors::Exact || at_ends.is_empty() { exact } else { at_ends });
        Width::Zero
    }
}
