//! JSON numbers as Java spells them once it has read them.

use flinkc_core::value::{JavaFloat, as_text};
use smallvec::SmallVec;

use crate::print;

/// The Java type that a number with a fraction or an exponent passes through.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Floats {
    /// A `BigDecimal`: `1.50` stays, and `1e2` is `1E+2`.
    Exact,
    /// A `BigDecimal` without its trailing zeros: `1.50` is `1.5`, and `100.0` is `1E+2`.
    Shortest,
    /// A `double`: `1.50` is `1.5`, and `1e2` is `100.0`.
    Double,
}

impl Floats {
    /// Appends a valid JSON number, as it is if the type cannot hold it.
    pub(super) fn write(self, out: &mut Vec<u8>, number: &[u8]) {
        if number.iter().all(|&byte| byte == b'-' || byte.is_ascii_digit()) {
            out.extend_from_slice(if number == b"-0" { b"0" } else { number });
        } else if as_text(number).and_then(|number| self.respell(out, number)).is_none() {
            out.extend_from_slice(number);
        }
    }

    fn respell(self, out: &mut Vec<u8>, number: &str) -> Option<()> {
        if self == Self::Double {
            print::display(out, JavaFloat(number.parse::<f64>().ok().filter(|value| value.is_finite())?));
            return Some(());
        }
        let (mantissa, exponent) = number.split_once(['e', 'E']).unwrap_or((number, "0"));
        let fraction = mantissa.split_once('.').map_or("", |(_, fraction)| fraction);
        let scale = fraction.len() as i64 - i64::from(exponent.parse::<i32>().ok()?);
        let digits: SmallVec<[u8; 64]> = mantissa.bytes().filter(u8::is_ascii_digit).collect();
        let write = if self == Self::Exact { print::big_decimal } else { print::shortest_big_decimal };
        write(out, number.starts_with('-'), as_text(&digits)?, scale);
        Some(())
    }
}
