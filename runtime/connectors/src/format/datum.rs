//! What the formats share that have types of their own: how their values become those of a column.

use flinkc_core::error::quoted;
use flinkc_core::row::{RowWriter, Slot, check_size};
use flinkc_core::types::{Date, Decimal, Time, Timestamp};
use flinkc_core::value::{Fixed, as_text, begin_array, write_array, write_map_halves};
use flinkc_core::{DataType, Error, Kind, Result, RowType, Value};
use flinkc_functions::collection::hash_order;
use smallvec::SmallVec;

use super::notation::{Notation, fit_integer};
use super::{Filled, Remarks, in_field};

pub const NANOS_PER_MILLI: i64 = 1_000_000;

/// A scalar as its format has it.
#[derive(Clone, Copy, Debug)]
pub enum Datum<'a> {
    Null,
    Boolean(bool),
    Integer(i64),
    Float(f64),
    Decimal(Decimal),
    Text(&'a [u8]),
    Bytes(&'a [u8]),
    Date(Date),
    /// Nanoseconds since midnight.
    Time(i64),
    Timestamp(Timestamp),
}

/// A scalar as a row has it.
pub enum Encoded<'a> {
    Fixed(Fixed),
    Bytes(&'a [u8]),
}

impl AsRef<[u8]> for Encoded<'_> {
    #[inline]
    fn as_ref(&self) -> &[u8] {
        match self {
            Self::Fixed(fixed) => fixed,
            Self::Bytes(bytes) => bytes,
        }
    }
}

impl<'a> Datum<'a> {
    /// The time that is so many units after 1970, where a unit is so many nanoseconds.
    #[inline]
    pub fn timestamp(units: i64, unit: i64) -> Result<Self> {
        let (millis, nanos) = match NANOS_PER_MILLI / unit {
            0 => (units.checked_mul(unit / NANOS_PER_MILLI), 0),
            per_milli => (Some(units.div_euclid(per_milli)), units.rem_euclid(per_milli) * unit),
        };
        let millis = millis.ok_or_else(|| Error::new(format!("the timestamp {units} is out of range")))?;
        let whole = Timestamp::from_millis(millis);
        Ok(Self::Timestamp(whole.with_nanosecond(whole.nanosecond() + nanos as u32)))
    }

    /// A decimal whose digits are an integer in two's complement, from its highest byte.
    pub fn decimal(bytes: &[u8], scale: u8) -> Result<Self> {
        let sign = if bytes.first().is_some_and(|&byte| byte >= 0x80) { 0xff } else { 0 };
        let (excess, digits) = bytes.split_at(bytes.len().saturating_sub(16));
        let mut word = [sign; 16];
        word[16 - digits.len()..].copy_from_slice(digits);
        let unscaled = i128::from_be_bytes(word);
        match excess.iter().all(|&byte| byte == sign) && (unscaled < 0) == (sign != 0) && scale <= 38 {
            true => Ok(Self::Decimal(Decimal::new(unscaled, scale))),
            false => Err(Error::new("the decimal has more than 38 digits")),
        }
    }

    #[inline(always)]
    pub fn store(self, kind: &Kind, row: &mut RowWriter<'_>, slot: Slot, remarks: &mut Remarks) -> Result<Filled> {
        match (self, kind) {
            (Self::Integer(value), Kind::BigInt) => row.set(slot.offset, value),
            (Self::Float(value), Kind::Double) => row.set(slot.offset, value),
            (Self::Text(text), Kind::Varchar(_)) if as_text(text).is_some() => row.set_bytes(slot.offset, text),
            _ => match self.encode(kind, remarks)? {
                Some(encoded) => row.set_field(slot, Some(encoded.as_ref())),
                None => return Ok(Filled::Null),
            },
        }
        Ok(Filled::Value)
    }

    pub fn encode(self, kind: &Kind, remarks: &mut Remarks) -> Result<Option<Encoded<'a>>> {
        let fixed = match (self, kind) {
            (Self::Null, _) => return Ok(None),
            (Self::Text(bytes) | Self::Bytes(bytes), _)
                if kind.is_binary() || kind.is_text() && as_text(bytes).is_some() =>
            {
                return Ok(Some(Encoded::Bytes(bytes)));
            }
            (Self::Text(bytes) | Self::Bytes(bytes), _) if kind.is_text() => {
                return Err(Error::new(format!("{} is not UTF-8", quoted(bytes))).with_help("declare it as BYTES"));
            }
            (Self::Text(text), _) if !kind.is_nested() => {
                return Ok(Notation::default().parse(kind, text, remarks)?.map(Encoded::Fixed));
            }
            (Self::Boolean(value), Kind::Boolean) => Some(Fixed::new(value)),
            (Self::Integer(value), _) if kind.is_integer() => fit_integer(kind, value),
            (Self::Integer(value), _) if kind.is_numeric() => {
                return Datum::Decimal(Decimal::new(value.into(), 0)).encode(kind, remarks);
            }
            // Flink reads the numbers of its own representation, whatever their annotation.
            (Self::Integer(days), Kind::Date) => i32::try_from(days).ok().map(Fixed::new),
            (Self::Integer(millis), Kind::Time(_)) => {
                return Datum::Time(millis.saturating_mul(NANOS_PER_MILLI)).encode(kind, remarks);
            }
            (Self::Integer(millis), _) if kind.is_timestamp() => {
                return Datum::timestamp(millis, NANOS_PER_MILLI)?.encode(kind, remarks);
            }
            (Self::Integer(value), Kind::IntervalMillis) => Some(Fixed::new(value)),
            (Self::Integer(value), Kind::IntervalMonths) => i32::try_from(value).ok().map(Fixed::new),
            (Self::Float(value), Kind::Float) => Some(Fixed::new(value as f32)),
            (Self::Float(value), Kind::Double) => Some(Fixed::new(value)),
            (Self::Decimal(value), _) if kind.is_float() => return Datum::Float(value.to_f64()).encode(kind, remarks),
            (Self::Decimal(value), &Kind::Decimal(precision, scale)) => value.fit(precision, scale).map(|fitted| {
                if value.scale() > scale && fitted != value {
                    remarks.warn("rounding", || format!("{value} is rounded to {fitted} for {kind}"));
                }
                Fixed::integer(kind, fitted.unscaled())
            }),
            (Self::Decimal(value), _) if kind.is_integer() => {
                let whole = i64::try_from(value.whole()).ok().filter(|&it| Decimal::new(it.into(), 0) == value);
                whole.and_then(|whole| fit_integer(kind, whole))
            }
            (Self::Date(date), Kind::Date) => Some(Fixed::new(date.days())),
            (Self::Date(date), Kind::Timestamp(_)) => Some(Fixed::timestamp(kind, date.at(Time::from_millis(0)))),
            (Self::Time(nanos), Kind::Time(_)) => {
                let millis = nanos / NANOS_PER_MILLI;
                (0..86_400_000).contains(&millis).then(|| Fixed::new(millis as i32))
            }
            (Self::Timestamp(value), &Kind::Timestamp(precision) | &Kind::TimestampLtz(precision)) => {
                if value.truncate(precision) != value {
                    remarks.warn("digits", || format!("{value} loses its last digits in {kind}"));
                }
                Some(Fixed::timestamp(kind, value.truncate(precision)))
            }
            _ => return Err(mismatch(&self.describe(), kind)),
        };
        let unfit = || Error::new(format!("{} does not fit {kind}", self.describe())).with_help("declare a wider type");
        fixed.map(|fixed| Some(Encoded::Fixed(fixed))).ok_or_else(unfit)
    }

    fn describe(self) -> String {
        match self {
            Self::Null => "NULL".into(),
            Self::Boolean(value) => format!("the boolean {value}"),
            Self::Integer(value) => format!("the integer {value}"),
            Self::Float(value) => format!("the float {value}"),
            Self::Decimal(value) => format!("the decimal {value}"),
            Self::Text(text) => format!("the string {}", quoted(text)),
            Self::Bytes(_) => "a string of bytes".into(),
            Self::Date(date) => format!("the date {date}"),
            Self::Time(nanos) => format!("the time of {nanos} ns"),
            Self::Timestamp(value) => format!("the timestamp {value}"),
        }
    }
}

/// A time as so many units after 1970, where a unit is so many nanoseconds.
pub fn units_since_epoch(value: Timestamp, unit: i64) -> Result<i64> {
    let nanos = i128::from(value.millis()) * i128::from(NANOS_PER_MILLI)
        + i128::from(value.nanosecond()) % i128::from(NANOS_PER_MILLI);
    i64::try_from(nanos.div_euclid(unit.into())).map_err(|_| {
        Error::new(format!("{value} is too far from 1970 for this unit")).with_help("declare a precision of 6 or less")
    })
}

/// The nanoseconds in the unit that holds a timestamp's digits: a millisecond, a microsecond or a nanosecond.
pub fn unit_of(precision: u8) -> i64 {
    [NANOS_PER_MILLI, 1000, 1][usize::from(precision.saturating_sub(1) / 3)]
}

#[cold]
pub fn mismatch(found: &str, kind: &Kind) -> Error {
    Error::new(format!("{found} is no {kind}"))
        .with_help("declare the type that the data has, and CAST it in the query")
}

/// The types of the keys and the values of a `MAP` or `MULTISET`.
pub fn entry_types(kind: &Kind) -> Option<(&DataType, &DataType)> {
    static COUNT: DataType = Kind::Int.not_null();
    match kind {
        Kind::Map(key, value) => Some((key, value)),
        Kind::Multiset(element) => Some((element, &COUNT)),
        _ => None,
    }
}

/// Appends a `ROW`, each of whose fields `read` fills by its position.
pub fn write_fields(
    out: &mut Vec<u8>,
    ty: &RowType,
    mut read: impl FnMut(&Kind, &mut RowWriter<'_>, Slot) -> Result<Filled>,
) -> Result<()> {
    check_size(out.len())?;
    let mut row = RowWriter::new(out, ty.layout().fixed_size());
    ty.fields().iter().zip(ty.layout().slots()).try_for_each(|(field, &slot)| {
        let filled = read(&field.ty.kind, &mut row, slot).and_then(|filled| settle(filled, &field.ty, &mut row, slot));
        filled.map_err(|error| in_field(&field.name, error))
    })
}

/// Appends an `ARRAY`, each of whose elements `read` fills from its handle.
pub fn write_elements<H>(
    out: &mut Vec<u8>,
    element: &DataType,
    handles: impl ExactSizeIterator<Item = H>,
    mut read: impl FnMut(H, &mut RowWriter<'_>, Slot) -> Result<Filled>,
) -> Result<()> {
    check_size(handles.len().saturating_mul(element.repr().width()))?;
    let (mut array, slots) = begin_array(out, element, handles.len());
    handles.zip(slots).try_for_each(|(handle, slot)| settle(read(handle, &mut array, slot)?, element, &mut array, slot))
}

/// Appends a `MAP` in the order that Flink gives it. A repeated key keeps its first place and its last value.
pub fn write_entries<'a, H: Copy>(
    out: &mut Vec<u8>,
    (key_type, value_type): (&DataType, &DataType),
    entries: impl Iterator<Item = Result<(Option<Encoded<'a>>, H)>>,
    read: impl FnMut(H, &mut RowWriter<'_>, Slot) -> Result<Filled>,
) -> Result<()> {
    let number = |(place, entry): (usize, Result<_>)| entry.map(|(key, handle)| (key, place, handle));
    let mut entries: SmallVec<[(Option<Encoded<'_>>, usize, H); 8]> =
        entries.enumerate().map(number).collect::<Result<_>>()?;
    fn bytes<'k>(key: &'k Option<Encoded<'_>>) -> Option<&'k [u8]> {
        key.as_ref().map(AsRef::as_ref)
    }
    entries.sort_unstable_by(|one, other| (bytes(&one.0), one.1).cmp(&(bytes(&other.0), other.1)));
    entries.dedup_by(|later, first| (bytes(&later.0) == bytes(&first.0)).then(|| first.2 = later.2).is_some());
    let count = entries.len();
    let bucket = |key: Option<&[u8]>| key.map_or(0, |key| hash_order::bucket_of(Value::new(key_type, key), count));
    entries.sort_unstable_by_key(|(key, place, _)| (bucket(bytes(key)), *place));
    write_map_halves(
        out,
        |out| write_array(out, key_type, entries.iter().map(|(key, ..)| key.as_ref())),
        |out| write_elements(out, value_type, entries.iter().map(|&(.., handle)| handle), read),
    )
}

#[inline]
fn settle(filled: Filled, ty: &DataType, row: &mut RowWriter<'_>, slot: Slot) -> Result<()> {
    match filled {
        Filled::Null if !ty.nullable => return Err(Error::new(format!("a value is NULL, but its type is {ty}"))),
        Filled::Null => row.set_null(slot.index, true),
        Filled::Value => {}
    }
    Ok(())
}

/// Appends the usual text of a UUID.
pub fn write_uuid(out: &mut Vec<u8>, id: [u8; 16]) {
    for (index, byte) in id.into_iter().enumerate() {
        out.extend(matches!(index, 4 | 6 | 8 | 10).then_some(b'-'));
        super::print::display(out, format_args!("{byte:02x}"));
    }
}
