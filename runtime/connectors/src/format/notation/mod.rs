//! Reads a value of any fixed-width type from text, and says why when it cannot.

mod advice;
mod spelling;

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use flinkc_core::error::quoted;
use flinkc_core::types::{Date, Decimal, Timestamp};
use flinkc_core::value::{Fixed, as_text};
use flinkc_core::{Error, Kind, Result};

pub use self::spelling::{digits, is_code};
use super::{Remarks, parse};
use crate::options::{Checked, Options};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum DateOrder {
    DayFirst,
    MonthFirst,
}

/// How a file writes numbers and dates. The default is SQL's way.
#[derive(Clone, Debug, Default)]
pub struct Notation {
    decimal_comma: bool,
    thousands_separator: Option<String>,
    date_order: Option<DateOrder>,
    /// What the names of these options start with, or `None` where there are no such options.
    prefix: Option<String>,
}

impl Notation {
    /// Reads a format's options `decimal-separator`, `thousands-separator` and `date-order`.
    pub fn new(options: &mut Options) -> Checked<Self> {
        let decimal_comma = options.choice("decimal-separator", &[(".", false), (",", true)])?.unwrap_or(false);
        let point = if decimal_comma || options.is_deferred("decimal-separator") { "," } else { "." };
        let separator = |value: &str| {
            let fits = value.chars().count() == 1 && value != point && !value.contains(char::is_alphanumeric);
            fits.then(|| value.to_owned())
        };
        let expected = "one character other than the decimal separator";
        let thousands_separator = options.parsed("thousands-separator", expected, separator)?;
        let orders = [("YMD", None), ("DMY", Some(DateOrder::DayFirst)), ("MDY", Some(DateOrder::MonthFirst))];
        let date_order = options.choice("date-order", &orders)?.flatten();
        Ok(Self { decimal_comma, thousands_separator, date_order, prefix: Some(options.full_key("")) })
    }

    /// Whether a comma starts the fraction of a number.
    pub fn has_decimal_comma(&self) -> bool {
        self.decimal_comma
    }

    /// What starts the fraction of a number.
    pub fn point(&self) -> u8 {
        if self.decimal_comma { b',' } else { b'.' }
    }

    /// Reads a value of a type that is not text, binary or nested. Spaces around it do not count, and none is NULL.
    pub fn parse(&self, kind: &Kind, text: &[u8], remarks: &mut Remarks) -> Result<Option<Fixed>> {
        let text = text.trim_ascii();
        if remarks.is_exact
            && (kind.is_numeric() && is_code(text) || *kind == Kind::Double && !self.survives_as_double(text))
        {
            remarks.refuse_loss(kind, text)?;
        }
        let value = match *kind {
            _ if text.is_empty() => return Ok(None),
            Kind::Null => return Ok(None),
            Kind::Boolean => Some(Fixed::new(boolean(text, remarks)?)),
            Kind::Float => self.number(text, float::<f32>).map(Fixed::new),
            Kind::Double => self.number(text, float::<f64>).map(Fixed::new),
            Kind::Decimal(precision, scale) => match self.number(text, |text| decimal(text, precision, scale)) {
                Some((None, _)) => {
                    remarks.lose("overflow", (kind, text), || {
                        format!("{} does not fit {kind}, and is read as NULL", quoted(text))
                    })?;
                    return Ok(None);
                }
                Some((Some(value), rounded)) => {
                    if rounded {
                        remarks.lose("rounding", (kind, text), || {
                            format!("{} is rounded to {value} for {kind}", quoted(text))
                        })?;
                    }
                    Some(Fixed::integer(kind, value.unscaled()))
                }
                None => None,
            },
            Kind::Date => self.date(text).map(|date| Fixed::new(date.days())),
            Kind::Time(precision) => {
                let time = time(text).map(|time| cut(time, precision.min(3), (kind, text), remarks)).transpose()?;
                time.map(|time| Fixed::new(time.time().millis()))
            }
            Kind::Timestamp(precision) | Kind::TimestampLtz(precision) => {
                let timestamp = self.timestamp(text, matches!(kind, Kind::TimestampLtz(_)));
                let timestamp = timestamp.map(|it| cut(it, precision, (kind, text), remarks)).transpose()?;
                timestamp.map(|timestamp| Fixed::timestamp(kind, timestamp))
            }
            _ => self.number(text, parse::integer).and_then(|value| fit_integer(kind, value)),
        };
        value.map(Some).ok_or_else(|| self.explain(kind, text))
    }

    /// Like [`Notation::parse`], but a value that would lose something is an error.
    pub fn parse_exactly(&self, kind: &Kind, text: &[u8]) -> Result<Option<Fixed>> {
        let mut remarks = Remarks::new(false);
        let value = self.parse(kind, text, &mut remarks)?;
        if remarks.is_pending() { Err(self.explain(kind, text)) } else { Ok(value) }
    }

    /// Calls `read` on the number as SQL writes it.
    #[inline]
    fn number<T>(&self, text: &[u8], read: impl FnOnce(&[u8]) -> Option<T>) -> Option<T> {
        if !self.decimal_comma && self.thousands_separator.is_none() {
            return read(text);
        }
        let point = if self.decimal_comma { ',' } else { '.' };
        let text = as_text(text)?;
        let (whole, fraction) = text.split_once(point).map_or((text, None), |(whole, rest)| (whole, Some(rest)));
        let mut groups = whole.split(self.thousands_separator.as_deref().unwrap_or("\0"));
        let mut plain = groups.next()?.to_owned();
        let first_digits = plain.trim_start_matches(['-', '+']);
        let may_group = (1..=3).contains(&first_digits.len()) && !first_digits.starts_with('0');
        for group in groups {
            (may_group && group.len() == 3).then(|| plain.push_str(group))?;
        }
        if plain.contains('.') {
            return None;
        }
        plain.extend(fraction.into_iter().flat_map(|fraction| [".", fraction]));
        read(plain.as_bytes())
    }

    fn leading_date<'a>(&self, text: &'a [u8]) -> Option<(Date, &'a [u8])> {
        parse::leading_date(text).or_else(|| {
            let ([first, second, third], year_first, rest) = date_parts(text)?;
            let (year, month, day) = match self.date_order {
                _ if year_first => (first, second, third),
                Some(DateOrder::DayFirst) => (third, second, first),
                Some(DateOrder::MonthFirst) => (third, first, second),
                None => return None,
            };
            Some((Date::from_ymd(year as i32, month, day)?, rest))
        })
    }

    /// A date, to which a spreadsheet may have added midnight.
    fn date(&self, text: &[u8]) -> Option<Date> {
        let (date, rest) = self.leading_date(text)?;
        (parse::time_on(date, rest)? == (date.at(Default::default()), &[][..])).then_some(date)
    }

    /// An instant may end with an offset, and is otherwise in UTC.
    fn timestamp(&self, text: &[u8], is_instant: bool) -> Option<Timestamp> {
        let (date, rest) = self.leading_date(text)?;
        match parse::time_on(date, rest)? {
            (timestamp, []) => Some(timestamp),
            (local, offset) if is_instant => Some(local.plus_millis(i64::from(parse::offset(offset)?) * -1000)),
            _ => None,
        }
    }
}

/// Encodes an integer for an integer or interval type, if it is in that type's range.
#[inline]
pub fn fit_integer(kind: &Kind, value: i64) -> Option<Fixed> {
    let unused_bits = 64 - 8 * kind.repr().width() as u32;
    (value << unused_bits >> unused_bits == value).then(|| Fixed::integer(kind, value.into()))
}

/// Appends the bytes of a binary value, which text formats hold as Base64.
pub fn decode_base64(text: &[u8], out: &mut Vec<u8>) -> Result<()> {
    const CONFIG: GeneralPurposeConfig =
        GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent);
    const ENGINE: GeneralPurpose = GeneralPurpose::new(&base64::alphabet::STANDARD, CONFIG);
    ENGINE.decode_vec(text.trim_ascii(), out).map_err(|_| Error::new(format!("{} is not valid Base64", quoted(text))))
}

/// As in Flink, whatever is not `true` is false.
fn boolean(text: &[u8], remarks: &mut Remarks) -> Result<bool> {
    let is_true = text.eq_ignore_ascii_case(b"true");
    if !is_true && !text.eq_ignore_ascii_case(b"false") {
        let message = || format!("{} is neither true nor false, and is read as FALSE", quoted(text));
        remarks.lose("boolean", (&Kind::Boolean, text), message)?;
    }
    Ok(is_true)
}

/// Java's notation admits a suffix such as the `f` of `1.5f`.
fn float<F: std::str::FromStr>(text: &[u8]) -> Option<F> {
    let text = as_text(text)?;
    let without_suffix = || text.strip_suffix(['f', 'F', 'd', 'D']).filter(|rest| !rest.ends_with(char::is_alphabetic));
    text.parse().ok().or_else(|| without_suffix()?.parse().ok())
}

/// The number if it fits, and whether it was rounded.
fn decimal(text: &[u8], precision: u8, scale: u8) -> Option<(Option<Decimal>, bool)> {
    let value = Decimal::parse_as(text, precision, scale)?;
    let plain_and_short =
        text.iter().rev().take(usize::from(scale) + 1).any(|&byte| byte == b'.') || !text.contains(&b'.');
    let may_round = !plain_and_short || text.iter().any(|byte| byte.eq_ignore_ascii_case(&b'e'));
    Some((value, may_round && as_text(text)?.parse::<Decimal>().ok() != value))
}

/// Drops the digits of a fraction that the type does not have.
fn cut(value: Timestamp, precision: u8, (kind, text): (&Kind, &[u8]), remarks: &mut Remarks) -> Result<Timestamp> {
    let cut = value.truncate(precision);
    if cut != value {
        remarks.lose("fraction", (kind, text), || format!("{} has more digits than {kind} keeps", quoted(text)))?;
    }
    Ok(cut)
}

/// A time of day, on the first day of 1970.
fn time(text: &[u8]) -> Option<Timestamp> {
    let (time, nanosecond, []) = parse::leading_time(text)? else { return None };
    Some(Date::default().at(time).with_nanosecond(nanosecond))
}

/// The numbers of `31/12/2024` or `2024.12.31`, whether the four-digit year is the first, and the rest.
fn date_parts(text: &[u8]) -> Option<([u32; 3], bool, &[u8])> {
    let year_first = parse::leading_number(text, 4, 4).is_some();
    let (first, rest) = parse::leading_number(text, 1, if year_first { 4 } else { 2 })?;
    let (mark @ (b'/' | b'.' | b'-'), rest) = rest.split_first()? else { return None };
    let (second, rest) = parse::leading_number(rest, 1, 2)?;
    let (fewest, most) = if year_first { (1, 2) } else { (4, 4) };
    let (third, rest) = parse::leading_number(rest.strip_prefix(&[*mark])?, fewest, most)?;
    Some(([first, second, third], year_first, rest))
}
