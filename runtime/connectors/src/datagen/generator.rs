//! Makes the values of one column.

use std::collections::HashSet;
use std::ops::RangeInclusive;

use flinkc_core::row::{Layout, RowWriter, Slot, field};
use flinkc_core::types::{Timestamp, power_of_ten};
use flinkc_core::value::{Fixed, begin_array, write_map};
use flinkc_core::{DataType, Kind};

use crate::format::print;

/// What a value may depend on.
pub struct Draw<'a> {
    pub random: &'a mut fastrand::Rng,
    pub now: Timestamp,
    pub local_now: Timestamp,
    /// The number of the row, from 0.
    pub row: u64,
}

#[derive(Clone)]
pub struct Generator {
    pub ty: DataType,
    pub null_rate: f64,
    pub values: Values,
}

#[derive(Clone)]
pub enum Values {
    Sequence(RangeInclusive<i64>),
    /// The stored integers of a boolean, an integer, a decimal or an interval.
    Exact(RangeInclusive<i128>),
    Float(RangeInclusive<f64>),
    /// Hexadecimal digits or bytes, of one of these lengths.
    String(RangeInclusive<usize>),
    /// The clock, less up to this many milliseconds.
    Recent(i64),
    Array(usize, Box<Generator>),
    Map(usize, Box<[Generator; 2]>),
    Row(Layout, Vec<Generator>),
}

impl Generator {
    /// The number of rows after which it has no more values.
    pub fn rows(&self) -> Option<u64> {
        let Values::Sequence(range) = &self.values else { return None };
        Some(range.end().abs_diff(*range.start()).saturating_add(1))
    }

    /// At least the bytes that a value takes in a row.
    pub fn max_size(&self) -> usize {
        const SLOT_AND_HEADERS: usize = 32;
        let sum = |parts: &[Self]| parts.iter().map(Self::max_size).fold(0, usize::saturating_add);
        let data = match &self.values {
            Values::String(lengths) => *lengths.end(),
            Values::Array(length, element) => length.saturating_mul(element.max_size()),
            Values::Map(length, entry) => length.saturating_mul(sum(&entry[..])),
            Values::Row(_, fields) => sum(fields),
            _ => 0,
        };
        data.saturating_add(SLOT_AND_HEADERS)
    }

    pub fn fill(&self, row: &mut RowWriter<'_>, slot: Slot, draw: &mut Draw<'_>) {
        if self.null_rate > 0.0 && draw.random.f64() < self.null_rate {
            return row.set_null(slot.index, true);
        }
        let kind = &self.ty.kind;
        let float = |value: f64| if *kind == Kind::Float { Fixed::new(value as f32) } else { Fixed::new(value) };
        let value = match &self.values {
            Values::Sequence(range) => match (range.start().wrapping_add_unsigned(draw.row), kind) {
                (number, _) if kind.is_text() => {
                    return row.build_bytes(slot.offset, |out| print::integer(out, number));
                }
                (number, _) if kind.is_binary() => return row.set_bytes(slot.offset, &number.to_be_bytes()),
                (number, _) if kind.is_float() => float(number as f64),
                (number, &Kind::Decimal(_, scale)) => Fixed::integer(kind, i128::from(number) * power_of_ten(scale)),
                (number, _) => Fixed::integer(kind, number.into()),
            },
            Values::Exact(range) => Fixed::integer(kind, draw.random.i128(range.clone())),
            Values::Float(range) => {
                let (share, low, high) = (draw.random.f64(), *range.start(), *range.end());
                float((low * (1.0 - share) + high * share).clamp(low, high))
            }
            Values::Recent(max_past) => match *kind {
                Kind::Date => Fixed::new(draw.local_now.date().days()),
                Kind::Time(precision) => Fixed::new(draw.local_now.truncate(precision).time().millis()),
                Kind::Timestamp(precision) | Kind::TimestampLtz(precision) => {
                    Fixed::timestamp(kind, draw.now.plus_millis(-draw.random.i64(0..=*max_past)).truncate(precision))
                }
                _ => unreachable!("{kind} is no time"),
            },
            _ => return row.build_bytes(slot.offset, |out| self.append(out, draw)),
        };
        row.set_field(slot, Some(&value));
    }

    /// Appends a value of variable length.
    fn append(&self, out: &mut Vec<u8>, draw: &mut Draw<'_>) {
        match &self.values {
            Values::String(lengths) => {
                let start = out.len();
                out.resize(start + draw.random.usize(lengths.clone()), 0);
                draw.random.fill(&mut out[start..]);
                if self.ty.kind.is_text() {
                    out[start..].iter_mut().for_each(|byte| *byte = b"0123456789abcdef"[usize::from(*byte & 15)]);
                }
            }
            Values::Array(length, element) => {
                let (mut array, slots) = begin_array(out, &element.ty, *length);
                slots.for_each(|slot| element.fill(&mut array, slot, draw));
            }
            Values::Map(length, entry) => {
                let [key, value] = &**entry;
                let mut entries: Vec<_> = (0..*length).map(|_| (key.encoded(draw), value.encoded(draw))).collect();
                let mut keys = HashSet::new();
                entries.retain(|(key, _)| keys.insert(key.clone()));
                write_map(out, &key.ty, &value.ty, &entries);
            }
            Values::Row(layout, fields) => {
                let mut row = RowWriter::new(out, layout.fixed_size());
                fields.iter().zip(layout.slots()).for_each(|(field, &slot)| field.fill(&mut row, slot, draw));
            }
            _ => unreachable!("{} has a fixed width", self.ty),
        }
    }

    fn encoded(&self, draw: &mut Draw<'_>) -> Option<Vec<u8>> {
        let (layout, mut row) = (Layout::new([self.ty.repr()]), Vec::new());
        self.fill(&mut RowWriter::new(&mut row, layout.fixed_size()), layout.slot(0), draw);
        field(&row, layout.slot(0)).map(Vec::from)
    }
}
