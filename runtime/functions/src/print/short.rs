//! Values of a few bytes, whose digits are made eight at a time in a word that has the first in its lowest byte.

use flinkc_core::room::Room;
use flinkc_core::types::{Decimal, Timestamp, power_of_ten};

/// The room for any of them, with quotes and a zone.
pub const ROOM: usize = 40;

const ZEROS: u64 = u64::from_le_bytes(*b"00000000");
/// The least number that has more than eight digits.
const LIMIT: u64 = 100_000_000;

#[inline(always)]
pub fn integer(room: &mut Room<'_>, value: i64) {
    if value < 0 {
        room.byte(b'-');
    }
    natural(room, value.unsigned_abs());
}

/// A decimal that prints without an exponent, and has at most six places.
#[derive(Clone, Copy)]
pub struct PlainDecimal {
    is_negative: bool,
    whole: u64,
    millionths: u32,
}

impl PlainDecimal {
    #[inline(always)]
    pub fn new(value: Decimal) -> Option<Self> {
        let factor = power_of_ten(6u8.checked_sub(value.scale())?) as u64;
        let scaled = u64::try_from(value.unscaled().unsigned_abs()).ok()?.checked_mul(factor)?;
        let (whole, millionths) = (scaled / 1_000_000, (scaled % 1_000_000) as u32);
        (millionths != 0 || whole % 10 != 0).then_some(Self { is_negative: value.unscaled() < 0, whole, millionths })
    }

    #[inline(always)]
    pub fn write(self, room: &mut Room<'_>) {
        if self.is_negative {
            room.byte(b'-');
        }
        natural(room, self.whole);
        if self.millionths != 0 {
            without_trailing_zeros(room, spell(self.millionths * 10, b".0000000"));
        }
    }
}

#[inline(always)]
pub fn timestamp(room: &mut Room<'_>, value: Timestamp, separator: u8) {
    let ((year, month, day), (hour, minute, second)) = (value.date().ymd(), value.time().hms());
    if !(0..10_000).contains(&year) {
        room.byte(if year < 0 { b'-' } else { b'+' });
        if year.unsigned_abs() >= 10_000 {
            natural(room, u64::from(year.unsigned_abs() / 10_000));
        }
    }
    room.word(spell(year.unsigned_abs() % 10_000 * 10_000 + month * 10, b"0000-00-"), 8);
    room.word(spell(day * 1_000_000 + hour * 1000 + minute, &[b'0', b'0', separator, b'0', b'0', b':', b'0', b'0']), 8);
    // Four places fit in the word of the seconds.
    let nanos = value.nanosecond();
    let (seconds, rest) = (spell(second * 100_000 + nanos / 100_000, b":00.0000"), nanos % 100_000 * 1000);
    match (nanos, rest) {
        (0, _) => room.word(seconds, 3),
        (_, 0) => without_trailing_zeros(room, seconds),
        _ => {
            room.word(seconds, 8);
            without_trailing_zeros(room, spell(rest, b"00000000"));
        }
    }
}

#[inline(always)]
fn natural(room: &mut Room<'_>, number: u64) {
    if number < LIMIT {
        return without_leading_zeros(room, number as u32);
    } else if number < LIMIT * LIMIT {
        without_leading_zeros(room, (number / LIMIT) as u32);
    } else {
        without_leading_zeros(room, (number / LIMIT / LIMIT) as u32);
        room.word(digits((number / LIMIT % LIMIT) as u32) | ZEROS, 8);
    }
    room.word(digits((number % LIMIT) as u32) | ZEROS, 8);
}

#[inline(always)]
fn without_leading_zeros(room: &mut Room<'_>, number: u32) {
    let digits = digits(number);
    let zeros = (digits | 1 << 56).trailing_zeros() as usize / 8;
    room.word((digits | ZEROS) >> (8 * zeros), 8 - zeros);
}

#[inline(always)]
fn without_trailing_zeros(room: &mut Room<'_>, text: u64) {
    room.word(text, 8 - (text ^ ZEROS).leading_zeros() as usize / 8);
}

/// A number in the places of the pattern's zeros. It must have a zero where the pattern has anything else.
#[inline(always)]
fn spell(number: u32, pattern: &[u8; 8]) -> u64 {
    digits(number) + u64::from_le_bytes(*pattern)
}

/// Those of a number below [`LIMIT`], with zeros before them.
#[inline(always)]
fn digits(number: u32) -> u64 {
    // Each step divides all its lanes with one multiplication, and puts each remainder after its quotient.
    let fours = u64::from(number / 10_000) | u64::from(number % 10_000) << 32;
    let hundreds = (fours * 10_486) >> 20 & 0x7f_0000_007f;
    let twos = hundreds | (fours - hundreds * 100) << 16;
    let tens = (twos * 103) >> 10 & 0x000f_000f_000f_000f;
    tens | (twos - tens * 10) << 8
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_half_of_a_word_has_the_digits_of_any_number() {
        for number in (0..10_000).map(|half| half * 10_001) {
            assert_eq!(super::spell(number, b"00000000").to_le_bytes(), *format!("{number:08}").as_bytes());
        }
    }
}
