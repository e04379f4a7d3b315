//! Functions over maps, which keep their entries in the order that they were given.

use flinkc_core::value::{Array, Map, begin_array, write_row};
use flinkc_core::{Context, DataType, Error, Field, Kind, Result, Value};
use flinkc_declare::function;

use super::key::build_map;
use super::{check_total_size, encoded, gather};
use crate::declaration::{Argument, Rest, Site};

/// The keys, as an array.
#[function("MAP_KEYS(map MAP<K, V>) -> ARRAY<K>", example = "MAP_KEYS(MAP['b', 1, 'a', 2])" => "[b, a]")]
fn keys(map: Map<'_>) -> &[u8] {
    map.keys.bytes
}

/// The values, as an array in the order of the keys.
#[function("MAP_VALUES(map MAP<K, V>) -> ARRAY<V>", example = "MAP_VALUES(MAP['b', 1, 'a', 2])" => "[1, 2]")]
fn values(map: Map<'_>) -> &[u8] {
    map.values.bytes
}

/// The entries, as an array of rows with the fields `key` and `value`.
#[function(
    "MAP_ENTRIES(map MAP<K, V>) -> ARRAY<ANY>",
    returns = entries_type,
    example = "MAP_ENTRIES(MAP['b', 1, 'a', 2])" => "[(b, 1), (a, 2)]",
)]
fn entries<'a>(cx: &'a Context, site: &Site, map: Map<'_>) -> &'a [u8] {
    let Kind::Array(entry) = &site.result().kind else { unreachable!("entries form an array") };
    let Kind::Row(row) = &entry.kind else { unreachable!("an entry is a row") };
    cx.build(|out| {
        let (mut writer, slots) = begin_array(out, entry, map.keys.len());
        for (slot, (key, value)) in slots.zip(map.iter()) {
            writer.build_bytes(slot.offset, |out| write_row(out, row, [key, value]));
        }
    })
}

fn entries_type(arguments: &[Argument<'_>]) -> Result<DataType> {
    let fields = ["key", "value"].into_iter().zip(arguments[0].ty.kind.children());
    let entry = Kind::row(fields.map(|(name, ty)| Field::new(name, ty.clone())).collect());
    Ok(Kind::array(entry.nullable()).nullable())
}

/// A map from each key to the value at the same position. A key that is repeated keeps its last value.
#[function(
    "MAP_FROM_ARRAYS(keys ARRAY<K>, values ARRAY<V>) -> MAP<K, V>",
    example = "MAP_FROM_ARRAYS(ARRAY['b', 'a'], ARRAY[1, 2])" => "{b=1, a=2}",
)]
fn from_arrays<'a>(cx: &'a Context, keys: Array<'a>, values: Array<'a>) -> Result<&'a [u8]> {
    if keys.len() != values.len() {
        return Err(Error::new(format!(
            "the array of keys has length {}, but that of values {}",
            keys.len(),
            values.len()
        ))
        .with_help("give one value for each key"));
    }
    let entries = keys.iter().map(encoded).zip(values.iter().map(encoded));
    Ok(build_map(cx, keys.element, values.element, entries, |_, later| later))
}

/// The entries of all the maps, or NULL if any map is NULL. For a key in several, the last map's value counts.
#[function(
    "MAP_UNION(map MAP<K, V>, more MAP<K, V>...) -> MAP<K, V>",
    example = "MAP_UNION(MAP['a', 1, 'b', 2], MAP['a', 3])" => "{a=3, b=2}",
)]
fn union<'a>(cx: &'a Context, map: Value<'a>, more: Rest<'a, '_>) -> Result<Option<&'a [u8]>> {
    let all = [Some(map)].into_iter().chain(more.iter());
    check_total_size(all.clone())?;
    let Some(count) = all.clone().map(|map| Some(map?.map().keys.len())).sum() else { return Ok(None) };
    let entries = all.flatten().flat_map(|map| map.map().iter()).map(|(key, value)| (encoded(key), encoded(value)));
    let Map { keys, values } = map.map();
    Ok(Some(build_map(cx, keys.element, values.element, gather(cx, count, entries).iter().copied(), |_, later| later)))
}
