//! Exact arithmetic on decimals for Rust programs. SQL's own follows the types of its operands, in `flinkc-functions`.

use super::{Decimal, MAX_PRECISION};
use crate::error::{Error, Result};

impl Decimal {
    /// The value with `scale` digits after the point and halves rounded away from zero, if that fits 38 digits.
    pub fn checked_round(self, scale: u8) -> Option<Self> {
        (scale <= MAX_PRECISION).then(|| self.fit(MAX_PRECISION, scale))?
    }

    /// The exact sum, if it fits 38 digits.
    pub fn checked_add(self, other: Self) -> Option<Self> {
        let scale = self.scale().max(other.scale());
        let sum = self.checked_round(scale)?.unscaled().checked_add(other.checked_round(scale)?.unscaled())?;
        Self::new(sum, scale).checked_round(scale)
    }

    /// The exact difference, if it fits 38 digits.
    pub fn checked_sub(self, other: Self) -> Option<Self> {
        self.checked_add(Self::new(other.unscaled().checked_neg()?, other.scale()))
    }

    /// The exact product, if it fits 38 digits.
    pub fn checked_mul(self, other: Self) -> Option<Self> {
        let scale = Some(self.scale() + other.scale()).filter(|&scale| scale <= MAX_PRECISION)?;
        Self::new(self.unscaled().checked_mul(other.unscaled())?, scale).checked_round(scale)
    }
}

impl From<i32> for Decimal {
    fn from(value: i32) -> Self {
        Self::new(value.into(), 0)
    }
}

/// The shortest decimal that reads back as the float, so that `0.1` gives 0.1.
impl TryFrom<f64> for Decimal {
    type Error = Error;

    fn try_from(value: f64) -> Result<Self> {
        value.to_string().parse()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arithmetic_is_exact_or_refused() {
        let (price, rate) = (Decimal::new(1250, 2), Decimal::try_from(0.075).unwrap());
        let results =
            [price.checked_add(rate), rate.checked_sub(price), price.checked_mul(rate), rate.checked_round(2)];
        assert_eq!(results.map(|result| result.unwrap().to_string()), ["12.575", "-12.425", "0.93750", "0.08"]);
        let largest: Decimal = "9".repeat(38).parse().unwrap();
        assert_eq!([largest.checked_add(1.into()), largest.checked_mul(price), price.checked_round(39)], [None; 3]);
        assert!(Decimal::try_from(f64::NAN).is_err());
    }
}
