use flinkc_core::value::Fixed;
use proptest::prelude::*;

use super::*;
use crate::format::notation::Notation;

impl Job for Field<'_> {
    type Outcome = Option<Vec<u8>>;

    fn run<T: Scalar>(self, mut read: impl FnMut(Field<'_>) -> Option<T>) -> Self::Outcome {
        read(self).map(|value| Fixed::new(value).to_vec())
    }
}

/// Checks a type's reader against the notation, and tells whether it read the text.
fn reads(kind: Kind, text: &str) -> bool {
    let line = format!("-9.9,12-{text}");
    let value = with_reader(&kind, b'.', &mut LastDate::default(), Field::new(line.as_bytes(), text.len()));
    let expected = Notation::default().parse_exactly(&kind, text.as_bytes()).map(|it| it.map(|it| it.to_vec()));
    assert!(value.is_none() || expected == Ok(value.clone()), "{text} as {kind} is {expected:?}, not {value:?}");
    value.is_some()
}

#[test]
fn the_usual_spellings_are_read() {
    for text in ["7", "-0.5", "24386.67", "104949.50", "-1234567890123.45"] {
        assert!([Kind::Decimal(15, 2), Kind::Decimal(38, 18), Kind::Double].into_iter().all(|kind| reads(kind, text)));
    }
    assert!(reads(Kind::Date, "2024-02-29") && reads(Kind::Boolean, "false") && reads(Kind::Float, "0.1"));
    assert!(reads(Kind::Timestamp(3), "1969-12-31 23:59:59.5") && reads(Kind::TimestampLtz(9), "2024-01-02T03:04:05Z"));
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(1500))]

    #[test]
    fn numbers_read_as_in_the_notation(
        text in r"-?[0-9]{0,5}\.?[0-9]{0,4}|-?[0-9]{0,20}\.?[0-9]{0,20}|[--:]{0,10}",
        precision in 1..=38u8,
        scale in 0..=20u8,
    ) {
        prop_assert!(reads(Kind::BigInt, &text) || text.len() > 18 || text.parse::<i64>().is_err());
        for kind in [Kind::TinyInt, Kind::Int, Kind::Float, Kind::Double, Kind::Decimal(precision, scale.min(precision))] {
            reads(kind, &text);
        }
    }

    #[test]
    fn timestamps_read_as_in_the_notation(
        text in r"[0-9]{4}-[01][0-9]-[0-3][0-9][ T][0-2][0-9]:[0-6][0-9][:;][0-6][0-9](\.[0-9:]{0,10})?Z?",
        precision in 0..=9u8,
    ) {
        reads(Kind::Timestamp(precision), &text);
        reads(Kind::TimestampLtz(precision), &text);
    }
}
