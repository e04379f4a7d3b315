//! Floats as Java 17 prints them.

use std::fmt::{self, Write};

use crate::types::StackText;

/// Prints an `f32` or `f64` as Java does: plainly from 0.001 up to ten million, and as `1.0E7` outside.
#[derive(Clone, Copy, Debug)]
pub struct JavaFloat<F>(pub F);

impl<F: Copy + Into<f64> + fmt::Display + fmt::LowerExp> JavaFloat<F> {
    /// The printed form.
    pub fn text(self) -> StackText {
        let mut text = StackText::default();
        self.write(&mut text).expect("a float prints in at most 24 bytes");
        text
    }

    fn write(self, out: &mut StackText) -> fmt::Result {
        let value: f64 = self.0.into();
        let magnitude = value.abs();
        if value.is_nan() {
            return out.write_str("NaN");
        } else if magnitude == 0.0 || (1e-3..1e7).contains(&magnitude) {
            return write!(out, "{}{}", self.0, if value.fract() == 0.0 { ".0" } else { "" });
        }
        out.write_str(if value < 0.0 { "-" } else { "" })?;
        if value.is_infinite() {
            out.write_str("Infinity")
        } else if value.fract() == 0.0 && magnitude < i64::MAX as f64 {
            write_scientific(out, Self::significant_part(magnitude as u64))
        } else {
            write_scientific(out, self.0)
        }
    }

    /// Java prints a whole number with more digits than tell it from its neighbours: it rounds off only those that
    /// are worth no more than a quarter of the gap between them.
    fn significant_part(whole: u64) -> u64 {
        let mantissa_bits =
            if size_of::<F>() == size_of::<f32>() { f32::MANTISSA_DIGITS } else { f64::MANTISSA_DIGITS };
        let quarter_gap = 1u64 << whole.ilog2().saturating_sub(mantissa_bits + 1);
        let unit = 10u64.pow(quarter_gap.ilog10());
        (whole + unit / 2) / unit * unit
    }
}

/// Writes the magnitude, with at least one digit after the point.
fn write_scientific(out: &mut StackText, number: impl fmt::LowerExp) -> fmt::Result {
    let mut shortest = StackText::default();
    write!(shortest, "{number:e}")?;
    let (digits, exponent) = shortest.trim_start_matches('-').split_once('e').ok_or(fmt::Error)?;
    write!(out, "{digits}{}E{exponent}", if digits.len() == 1 { ".0" } else { "" })
}

impl<F: Copy + Into<f64> + fmt::Display + fmt::LowerExp> fmt::Display for JavaFloat<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text())
    }
}
