//! The fast way to write a pattern whose text always has the same length: copy it, and fill in the digits.

use std::cell::{Cell, RefCell};

use flinkc_core::Context;
use flinkc_core::types::Timestamp;

use super::Item;
use crate::temporal::field::Field;

/// The two digits of each number below 100.
const DIGIT_PAIRS: [[u8; 2]; 100] = {
    let mut pairs = [[0; 2]; 100];
    let mut number = 0;
    while number < pairs.len() {
        pairs[number] = [b'0' + number as u8 / 10, b'0' + number as u8 % 10];
        number += 1;
    }
    pairs
};

/// A number of two digits. The order is that of the values in [`Template::fill`].
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Pair {
    Century,
    Year,
    Month,
    Day,
    Hour,
    Minute,
    Second,
}

impl Pair {
    /// It changes only at a multiple of this.
    fn millis(self) -> i64 {
        match self {
            Self::Second => 1000,
            Self::Minute => 60_000,
            Self::Hour => 3_600_000,
            _ => 86_400_000,
        }
    }
}

#[derive(Default)]
pub struct Template {
    /// The text that was last filled in.
    text: RefCell<Vec<u8>>,
    /// From which millisecond on that holds, and for how many. Neighbouring rows mostly share it.
    holds: Cell<(i64, u64)>,
    /// Each pair, with its place in the text.
    pairs: Vec<(usize, Pair)>,
    /// The place and the digits of a fraction of a second.
    fraction: Option<(usize, usize)>,
    has_date: bool,
}

impl Template {
    /// The template for these items, if each has a fixed width.
    pub fn new(items: &[Item]) -> Option<Self> {
        let mut template = Self::default();
        for item in items {
            match item {
                Item::Literal(text) => template.text.get_mut().extend(text.bytes()),
                Item::Number(Field::Year | Field::YearOfEra, 4) => {
                    template.push(Pair::Century);
                    template.push(Pair::Year);
                }
                Item::ShortYear(Field::Year | Field::YearOfEra) => template.push(Pair::Year),
                Item::Number(Field::Month, 2) => template.push(Pair::Month),
                Item::Number(Field::Day, 2) => template.push(Pair::Day),
                Item::Number(Field::Hour, 2) => template.push(Pair::Hour),
                Item::Number(Field::Minute, 2) => template.push(Pair::Minute),
                Item::Number(Field::Second, 2) => template.push(Pair::Second),
                Item::Fraction(digits @ ..=9) if template.fraction.is_none() => {
                    let text = template.text.get_mut();
                    template.fraction = Some((text.len(), *digits));
                    text.resize(text.len() + digits, b'0');
                }
                _ => return None,
            }
        }
        Some(template)
    }

    fn push(&mut self, pair: Pair) {
        self.pairs.push((self.text.get_mut().len(), pair));
        self.text.get_mut().extend(b"00");
        self.has_date |= pair <= Pair::Day;
    }

    /// The text for a local time, unless its year is outside 1 to 9999.
    #[inline]
    pub fn fill<'a>(&self, cx: &'a Context, local: Timestamp) -> Option<&'a [u8]> {
        let (from, millis) = self.holds.get();
        if local.millis().wrapping_sub(from) as u64 >= millis {
            self.refill(local)?;
        }
        Some(cx.bytes(&self.text.borrow()))
    }

    fn refill(&self, local: Timestamp) -> Option<()> {
        let (year, month, day) = if self.has_date { local.date().ymd() } else { (1, 1, 1) };
        let year = (1..=9999).contains(&year).then_some(year as u32)?;
        let (hour, minute, second) = local.time().hms();
        let values = [year / 100, year % 100, month, day, hour, minute, second];
        let (mut text, mut millis) = (self.text.borrow_mut(), Pair::Day.millis());
        for &(place, pair) in &self.pairs {
            text[place..place + 2].copy_from_slice(&DIGIT_PAIRS[values[pair as usize] as usize]);
            millis = millis.min(pair.millis());
        }
        if let Some((place, digits)) = self.fraction {
            let mut rest = u64::from(local.nanosecond());
            for digit in &mut text[place..place + digits] {
                (*digit, rest) = (b'0' + (rest / 100_000_000) as u8, rest % 100_000_000 * 10);
            }
        }
        let from = local.millis().saturating_sub(local.millis().rem_euclid(millis));
        self.holds.set((from, if self.fraction.is_some() { 0 } else { millis as u64 }));
        Some(())
    }
}
