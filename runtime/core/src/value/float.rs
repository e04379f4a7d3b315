//! Floats as Java 17 prints them.

use std::fmt::{self, Write};

use crate::types::StackText;

/// Prints an `f32` or `f64` as Java does: plainly from 0.001 up to ten million, and as `1.0E7` outside.
#[derive(Clone, Copy, Debug)]
pub struct JavaFloat<F>(pub F);

impl<F: Copy + Into<f64> + zmij::Float> JavaFloat<F> {
    /// The printed form.
    pub fn text(self) -> StackText {
        let mut text = StackText::default();
        self.write(&mut text).expect("a float prints in at most 24 bytes");
        text
    }

    fn write(self, out: &mut StackText) -> fmt::Result {
        let value: f64 = self.0.into();
        let (magnitude, mut shortest) = (value.abs(), zmij::Buffer::new());
        if value.is_nan() || magnitude == 0.0 || (1e-3..1e7).contains(&magnitude) {
            return out.write_str(shortest.format(self.0));
        }
        out.write_str(if value < 0.0 { "-" } else { "" })?;
        if value.is_infinite() {
            out.write_str("Infinity")
        } else if value.fract() == 0.0 && magnitude < i64::MAX as f64 {
            write_scientific(out, itoa::Buffer::new().format(Self::significant_part(magnitude as u64)))
        } else {
            let numeral = shortest.format_finite(self.0).trim_start_matches('-');
            // Java prints two digits at least. The second is not zero for the very smallest numbers.
            if numeral.contains('.') { write_scientific(out, numeral) } else { write_two_digits(out, magnitude) }
        }
    }

    /// Java prints a whole number with more digits than tell it from its neighbours: it rounds off only those that
    /// are worth no more than a quarter of the gap between them.
    fn significant_part(whole: u64) -> u64 {
        let mantissa_bits = if size_of::<F>() == 4 { f32::MANTISSA_DIGITS } else { f64::MANTISSA_DIGITS };
        let quarter_gap = 1u64 << whole.ilog2().saturating_sub(mantissa_bits + 1);
        let unit = 10u64.pow(quarter_gap.ilog10());
        (whole + unit / 2) / unit * unit
    }
}

fn write_two_digits(out: &mut StackText, magnitude: f64) -> fmt::Result {
    let mut numeral = StackText::default();
    write!(numeral, "{magnitude:.1e}")?;
    write_scientific(out, &numeral)
}

/// Rewrites a positive numeral with one digit before the point, and at least one after it.
fn write_scientific(out: &mut StackText, numeral: &str) -> fmt::Result {
    let (mantissa, exponent) = numeral.split_once('e').unwrap_or((numeral, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let mut digits = StackText::default();
    write!(digits, "{whole}{fraction}")?;
    let significant = digits.trim_start_matches('0');
    let exponent = exponent.parse::<i32>().map_err(|_| fmt::Error)? + significant.len() as i32 - fraction.len() as i32;
    let (first, rest) = significant.trim_end_matches('0').split_at(1);
    write!(out, "{first}.{rest:0<1}E{}", exponent - 1)
}

impl<F: Copy + Into<f64> + zmij::Float> fmt::Display for JavaFloat<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn floats_have_the_digits_that_java_17_prints() {
        for text in
            ["-0.0", "0.001", "9.9E-4", "1.0E7", "2.82879384806159008E17", "1.7844619750976562", "4.9E-324", "NaN"]
        {
            assert_eq!(JavaFloat(text.parse::<f64>().unwrap()).to_string(), text);
        }
        for text in ["1.23456792E8", "2.14748365E9", "194847.12", "-1.5E-10", "1.0E-10", "1.4E-45", "3.4028235E38"] {
            assert_eq!(JavaFloat(text.parse::<f32>().unwrap()).to_string(), text);
        }
    }

    proptest! {
        #[test]
        fn printed_floats_read_back_the_same(double: f64, single: f32, whole: i64) {
            for double in [double, whole as f64] {
                assert_eq!(JavaFloat(double).text().parse(), Ok(double));
            }
            for single in [single, whole as f32] {
                assert_eq!(JavaFloat(single).text().parse(), Ok(single));
            }
        }
    }
}
