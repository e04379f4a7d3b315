//! Says why a text is no value of its type, and which option or type would read it.

use flinkc_core::error::quoted;
use flinkc_core::{Error, Kind};

use super::{Notation, date_parts, float};
use crate::format::parse;

impl Notation {
    #[cold]
    pub(super) fn explain(&self, kind: &Kind, text: &[u8]) -> Error {
        let digits = text.strip_prefix(b"-").unwrap_or(text);
        if kind.is_integer() && digits.iter().all(u8::is_ascii_digit) && !digits.is_empty() {
            return Error::new(format!("{} is out of range for {kind}", quoted(text)))
                .with_help("declare the column with a wider type, such as BIGINT or DECIMAL(38, 0)");
        }
        let error = Error::new(format!("{} is not a valid {kind}", quoted(text)));
        let advice = if kind.is_numeric() { self.number_advice(kind, text) } else { self.time_advice(kind, text) };
        advice.into_iter().fold(error, Error::with_help)
    }

    fn number_advice(&self, kind: &Kind, text: &[u8]) -> Option<String> {
        let prefix = self.prefix.as_ref()?;
        let reads = |decimal_comma, separator: Option<&str>| {
            let other = Self { decimal_comma, thousands_separator: separator.map(String::from), ..Self::default() };
            other.number(text, |text| {
                if kind.is_integer() { parse::integer(text).map(drop) } else { float::<f64>(text).map(drop) }
            })
        };
        let separators = [None, Some(","), Some("."), Some(" "), Some("\u{a0}"), Some("\u{202f}"), Some("''")];
        let mut readings = Vec::new();
        for comma in [true, false] {
            let fits = |separator: &Option<&str>| {
                reads(comma, separator.map(|it| it.strip_prefix('\'').unwrap_or(it))).is_some()
            };
            let Some(separator) = separators.into_iter().find(fits) else { continue };
            let comma = (comma && (text.contains(&b',') || separator == Some(".")))
                .then(|| format!("'{prefix}decimal-separator' = ','"));
            let separator = separator.map(|separator| format!("'{prefix}thousands-separator' = '{separator}'"));
            readings.push(comma.into_iter().chain(separator).collect::<Vec<_>>().join(" and "));
        }
        readings.dedup();
        readings.retain(|reading| !reading.is_empty());
        if !readings.is_empty() {
            return Some(format!(
                "if the file has a decimal comma or groups its digits, set {}",
                readings.join(", or else ")
            ));
        }
        (kind.is_integer() && float::<f64>(text).is_some()).then(|| "declare the column as DECIMAL or DOUBLE".into())
    }

    fn time_advice(&self, kind: &Kind, text: &[u8]) -> Option<String> {
        if !matches!(kind, Kind::Date | Kind::Time(_)) && !kind.is_timestamp() {
            return None;
        }
        if let Kind::Time(_) = kind {
            return Some("a time looks like 13:14:15".into());
        }
        if let (Some((_, false, _)), Some(prefix)) = (date_parts(text), &self.prefix) {
            return Some(format!(
                "say whether the day or the month comes first: '{prefix}date-order' = 'DMY' or 'MDY'"
            ));
        }
        Some(
            match kind {
                Kind::Date if self.timestamp(text, false).is_some() => "declare the column as TIMESTAMP",
                Kind::Date if parse::integer(text).is_some() => {
                    "if it counts days, read it as INT, and add it to DATE '1970-01-01' (a spreadsheet's: '1899-12-30')"
                }
                Kind::Date => "a date looks like 2024-02-29; read another form as STRING, and convert it with TO_DATE",
                _ if self.timestamp(text, true).is_some() => {
                    "it has a time zone, so declare the column as TIMESTAMP_LTZ"
                }
                _ if parse::integer(text).is_some() => "read it as BIGINT, and convert it with TO_TIMESTAMP_LTZ",
                _ => "a timestamp looks like 2024-02-29 13:14:15.678; read another form as STRING, for TO_TIMESTAMP",
            }
            .into(),
        )
    }
}
