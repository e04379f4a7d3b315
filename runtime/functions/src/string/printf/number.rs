//! The numeric conversions. Writing to a string cannot fail, so those results are dropped.

use std::fmt::Write;

use flinkc_core::Value;

use super::fill;
use super::specifier::Specifier;

/// `%d`, `%o` and `%x`.
pub fn write_integer(out: &mut String, specifier: &Specifier, value: Value<'_>) -> Option<()> {
    let number = value.ty.kind.is_integer().then(|| value.integer())?;
    let bits = number & ((1 << (8 * value.bytes.len())) - 1);
    let prefix = |prefix| if specifier.has('#') { prefix } else { "" };
    match specifier.conversion {
        'o' => signed(out, specifier, false, prefix("0"), |out| _ = write!(out, "{bits:o}")),
        'x' => signed(out, specifier, false, prefix("0x"), |out| _ = write!(out, "{bits:x}")),
        _ => signed(out, specifier, number < 0, "", |out| Digits::exact(number, 0).write_plain(out, specifier, 0)),
    }
    Some(())
}

/// `%e`, `%f`, `%g` and `%a`.
pub fn write_fraction(out: &mut String, specifier: &Specifier, value: Value<'_>) -> Option<()> {
    let kind = &value.ty.kind;
    if !kind.is_float() {
        let exact =
            (kind.is_numeric() && !kind.is_integer() && specifier.conversion != 'a').then(|| value.decimal())?;
        let digits = Digits::exact(exact.unscaled(), exact.scale());
        signed(out, specifier, exact.unscaled() < 0, "", |out| digits.write(out, specifier));
        return Some(());
    }
    let (number, negative) = (value.float().abs(), value.float().is_sign_negative());
    if number.is_nan() {
        out.push_str("NaN");
    } else if number.is_infinite() {
        let (before, after) = sign(specifier, negative);
        out.extend([before, "Infinity", after]);
    } else if specifier.conversion == 'a' {
        signed(out, specifier, negative, "0x", |out| write_hexadecimal(out, number, specifier.precision));
    } else {
        signed(out, specifier, negative, "", |out| Digits::shortest(number).write(out, specifier));
    }
    Some(())
}

/// What goes before and after a number of this sign.
fn sign(specifier: &Specifier, negative: bool) -> (&'static str, &'static str) {
    match negative {
        true if specifier.has('(') => ("(", ")"),
        true => ("-", ""),
        false if specifier.has('+') => ("+", ""),
        false if specifier.has(' ') => (" ", ""),
        false => ("", ""),
    }
}

/// Writes a magnitude with its sign and any leading zeros.
fn signed(out: &mut String, specifier: &Specifier, negative: bool, prefix: &str, magnitude: impl FnOnce(&mut String)) {
    let (start, (before, after)) = (out.len(), sign(specifier, negative));
    out.extend([before, prefix]);
    let digits_start = out.len();
    magnitude(out);
    out.push_str(after);
    if specifier.has('0') {
        fill(out, start, specifier.width, '0', digits_start);
    }
}

/// The magnitude `digits` × 10^`exponent`.
#[derive(Clone, Copy)]
struct Digits {
    digits: u128,
    exponent: i64,
}

impl Digits {
    fn exact(unscaled: i128, scale: u8) -> Self {
        Self { digits: unscaled.unsigned_abs(), exponent: -i64::from(scale) }
    }

    /// The fewest digits that identify `number`. Java rounds these, not the binary value, so 1.005 rounds up.
    fn shortest(number: f64) -> Self {
        let mut buffer = [0; 32];
        let mut free = &mut buffer[..];
        _ = std::io::Write::write_fmt(&mut free, format_args!("{number:e}"));
        let text = str::from_utf8(&buffer).unwrap_or_default().trim_end_matches('\0');
        let (mantissa, exponent) = text.split_once('e').unwrap_or_default();
        let start = Self { digits: 0, exponent: exponent.parse().unwrap_or(0) + 1 };
        mantissa.chars().filter_map(|c| c.to_digit(10)).fold(start, |so_far, digit| Self {
            digits: so_far.digits * 10 + u128::from(digit),
            exponent: so_far.exponent - 1,
        })
    }

    /// The power of ten of the first digit.
    fn magnitude(self) -> i64 {
        self.digits.checked_ilog10().map_or(0, |log| i64::from(log) + self.exponent)
    }

    /// Rounded half up to a multiple of 10^`place`.
    fn round(self, place: i64) -> Self {
        let Ok(dropped @ 1..) = u32::try_from(place - self.exponent) else { return self };
        let digits = 10u128.checked_pow(dropped).map_or(0, |unit| (self.digits + unit / 2) / unit);
        Self { digits, exponent: place }
    }

    fn write(self, out: &mut String, specifier: &Specifier) {
        let precision = specifier.precision.unwrap_or(6) as i64;
        if specifier.conversion == 'f' {
            return self.round(-precision).write_plain(out, specifier, precision);
        }
        let decimals = if specifier.conversion == 'g' { (precision - 1).max(0) } else { precision };
        let rounded = self.round(self.magnitude() - decimals);
        let magnitude = rounded.magnitude();
        if specifier.conversion == 'g' && (-4..=decimals).contains(&magnitude) {
            return rounded.write_plain(out, specifier, decimals - magnitude);
        }
        Self { exponent: rounded.exponent - magnitude, ..rounded }.write_plain(out, specifier, decimals);
        _ = write!(out, "e{magnitude:+03}");
    }

    /// Writes every whole digit and `decimals` more.
    fn write_plain(self, out: &mut String, specifier: &Specifier, decimals: i64) {
        let mut buffer = itoa::Buffer::new();
        let (digits, grouped) = (buffer.format(self.digits).as_bytes(), specifier.has(','));
        for place in (-decimals..=self.magnitude().max(0)).rev() {
            let from_end = usize::try_from(place - self.exponent).ok();
            out.push(from_end.and_then(|index| digits.iter().nth_back(index)).map_or('0', |&digit| digit.into()));
            if place == 0 && (decimals > 0 || specifier.has('#')) {
                out.push('.');
            } else if place > 0 && place % 3 == 0 && grouped {
                out.push(',');
            }
        }
    }
}

/// Writes a finite magnitude as `1.8p3`, rounded half to even.
fn write_hexadecimal(out: &mut String, number: f64, precision: Option<usize>) {
    const FRACTION_DIGITS: usize = 13;
    let precision = precision.map(|precision| precision.max(1));
    let (mut bits, mut bias) = (number.to_bits(), 1023);
    if let Some(kept @ ..FRACTION_DIGITS) = precision {
        if number.is_subnormal() {
            (bits, bias) = ((number * 2f64.powi(54)).to_bits(), bias + 54);
        }
        let unit = 1u64 << (4 * (FRACTION_DIGITS - kept));
        bits = (bits + unit / 2 - u64::from(bits & unit == 0)) & !(unit - 1);
    }
    let (biased, fraction) = ((bits >> 52) as i64, bits & ((1 << 52) - 1));
    let fraction = format!("{fraction:0FRACTION_DIGITS$x}");
    let fraction = fraction.trim_end_matches('0');
    _ = write!(out, "{}.{fraction}", u8::from(biased > 0));
    out.extend(std::iter::repeat_n('0', precision.unwrap_or(1).saturating_sub(fraction.len())));
    _ = write!(out, "p{}", if bits == 0 { 0 } else { biased.max(1) - bias });
}
