//! Reading one item of a collection, or its size.

use flinkc_core::error::{nearest, quoted};
use flinkc_core::value::{Array, Map, Row};
use flinkc_core::{Context, DataType, Error, Kind, Result, RowType, Value};
use flinkc_declare::function;

use super::key::find;
use crate::declaration::Argument;

/// The element at `index`, counted from 1, or NULL if there is none.
#[function(
    "ITEM(array ARRAY<T>, index INTEGRAL) -> T",
    syntax = "array[index]",
    returns = element_type,
    example = "ARRAY['a', 'b'][2]" => "b",
    example = "ARRAY['a', 'b'][3]" => "NULL",
)]
fn array_item(array: Array<'_>, index: i64) -> Option<Value<'_>> {
    (1..=array.len() as i64).contains(&index).then(|| array.get(index as usize - 1))?
}

fn element_type(arguments: &[Argument<'_>]) -> Result<DataType> {
    if let Some(index @ ..=0) = arguments[1].constant.map(Value::integer) {
        return Err(Error::new(format!("no array has an element {index}"))
            .with_help("the first element is `array[1]`, and the last is `array[CARDINALITY(array)]`"));
    }
    Ok(arguments[0].ty.kind.children().first().map_or(Kind::Null.nullable(), |&element| element.clone()))
}

/// The value of `key`, or NULL if there is none.
#[function("ITEM(map MAP<K, V>, key K) -> V", syntax = "map[key]", example = "MAP['a', 1, 'b', 2]['b']" => "2")]
fn map_item<'a>(cx: &'a Context, map: Map<'a>, key: Value<'a>) -> Option<Value<'a>> {
    map.values.get(find(cx, map.keys, Some(key)).next()?)
}

/// How often the multiset holds `element`, or NULL if never.
#[function(
    "ITEM(multiset MULTISET<T>, element T) -> INT",
    syntax = "multiset[element]",
    example = "CAST(NULL AS MULTISET<INT>)[7]" => "NULL",
)]
fn multiset_item<'a>(cx: &'a Context, multiset: Map<'a>, element: Value<'a>) -> Option<i32> {
    map_item(cx, multiset, element).map(|count| count.integer() as i32)
}

/// The field with this literal name, or at this literal position from 1.
#[function(
    "ITEM(row ANY, field ANY) -> ANY",
    syntax = "row['name'] or row[position]",
    returns = field_type,
    example = "ROW(1, 'tea')[2]" => "tea",
)]
fn row_item<'a>(row: Row<'a>, field: Value<'_>) -> Option<Value<'a>> {
    row.get(field_index(row.ty, field)?)
}

fn field_index(row: &RowType, field: Value<'_>) -> Option<usize> {
    if field.ty.kind.is_text() {
        row.fields().iter().position(|candidate| candidate.name.as_bytes() == field.bytes)
    } else {
        usize::try_from(field.integer() - 1).ok().filter(|index| *index < row.fields().len())
    }
}

fn field_type(arguments: &[Argument<'_>]) -> Result<DataType> {
    let Kind::Row(row) = &arguments[0].ty.kind else {
        return Err(Error::new(format!("{} has no item of type {}", arguments[0].ty.kind, arguments[1].ty.kind)));
    };
    let Some(field) = arguments[1].constant.filter(|field| field.ty.kind.is_text() || field.ty.kind.is_integer())
    else {
        return Err(Error::new("a row's field must be given as a literal name or position")
            .with_help("write `row.name`, `row['name']` or `row[1]`"));
    };
    if let Some(index) = field_index(row, field) {
        Ok(row.fields()[index].ty.clone())
    } else if field.ty.kind.is_text() {
        let error = Error::new(format!("{} has no field {}", arguments[0].ty.kind, quoted(field)));
        let names = row.fields().iter().map(|field| &field.name);
        Err(nearest(&field.text(), names)
            .into_iter()
            .fold(error, |error, name| error.with_help(format!("did you mean {}?", quoted(name)))))
    } else {
        Err(Error::new(format!("{} has no field {}", arguments[0].ty.kind, field.integer()))
            .with_help(format!("its fields are numbered from 1 to {}", row.fields().len())))
    }
}

/// The number of elements or entries. A multiset counts each element as often as it holds it.
#[function(
    "CARDINALITY(array ARRAY<T>) -> INT",
    "CARDINALITY(map MAP<K, V>) -> INT",
    "CARDINALITY(multiset MULTISET<T>) -> INT",
    example = "CARDINALITY(ARRAY[7, NULL])" => "2",
)]
fn cardinality(collection: Value<'_>) -> i32 {
    match collection.ty.kind {
        Kind::Array(_) => collection.array().len() as i32,
        Kind::Map(..) => collection.map().keys.len() as i32,
        _ => collection.map().values.iter().flatten().fold(0, |sum, count| sum.saturating_add(count.integer() as i32)),
    }
}

/// The only element, or NULL if there is none. More than one is an error.
#[function("ELEMENT(array ARRAY<T>) -> T", "ELEMENT(multiset MULTISET<T>) -> T", example = "ELEMENT(ARRAY[7])" => "7")]
fn element(collection: Value<'_>) -> Result<Option<Value<'_>>> {
    match cardinality(collection) {
        ..=0 => Ok(None),
        1 if matches!(collection.ty.kind, Kind::Array(_)) => Ok(collection.array().get(0)),
        1 => Ok(collection.map().keys.get(0)),
        count => Err(Error::new(format!("ELEMENT needs at most one element, but found {count}"))
            .with_help("`array[1]` gives the first element of any array")),
    }
}
