//! Reads the options of one column, whose prefix is already applied.

use std::ops::RangeInclusive;

use flinkc_core::types::{Decimal, MAX_LENGTH, power_of_ten};
use flinkc_core::{DataType, Error, Kind};

use super::generator::{Generator, Values};
use crate::options::{Checked, Options};

const DEFAULT_STRING_LENGTH: usize = 100;
const DEFAULT_COLLECTION_LENGTH: usize = 3;

pub fn column(options: &mut Options, ty: &DataType) -> Checked<Generator> {
    let is_deferred = options.is_deferred("kind");
    let is_sequence = options.choice("kind", &[("random", false), ("sequence", true)])?;
    if is_sequence.unwrap_or(is_deferred && options.is_set("start")) {
        sequence(options, ty)
    } else {
        random(options, ty)
    }
}

fn sequence(options: &mut Options, ty: &DataType) -> Checked<Generator> {
    let kind = &ty.kind;
    let limits = match *kind {
        Kind::Decimal(precision, scale) => symmetric(precision - scale),
        _ if kind.is_integer() => integers(kind),
        _ if kind.is_float() || kind.is_text() || kind.is_binary() => integers(&Kind::BigInt),
        _ => {
            let error = Error::new(format!("a sequence cannot have the type {kind}"));
            return Err(
                options.invalid("kind", error.with_help("generate a number, and derive a computed column from it"))
            );
        }
    };
    let mut bound = |key, example| {
        options.required(key, example)?;
        options.number(key, &format!("a whole number that fits {kind}"), |&number: &i64| {
            limits.contains(&i128::from(number))
        })
    };
    let (start, end) = (bound("start", "1")?, bound("end", "1000")?);
    let range = ordered(options, ["start", "end"], start.unwrap_or(i64::MIN)..=end.unwrap_or(i64::MAX))?;
    Ok(Generator { ty: ty.clone(), null_rate: 0.0, values: Values::Sequence(range) })
}

fn random(options: &mut Options, ty: &DataType) -> Checked<Generator> {
    let (expected, highest) = if ty.nullable { ("from 0 to 1", 1.0) } else { ("0 for a type that is NOT NULL", 0.0) };
    let null_rate = options.number("null-rate", expected, |rate| (0.0..=highest).contains(rate))?.unwrap_or(0.0);
    let part = |options: &mut Options, name: &str, ty| options.within(name, |options| random(options, ty));
    let values = match &ty.kind {
        Kind::Null => return Ok(Generator { ty: ty.clone(), null_rate: 1.0, values: Values::Exact(0..=0) }),
        Kind::Boolean => Values::Exact(0..=1),
        &Kind::Decimal(precision, scale) => {
            let parse = |text: &str| Some(Decimal::parse_as(text.trim().as_bytes(), precision, scale)??.unscaled());
            Values::Exact(bounds(options, &ty.kind, 0..=*symmetric(precision).end(), parse)?)
        }
        kind @ (Kind::Float | Kind::Double) => {
            let largest = if *kind == Kind::Float { f32::MAX.into() } else { f64::MAX };
            let parse = |text: &str| text.trim().parse().ok().filter(|number: &f64| number.abs() <= largest);
            Values::Float(bounds(options, kind, 0.0..=largest, parse)?)
        }
        &(Kind::Char(length) | Kind::Binary(length)) => Values::String(length as usize..=length as usize),
        &(Kind::Varchar(longest) | Kind::Varbinary(longest)) => {
            let default = if longest == MAX_LENGTH { DEFAULT_STRING_LENGTH } else { longest as usize };
            let expected = format!("a length that fits {}", ty.kind);
            let length = options.number("length", &expected, |&length| length <= longest as usize)?.unwrap_or(default);
            Values::String(if options.flag("var-len")? { length.min(1) } else { length }..=length)
        }
        Kind::Date | Kind::Time(_) => Values::Recent(0),
        Kind::Timestamp(_) | Kind::TimestampLtz(_) => {
            Values::Recent(options.duration("max-past")?.unwrap_or_default().as_millis() as i64)
        }
        Kind::Array(element) => Values::Array(length(options)?, Box::new(part(options, "element", element)?)),
        Kind::Map(key, value) => {
            Values::Map(length(options)?, Box::new([part(options, "key", key)?, part(options, "value", value)?]))
        }
        Kind::Multiset(element) => {
            let count = Generator { ty: Kind::Int.not_null(), null_rate: 0.0, values: Values::Exact(1..=10) };
            Values::Map(length(options)?, Box::new([part(options, "element", element)?, count]))
        }
        Kind::Row(row) => {
            let fields = row.fields().iter().map(|field| part(options, &field.name, &field.ty));
            Values::Row(row.layout().clone(), fields.collect::<Checked<_>>()?)
        }
        kind => {
            let parse = |text: &str| text.trim().parse().ok().filter(|number| integers(kind).contains(number));
            let default = match kind {
                Kind::IntervalMonths => 0..=120_000,
                Kind::IntervalMillis => 0..=*integers(kind).end(),
                _ => integers(kind),
            };
            Values::Exact(bounds(options, kind, default, parse)?)
        }
    };
    Ok(Generator { ty: ty.clone(), null_rate, values })
}

fn length(options: &mut Options) -> Checked<usize> {
    Ok(options.number("length", "a number of elements", |_| true)?.unwrap_or(DEFAULT_COLLECTION_LENGTH))
}

fn bounds<T: PartialOrd + Copy>(
    options: &mut Options,
    kind: &Kind,
    default: RangeInclusive<T>,
    parse: impl Fn(&str) -> Option<T>,
) -> Checked<RangeInclusive<T>> {
    let expected = format!("a number that fits {kind}");
    let max = options.parsed("max", &expected, &parse)?.unwrap_or(*default.end());
    let default_min = if options.is_deferred("min") { max } else { *default.start() };
    let min = options.parsed("min", &expected, &parse)?.unwrap_or(default_min);
    ordered(options, ["min", "max"], min..=max)
}

fn ordered<T: PartialOrd>(
    options: &mut Options,
    [low, high]: [&str; 2],
    range: RangeInclusive<T>,
) -> Checked<RangeInclusive<T>> {
    if !range.is_empty() {
        return Ok(range);
    }
    let error = Error::new(format!("'{}' is above '{}'", options.full_key(low), options.full_key(high)));
    let key = if options.is_set(high) { high } else { low };
    Err(options.invalid(key, error.with_help("set both, with the lower one first")))
}

/// The values of a type that is stored as an integer.
fn integers(kind: &Kind) -> RangeInclusive<i128> {
    let half = 1 << (8 * kind.repr().width() - 1);
    -half..=half - 1
}

/// The integers of at most this many digits.
fn symmetric(digits: u8) -> RangeInclusive<i128> {
    1 - power_of_ten(digits)..=power_of_ten(digits) - 1
}
