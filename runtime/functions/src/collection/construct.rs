//! The constructors of arrays, maps and rows.

use flinkc_core::value::{write_array, write_row};
use flinkc_core::{Context, DataType, Field, Kind, Result};
use flinkc_declare::function;

use super::key::build_map;
use super::{check_total_size, encoded};
use crate::declaration::{Argument, Rest, Site};

/// An array of the elements, cast to their common type.
#[function(
    "ARRAY(elements T...) -> ARRAY<T>",
    syntax = "ARRAY[element, ...]",
    example = "ARRAY[1, NULL, 2.5]" => "[1.0, NULL, 2.5]",
)]
fn array<'a>(cx: &'a Context, site: &Site, elements: Rest<'a, '_>) -> Result<&'a [u8]> {
    let Kind::Array(element) = &site.result().kind else { unreachable!("ARRAY gives an array") };
    check_total_size(elements.iter())?;
    Ok(cx.build(|out| write_array(out, element, elements.iter())))
}

/// A map of the keys and values. A key that is repeated keeps its first place and its last value.
#[function(
    "MAP(pair K V...) -> MAP<K, V>",
    syntax = "MAP[key, value, ...]",
    example = "MAP['b', 1, 'a', 2, 'b', 3]" => "{b=3, a=2}",
)]
fn map<'a>(cx: &'a Context, site: &'a Site, pairs: Rest<'a, '_>) -> Result<&'a [u8]> {
    let Kind::Map(key, value) = &site.result().kind else { unreachable!("MAP gives a map") };
    check_total_size(pairs.iter())?;
    let arguments = pairs.iter().map(encoded);
    let entries = arguments.clone().step_by(2).zip(arguments.skip(1).step_by(2));
    Ok(build_map(cx, key, value, entries, |_, later| later))
}

/// A row of the fields, which are named `EXPR$0`, `EXPR$1` and so on. `CAST` gives them other names.
#[function(
    "ROW(fields ANY...) -> ANY",
    syntax = "ROW(field, ...) or (field, field, ...)",
    returns = row_type,
    example = "ROW(1, 'tea')" => "(1, tea)",
)]
fn row<'a>(cx: &'a Context, site: &Site, fields: Rest<'a, '_>) -> Result<&'a [u8]> {
    let Kind::Row(row) = &site.result().kind else { unreachable!("ROW gives a row") };
    check_total_size(fields.iter())?;
    Ok(cx.build(|out| write_row(out, row, fields.iter())))
}

fn row_type(arguments: &[Argument<'_>]) -> Result<DataType> {
    let field = |(index, argument): (usize, &Argument<'_>)| Field::new(format!("EXPR${index}"), argument.ty.clone());
    Ok(Kind::row(arguments.iter().enumerate().map(field).collect()).not_null())
}
