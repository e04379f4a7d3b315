//! Finds the row groups of a file whose statistics leave room for a row within a filter's bounds.

use std::cmp::Ordering;

use arrow_schema::DataType as Arrow;
use flinkc_core::types::Zone;
use flinkc_core::{DataType, Field, Kind, RowType, Value};
use parquet::arrow::arrow_reader::ArrowReaderMetadata;
use parquet::arrow::arrow_reader::statistics::StatisticsConverter;

use crate::format::Remarks;
use crate::format::arrow::columns::{Column, INT96_ZONE, position};
use crate::{Bound, Range};

pub fn row_groups(file: &ArrowReaderMetadata, fields: &RowType, bounds: &[Bound]) -> Vec<usize> {
    let verdicts = Vec::from_iter(bounds.iter().filter_map(|bound| judge(file, &fields.fields()[bound.column], bound)));
    (0..file.metadata().num_row_groups()).filter(|&group| verdicts.iter().all(|verdict| verdict[group])).collect()
}

/// For each row group, whether it may have a value within the bound.
fn judge(file: &ArrowReaderMetadata, Field { name, ty }: &Field, bound: &Bound) -> Option<Vec<bool>> {
    let field = file.schema().field(position(file.schema().fields(), name)?);
    // The order of the file's type must be that of the column's, and old writers compared bytes with their signs.
    let is_ordered_alike = match field.data_type() {
        Arrow::Utf8 => ty.kind.is_text(),
        Arrow::Timestamp(_, mark) => mark.as_deref() != Some(INT96_ZONE),
        other => other.is_primitive() || *other == Arrow::Boolean,
    };
    let converter = StatisticsConverter::try_new(field.name(), file.schema(), file.parquet_schema()).ok();
    let (converter, groups) =
        (converter.filter(|_| is_ordered_alike)?.with_missing_null_counts_as_zero(false), file.metadata().row_groups());
    let (least, most) = (converter.row_group_mins(groups).ok()?, converter.row_group_maxes(groups).ok()?);
    let (nulls, leaf) = (converter.row_group_null_counts(groups).ok()?, converter.parquet_column_index()?);
    let ends = [&least, &most].map(|array| Column::new(array, &ty.kind, None::<&Zone>));
    let verdict = |(group, nulls): (usize, Option<u64>)| {
        let is_old = groups[group].column(leaf).statistics().is_some_and(|it| it.is_min_max_deprecated());
        let end = |column: &Column<'_>| {
            let datum =
                column.datum(group, &ty.kind).ok().filter(|_| !is_old || !is_stored_as_bytes(field.data_type()))?;
            Some(datum.encode(&ty.kind, &mut Remarks::new(false)).ok()??.as_ref().to_vec())
        };
        let (least, most) = (end(&ends[0]), end(&ends[1]));
        let overlaps = |range: &Range| !is_less(ty, &range.most, &least) && !is_less(ty, &most, &range.least);
        let has_values = nulls != Some(groups[group].num_rows() as u64);
        bound.admits_null && nulls != Some(0) || has_values && bound.ranges.iter().any(overlaps)
    };
    Some(nulls.iter().enumerate().map(verdict).collect())
}

fn is_stored_as_bytes(ty: &Arrow) -> bool {
    matches!(ty, Arrow::Utf8 | Arrow::Decimal128(..) | Arrow::Decimal256(..) | Arrow::Float16)
        || ty.is_unsigned_integer()
}

fn is_less(ty: &DataType, one: &Option<Vec<u8>>, other: &Option<Vec<u8>>) -> bool {
    let (Some(one), Some(other)) = (one, other) else { return false };
    let (one, other) = (Value::new(ty, one), Value::new(ty, other));
    let order = match ty.kind {
        Kind::Float | Kind::Double => one.float().partial_cmp(&other.float()),
        Kind::Char(_) | Kind::Varchar(_) => Some(one.bytes.cmp(other.bytes)),
        Kind::Binary(_) | Kind::Varbinary(_) => None,
        _ => Some(one.integer().cmp(&other.integer())),
    };
    order == Some(Ordering::Less)
}
