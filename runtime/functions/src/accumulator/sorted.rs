//! Values with their counts in rising order, in a `Collection::OrderedMap`.

use flinkc_core::state::{Entry, Exported};
use flinkc_core::value::{Array, Fixed, write_array, write_sort_key};
use flinkc_core::{Context, DataType, Error, Kind, Result, Value};
use flinkc_declare::function;

use super::to_double;
use crate::declaration::Site;

/// Adds copies of a value, if their number is positive.
#[function]
fn add(cx: &Context, entry: &mut Entry<'_>, at: i32, value: Value<'_>, copies: i64) -> Result<()> {
    if copies > 0 {
        check_room(entry, at, copies as u64)?;
        entry.ordered_add_copies(at as usize, key(cx, value), value.bytes, copies as u64);
    }
    Ok(())
}

#[function]
fn remove(cx: &Context, entry: &mut Entry<'_>, at: i32, value: Value<'_>, copies: i64) {
    if copies > 0 {
        entry.ordered_remove_copies(at as usize, key(cx, value), copies as u64);
    }
}

#[function]
fn merge(entry: &mut Entry<'_>, at: i32, other: &[u8]) -> Result<()> {
    Exported(other).items(at as usize).try_for_each(|item| {
        check_room(entry, at, item.copies)?;
        entry.ordered_add_copies(at as usize, item.key, item.value, item.copies);
        Ok(())
    })
}

#[function]
fn least<'a>(cx: &'a Context, entry: &mut Entry<'_>, at: i32) -> Option<&'a [u8]> {
    entry.ordered_first(at as usize).map(|value| &*cx.bytes(value))
}

#[function]
fn greatest<'a>(cx: &'a Context, entry: &mut Entry<'_>, at: i32) -> Option<&'a [u8]> {
    entry.ordered_last(at as usize).map(|value| &*cx.bytes(value))
}

/// `PERCENTILE`. `sample` is a NULL that has the type of the values.
#[function]
fn percentile(
    site: &Site,
    entry: &mut Entry<'_>,
    at: i32,
    _sample: Option<&[u8]>,
    fraction: Option<f64>,
) -> Result<Option<f64>> {
    Ok(interpolate(entry, at as usize, &site.arguments()[1], check_fraction(fraction)?))
}

/// [`percentile`] for each of several fractions.
#[function]
fn percentiles<'a>(
    cx: &'a Context,
    site: &Site,
    entry: &mut Entry<'_>,
    at: i32,
    _sample: Option<&[u8]>,
    fractions: Array<'_>,
) -> Result<Option<&'a [u8]>> {
    let at_fraction = |fraction: Option<Value<'_>>| {
        let fraction = check_fraction(fraction.map(Value::float))?;
        Ok(interpolate(entry, at as usize, &site.arguments()[1], fraction).map(Fixed::new))
    };
    let results = fractions.iter().map(at_fraction).collect::<Result<Vec<_>>>()?;
    let has_results = results.first().is_some_and(Option::is_some);
    Ok(has_results.then(|| cx.build(|out| write_array(out, &Kind::Double.nullable(), results))))
}

/// Refuses what is no fraction of `PERCENTILE`.
pub fn check_fraction(fraction: Option<f64>) -> Result<f64> {
    fraction.filter(|fraction| (0.0..=1.0).contains(fraction)).ok_or_else(|| {
        let shown = fraction.map_or("NULL".into(), |fraction| fraction.to_string());
        Error::new(format!("the fraction {shown} is not between 0 and 1"))
            .with_help("write the 95th percentile as 0.95")
    })
}

/// Ranks start at 1, as in Flink, which decides how the last digit is rounded.
fn interpolate(entry: &Entry<'_>, at: usize, ty: &DataType, fraction: f64) -> Option<f64> {
    let last = entry.ordered_len(at).checked_sub(1)?;
    let value_of = |rank: f64| {
        let (_, value, _) = entry.ordered_from(at, (rank as u64 - 1).min(last)).next()?;
        Some(to_double(Value::new(ty, value)))
    };
    let rank = fraction * last as f64 + 1.0;
    let (low, high) = (value_of(rank.floor())?, value_of(rank.ceil())?);
    Some(if low == high { low } else { (rank.ceil() - rank) * low + (rank - rank.floor()) * high })
}

fn key<'a>(cx: &'a Context, value: Value<'_>) -> &'a [u8] {
    cx.build(|key| write_sort_key(key, Some(value)))
}

fn check_room(entry: &Entry<'_>, at: i32, copies: u64) -> Result<()> {
    match entry.ordered_len(at as usize).checked_add(copies) {
        Some(total) if i64::try_from(total).is_ok() => Ok(()),
        _ => Err(Error::new("the frequencies of a group add up to more than a BIGINT").with_help("scale them down")),
    }
}
