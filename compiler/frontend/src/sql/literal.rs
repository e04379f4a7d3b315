//! The values and types of literals.

use flinkc_core::Kind;
use flinkc_core::error::quoted;
use flinkc_core::types::Decimal;
use flinkc_core::value::Fixed;
use flinkc_functions::cast::{parse_date, parse_time, parse_timestamp};
use flinkc_plan::{Diagnostic, Expr, Result, Span};

/// `INT`, `BIGINT` or `DECIMAL`, whichever comes first and holds it, and `DOUBLE` if it has an exponent.
pub fn number(text: &str, span: Span) -> Result<Expr> {
    let out_of_range = || Diagnostic::new(span, "this number is out of range");
    let text = text.strip_suffix('.').unwrap_or(text);
    if let Ok(value) = text.parse::<i32>() {
        Ok(Expr::scalar(Kind::Int, value))
    } else if let Ok(value) = text.parse::<i64>() {
        Ok(Expr::scalar(Kind::BigInt, value))
    } else if text.contains(['e', 'E']) {
        let value = text.parse::<f64>().ok().filter(|value| value.is_finite()).ok_or_else(out_of_range)?;
        // A literal has no negative zero.
        Ok(Expr::scalar(Kind::Double, value + 0.0))
    } else {
        let advice = "a DECIMAL has at most 38 digits; add `e0` to make it a DOUBLE";
        let value: Decimal = text.parse().map_err(|_| out_of_range().help(advice))?;
        let whole_digits = text.trim_start_matches('-').split('.').next().unwrap_or_default();
        let zeros = whole_digits.len() - whole_digits.trim_start_matches('0').len();
        let whole = (whole_digits.len() - zeros).max(usize::from(zeros > 0 && value.scale() < 38));
        let kind = Kind::Decimal(whole as u8 + value.scale(), value.scale());
        Ok(Expr::literal(kind.clone(), &Fixed::integer(&kind, value.unscaled())))
    }
}

pub(super) fn binary(digits: &str, span: Span) -> Result<Expr> {
    let digit = |byte: u8| char::from(byte).to_digit(16);
    let byte = |pair: &[u8]| Some((digit(pair[0])? << 4 | digit(*pair.get(1)?)?) as u8);
    let bytes: Option<Vec<u8>> = digits.as_bytes().chunks(2).map(byte).collect();
    let bytes =
        bytes.ok_or_else(|| Diagnostic::new(span, "a binary literal needs two hexadecimal digits for each byte"))?;
    Ok(Expr::literal(Kind::Binary(bytes.len() as u32), &bytes))
}

/// `DATE '..'`, `TIME '..'` or `TIMESTAMP '..'`. The precision is that of the text.
pub fn temporal(keyword: &str, text: &str, span: Span) -> Result<Expr> {
    let precision = text.rsplit_once('.').map_or(0, |(_, fraction)| fraction.trim().len().min(9) as u8);
    let (literal, form) = match keyword {
        "DATE" => (parse_date(text).map(|date| Expr::scalar(Kind::Date, date.days())), "2024-12-31"),
        "TIME" => (parse_time(text).map(|time| Expr::scalar(Kind::Time(precision.min(3)), time.millis())), "23:59:59"),
        _ => {
            let kind = if keyword == "TIMESTAMP" { Kind::Timestamp(precision) } else { Kind::TimestampLtz(precision) };
            let literal = |value| Expr::literal(kind.clone(), &Fixed::timestamp(&kind, value));
            (parse_timestamp(text).map(literal), "2024-12-31 23:59:59.999")
        }
    };
    let message = || format!("{} is not a valid {keyword}", quoted(text));
    literal.ok_or_else(|| Diagnostic::new(span, message()).help(format!("write it like '{form}'")))
}
