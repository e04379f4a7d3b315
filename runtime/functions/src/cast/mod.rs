//! `CAST` and `TRY_CAST`, between any two types. Kernels do the simplest conversions of numbers inline.

mod failure;
mod number;
mod parse;
mod string;

use flinkc_core::types::{Date, Time, Timestamp, Zone};
use flinkc_core::value::{Fixed, write_array, write_row};
use flinkc_core::{Context, DataType, Kind, Result, Value, row};
use flinkc_declare::function;
pub use parse::{parse_date, parse_time, parse_timestamp};

use self::failure::Failure;
use crate::collection::key::build_map;
use crate::declaration::Site;

/// The value as the call's type. Only a number that is too large for a `DECIMAL` gives NULL.
#[function]
fn cast<'a>(cx: &'a Context, site: &'a Site, value: Value<'a>) -> Result<Option<&'a [u8]>> {
    convert(cx, value, &site.result().kind).map_err(|failure| failure.into_error())
}

/// The value as the call's type, or NULL if it, or any value inside it, has no such form.
#[function]
fn try_cast<'a>(cx: &'a Context, site: &'a Site, value: Value<'a>) -> Option<&'a [u8]> {
    convert(cx, value, &site.result().kind).ok()?
}

/// Whether an explicit `CAST` accepts these types.
pub fn is_castable(from: &Kind, to: &Kind) -> bool {
    use Kind::*;
    match (from, to) {
        (Null, _) | (_, Char(_) | Varchar(_)) => true,
        (Array(_), Array(_)) | (Map(..), Map(..)) | (Multiset(_), Multiset(_)) | (Row(_), Row(_)) => {
            let (from, to) = (from.children(), to.children());
            from.len() == to.len() && from.iter().zip(to).all(|(from, to)| is_castable(&from.kind, &to.kind))
        }
        (_, Binary(_) | Varbinary(_)) => from.is_text() || from.is_binary(),
        (_, Boolean | TinyInt | SmallInt | Int | BigInt | Float | Double | Decimal(..)) => {
            from.is_text() || from.is_numeric() || *from == Boolean
        }
        (Date, Time(_)) | (Time(_), Date) => false,
        (_, Date | Time(_) | Timestamp(_) | TimestampLtz(_)) => {
            from.is_text() || from.is_timestamp() || matches!(from, Date | Time(_))
        }
        (_, IntervalMonths | IntervalMillis) => from == to || from.is_integer(),
        _ => false,
    }
}

/// Whether `CAST` can turn a value that is not NULL into NULL.
pub fn can_give_null(from: &Kind, to: &Kind) -> bool {
    let &Kind::Decimal(precision, scale) = to else { return false };
    let Some((from_precision, from_scale)) = (if *from == Kind::Boolean { Some((1, 0)) } else { from.exact_digits() })
    else {
        return from.is_float();
    };
    // Rounding can carry into one more digit.
    from_precision - from_scale + u8::from(from_scale > scale) > precision - scale
}

/// An encoded value, or NULL.
type Converted<'a> = Result<Option<&'a [u8]>, Failure<'a>>;

fn convert<'a>(cx: &'a Context, value: Value<'a>, to: &'a Kind) -> Converted<'a> {
    let (from, zone) = (&value.ty.kind, &cx.environment().zone);
    let failure = Failure::Unfit { value, to };
    let fixed = match to {
        _ if *from == Kind::Null => None,
        _ if to.is_text() || to.is_binary() => return string::convert(cx, value, to).map(Some),
        _ if to.is_nested() => return convert_nested(cx, value, to).map(Some),
        _ if from.is_text() => Some(from_text(zone, cx.decode(value.bytes), to).ok_or(failure)?),
        Kind::Date | Kind::Time(_) | Kind::Timestamp(_) | Kind::TimestampLtz(_) => Some(temporal(zone, value, to)),
        _ => number::convert(value, to).ok_or(failure)?,
    };
    Ok(fixed.map(|fixed| &*cx.bytes(&fixed)))
}

/// Text as a fixed-width type.
pub(crate) fn from_text(zone: &Zone, text: &str, to: &Kind) -> Option<Fixed> {
    Some(match to {
        Kind::Boolean => Fixed::new(parse::boolean(text)?),
        Kind::Date => Fixed::new(parse_date(text)?.days()),
        Kind::Time(_) => from_local(zone, Date::default().at(parse_time(text)?), to),
        Kind::Timestamp(_) | Kind::TimestampLtz(_) => from_local(zone, parse_timestamp(text)?, to),
        _ => number::from_text(text, to)?,
    })
}

fn temporal(zone: &Zone, value: Value<'_>, to: &Kind) -> Fixed {
    let local = match (&value.ty.kind, to) {
        // Local time is ambiguous when the clocks go back, so an instant does not pass through it.
        (Kind::TimestampLtz(_), Kind::TimestampLtz(_)) => return from_local(&Zone::UTC, value.timestamp(), to),
        (Kind::TimestampLtz(_), _) => zone.to_local(value.timestamp()),
        (Kind::Date, _) => value.date().at(Time::default()),
        (Kind::Time(_), _) => Date::default().at(value.time()),
        _ => value.timestamp(),
    };
    from_local(zone, local, to)
}

/// The part of a local date and time that the type holds.
fn from_local(zone: &Zone, local: Timestamp, to: &Kind) -> Fixed {
    match *to {
        Kind::Date => Fixed::new(local.date().days()),
        Kind::Time(precision) => Fixed::new(local.truncate(precision).time().millis()),
        Kind::Timestamp(precision) => Fixed::timestamp(to, local.truncate(precision)),
        Kind::TimestampLtz(precision) => Fixed::timestamp(to, zone.to_instant(local.truncate(precision))),
        _ => unreachable!("{to} is not a date or time"),
    }
}

fn convert_nested<'a>(cx: &'a Context, value: Value<'a>, to: &'a Kind) -> Result<&'a [u8], Failure<'a>> {
    match to {
        Kind::Array(element) => {
            let elements = convert_each(cx, value.array().iter().map(|value| (value, &**element)))?;
            Ok(cx.build(|out| write_array(out, element, elements.iter().copied())))
        }
        Kind::Row(row) => {
            let fields = convert_each(cx, value.row().iter().zip(row.fields().iter().map(|field| &field.ty)))?;
            Ok(cx.build(|out| write_row(out, row, fields.iter().copied())))
        }
        Kind::Map(key, item) => {
            let keys = convert_each(cx, value.map().keys.iter().map(|value| (value, &**key)))?;
            let values = convert_each(cx, value.map().values.iter().map(|value| (value, &**item)))?;
            Ok(build_map(cx, key, item, keys.iter().copied().zip(values.iter().copied()), |_, later| later))
        }
        Kind::Multiset(element) => {
            let (map, count) = (value.map(), |bytes: Option<&[u8]>| bytes.map_or(0, |bytes| row::get::<i32>(bytes, 0)));
            let elements = convert_each(cx, map.keys.iter().map(|value| (value, &**element)))?;
            let entries = elements.iter().copied().zip(map.values.iter().map(|count| count.map(|count| count.bytes)));
            let add = |earlier, later| Some(cx.encode(count(earlier).saturating_add(count(later))));
            Ok(build_map(cx, element, map.values.element, entries, add))
        }
        _ => unreachable!("{to} is not nested"),
    }
}

/// Converts each value to the type beside it.
fn convert_each<'a>(
    cx: &'a Context,
    values: impl ExactSizeIterator<Item = (Option<Value<'a>>, &'a DataType)>,
) -> Result<&'a [Option<&'a [u8]>], Failure<'a>> {
    let converted = cx.slice_mut(std::iter::repeat_n(None, values.len()));
    let mut size = 0;
    for (place, (value, to)) in converted.iter_mut().zip(values) {
        *place = value.map_or(Ok(None), |value| convert(cx, value, &to.kind))?;
        size += place.map_or(0, <[u8]>::len);
        Failure::check_size(size)?;
    }
    Ok(converted)
}
