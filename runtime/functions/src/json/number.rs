//! Numbers as Java spells them in JSON.

use super::encode::print;

/// Appends `digits / 10^scale` as `BigDecimal.toString` does. The digits have no leading zero.
pub fn write_big_decimal(out: &mut Vec<u8>, negative: bool, digits: &str, scale: i64) {
    let (sign, before_point) = (if negative { "-" } else { "" }, digits.len() as i64 - scale);
    let point = |fraction: &str| if fraction.is_empty() { "" } else { "." };
    if scale < 0 || before_point < -5 {
        let (first, rest) = digits.split_at(1);
        print(out, format_args!("{sign}{first}{}{rest}E{:+}", point(rest), before_point - 1));
    } else if before_point > 0 {
        let (whole, fraction) = digits.split_at(before_point as usize);
        print(out, format_args!("{sign}{whole}{}{fraction}", point(fraction)));
    } else {
        print(out, format_args!("{sign}0.{}{digits}", &"00000"[..before_point.unsigned_abs() as usize]));
    }
}
