//! Between rows and Arrow's arrays, for Parquet and for Python.

pub(crate) mod arrays;
pub(crate) mod columns;

use arrow_array::RecordBatch;
use arrow_schema::{DataType as Arrow, Fields, TimeUnit};
use flinkc_core::row::{RowWriter, Slot, check_size};
use flinkc_core::types::{MAX_PRECISION, quote_identifier};
use flinkc_core::{Batch, DataType, Error, Field, Kind, Result, RowType, Value};

use self::columns::Column;
use super::{Remarks, datum};

/// The columns that hold the values of these fields.
pub fn columns_of(fields: &Fields) -> Result<Vec<Field>> {
    let column = |field: &arrow_schema::FieldRef| {
        let ty = type_of(field).map_err(|error| error.at(format_args!("column {}", quote_identifier(field.name()))))?;
        Ok(Field::new(field.name(), ty))
    };
    fields.iter().map(column).collect()
}

fn type_of(field: &arrow_schema::Field) -> Result<DataType> {
    kind_of(field.data_type()).map(|kind| kind.with_nullable(field.is_nullable()))
}

fn kind_of(ty: &Arrow) -> Result<Kind> {
    let digits = |unit: &TimeUnit| 3 * *unit as u8;
    Ok(match ty {
        Arrow::Boolean => Kind::Boolean,
        Arrow::Int8 => Kind::TinyInt,
        Arrow::Int16 | Arrow::UInt8 => Kind::SmallInt,
        Arrow::Int32 | Arrow::UInt16 => Kind::Int,
        Arrow::Int64 | Arrow::UInt32 => Kind::BigInt,
        Arrow::UInt64 => Kind::Decimal(20, 0),
        Arrow::Float16 | Arrow::Float32 => Kind::Float,
        Arrow::Float64 => Kind::Double,
        &(Arrow::Decimal32(precision, scale)
        | Arrow::Decimal64(precision, scale)
        | Arrow::Decimal128(precision, scale)
        | Arrow::Decimal256(precision, scale))
            if precision <= MAX_PRECISION && scale >= 0 =>
        {
            Kind::Decimal(precision, scale as u8)
        }
        // A column of nothing but NULL needs some type.
        Arrow::Null | Arrow::Utf8 | Arrow::LargeUtf8 | Arrow::Utf8View => Kind::STRING,
        Arrow::Binary | Arrow::LargeBinary | Arrow::BinaryView => Kind::BYTES,
        &Arrow::FixedSizeBinary(length @ 1..) => Kind::Binary(length as u32),
        Arrow::Date32 | Arrow::Date64 => Kind::Date,
        Arrow::Time32(unit) | Arrow::Time64(unit) => Kind::Time(digits(unit).min(3)),
        Arrow::Timestamp(unit, None) => Kind::Timestamp(digits(unit)),
        Arrow::Timestamp(unit, Some(_)) => Kind::TimestampLtz(digits(unit)),
        Arrow::Duration(_) => Kind::IntervalMillis,
        Arrow::List(element) | Arrow::LargeList(element) | Arrow::FixedSizeList(element, _) => {
            Kind::array(type_of(element)?)
        }
        Arrow::Map(entry, _) if let Arrow::Struct(halves) = entry.data_type() => {
            Kind::map(type_of(&halves[0])?, type_of(&halves[1])?)
        }
        Arrow::Struct(fields) => Kind::row(columns_of(fields)?),
        Arrow::Dictionary(_, values) => kind_of(values)?,
        other => return Err(Error::new(format!("SQL has no type for {other}")).with_help("cast it, or leave it out")),
    })
}

/// Hands over each record as a row of type `ty`, whose fields are its columns by position.
pub fn read(records: &RecordBatch, ty: &RowType, mut take: impl FnMut(&[u8])) -> Result<()> {
    if records.num_columns() != ty.fields().len() {
        return Err(Error::new(format!("the data has {} columns, not {}", records.num_columns(), ty.fields().len())));
    }
    let arrays = records.columns().iter().zip(ty.fields());
    let columns = Vec::from_iter(arrays.map(|(array, field)| Column::new(array, &field.ty.kind, None)));
    let (mut row, mut remarks) = (Vec::new(), Remarks::new(false));
    (0..records.num_rows()).try_for_each(|index| {
        row.clear();
        let read = |kind: &_, row: &mut RowWriter<'_>, slot: Slot| {
            columns[slot.index].read(index, kind, row, slot, &mut remarks)
        };
        datum::write_fields(&mut row, ty, read)?;
        check_size(row.len()).map(|()| take(&row))
    })
}

/// The rows of a batch, without their kinds.
pub fn write(batch: &Batch, ty: &RowType) -> Result<RecordBatch> {
    let row_type = Kind::Row(ty.clone().into()).not_null();
    let rows = Vec::from_iter(batch.iter().map(|(_, row)| Some(Value::new(&row_type, row))));
    arrays::of_rows(ty, &rows, None).map(RecordBatch::from)
}
