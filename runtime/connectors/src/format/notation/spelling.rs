//! What the spelling of a value says of its type.

use super::{Notation, date_parts};
use crate::format::guess::{Digits, Guess, Habit};
use crate::format::parse;

impl Notation {
    /// The narrowest type that reads a text in full.
    pub fn guess(&self, text: &[u8]) -> Guess {
        let text = text.trim_ascii();
        match text {
            [] => Guess::Nothing,
            _ if text.eq_ignore_ascii_case(b"true") || text.eq_ignore_ascii_case(b"false") => Guess::Boolean,
            [b'0'..=b'9' | b'-' | b'.' | b',', ..] => match self.number(text, digits) {
                Some(digits) => Guess::Number(digits),
                None if self.is_number_with_commas(text) => Guess::Foreign(Habit::Commas),
                None => self.guess_time(text),
            },
            _ => Guess::Text,
        }
    }

    /// The same for a text that is no number, whatever it looks like.
    pub fn guess_time(&self, text: &[u8]) -> Guess {
        let places = || {
            let fraction = text.iter().skip_while(|&&byte| byte != b':').skip_while(|&&byte| byte != b'.').skip(1);
            fraction.take_while(|byte| byte.is_ascii_digit()).count() as u8
        };
        // `12:30` may be a score, and `2024.1.2` a version.
        if text.first_chunk().and_then(parse::padded_time).is_some() {
            return if super::time(text).is_some() && places() <= 3 { Guess::Time(places()) } else { Guess::Text };
        }
        let Some((_, is_year_first, rest)) = date_parts(text) else { return Guess::Text };
        match self.leading_date(text) {
            None if !is_year_first && self.date_order.is_none() => Guess::Foreign(Habit::YearLast),
            Some(_) if is_year_first && text.len() - rest.len() < "2024-02-29".len() => Guess::Text,
            Some(_) if rest.is_empty() => Guess::Date,
            Some(_) if self.timestamp(text, false).is_some() => Guess::Timestamp(places()),
            Some(_) if self.timestamp(text, true).is_some() => Guess::Instant(places()),
            _ => Guess::Text,
        }
    }

    /// Whether a `DOUBLE` gives back every digit of a number.
    pub(super) fn survives_as_double(&self, text: &[u8]) -> bool {
        self.number(text, digits).is_none_or(|digits| digits.fit_double)
    }

    fn is_number_with_commas(&self, text: &[u8]) -> bool {
        let readings = [(true, None), (true, Some(".")), (false, Some(","))];
        text.contains(&b',')
            && readings.into_iter().any(|(decimal_comma, separator)| {
                let other = Self { decimal_comma, thousands_separator: separator.map(String::from), ..Self::default() };
                other.number(text, digits).is_some()
            })
    }
}

/// Whether it starts like a postcode or a telephone number, with something that a number would drop.
#[inline]
pub fn is_code(text: &[u8]) -> bool {
    matches!(text, [b'+', ..] | [b'0', b'0'..=b'9', ..] | [b'-', b'0', b'0'..=b'9', ..])
}

/// The digits of a number as SQL writes it.
pub fn digits(text: &[u8]) -> Option<Digits> {
    let text = str::from_utf8(text).ok().filter(|_| !is_code(text))?;
    let unsigned = text.strip_prefix('-').unwrap_or(text);
    let (mantissa, has_exponent) = unsigned.split_once(['e', 'E']).map_or((unsigned, false), |(it, _)| (it, true));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    // `1.` numbers an item of a list.
    if mantissa.ends_with('.') || !whole.bytes().chain(fraction.bytes()).all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let value = text.parse::<f64>().ok()?;
    let significant = |mantissa: &str| mantissa.replace('.', "").trim_matches('0').to_owned();
    let is_short = !has_exponent && mantissa.len() <= f64::DIGITS as usize;
    let prints_alike =
        || format!("{:e}", value.abs()).split('e').next().map(significant) == Some(significant(mantissa));
    Some(Digits {
        whole: whole.len(),
        places: fraction.len(),
        has_exponent,
        fit_bigint: text.parse::<i64>().is_ok(),
        fit_double: is_short || prints_alike(),
    })
}
