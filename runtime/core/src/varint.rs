//! Numbers in groups of seven bits (LEB128), as checkpoints, Avro, Protobuf and Kafka have them.

use crate::room::{self, Room};

/// Takes a number from the start of `input`, unless that is malformed.
#[inline]
pub fn read(input: &mut &[u8]) -> Option<u64> {
    let mut value = 0;
    for (index, &byte) in input.iter().take(10).enumerate() {
        value |= u64::from(byte & 0x7f) << (7 * index);
        if byte < 0x80 {
            *input = &input[index + 1..];
            return Some(value);
        }
    }
    None
}

/// Appends a number.
#[inline]
pub fn write(out: &mut Vec<u8>, value: u64) {
    room::fill(out, size(u64::MAX), |room| put(room, value));
}

/// Like [`write`].
#[inline(always)]
pub fn put(room: &mut Room<'_>, mut value: u64) {
    while value >= 0x80 {
        room.byte(value as u8 | 0x80);
        value >>= 7;
    }
    room.byte(value as u8);
}

/// How many bytes [`write`] appends.
#[inline]
pub fn size(value: u64) -> usize {
    (value | 1).ilog2() as usize / 7 + 1
}

/// Moves the sign to the lowest bit, so that a number near zero is short.
#[inline]
pub fn zigzag(value: i64) -> u64 {
    (value << 1 ^ value >> 63) as u64
}

/// Undoes [`zigzag`].
#[inline]
pub fn unzigzag(bits: u64) -> i64 {
    (bits >> 1) as i64 ^ -((bits & 1) as i64)
}
