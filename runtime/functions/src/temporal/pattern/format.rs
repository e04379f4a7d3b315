//! Writes a point in time by a pattern.

use std::iter::repeat_n;

use flinkc_core::Context;
use flinkc_core::types::{Timestamp, Zone};

use super::{Dialect, Item, OffsetStyle, Pattern, ZoneStyle, names};
use crate::temporal::field::Field;
use crate::temporal::point::Point;

impl Pattern {
    /// The text of `point` as it is seen in `zone`.
    #[inline]
    pub fn format<'a>(&self, cx: &'a Context, point: Point, zone: &Zone) -> &'a [u8] {
        let local = point.local(zone);
        let filled = self.template.as_ref().and_then(|template| template.fill(cx, local));
        filled.unwrap_or_else(|| {
            cx.build(|text| Writer { text, dialect: self.dialect, point, local, zone }.items(&self.items))
        })
    }
}

struct Writer<'a> {
    text: &'a mut Vec<u8>,
    dialect: Dialect,
    point: Point,
    local: Timestamp,
    zone: &'a Zone,
}

impl Writer<'_> {
    fn items(&mut self, items: &[Item]) {
        items.iter().for_each(|item| self.item(item));
    }

    fn item(&mut self, item: &Item) {
        match item {
            Item::Literal(text) => self.literal(text),
            Item::Number(field, width) => self.field(*field, *width),
            Item::ShortYear(field) => self.number(self.value(*field).unsigned_abs() % 100, 2),
            Item::Fraction(digits) => {
                let start = self.text.len();
                self.number(self.local.nanosecond().into(), 9);
                self.text.resize(start + digits, b'0');
            }
            Item::Name(field, list) => self.literal(list[(self.value(*field) - names::first_value(*field)) as usize]),
            Item::Offset(style) => self.offset(*style),
            Item::Zone(style) => self.zone(*style),
            Item::Padded(width, item) => {
                let start = self.text.len();
                self.item(item);
                let missing = width.saturating_sub(self.text.len() - start);
                self.text.splice(start..start, repeat_n(b' ', missing));
            }
            Item::Optional(items) => self.items(items),
        }
    }

    fn value(&self, field: Field) -> i64 {
        field.of(self.local)
    }

    fn literal(&mut self, text: &str) {
        self.text.extend_from_slice(text.as_bytes());
    }

    fn field(&mut self, field: Field, width: usize) {
        let value = self.value(field);
        let is_year = matches!(field, Field::Year | Field::YearOfEra | Field::WeekYear);
        if value < 0 {
            self.literal("-");
        } else if is_year && self.dialect == Dialect::Strict && width >= 4 && value.max(1).ilog10() as usize >= width {
            self.literal("+");
        }
        self.number(value.unsigned_abs(), width);
    }

    fn number(&mut self, number: u64, width: usize) {
        let mut buffer = itoa::Buffer::new();
        let digits = buffer.format(number);
        self.text.extend(repeat_n(b'0', width.saturating_sub(digits.len())));
        self.literal(digits);
    }

    fn offset_minutes(&self) -> i32 {
        self.zone.offset_at(self.point.instant(self.zone)) / 60
    }

    fn offset(&mut self, style: OffsetStyle) {
        let offset = self.offset_minutes();
        if let (0, Some(zero)) = (offset, style.zero) {
            return self.literal(zero);
        }
        let minutes = u64::from(offset.unsigned_abs());
        self.literal(style.prefix);
        self.literal(if offset < 0 { "-" } else { "+" });
        self.number(minutes / 60, style.hour_width);
        // The lenient dialect drops even the minutes that are not zero.
        if !(style.is_short && (minutes % 60 == 0 || self.dialect == Dialect::Lenient)) {
            self.literal(style.separator);
            self.number(minutes % 60, 2);
        }
    }

    /// A zone that lacks the name is written as its offset.
    fn zone(&mut self, style: ZoneStyle) {
        let (zone, offset) = (self.zone, self.offset_minutes());
        let is_written = zone.with_abbreviation(self.point.instant(zone), |abbreviation| {
            let name = match style {
                ZoneStyle::Id => zone.rules().iana_name(),
                ZoneStyle::Abbreviation => Some(abbreviation).filter(|name| !name.starts_with(['+', '-'])),
                ZoneStyle::Name => {
                    names::ZONES.iter().find(|known| (known.0, known.1) == (abbreviation, offset)).map(|known| known.2)
                }
            };
            name.map(|name| self.literal(name)).is_some()
        });
        if !is_written {
            self.offset(OffsetStyle::GMT);
        }
    }
}
