//! Why a cast failed.

use flinkc_core::error::quoted;
use flinkc_core::types::Zone;
use flinkc_core::value::BytesAs;
use flinkc_core::{Error, Kind, Value, row};

/// A failed cast. It has no message yet, since `TRY_CAST` needs none.
pub(super) enum Failure<'a> {
    /// The value is not one of the type.
    Unfit { value: Value<'a>, to: &'a Kind },
    /// The result would be larger than a row may be.
    TooLarge(Error),
}

impl Failure<'_> {
    pub(super) fn check_size(bytes: usize) -> Result<(), Self> {
        row::check_size(bytes).map_err(Self::TooLarge)
    }

    #[cold]
    pub(super) fn into_error(self) -> Error {
        match self {
            Self::Unfit { value, to } => {
                let text = value.display(&Zone::UTC, BytesAs::Utf8).to_string();
                Error::new(format!("cannot cast {} to {to}", quoted(text)))
                    .with_help(format!("{}; use TRY_CAST to get NULL for other values", expected(to)))
            }
            Self::TooLarge(error) => error,
        }
    }
}

fn expected(to: &Kind) -> String {
    match *to {
        Kind::Boolean => "expected true, false, t, f, yes, no, y, n, 1 or 0".into(),
        Kind::Decimal(precision, scale) => {
            format!("expected a number with at most {} digits before the point", precision - scale)
        }
        Kind::Date => "expected a date such as '2024-03-09' (TO_DATE reads other forms)".into(),
        Kind::Time(_) => "expected a time such as '14:05:06'".into(),
        _ if to.is_timestamp() => {
            "expected a timestamp such as '2024-03-09 14:05:06' (TO_TIMESTAMP reads other forms)".into()
        }
        _ if to.is_integer() => {
            let largest = i64::MAX >> (64 - 8 * to.repr().width());
            format!("expected a number from {} to {largest}, without an exponent", !largest)
        }
        _ => "expected a number such as '-1.5' or '2e3'".into(),
    }
}
