//! Turns the text of a pattern into items.

use flinkc_core::error::quoted;
use flinkc_core::{Error, Result};

use super::{Dialect, Item, OffsetStyle, ZoneStyle, names};
use crate::temporal::field::Field;

/// Far above real use. It also bounds the depth of `[` sections and the length of the text that a pattern writes.
const MAX_PATTERN_BYTES: usize = 1000;

pub fn items(pattern: &str, dialect: Dialect) -> Result<Vec<Item>> {
    let invalid = |problem: String, help: &str| {
        Error::new(format!("the date pattern {} {problem}", quoted(pattern))).with_help(help)
    };
    if pattern.len() > MAX_PATTERN_BYTES {
        return Err(invalid(format!("is over the limit of {MAX_PATTERN_BYTES} bytes"), "join long text on with ||"));
    }
    let (mut items, mut enclosing) = (Vec::new(), Vec::new());
    let mut rest = pattern;
    while let Some(first) = rest.chars().next() {
        let after = &rest[first.len_utf8()..];
        rest = match first {
            '\'' => {
                let (text, after) = quotation(after).ok_or_else(|| {
                    invalid("has a quote that is not closed".into(), "close it, or double it to print it")
                })?;
                items.push(Item::Literal(text));
                after
            }
            '[' if dialect == Dialect::Strict => {
                enclosing.push(std::mem::take(&mut items));
                after
            }
            ']' if dialect == Dialect::Strict => {
                let outer = enclosing.pop().ok_or_else(|| invalid("has ] without [".into(), "put it in quotes"))?;
                close_section(&mut items, outer);
                after
            }
            _ if first.is_ascii_alphabetic() => {
                let (item, after) = letters(rest, dialect).ok_or_else(|| {
                    invalid(
                        format!("cannot use {}", quoted(run(rest).0)),
                        "write fields as in 'yyyy-MM-dd HH:mm:ss.SSS', and other letters in quotes, as in 'dd''T''HH'",
                    )
                })?;
                items.push(item);
                after
            }
            _ => {
                items.push(Item::Literal(first.into()));
                after
            }
        };
    }
    while let Some(outer) = enclosing.pop() {
        close_section(&mut items, outer);
    }
    Ok(items)
}

fn close_section(items: &mut Vec<Item>, outer: Vec<Item>) {
    let section = std::mem::replace(items, outer);
    items.push(Item::Optional(section));
}

/// The text that follows an opening quote, and what follows the closing one. Two quotes stand for one.
fn quotation(mut rest: &str) -> Option<(String, &str)> {
    let mut text = String::new();
    loop {
        let (part, after) = rest.split_once('\'')?;
        text.push_str(part);
        match after.strip_prefix('\'') {
            Some(after) => (text, rest) = (text + "'", after),
            None => return Some((if text.is_empty() { "'".into() } else { text }, after)),
        }
    }
}

/// Splits off the repeats of the first character.
fn run(text: &str) -> (&str, &str) {
    let rest = text.chars().next().map_or(text, |first| text.trim_start_matches(first));
    text.split_at(text.len() - rest.len())
}

/// The item that `text` starts with, and what follows it.
fn letters(text: &str, dialect: Dialect) -> Option<(Item, &str)> {
    let (repeats, rest) = run(text);
    let (letter, count) = (repeats.chars().next()?, repeats.len());
    let item = match dialect {
        Dialect::Strict if letter == 'p' => {
            return letters(rest, dialect).map(|(item, rest)| (Item::Padded(count, Box::new(item)), rest));
        }
        Dialect::Strict => strict(letter, count),
        Dialect::Lenient => lenient(letter, count),
    };
    Some((item?, rest))
}

fn strict(letter: char, count: usize) -> Option<Item> {
    Some(match (letter, count) {
        ('u', _) => year(Field::Year, count),
        ('Q' | 'q', ..=2) => Item::Number(Field::Quarter, count),
        ('Q' | 'q', ..=5) => name(Field::Quarter, count),
        ('e' | 'c', ..=2) => Item::Number(Field::Weekday, count),
        ('e' | 'c', ..=5) => name(Field::Weekday, count),
        ('n', _) => Item::Number(Field::Nanosecond, count),
        ('N', _) => Item::Number(Field::NanosecondOfDay, count),
        ('A', _) => Item::Number(Field::MillisecondOfDay, count),
        ('V', 2) => Item::Zone(ZoneStyle::Id),
        ('v', 1 | 4) => return shared('z', count),
        ('x', ..=5) => Item::Offset(OffsetStyle { zero: None, ..OffsetStyle::iso(count) }),
        ('O', 1) => Item::Offset(OffsetStyle { hour_width: 1, is_short: true, ..OffsetStyle::GMT }),
        ('O' | 'Z', 4) => Item::Offset(OffsetStyle::GMT),
        ('Z', 5) => Item::Offset(OffsetStyle::iso(count)),
        ('d' | 'H' | 'h' | 'K' | 'k' | 'm' | 's' | 'w', 3..) | ('M' | 'L' | 'E' | 'G', 6..) | ('S', 10..) => {
            return None;
        }
        _ => return shared(letter, count),
    })
}

fn lenient(letter: char, count: usize) -> Option<Item> {
    match letter {
        'u' => Some(Item::Number(Field::IsoWeekday, count)),
        'G' | 'a' => shared(letter, 1),
        'M' | 'L' | 'E' => shared(letter, count.min(4)),
        _ => shared(letter, count),
    }
}

/// The letters that mean the same in both dialects.
fn shared(letter: char, count: usize) -> Option<Item> {
    let number = |field| Item::Number(field, count);
    Some(match (letter, count) {
        ('G', _) => name(Field::Era, count),
        ('y', _) => year(Field::YearOfEra, count),
        ('Y', _) => year(Field::WeekYear, count),
        ('M' | 'L', ..=2) => number(Field::Month),
        ('M' | 'L', _) => name(Field::Month, count),
        ('w', _) => number(Field::Week),
        ('W', _) => number(Field::WeekOfMonth),
        ('d', _) => number(Field::Day),
        ('D', _) => number(Field::DayOfYear),
        ('F', _) => number(Field::WeekdayInMonth),
        ('E', _) => name(Field::Weekday, count),
        ('a', _) => name(Field::HalfDay, 1),
        ('H', _) => number(Field::Hour),
        ('k', _) => number(Field::HourFrom1To24),
        ('K', _) => number(Field::HourFrom0To11),
        ('h', _) => number(Field::HourFrom1To12),
        ('m', _) => number(Field::Minute),
        ('s', _) => number(Field::Second),
        ('S', _) => Item::Fraction(count),
        ('X', ..=5) => Item::Offset(OffsetStyle::iso(count)),
        ('Z', _) => Item::Offset(OffsetStyle { zero: None, ..OffsetStyle::iso(2) }),
        ('z', ..=3) => Item::Zone(ZoneStyle::Abbreviation),
        ('z', _) => Item::Zone(ZoneStyle::Name),
        _ => return None,
    })
}

fn year(field: Field, count: usize) -> Item {
    if count == 2 { Item::ShortYear(field) } else { Item::Number(field, count) }
}

fn name(field: Field, count: usize) -> Item {
    let names = names::of(field);
    Item::Name(
        field,
        match count {
            ..=3 => names.short,
            4 => names.full,
            _ => names.narrow,
        },
    )
}

impl OffsetStyle {
    /// `GMT+08:00`
    pub(super) const GMT: Self = Self { prefix: "GMT", zero: Some("GMT"), ..Self::iso(3) };

    /// `+08`, `+0800` and `+08:00`, for one, two and three letters.
    pub(super) const fn iso(count: usize) -> Self {
        let separator = if count == 3 || count == 5 { ":" } else { "" };
        Self { prefix: "", zero: Some("Z"), hour_width: 2, separator, is_short: count == 1 }
    }
}
