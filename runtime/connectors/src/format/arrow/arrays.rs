//! Turns the values of a column into an array of Arrow.

use std::sync::Arc;

use arrow_array::types::*;
use arrow_array::*;
use arrow_buffer::{NullBuffer, OffsetBuffer};
use arrow_schema::{ArrowError, Field};
use flinkc_core::{DataType, Error, Kind, Result, RowType, Value};

use crate::format::datum::{entry_types, unit_of, units_since_epoch};

type Values<'a> = [Option<Value<'a>>];

fn refused(cause: ArrowError) -> Error {
    Error::new(cause.to_string())
}

/// Rows, or values of a `ROW`. Each timestamp is in the `unit`, or else in that of its precision.
pub fn of_rows(fields: &RowType, rows: &Values<'_>, unit: Option<i64>) -> Result<StructArray> {
    let column = |(index, field): (usize, &flinkc_core::Field)| {
        let values = Vec::from_iter(rows.iter().map(|row| row.and_then(|row| row.row().get(index))));
        named(&field.name, &field.ty, &values, unit)
    };
    let (fields, arrays): (Vec<_>, _) = fields.fields().iter().enumerate().map(column).collect::<Result<_>>()?;
    StructArray::try_new_with_length(fields.into(), arrays, nulls(rows), rows.len()).map_err(refused)
}

fn named(name: &str, ty: &DataType, values: &Values<'_>, unit: Option<i64>) -> Result<(Field, ArrayRef)> {
    let array = of_values(&ty.kind, values, unit)?;
    Ok((Field::new(name, array.data_type().clone(), ty.nullable), array))
}

fn nulls(values: &Values<'_>) -> Option<NullBuffer> {
    Some(values.iter().map(Option::is_some).collect())
}

fn primitive<T: ArrowPrimitiveType>(values: &Values<'_>, read: impl Fn(Value<'_>) -> T::Native) -> ArrayRef {
    Arc::new(PrimitiveArray::<T>::from_iter(values.iter().map(|value| value.map(&read))))
}

fn of_values(kind: &Kind, values: &Values<'_>, unit: Option<i64>) -> Result<ArrayRef> {
    let (each, present) = (|| values.iter(), || values.iter().flatten());
    Ok(match kind {
        Kind::Null => Arc::new(NullArray::new(values.len())),
        Kind::Boolean => Arc::new(BooleanArray::from_iter(each().map(|value| value.map(Value::boolean)))),
        Kind::TinyInt => primitive::<Int8Type>(values, |value| value.integer() as i8),
        Kind::SmallInt => primitive::<Int16Type>(values, |value| value.integer() as i16),
        Kind::Int | Kind::IntervalMonths => primitive::<Int32Type>(values, |value| value.integer() as i32),
        Kind::BigInt => primitive::<Int64Type>(values, |value| value.integer() as i64),
        Kind::IntervalMillis => primitive::<DurationMillisecondType>(values, |value| value.integer() as i64),
        Kind::Float => primitive::<Float32Type>(values, |value| value.float() as f32),
        Kind::Double => primitive::<Float64Type>(values, |value| value.float()),
        Kind::Date => primitive::<Date32Type>(values, |value| value.integer() as i32),
        Kind::Time(_) => primitive::<Time32MillisecondType>(values, |value| value.integer() as i32),
        &Kind::Decimal(precision, scale) => {
            let unscaled = Decimal128Array::from_iter(each().map(|value| value.map(Value::integer)));
            Arc::new(unscaled.with_precision_and_scale(precision, scale as i8).map_err(refused)?)
        }
        Kind::Char(_) | Kind::Varchar(_) => {
            Arc::new(StringArray::from_iter(each().map(|value| value.map(Value::text))))
        }
        Kind::Binary(_) | Kind::Varbinary(_) => Arc::new(BinaryArray::from_iter(each().copied())),
        Kind::Timestamp(precision) | Kind::TimestampLtz(precision) => {
            let (unit, zone) =
                (unit.unwrap_or(unit_of(*precision)), matches!(kind, Kind::TimestampLtz(_)).then_some("UTC"));
            let units = each().map(|value| value.map(|value| units_since_epoch(value.timestamp(), unit)).transpose());
            let units: Int64Array = units.collect::<Result<_>>()?;
            match unit {
                1 => Arc::new(units.reinterpret_cast::<TimestampNanosecondType>().with_timezone_opt(zone)),
                1000 => Arc::new(units.reinterpret_cast::<TimestampMicrosecondType>().with_timezone_opt(zone)),
                _ => Arc::new(units.reinterpret_cast::<TimestampMillisecondType>().with_timezone_opt(zone)),
            }
        }
        Kind::Array(element) => {
            let offsets = OffsetBuffer::from_lengths(each().map(|value| value.map_or(0, |value| value.array().len())));
            let (field, items) =
                named("element", element, &Vec::from_iter(present().flat_map(|it| it.array().iter())), unit)?;
            Arc::new(ListArray::try_new(field.into(), offsets, items, nulls(values)).map_err(refused)?)
        }
        Kind::Map(..) | Kind::Multiset(_) => {
            let (key, value) = entry_types(kind).expect("it is a map");
            let offsets =
                OffsetBuffer::from_lengths(each().map(|value| value.map_or(0, |value| value.map().keys.len())));
            let (keys, items): (Vec<_>, Vec<_>) = present().flat_map(|it| it.map().iter()).unzip();
            if keys.iter().any(Option::is_none) {
                return Err(Error::new("a key of a map in Parquet or Arrow cannot be NULL"));
            }
            let (keys, items) =
                (named("key", &key.with_nullable(false), &keys, unit)?, named("value", value, &items, unit)?);
            let entries =
                StructArray::try_new(vec![keys.0, items.0].into(), vec![keys.1, items.1], None).map_err(refused)?;
            let field = Field::new("key_value", entries.data_type().clone(), false);
            Arc::new(MapArray::try_new(field.into(), offsets, entries, nulls(values), false).map_err(refused)?)
        }
        Kind::Row(fields) => Arc::new(of_rows(fields, values, unit)?),
    })
}
