//! The types of arithmetic on numbers.

use flinkc_core::Kind;
use flinkc_core::types::MAX_PRECISION;

use super::common_kind;
use crate::expr::Arithmetic;

/// The digits after the point that a division, or a result of more than 38 digits, keeps at least.
const LEAST_SCALE: u8 = 6;

/// The type of `left op right`, and whether its precision was cut to 38 digits, so that it can overflow.
pub fn arithmetic_type(op: Arithmetic, left: &Kind, right: &Kind) -> Option<(Kind, bool)> {
    if left.is_integer() && right.is_integer() && op == Arithmetic::Rem {
        return Some((right.clone(), false));
    }
    let common = common_kind(left, right).filter(|_| left.is_numeric() && right.is_numeric())?;
    let (Kind::Decimal(..), Some((p1, s1)), Some((p2, s2))) = (&common, left.exact_digits(), right.exact_digits())
    else {
        return Some((common, false));
    };
    let (whole, scale) = match op {
        Arithmetic::Add | Arithmetic::Sub => ((p1 - s1).max(p2 - s2) + 1, s1.max(s2)),
        Arithmetic::Mul => (p1 - s1 + p2 - s2 + 1, s1 + s2),
        Arithmetic::Div => (p1 - s1 + s2, LEAST_SCALE.max(s1 + p2 + 1)),
        Arithmetic::Rem if s1 == 0 && s2 == 0 => return Some((right.clone(), false)),
        Arithmetic::Rem => ((p1 - s1).min(p2 - s2), s1.max(s2)),
    };
    if whole + scale <= MAX_PRECISION {
        return Some((Kind::Decimal(whole + scale, scale), false));
    }
    Some((Kind::Decimal(MAX_PRECISION, MAX_PRECISION.saturating_sub(whole).max(scale.min(LEAST_SCALE))), true))
}

/// The type of `SUM` over a numeric type.
pub fn sum_type(argument: &Kind) -> Kind {
    if let Kind::Decimal(_, scale) = *argument { Kind::Decimal(MAX_PRECISION, scale) } else { argument.clone() }
}

/// Whether a sum can need more digits than a `DECIMAL` has. Even 2^63 values of 19 digits do not.
pub fn sum_can_overflow(argument: &Kind) -> bool {
    matches!(argument, Kind::Decimal(20.., _))
}

/// The type of `AVG` over a numeric type.
pub fn average_type(argument: &Kind) -> Kind {
    match *argument {
        Kind::Decimal(_, scale) => Kind::Decimal(MAX_PRECISION, scale.max(LEAST_SCALE)),
        _ => argument.clone(),
    }
}
