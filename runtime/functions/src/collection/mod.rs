//! Arrays, maps, multisets and rows. Here NULL equals NULL, 0.0 equals -0.0, and NaN equals NaN and sorts last.

pub mod access;
pub mod array;
pub mod construct;
pub mod hash_order;
pub mod key;
pub mod map;
pub mod order;
pub mod set;

use flinkc_core::value::write_array;
use flinkc_core::{Context, DataType, Result, Value, row};

crate::group!("Collections":
    construct::array, construct::map, construct::row,
    access::array_item, access::map_item, access::multiset_item, access::row_item,
    access::cardinality, access::element,
    array::append, array::prepend, array::concat, array::slice, array::reverse, array::join, array::join_with_nulls,
    set::contains, set::position, set::remove, set::distinct, set::union, set::intersect, set::except,
    order::sort, order::sort_with_nulls, order::min, order::max,
    map::keys, map::values, map::entries, map::from_arrays, map::union,
);

/// An encoded value, or NULL.
pub(crate) type Encoded<'a> = Option<&'a [u8]>;

fn encoded(value: Option<Value<'_>>) -> Encoded<'_> {
    value.map(|value| value.bytes)
}

/// Refuses values that no row could hold together, before they are copied.
fn check_total_size<'a>(values: impl Iterator<Item = Option<Value<'a>>>) -> Result<()> {
    row::check_size(values.flatten().map(|value| value.bytes.len()).sum())
}

/// Gathers at most `limit` items in the arena.
fn gather<T: Copy + Default>(cx: &Context, limit: usize, items: impl Iterator<Item = T>) -> &[T] {
    let places = cx.slice_mut(std::iter::repeat_n(T::default(), limit));
    let count = places.iter_mut().zip(items).map(|(place, item)| *place = item).count();
    &places[..count]
}

/// Encodes an array of at most `limit` elements.
fn build_array<'a>(
    cx: &'a Context,
    element: &DataType,
    limit: usize,
    elements: impl Iterator<Item = Option<Value<'a>>>,
) -> &'a [u8] {
    let elements = gather(cx, limit, elements);
    cx.build(|out| write_array(out, element, elements.iter().copied()))
}
