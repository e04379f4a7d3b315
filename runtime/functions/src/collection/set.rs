//! Functions that test the elements of arrays for equality.

use flinkc_core::value::Array;
use flinkc_core::{Context, DataType, Value};
use flinkc_declare::function;

use super::key::{Index, find, identity};
use super::{build_array, gather};

/// Whether the array holds `element`, which may be NULL.
#[function(
    "ARRAY_CONTAINS(array ARRAY<T>, element T) -> BOOLEAN",
    example = "ARRAY_CONTAINS(ARRAY[1, 2], 2)" => "TRUE",
)]
fn contains<'a>(cx: &'a Context, array: Array<'a>, element: Option<Value<'a>>) -> bool {
    find(cx, array, element).next().is_some()
}

/// Where `element` first occurs, counted from 1, or 0 if it does not.
#[function("ARRAY_POSITION(array ARRAY<T>, element T) -> INT", example = "ARRAY_POSITION(ARRAY[5, 7, 7], 7)" => "2")]
fn position<'a>(cx: &'a Context, array: Array<'a>, element: Value<'a>) -> i32 {
    find(cx, array, Some(element)).next().map_or(0, |index| index as i32 + 1)
}

/// The array without any occurrence of `element`, which may be NULL.
#[function("ARRAY_REMOVE(array ARRAY<T>, element T) -> ARRAY<T>", example = "ARRAY_REMOVE(ARRAY[7, 5, 7], 7)" => "[5]")]
fn remove<'a>(cx: &'a Context, array: Array<'a>, element: Option<Value<'a>>) -> &'a [u8] {
    let unwanted = identity(cx, element);
    build_array(cx, array.element, array.len(), array.iter().filter(|&element| identity(cx, element) != unwanted))
}

/// The first occurrence of each element.
#[function("ARRAY_DISTINCT(array ARRAY<T>) -> ARRAY<T>", example = "ARRAY_DISTINCT(ARRAY[7, 5, 7])" => "[7, 5]")]
fn distinct<'a>(cx: &'a Context, array: Array<'a>) -> &'a [u8] {
    first_occurrences(cx, array.element, array.iter(), |_| true)
}

/// The first occurrence of each element of either array.
#[function(
    "ARRAY_UNION(left ARRAY<T>, right ARRAY<T>) -> ARRAY<T>",
    example = "ARRAY_UNION(ARRAY[7, 5, 7], ARRAY[5, 1])" => "[7, 5, 1]",
)]
fn union<'a>(cx: &'a Context, left: Array<'a>, right: Array<'a>) -> &'a [u8] {
    let both = gather(cx, left.len() + right.len(), left.iter().chain(right.iter()));
    first_occurrences(cx, left.element, both.iter().copied(), |_| true)
}

/// The first occurrence of each element of `left` that `right` holds too.
#[function(
    "ARRAY_INTERSECT(left ARRAY<T>, right ARRAY<T>) -> ARRAY<T>",
    example = "ARRAY_INTERSECT(ARRAY[7, 5, 7], ARRAY[7, 1])" => "[7]",
)]
fn intersect<'a>(cx: &'a Context, left: Array<'a>, right: Array<'a>) -> &'a [u8] {
    let right = Index::new(cx, right.iter());
    first_occurrences(cx, left.element, left.iter(), |element| right.positions(element).len() > 0)
}

/// The first occurrence of each element of `left` that `right` lacks.
#[function(
    "ARRAY_EXCEPT(left ARRAY<T>, right ARRAY<T>) -> ARRAY<T>",
    example = "ARRAY_EXCEPT(ARRAY[7, 5, 7], ARRAY[5, 1])" => "[7]",
)]
fn except<'a>(cx: &'a Context, left: Array<'a>, right: Array<'a>) -> &'a [u8] {
    let right = Index::new(cx, right.iter());
    first_occurrences(cx, left.element, left.iter(), |element| right.positions(element).len() == 0)
}

/// An array of the elements that pass the test, each once.
fn first_occurrences<'a>(
    cx: &'a Context,
    ty: &DataType,
    elements: impl ExactSizeIterator<Item = Option<Value<'a>>> + Clone,
    test: impl Fn(Option<Value<'a>>) -> bool,
) -> &'a [u8] {
    let (count, index) = (elements.len(), Index::new(cx, elements.clone()));
    let firsts = elements.enumerate().filter(|&(position, element)| index.positions(element).next() == Some(position));
    build_array(cx, ty, count, firsts.map(|(_, element)| element).filter(|&element| test(element)))
}
