//! Reads the fields of a point in time from text.

use flinkc_core::Context;
use flinkc_core::types::{Timestamp, Zone};

use super::resolve::Fields;
use super::{Dialect, Item, OffsetStyle, Pattern, names};
use crate::temporal::field::Field;

/// Nine digits hold any field but the nanosecond of the day, and keep all later arithmetic from overflowing.
const MAX_DIGITS: usize = 9;

/// What a text says.
pub struct Reading {
    pub local: Timestamp,
    /// The same time as an instant, if the text has an offset or a zone.
    pub instant: Option<Timestamp>,
}

impl Pattern {
    /// Reads `text`, if it has the pattern's form. Missing fields are those of 1970-01-01 00:00:00.
    pub fn parse(&self, cx: &Context, text: &[u8]) -> Option<Reading> {
        let mut reader = Reader { rest: text, dialect: self.dialect, fields: Fields::default(), zone: None };
        reader.items(&self.items)?;
        let local = match self.dialect {
            Dialect::Strict if reader.rest.is_empty() => reader.fields.strict()?,
            Dialect::Strict => return None,
            Dialect::Lenient => reader.fields.lenient(cx)?,
        };
        let instant = reader.zone.map(|zone| match zone {
            Stated::Offset(minutes) => local.plus_millis(minutes * -60_000),
            Stated::Region(zone) => zone.to_instant(local),
        });
        Some(Reading { local, instant })
    }
}

#[derive(Clone)]
enum Stated {
    /// Minutes east of UTC.
    Offset(i64),
    Region(Zone),
}

#[derive(Clone)]
struct Reader<'a> {
    rest: &'a [u8],
    dialect: Dialect,
    fields: Fields,
    zone: Option<Stated>,
}

impl Reader<'_> {
    fn items(&mut self, items: &[Item]) -> Option<()> {
        (0..items.len()).try_for_each(|index| self.item(&items[index], &items[index + 1..]))
    }

    fn item(&mut self, item: &Item, following: &[Item]) -> Option<()> {
        if self.dialect == Dialect::Lenient && !matches!(item, Item::Literal(_)) {
            self.skip_blanks();
        }
        match item {
            Item::Literal(text) => self.literal(text)?,
            Item::Number(field, _) | Item::ShortYear(field) => {
                let digits = self.digits_of(item, following)?;
                let value = self.number(digits)?;
                let is_short = matches!(item, Item::ShortYear(_))
                    || self.dialect == Dialect::Lenient && matches!(item, Item::Number(Field::YearOfEra, 1));
                self.fields.has_short_year |= is_short && digits == 2;
                self.set(*field, value)?;
            }
            Item::Fraction(_) => {
                let digits = self.digits_of(item, following)?;
                let value = self.number(digits)? * 10i64.pow((MAX_DIGITS - digits) as u32);
                self.set(Field::Nanosecond, value)?;
            }
            Item::Name(field, list) => {
                let index = match self.dialect {
                    Dialect::Strict => list.iter().position(|name| self.literal(name).is_some())?,
                    Dialect::Lenient => {
                        let names = names::of(*field);
                        self.any_case(names.full.iter().copied())
                            .or_else(|| self.any_case(names.short.iter().copied()))?
                    }
                };
                self.set(*field, index as i64 + names::first_value(*field))?;
            }
            Item::Offset(OffsetStyle { zero: None, .. }) if self.dialect == Dialect::Lenient => {
                let rfc_822 = OffsetStyle { zero: None, ..OffsetStyle::iso(2) };
                self.zone = Some(self.offset(rfc_822).or_else(|| self.zone_name())?);
            }
            Item::Offset(style) => self.zone = Some(self.offset(*style)?),
            Item::Zone(_) => {
                let offset = |reader: &mut Self, count| reader.offset(OffsetStyle::iso(count));
                let zone = self.zone_name().or_else(|| offset(self, 3)).or_else(|| offset(self, 2));
                self.zone = Some(zone?);
            }
            Item::Padded(_, item) => {
                self.skip_blanks();
                self.item(item, following)?;
            }
            Item::Optional(items) => _ = self.attempt(|reader| reader.items(items)),
        }
        Some(())
    }

    /// Runs `read`, and undoes it if it fails.
    fn attempt<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let mut trial = self.clone();
        read(&mut trial).inspect(|_| *self = trial)
    }

    fn set(&mut self, field: Field, value: i64) -> Option<()> {
        let earlier = self.fields.set(field, value);
        (self.dialect == Dialect::Lenient || earlier.is_none_or(|earlier| earlier == value)).then_some(())
    }

    fn skip_blanks(&mut self) {
        while let [b' ' | b'\t', rest @ ..] = self.rest {
            self.rest = rest;
        }
    }

    fn literal(&mut self, text: &str) -> Option<()> {
        // Most literals are one byte, for which a call of `memcmp` costs more than the comparison.
        let (start, rest) = self.rest.split_at_checked(text.len())?;
        start.iter().copied().eq(text.bytes()).then(|| self.rest = rest)
    }

    /// Takes the first of the names that the text starts with, in any letter case.
    fn any_case<'n>(&mut self, mut names: impl Iterator<Item = &'n str>) -> Option<usize> {
        names.position(|name| {
            let split = self.rest.split_at_checked(name.len());
            split
                .filter(|(start, _)| start.eq_ignore_ascii_case(name.as_bytes()))
                .map(|(_, rest)| self.rest = rest)
                .is_some()
        })
    }

    fn digits_ahead(&self) -> usize {
        self.rest.iter().take_while(|byte| byte.is_ascii_digit()).count()
    }

    /// How many of the digits ahead belong to `item`, given the numbers that follow it without a separator.
    fn digits_of(&self, item: &Item, following: &[Item]) -> Option<usize> {
        let (least, most) = widths(item)?;
        let mut adjacent = following.iter().map_while(widths);
        let digits = match self.dialect {
            Dialect::Lenient if adjacent.next().is_some() => self.digits_ahead().min(least),
            Dialect::Lenient => self.digits_ahead(),
            Dialect::Strict => {
                let reserved: usize = adjacent.map_while(|(least, most)| (least == most).then_some(least)).sum();
                Some(self.digits_ahead().saturating_sub(reserved).min(most)).filter(|digits| *digits >= least)?
            }
        };
        let limit = if matches!(item, Item::Number(Field::NanosecondOfDay, _)) { most } else { MAX_DIGITS };
        (1..=limit).contains(&digits).then_some(digits)
    }

    fn number(&mut self, digits: usize) -> Option<i64> {
        let (number, rest) = self.rest.split_at_checked(digits)?;
        self.rest = rest;
        number.iter().try_fold(0, |value, digit| digit.is_ascii_digit().then(|| value * 10 + i64::from(digit - b'0')))
    }

    fn offset(&mut self, style: OffsetStyle) -> Option<Stated> {
        let signed = self.attempt(|reader| {
            reader.literal(style.prefix)?;
            let sign = [1, -1][reader.any_case(["+", "-"].into_iter())?];
            let hours = reader.number(reader.digits_ahead().clamp(style.hour_width, 2))?;
            let minutes = reader.attempt(|reader| reader.literal(style.separator).and_then(|()| reader.number(2)));
            let minutes = minutes.or(style.is_short.then_some(0))?;
            (hours < 24 && minutes < 60).then_some(sign * (hours * 60 + minutes))
        });
        signed.or_else(|| self.literal(style.zero?).map(|()| 0)).map(Stated::Offset)
    }

    /// A region such as `Asia/Tokyo`, a name such as `JST`, or `GMT+9`.
    fn zone_name(&mut self) -> Option<Stated> {
        let length = self.rest.iter().take_while(|byte| byte.is_ascii_alphanumeric() || b"/_-".contains(byte)).count();
        let (word, rest) = self.rest.split_at(length);
        if word.contains(&b'/') {
            let zone = Zone::named(str::from_utf8(word).ok()?).ok()?;
            self.rest = rest;
            return Some(Stated::Region(zone));
        }
        let gmt = |prefix| OffsetStyle { prefix, zero: None, hour_width: 1, is_short: true, ..OffsetStyle::GMT };
        self.offset(gmt("GMT")).or_else(|| self.offset(gmt("UTC"))).or_else(|| {
            let zones = names::ZONES.iter();
            let index =
                self.any_case(zones.clone().map(|zone| zone.2)).or_else(|| self.any_case(zones.map(|zone| zone.0)))?;
            Some(Stated::Offset(names::ZONES[index].1.into()))
        })
    }
}

/// The least and most digits of a numeric item in the strict dialect.
fn widths(item: &Item) -> Option<(usize, usize)> {
    match *item {
        Item::Number(Field::NanosecondOfDay, width) => Some((width, 14)),
        Item::Number(Field::DayOfYear, 2) => Some((2, 3)),
        Item::Number(Field::Year | Field::YearOfEra, width @ 4..) => Some((width, width)),
        Item::Number(Field::Nanosecond | Field::MillisecondOfDay, width) | Item::Number(_, width @ 1) => {
            Some((width, MAX_DIGITS))
        }
        Item::Number(Field::Year | Field::YearOfEra, width) => Some((width, MAX_DIGITS)),
        Item::Number(_, width) | Item::Fraction(width) => Some((width, width)),
        Item::ShortYear(_) => Some((2, 2)),
        _ => None,
    }
}
