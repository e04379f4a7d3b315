//! Reads Arrow's arrays into rows.

use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, BinaryArray, BooleanArray, FixedSizeBinaryArray, OffsetSizeTrait, StringArray};
use arrow_buffer::NullBuffer;
use arrow_schema::{DataType as Arrow, Fields, TimeUnit};
use flinkc_core::row::{RowWriter, Slot};
use flinkc_core::types::{Date, Decimal, Timestamp, Zone};
use flinkc_core::{Kind, Result};

use crate::format::datum::{self, Datum, NANOS_PER_MILLI, entry_types, mismatch};
use crate::format::{Filled, Remarks, try_build};

/// The zone that marks a timestamp as an `INT96`.
pub const INT96_ZONE: &str = "+00:00";

/// An array, ready to be read as values of one SQL type.
pub struct Column<'a> {
    nulls: Option<&'a NullBuffer>,
    values: Values<'a>,
}

enum Values<'a> {
    Absent,
    Boolean(&'a BooleanArray),
    Int(&'a [i32]),
    Long(&'a [i64]),
    Double(&'a [f64]),
    Text(&'a StringArray),
    Bytes(&'a BinaryArray),
    Fixed(&'a FixedSizeBinaryArray),
    /// Any other scalar.
    Other(Box<dyn Fn(usize) -> Result<Datum<'a>> + 'a>),
    /// With the positions of each value's elements.
    List(Box<dyn Fn(usize) -> Range<usize> + 'a>, Box<Column<'a>>),
    /// With the position of each value.
    Dictionary(Vec<usize>, Box<Column<'a>>),
    Map(&'a [i32], Box<[Column<'a>; 2]>),
    Struct(Vec<Column<'a>>),
    Unfit(&'a Arrow),
}

/// The field of this name, or else of this name in another letter case, as Hive writes them.
pub fn position(fields: &Fields, name: &str) -> Option<usize> {
    let exact = fields.iter().position(|field| field.name() == name);
    exact.or_else(|| fields.iter().position(|field| field.name().eq_ignore_ascii_case(name)))
}

pub fn nanos_in(unit: TimeUnit) -> i64 {
    match unit {
        TimeUnit::Second => 1000 * NANOS_PER_MILLI,
        TimeUnit::Millisecond => NANOS_PER_MILLI,
        TimeUnit::Microsecond => 1000,
        TimeUnit::Nanosecond => 1,
    }
}

fn other<'a, T: ArrowPrimitiveType>(
    array: &'a dyn Array,
    read: impl Fn(T::Native) -> Result<Datum<'static>> + 'a,
) -> Values<'a> {
    let values = array.as_primitive::<T>().values();
    Values::Other(Box::new(move |index| read(values[index])))
}

fn each<'a>(read: impl Fn(usize) -> Datum<'a> + 'a) -> Values<'a> {
    Values::Other(Box::new(move |index| Ok(read(index))))
}

fn span<T: OffsetSizeTrait>(offsets: &[T], index: usize) -> Range<usize> {
    offsets[index].as_usize()..offsets[index + 1].as_usize()
}

impl<'a> Column<'a> {
    pub const ABSENT: Self = Self { nulls: None, values: Values::Absent };

    /// An `INT96` is shown in the `zone`, if there is one and its column has none.
    pub fn new(array: &'a dyn Array, kind: &Kind, zone: Option<&'a Zone>) -> Self {
        let integer = |value: i64| Ok(Datum::Integer(value));
        let values = match (array.data_type(), kind, entry_types(kind)) {
            (Arrow::Null, ..) => Values::Absent,
            (Arrow::Boolean, ..) => Values::Boolean(array.as_boolean()),
            (Arrow::Int32, ..) => Values::Int(array.as_primitive::<Int32Type>().values()),
            (Arrow::Int64, ..) => Values::Long(array.as_primitive::<Int64Type>().values()),
            (Arrow::Float64, ..) => Values::Double(array.as_primitive::<Float64Type>().values()),
            (Arrow::Utf8, ..) => Values::Text(array.as_string()),
            (Arrow::Binary, ..) => Values::Bytes(array.as_binary()),
            (Arrow::FixedSizeBinary(_), ..) => Values::Fixed(array.as_fixed_size_binary()),
            (Arrow::LargeUtf8, ..) => each(|at| Datum::Text(array.as_string::<i64>().value(at).as_bytes())),
            (Arrow::Utf8View, ..) => each(|at| Datum::Text(array.as_string_view().value(at).as_bytes())),
            (Arrow::LargeBinary, ..) => each(|at| Datum::Bytes(array.as_binary::<i64>().value(at))),
            (Arrow::BinaryView, ..) => each(|at| Datum::Bytes(array.as_binary_view().value(at))),
            (Arrow::Int8, ..) => other::<Int8Type>(array, move |value| integer(value.into())),
            (Arrow::Int16, ..) => other::<Int16Type>(array, move |value| integer(value.into())),
            (Arrow::UInt8, ..) => other::<UInt8Type>(array, move |value| integer(value.into())),
            (Arrow::UInt16, ..) => other::<UInt16Type>(array, move |value| integer(value.into())),
            (Arrow::UInt32, ..) => other::<UInt32Type>(array, move |value| integer(value.into())),
            (Arrow::UInt64, ..) => {
                other::<UInt64Type>(array, |value| Ok(Datum::Decimal(Decimal::new(value.into(), 0))))
            }
            (Arrow::Float16, ..) => other::<Float16Type>(array, |value| Ok(Datum::Float(value.into()))),
            (Arrow::Float32, ..) => other::<Float32Type>(array, |value| Ok(Datum::Float(value.into()))),
            (&Arrow::Decimal32(_, scale @ 0..), ..) => {
                other::<Decimal32Type>(array, move |value| Ok(Datum::Decimal(Decimal::new(value.into(), scale as u8))))
            }
            (&Arrow::Decimal64(_, scale @ 0..), ..) => {
                other::<Decimal64Type>(array, move |value| Ok(Datum::Decimal(Decimal::new(value.into(), scale as u8))))
            }
            (&Arrow::Decimal128(_, scale @ 0..=38), ..) => {
                other::<Decimal128Type>(array, move |value| Ok(Datum::Decimal(Decimal::new(value, scale as u8))))
            }
            (&Arrow::Decimal256(_, scale @ 0..), ..) => {
                other::<Decimal256Type>(array, move |value| Datum::decimal(&value.to_be_bytes(), scale as u8))
            }
            (Arrow::Date32, ..) => other::<Date32Type>(array, |days| Ok(Datum::Date(Date::from_days(days)))),
            (Arrow::Date64, ..) => {
                other::<Date64Type>(array, |millis| Ok(Datum::Date(Timestamp::from_millis(millis).date())))
            }
            (Arrow::Duration(unit), Kind::IntervalMillis, _) => {
                let read = move |units| {
                    Ok(Datum::Integer((i128::from(units) * i128::from(nanos_in(*unit)) / 1_000_000) as i64))
                };
                match unit {
                    TimeUnit::Second => other::<DurationSecondType>(array, read),
                    TimeUnit::Millisecond => other::<DurationMillisecondType>(array, read),
                    TimeUnit::Microsecond => other::<DurationMicrosecondType>(array, read),
                    TimeUnit::Nanosecond => other::<DurationNanosecondType>(array, read),
                }
            }
            (Arrow::Time32(TimeUnit::Second), ..) => {
                other::<Time32SecondType>(array, |seconds| Ok(Datum::Time(i64::from(seconds) * 1000 * NANOS_PER_MILLI)))
            }
            (Arrow::Time32(TimeUnit::Millisecond), ..) => {
                other::<Time32MillisecondType>(array, |millis| Ok(Datum::Time(i64::from(millis) * NANOS_PER_MILLI)))
            }
            (Arrow::Time64(TimeUnit::Microsecond), ..) => {
                other::<Time64MicrosecondType>(array, |micros| Ok(Datum::Time(micros.saturating_mul(1000))))
            }
            (Arrow::Time64(_), ..) => other::<Time64NanosecondType>(array, |nanos| Ok(Datum::Time(nanos))),
            (Arrow::Timestamp(unit, mark), ..) => {
                let zone = zone.filter(|_| mark.as_deref() == Some(INT96_ZONE) && matches!(kind, Kind::Timestamp(_)));
                let read = move |units| match (Datum::timestamp(units, nanos_in(*unit))?, zone) {
                    (Datum::Timestamp(instant), Some(zone)) => Ok(Datum::Timestamp(zone.to_local(instant))),
                    (datum, _) => Ok(datum),
                };
                match unit {
                    TimeUnit::Second => other::<TimestampSecondType>(array, read),
                    TimeUnit::Millisecond => other::<TimestampMillisecondType>(array, read),
                    TimeUnit::Microsecond => other::<TimestampMicrosecondType>(array, read),
                    TimeUnit::Nanosecond => other::<TimestampNanosecondType>(array, read),
                }
            }
            (Arrow::List(_), Kind::Array(element), _) => {
                let list = array.as_list::<i32>();
                Values::List(
                    Box::new(|at| span(list.value_offsets(), at)),
                    Self::new(list.values(), &element.kind, zone).into(),
                )
            }
            (Arrow::LargeList(_), Kind::Array(element), _) => {
                let list = array.as_list::<i64>();
                Values::List(
                    Box::new(|at| span(list.value_offsets(), at)),
                    Self::new(list.values(), &element.kind, zone).into(),
                )
            }
            (&Arrow::FixedSizeList(_, length), Kind::Array(element), _) => {
                let (items, length) = (array.as_fixed_size_list().values(), length as usize);
                Values::List(
                    Box::new(move |at| at * length..(at + 1) * length),
                    Self::new(items, &element.kind, zone).into(),
                )
            }
            (Arrow::Dictionary(..), ..) => match array.as_any_dictionary() {
                coded if coded.values().is_empty() => Values::Absent,
                coded => Values::Dictionary(coded.normalized_keys(), Self::new(coded.values(), kind, zone).into()),
            },
            (Arrow::Map(..), _, Some((key, value))) => {
                let map = array.as_map();
                let halves = [Self::new(map.keys(), &key.kind, zone), Self::new(map.values(), &value.kind, zone)];
                Values::Map(map.value_offsets(), halves.into())
            }
            (Arrow::Struct(fields), Kind::Row(row), _) => {
                let column = |field: &flinkc_core::Field| match position(fields, &field.name) {
                    Some(index) => Self::new(array.as_struct().column(index), &field.ty.kind, zone),
                    None => Self::ABSENT,
                };
                Values::Struct(row.fields().iter().map(column).collect())
            }
            (unfit, ..) => Values::Unfit(unfit),
        };
        Self { nulls: array.nulls(), values }
    }

    /// The value, which must be a scalar.
    #[inline(always)]
    pub fn datum(&self, index: usize, kind: &Kind) -> Result<Datum<'a>> {
        Ok(match &self.values {
            _ if self.nulls.is_some_and(|nulls| nulls.is_null(index)) => Datum::Null,
            Values::Absent => Datum::Null,
            Values::Boolean(array) => Datum::Boolean(array.value(index)),
            Values::Int(values) => Datum::Integer(values[index].into()),
            Values::Long(values) => Datum::Integer(values[index]),
            Values::Double(values) => Datum::Float(values[index]),
            Values::Text(array) => Datum::Text(array.value(index).as_bytes()),
            Values::Bytes(array) => Datum::Bytes(array.value(index)),
            Values::Fixed(array) => Datum::Bytes(array.value(index)),
            Values::Other(read) => read(index)?,
            Values::Dictionary(positions, values) => values.datum(positions[index], kind)?,
            Values::Unfit(ty) => return Err(mismatch(&format!("a value of type {ty}"), kind)),
            _ => return Err(mismatch("a nested value", kind)),
        })
    }

    #[inline]
    pub fn read(
        &self,
        index: usize,
        kind: &Kind,
        row: &mut RowWriter<'_>,
        slot: Slot,
        remarks: &mut Remarks,
    ) -> Result<Filled> {
        match (&self.values, kind) {
            _ if self.nulls.is_some_and(|nulls| nulls.is_null(index)) => Ok(Filled::Null),
            (Values::Dictionary(positions, values), _) => values.read(positions[index], kind, row, slot, remarks),
            (Values::List(positions, items), Kind::Array(element)) => try_build(row, slot, |out| {
                datum::write_elements(out, element, positions(index), |at, row, slot| {
                    items.read(at, &element.kind, row, slot, remarks)
                })
            }),
            (Values::Map(offsets, halves), _) if let Some(types) = entry_types(kind) => try_build(row, slot, |out| {
                let key =
                    |at| Ok((halves[0].datum(at, &types.0.kind)?.encode(&types.0.kind, &mut Remarks::new(false))?, at));
                datum::write_entries(out, types, span(offsets, index).map(key), |at, row, slot| {
                    halves[1].read(at, &types.1.kind, row, slot, remarks)
                })
            }),
            (Values::Struct(columns), Kind::Row(fields)) => try_build(row, slot, |out| {
                datum::write_fields(out, fields, |kind, row, slot| {
                    columns[slot.index].read(index, kind, row, slot, remarks)
                })
            }),
            // Sixteen bytes that are declared as text are a UUID.
            (Values::Fixed(array), _)
                if kind.is_text()
                    && let Ok(id) = array.value(index).try_into() =>
            {
                row.build_bytes(slot.offset, |out| datum::write_uuid(out, id));
                Ok(Filled::Value)
            }
            _ => self.datum(index, kind)?.store(kind, row, slot, remarks),
        }
    }
}
