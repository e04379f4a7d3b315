//! Functions that look inside JSON text. The compiler turns their clauses into arguments.

use flinkc_core::error::quoted;
use flinkc_core::value::write_array;
use flinkc_core::{Context, DataType, Error, Kind, Result};
use flinkc_declare::function;

use super::node::{Json, Shape};
use super::parser::with_parser;
use super::path::{Miss, Path};
use crate::cast;
use crate::declaration::{Argument, Site};

/// Whether `text` is JSON of the given kind. NULL is not.
#[function(
    "IS_JSON(text STRING, kind KEYWORD = 'VALUE') -> BOOLEAN",
    syntax = "text IS [NOT] JSON [VALUE | SCALAR | ARRAY | OBJECT]",
    example = "'[1, 2]' IS JSON" => "TRUE",
    example = "'[1, 2]' IS JSON OBJECT" => "FALSE"
)]
fn is_json(text: Option<&[u8]>, kind: &[u8]) -> Result<bool> {
    let is_of_kind: fn(Json<'_>) -> bool = match kind {
        b"VALUE" => |_| true,
        b"SCALAR" => |json| json.is_scalar(),
        b"ARRAY" => |json| json.shape() == Shape::Array,
        b"OBJECT" => |json| json.shape() == Shape::Object,
        _ => return Err(Error::new(format!("{} is not VALUE, SCALAR, ARRAY or OBJECT", quoted(kind)))),
    };
    Ok(text.is_some_and(|text| with_parser(|parser| parser.parse(text).is_ok_and(is_of_kind))))
}

/// Whether `path` finds a value other than `null`. Without `lax` before the path, finding none is an error.
/// The default is `FALSE ON ERROR`.
#[function(
    "JSON_EXISTS(json STRING, path STRING, on_error KEYWORD) -> BOOLEAN",
    syntax = "JSON_EXISTS(json, path [{TRUE | FALSE | UNKNOWN | ERROR} ON ERROR])",
    example = r#"JSON_EXISTS('{"a": [1]}', '$.a[0]')"# => "TRUE",
    example = r#"JSON_EXISTS('{"a": [1]}', '$.b' UNKNOWN ON ERROR)"# => "NULL"
)]
fn json_exists(cx: &Context, json: &[u8], path: &Path, on_error: &[u8]) -> Result<Option<bool>> {
    match (path.find(cx, json, |_| Ok(())), on_error) {
        (Ok(()), _) => Ok(Some(true)),
        (Err(Miss::Empty), _) => Ok(Some(false)),
        (Err(miss @ Miss::OverLimit(_)), _) | (Err(miss), b"ERROR") => Err(failure(path, miss, json)),
        (_, b"UNKNOWN") => Ok(None),
        _ => Ok(Some(on_error == b"TRUE")),
    }
}

/// The scalar that `path` finds, as a `STRING` or the `RETURNING` type. Finding none sets off `ON EMPTY` if the path
/// starts with `lax`, and otherwise `ON ERROR`; both give NULL by default. A path has `.key`, `['key']`, `[0]`, `[-1]`,
/// `[0, 2]`, `[1:3]`, `*`, `..key` and `[?(@.key > 1)]`, and may end with a method such as `.length()`.
#[function(
    "JSON_VALUE(json STRING, path STRING, on_empty KEYWORD, if_empty T, on_error KEYWORD, if_error T) -> T",
    syntax = "JSON_VALUE(json, path [RETURNING type] [{NULL | ERROR | DEFAULT value} ON {EMPTY | ERROR}]...)",
    returns = value_type,
    example = r#"JSON_VALUE('{"a": [1, 2]}', '$.a[1]' RETURNING INT) + 1"# => "3",
    example = r#"JSON_VALUE('{"a": 1}', 'lax $.b' DEFAULT 'none' ON EMPTY)"# => "none"
)]
#[expect(clippy::too_many_arguments, reason = "each clause is an argument")]
fn json_value<'a>(
    cx: &'a Context,
    site: &'a Site,
    json: &[u8],
    path: &Path,
    on_empty: &[u8],
    if_empty: Option<&'a [u8]>,
    on_error: &[u8],
    if_error: Option<&'a [u8]>,
) -> Result<Option<&'a [u8]>> {
    let found = path.find(cx, json, |found| {
        let not_scalar = || path.empty_or(Miss::Unfit("finds an array or object, which takes JSON_QUERY,"));
        convert(cx, Some(found).filter(|found| found.is_scalar()).ok_or_else(not_scalar)?, &site.result().kind)
    });
    match found {
        Ok(value) => Ok(Some(value)),
        Err(Miss::Empty) if on_empty != b"ERROR" => Ok(if_empty),
        Err(miss @ (Miss::Empty | Miss::OverLimit(_))) => Err(failure(path, miss, json)),
        Err(miss) if on_error == b"ERROR" => Err(failure(path, miss, json)),
        Err(_) => Ok(if_error),
    }
}

/// The array or object that `path` finds, with sorted keys. A path that can have several matches finds the array of
/// them. A wrapper puts the result in an array: a conditional one only if it is not an array already.
#[function(
    "JSON_QUERY(json STRING, path STRING, returning T, wrapper KEYWORD, on_empty KEYWORD, on_error KEYWORD) -> T",
    syntax = "JSON_QUERY(json, path [RETURNING {STRING | ARRAY<type>}] \
              [{WITHOUT | WITH [CONDITIONAL | UNCONDITIONAL]} [ARRAY] WRAPPER] \
              [{NULL | ERROR | EMPTY ARRAY | EMPTY OBJECT} ON {EMPTY | ERROR}]...)",
    returns = query_type,
    example = r#"JSON_QUERY('[{"n": 1}, {"n": 5}]', '$[?(@.n > 2)]')"# => r#"[{"n":5}]"#,
    example = r#"JSON_QUERY('[{"n": 1}, {"n": 5}]', '$[*].n' RETURNING ARRAY<STRING>)"# => "[1, 5]"
)]
#[expect(clippy::too_many_arguments, reason = "each clause is an argument")]
fn json_query<'a>(
    cx: &'a Context,
    site: &'a Site,
    json: &[u8],
    path: &Path,
    _returning: Option<&[u8]>,
    wrapper: &[u8],
    on_empty: &[u8],
    on_error: &[u8],
) -> Result<Option<&'a [u8]>> {
    let element = if let Kind::Array(element) = &site.result().kind { Some(&**element) } else { None };
    let found = path.find(cx, json, |found| {
        let is_array = found.shape() == Shape::Array;
        let wraps = wrapper == b"UNCONDITIONAL" || wrapper == b"CONDITIONAL" && !is_array;
        match element {
            _ if !wraps && found.is_scalar() => {
                Err(path.empty_or(Miss::Unfit("finds a scalar, which takes JSON_VALUE,")))
            }
            Some(element) if wraps => array(cx, element, std::iter::once(found)),
            Some(element) if is_array => array(cx, element, found.children()),
            Some(_) => Err(Miss::Unfit("finds an object and not an array")),
            None => Ok(cx.build(|out| {
                out.extend(wraps.then_some(b'['));
                found.write_canonical(out);
                out.extend(wraps.then_some(b']'));
            })),
        }
    });
    let miss = match found {
        Ok(value) => return Ok(Some(value)),
        Err(miss) => miss,
    };
    match (if matches!(miss, Miss::Empty) { on_empty } else { on_error }, element) {
        _ if matches!(miss, Miss::OverLimit(_)) => Err(failure(path, miss, json)),
        (b"NULL", _) => Ok(None),
        (b"EMPTY ARRAY", Some(element)) => Ok(Some(cx.build(|out| write_array::<&[u8]>(out, element, [])))),
        (b"EMPTY ARRAY", None) => Ok(Some(b"[]")),
        (b"EMPTY OBJECT", None) => Ok(Some(b"{}")),
        _ => Err(failure(path, miss, json)),
    }
}

/// A value as a scalar type. As text, a string loses its quotes.
fn convert<'a>(cx: &'a Context, json: Json<'_>, to: &Kind) -> Result<&'a [u8], Miss> {
    let is_string = json.shape() == Shape::String;
    if to.is_text() {
        return Ok(cx.build(|out| if is_string { json.write_content(out) } else { json.write_canonical(out) }));
    }
    let text = if is_string { json.text() } else { cx.decode(json.raw()).into() };
    let value = cast::from_text(&cx.environment().zone, &text, to);
    Ok(cx.bytes(&value.ok_or(Miss::Unfit("finds a value that is not of the RETURNING type"))?))
}

fn array<'a, 'j>(
    cx: &'a Context,
    element: &DataType,
    elements: impl Iterator<Item = Json<'j>> + Clone,
) -> Result<&'a [u8], Miss> {
    let values = cx.slice_mut(std::iter::repeat_n(None, elements.clone().count()));
    for (value, json) in values.iter_mut().zip(elements).filter(|(_, json)| json.shape() != Shape::Null) {
        *value = Some(convert(cx, json, &element.kind)?);
    }
    Ok(cx.build(|out| write_array(out, element, values.iter().copied())))
}

#[cold]
fn failure(path: &Path, miss: Miss, json: &[u8]) -> Error {
    let clause = match miss {
        Miss::OverLimit(error) => return error,
        Miss::Empty => "EMPTY",
        _ => "ERROR",
    };
    path.explain(miss, json).with_help(format!("leave out the ON {clause} clause to go on with the default result"))
}

fn is_convertible(kind: &Kind) -> bool {
    !kind.is_nested() && !kind.is_binary() && cast::is_castable(&Kind::STRING, kind)
}

fn value_type(arguments: &[Argument<'_>]) -> Result<DataType> {
    let ty = arguments[3].ty;
    let refuse = || cannot_return("JSON_VALUE", &ty.kind).with_help("it returns a scalar; JSON_QUERY returns arrays");
    is_convertible(&ty.kind).then(|| ty.clone()).ok_or_else(refuse)
}

fn query_type(arguments: &[Argument<'_>]) -> Result<DataType> {
    match &arguments[2].ty.kind {
        Kind::Array(element) if is_convertible(&element.kind) => {
            Ok(Kind::array(element.with_nullable(true)).nullable())
        }
        kind if kind.is_text() => Ok(kind.clone().nullable()),
        kind => {
            Err(cannot_return("JSON_QUERY", kind).with_help("it returns STRING, or an array such as ARRAY<STRING>"))
        }
    }
}

fn cannot_return(function: &str, kind: &Kind) -> Error {
    Error::new(format!("{function} cannot return {kind}"))
}
