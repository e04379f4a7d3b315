//! Reads values in PostgreSQL's binary form into rows.

use flinkc_core::row::{RowWriter, Slot};
use flinkc_core::types::{Date, Decimal, Zone};
use flinkc_core::{Error, Kind, Result};
use postgres::fallible_iterator::FallibleIterator;
use postgres::types::{FromSql, Kind as Sort, Type};
use postgres_protocol::types::array_from_sql;

use crate::format::datum::{self, Datum, mismatch};
use crate::format::{Filled, Remarks, try_build};

/// From 1970 to 2000, where PostgreSQL counts from.
const EPOCH_DAYS: i32 = 10_957;
const EPOCH_MICROS: i64 = EPOCH_DAYS as i64 * 86_400_000_000;

/// The bytes of any value.
pub struct Cell<'a>(pub &'a [u8]);

impl<'a> FromSql<'a> for Cell<'a> {
    fn from_sql(_: &Type, bytes: &'a [u8]) -> Result<Self, Box<dyn std::error::Error + Sync + Send>> {
        Ok(Self(bytes))
    }

    fn accepts(_: &Type) -> bool {
        true
    }
}

pub fn is_text(ty: &Type) -> bool {
    [Type::TEXT, Type::VARCHAR, Type::BPCHAR].contains(ty)
}

/// What follows a column's name in a query, so that it comes as text if it is read as that, or has no decoder here.
pub fn cast(ty: &Type, kind: &Kind) -> &'static str {
    const DECODED: [Type; 12] = [
        Type::BOOL,
        Type::INT2,
        Type::INT4,
        Type::INT8,
        Type::FLOAT4,
        Type::FLOAT8,
        Type::NUMERIC,
        Type::BYTEA,
        Type::DATE,
        Type::TIME,
        Type::TIMESTAMP,
        Type::TIMESTAMPTZ,
    ];
    match (ty.kind(), kind) {
        (Sort::Array(_), Kind::Array(element)) if element.kind.is_nested() => cast(ty, &element.kind),
        (Sort::Array(item), Kind::Array(element)) if cast(item, &element.kind).is_empty() => "",
        (Sort::Array(_), Kind::Array(_)) => "::text[]",
        _ if is_text(ty) || DECODED.contains(ty) && !kind.is_text() => "",
        _ => "::text",
    }
}

/// What reading a value needs beside its bytes.
pub struct Reader<'a> {
    pub zone: &'a Zone,
    pub remarks: &'a mut Remarks,
}

impl Reader<'_> {
    pub fn read(
        &mut self,
        bytes: Option<&[u8]>,
        ty: &Type,
        kind: &Kind,
        row: &mut RowWriter<'_>,
        slot: Slot,
    ) -> Result<Filled> {
        match (bytes, ty.kind()) {
            (None, _) => Ok(Filled::Null),
            (Some(bytes), Sort::Array(item)) => {
                let array = array_from_sql(bytes).map_err(|_| malformed())?;
                let lengths: Vec<_> =
                    array.dimensions().map(|it| Ok(it.len as usize)).collect().map_err(|_| malformed())?;
                let values: Vec<_> = array.values().collect().map_err(|_| malformed())?;
                self.array(&values, if lengths.is_empty() { &[0] } else { &lengths }, (item, kind), row, slot)
            }
            (Some(bytes), _) => self.scalar(bytes, ty, kind)?.store(kind, row, slot, self.remarks),
        }
    }

    fn array(
        &mut self,
        values: &[Option<&[u8]>],
        lengths: &[usize],
        (item, kind): (&Type, &Kind),
        row: &mut RowWriter<'_>,
        slot: Slot,
    ) -> Result<Filled> {
        let (Some((length, inner)), Kind::Array(element)) = (lengths.split_first(), kind) else {
            return match lengths {
                [] => self.read(values.first().copied().flatten(), item, kind, row, slot),
                _ => Err(mismatch("an array", kind)),
            };
        };
        let parts = values.chunks((values.len() / length.max(&1)).max(1));
        try_build(row, slot, |out| {
            datum::write_elements(out, element, parts, |part, row, slot| {
                self.array(part, inner, (item, &element.kind), row, slot)
            })
        })
    }

    fn scalar<'a>(&self, bytes: &'a [u8], ty: &Type, kind: &Kind) -> Result<Datum<'a>> {
        let integer = || {
            bytes.iter().fold(if bytes.first() >= Some(&0x80) { -1 } else { 0 }, |number: i64, &byte| {
                number << 8 | i64::from(byte)
            })
        };
        let infinite =
            || Error::new("the value is infinity, which is no time").with_help("read a view that replaces it");
        Ok(match *ty {
            Type::BOOL => Datum::Boolean(bytes != [0]),
            Type::INT2 | Type::INT4 | Type::INT8 if kind.is_numeric() => Datum::Integer(integer()),
            Type::INT2 | Type::INT4 | Type::INT8 => return Err(mismatch("an integer", kind)),
            Type::FLOAT4 => Datum::Float(f32::from_bits(integer() as u32).into()),
            Type::FLOAT8 => Datum::Float(f64::from_bits(integer() as u64)),
            Type::NUMERIC => numeric(bytes, kind)?,
            Type::BYTEA => Datum::Bytes(bytes),
            Type::DATE if [i32::MIN, i32::MAX].contains(&(integer() as i32)) => return Err(infinite()),
            Type::DATE => Datum::Date(Date::from_days((integer() as i32).saturating_add(EPOCH_DAYS))),
            Type::TIME => Datum::Time(integer().saturating_mul(1000)),
            Type::TIMESTAMP | Type::TIMESTAMPTZ => {
                let micros =
                    integer().checked_add(EPOCH_MICROS).filter(|_| integer() != i64::MIN).ok_or_else(infinite)?;
                match (Datum::timestamp(micros, 1000)?, *ty == Type::TIMESTAMPTZ, kind) {
                    (Datum::Timestamp(instant), true, Kind::Timestamp(_)) => {
                        Datum::Timestamp(self.zone.to_local(instant))
                    }
                    (Datum::Timestamp(local), false, Kind::TimestampLtz(_)) => {
                        Datum::Timestamp(self.zone.to_instant(local))
                    }
                    (datum, ..) => datum,
                }
            }
            _ => Datum::Text(bytes),
        })
    }
}

fn malformed() -> Error {
    Error::new("the server has sent a malformed value")
}

/// Its count of digits, the weight of the first, its sign and its scale, then digits to the base 10,000.
fn numeric(bytes: &[u8], kind: &Kind) -> Result<Datum<'static>> {
    let words = Vec::from_iter(bytes.as_chunks().0.iter().map(|&word| u16::from_be_bytes(word)));
    let [_, weight, sign, _, digits @ ..] = &words[..] else { return Err(malformed()) };
    let sign = match sign {
        0 => "0",
        0x4000 => "-0",
        0xd000 => return Ok(Datum::Float(f64::INFINITY)),
        0xf000 => return Ok(Datum::Float(f64::NEG_INFINITY)),
        _ => return Ok(Datum::Float(f64::NAN)),
    };
    let exponent = 4 * (i64::from(*weight as i16) + 1 - digits.len() as i64);
    let text = format!("{sign}{}e{exponent}", String::from_iter(digits.iter().map(|digit| format!("{digit:04}"))));
    if kind.is_float() {
        return text.parse().map(Datum::Float).map_err(|_| malformed());
    }
    let scale = kind.exact_digits().map_or(0, |(_, scale)| scale);
    let at = |scale: u8| Decimal::parse_as(text.as_bytes(), 38, scale).flatten();
    let exact = u8::try_from(-exponent.min(0)).ok().filter(|&own| own <= 38).and_then(at);
    exact
        .or_else(|| at(scale))
        .map(Datum::Decimal)
        .ok_or_else(|| Error::new(format!("the number has too many digits for {kind}")))
}
