//! `PRINTF`, which follows `java.util.Formatter`.

mod number;
mod specifier;
mod time;

use std::cell::Cell;
use std::fmt::Write;

use flinkc_core::error::quoted;
use flinkc_core::row::check_size;
use flinkc_core::types::Zone;
use flinkc_core::value::BytesAs;
use flinkc_core::{Context, Kind, Result, Value};
use flinkc_declare::function;

use self::specifier::{Piece, Specifier};
use super::chars;
use crate::declaration::{Prepare, Rest};
use crate::hash::hash_code_of;
use crate::print::java_time;

/// `format` with its specifiers, which are Java's (`%s`, `%05d`, `%,.2f`, `%2$x`), filled from `values`. NULL, with a
/// warning, if a specifier is malformed, has no value or does not suit its value's type.
#[function(
    "PRINTF(format STRING, values ANY...) -> STRING",
    example = "PRINTF('%-5s|%03d|%,.2f', 'tea', 7, 1234.5)" => "tea  |007|1,234.50",
)]
fn printf<'a>(cx: &'a Context, zone: &Zone, format: &Format, values: Rest<'_, '_>) -> Result<Option<&'a str>> {
    let mut outcome = Ok(());
    let text = cx.build_text(|out| outcome = format.write(out, values, zone));
    match outcome {
        Ok(()) => Ok(Some(text)),
        Err(Failure::TooLarge(size)) => check_size(size).map(|()| None),
        Err(Failure::Unsuited(specifier, reason)) => {
            if !format.warned.replace(true) {
                cx.environment().warn(format_args!("PRINTF gives NULL, since {} {reason}", quoted(specifier)));
            }
            Ok(None)
        }
    }
}

struct Format {
    pieces: Vec<Piece>,
    warned: Cell<bool>,
}

enum Failure<'f> {
    /// A specifier, and what is wrong with it.
    Unsuited(&'f str, &'static str),
    TooLarge(usize),
}

impl Prepare for Format {
    fn prepare(text: &str) -> Result<Self> {
        Ok(Self { pieces: specifier::parse(text), warned: Cell::new(false) })
    }
}

impl Format {
    fn write(&self, out: &mut String, values: Rest<'_, '_>, zone: &Zone) -> Result<(), Failure<'_>> {
        for piece in &self.pieces {
            match piece {
                Piece::Text(text) => out.push_str(text),
                Piece::Malformed(text) => return Err(Failure::Unsuited(text, "is not a format specifier")),
                Piece::Specifier(specifier) => {
                    let size = out.len() + specifier.width + specifier.precision.unwrap_or(0);
                    check_size(size).map_err(|_| Failure::TooLarge(size))?;
                    let unsuited = |reason| Failure::Unsuited(&specifier.text, reason);
                    let value = match specifier.argument {
                        Some(index) => values.iter().nth(index).ok_or(unsuited("has no value to print"))?,
                        None => None,
                    };
                    write(out, specifier, value, zone).ok_or(unsuited("does not suit the type of its value"))?;
                }
            }
        }
        Ok(())
    }
}

/// Appends one value, unless its type does not suit the specifier.
fn write(out: &mut String, specifier: &Specifier, value: Option<Value<'_>>, zone: &Zone) -> Option<()> {
    let start = out.len();
    // Writing to a string cannot fail.
    match (specifier.conversion, value) {
        ('%', _) => out.push('%'),
        ('b', _) => _ = write!(out, "{}", value.is_some_and(|v| v.ty.kind != Kind::Boolean || v.boolean())),
        (_, None) => out.push_str("null"),
        ('s', Some(value)) => write_text(out, value, zone),
        ('h', Some(value)) => _ = write!(out, "{:x}", hash_code_of(value)),
        ('c', Some(value)) => {
            let is_code = matches!(value.ty.kind, Kind::TinyInt | Kind::SmallInt | Kind::Int);
            out.push(char::from_u32(is_code.then(|| value.integer())?.try_into().ok()?)?);
        }
        ('t', Some(value)) => time::write(out, specifier.field, value, zone)?,
        ('d' | 'o' | 'x', Some(value)) => number::write_integer(out, specifier, value)?,
        (_, Some(value)) => number::write_fraction(out, specifier, value)?,
    }
    if let Some(precision) = specifier.precision
        && (value.is_none() || "bsh".contains(specifier.conversion))
    {
        out.truncate(start + chars::take(&out.as_bytes()[start..], precision).len());
    }
    if specifier.upper_case {
        let upper = out[start..].to_uppercase();
        out.replace_range(start.., &upper);
    }
    fill(out, start, specifier.width, ' ', if specifier.has('-') { out.len() } else { start });
    Some(())
}

fn write_text(out: &mut String, value: Value<'_>, zone: &Zone) {
    match value.ty.kind {
        Kind::Boolean => _ = write!(out, "{}", value.boolean()),
        Kind::Timestamp(_) | Kind::TimestampLtz(_) => {
            _ = write!(out, "{}T{}", value.timestamp().date(), java_time(value.timestamp(), false));
        }
        _ => _ = write!(out, "{}", value.display(zone, BytesAs::Hex)),
    }
}

/// Inserts `filler` at the offset `at` until what follows `start` has `width` characters.
fn fill(out: &mut String, start: usize, width: usize, filler: char, at: usize) {
    let missing = width.saturating_sub(chars::count(&out.as_bytes()[start..]));
    let run = if filler == '0' { "0000000000000000" } else { "                " };
    match run.get(..missing) {
        Some(short) => out.insert_str(at, short),
        None => out.insert_str(at, &run[..1].repeat(missing)),
    }
}
