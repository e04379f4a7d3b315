//! Values as Flink prints them.

use std::fmt::{self, Write};

use super::{JavaFloat, Value};
use crate::row::Scalar;
use crate::types::{Kind, Time, Zone};

/// How binary values turn into text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BytesAs {
    /// `x'0aff'`, as a client shows them.
    Hex,
    /// Decoded as UTF-8, as `CAST` does.
    Utf8,
}

impl<'a> Value<'a> {
    /// The value as `CAST(value AS STRING)` gives it, with instants shown in `zone`.
    pub fn display(self, zone: &'a Zone, bytes_as: BytesAs) -> impl fmt::Display + 'a {
        fmt::from_fn(move |f| Printer { f, zone, bytes_as }.value(Some(self)))
    }
}

struct Printer<'a, 'f> {
    f: &'a mut fmt::Formatter<'f>,
    zone: &'a Zone,
    bytes_as: BytesAs,
}

impl Printer<'_, '_> {
    fn value(&mut self, value: Option<Value<'_>>) -> fmt::Result {
        let f = &mut *self.f;
        let Some(value) = value else { return f.write_str("NULL") };
        match value.ty.kind {
            Kind::Null => f.write_str("NULL"),
            Kind::Boolean => f.write_str(if value.boolean() { "TRUE" } else { "FALSE" }),
            Kind::TinyInt | Kind::SmallInt | Kind::Int | Kind::BigInt => {
                f.write_str(itoa::Buffer::new().format(value.integer() as i64))
            }
            Kind::Float => write!(f, "{}", JavaFloat(f32::read(value.bytes))),
            Kind::Double => write!(f, "{}", JavaFloat(f64::read(value.bytes))),
            Kind::Decimal(..) => write!(f, "{}", value.decimal()),
            Kind::Binary(_) | Kind::Varbinary(_) if self.bytes_as == BytesAs::Hex => {
                f.write_str("x'")?;
                value.bytes.iter().try_for_each(|byte| write!(f, "{byte:02x}"))?;
                f.write_char('\'')
            }
            Kind::Char(_) | Kind::Varchar(_) | Kind::Binary(_) | Kind::Varbinary(_) => f.write_str(&value.text()),
            Kind::Date => write!(f, "{}", value.date()),
            Kind::Time(precision) => {
                let unit = 10i32.pow(3u8.saturating_sub(precision).into());
                let time = Time::from_millis((value.time().millis() / unit * unit).into());
                write!(f, "{time:.*}", usize::from(precision > 0))
            }
            // A sum with an interval can hold finer digits than its type shows.
            Kind::Timestamp(precision) => write!(f, "{:.*}", precision.into(), value.timestamp().truncate(precision)),
            Kind::TimestampLtz(precision) => {
                write!(f, "{:.*}", precision.into(), self.zone.to_local(value.timestamp()).truncate(precision))
            }
            Kind::IntervalMonths => {
                let months = value.integer().abs();
                write!(f, "{}{}-{:02}", sign(value), months / 12, months % 12)
            }
            Kind::IntervalMillis => {
                let (days, rest) = (value.integer().abs() / 86_400_000, value.integer().abs() % 86_400_000);
                write!(f, "{}{days} {:.3}", sign(value), Time::from_millis(rest as i64))
            }
            Kind::Array(_) => self.list(['[', ']'], value.array().iter(), Self::value),
            Kind::Row(_) => self.list(['(', ')'], value.row().iter(), Self::value),
            Kind::Map(..) | Kind::Multiset(_) => self.list(['{', '}'], value.map().iter(), |this, (key, value)| {
                this.value(key)?;
                this.f.write_char('=')?;
                this.value(value)
            }),
        }
    }

    fn list<T>(
        &mut self,
        [open, close]: [char; 2],
        items: impl Iterator<Item = T>,
        print: impl Fn(&mut Self, T) -> fmt::Result,
    ) -> fmt::Result {
        self.f.write_char(open)?;
        for (index, item) in items.enumerate() {
            self.f.write_str(if index > 0 { ", " } else { "" })?;
            print(self, item)?;
        }
        self.f.write_char(close)
    }
}

fn sign(value: Value<'_>) -> char {
    if value.integer() < 0 { '-' } else { '+' }
}
