//! Appends many short pieces to a vector, whose length and capacity are looked at only once.

use std::mem::MaybeUninit;

/// The spare capacity of a vector. Writing more than was asked for may panic.
pub struct Room<'a> {
    spare: &'a mut [MaybeUninit<u8>],
    filled: usize,
}

/// Appends what `write` puts in a room for `most` bytes.
#[inline(always)]
pub fn fill<T>(out: &mut Vec<u8>, most: usize, write: impl FnOnce(&mut Room<'_>) -> T) -> T {
    out.reserve(most + size_of::<u64>());
    let (length, mut room) = (out.len(), Room { spare: out.spare_capacity_mut(), filled: 0 });
    let outcome = write(&mut room);
    let length = length + room.filled;
    // SAFETY: a room counts only bytes that it has written, and leaves no gap.
    unsafe { out.set_len(length) };
    outcome
}

impl Room<'_> {
    /// Adds a byte.
    #[inline(always)]
    pub fn byte(&mut self, byte: u8) {
        self.spare[self.filled].write(byte);
        self.filled += 1;
    }

    /// Adds the lowest bytes of a word, from the lowest on.
    #[inline(always)]
    pub fn word(&mut self, word: u64, length: usize) {
        self.spare[self.filled..][..8].write_copy_of_slice(&word.to_le_bytes());
        self.filled += length.min(8);
    }

    /// Adds bytes, and calls the C library only for many.
    #[inline(always)]
    pub fn bytes(&mut self, from: &[u8]) {
        #[inline(always)]
        fn write_ends<const N: usize>(to: &mut [MaybeUninit<u8>], from: &[u8]) {
            let last = from.len() - N;
            to[..N].write_copy_of_slice(&from[..N]);
            to[last..][..N].write_copy_of_slice(&from[last..][..N]);
        }
        let to = &mut self.spare[self.filled..][..from.len()];
        match from.len() {
            8..=16 => write_ends::<8>(to, from),
            0 => {}
            1 => write_ends::<1>(to, from),
            4..=7 => write_ends::<4>(to, from),
            17..=32 => write_ends::<16>(to, from),
            33..=64 => write_ends::<32>(to, from),
            _ => _ = to.write_copy_of_slice(from),
        }
        self.filled += from.len();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pieces_of_any_length_follow_each_other() {
        for length in 0..80 {
            let (piece, mut out) = (Vec::from_iter(1..=length), b"<".to_vec());
            fill(&mut out, piece.len() + 3, |room| {
                room.bytes(&piece);
                room.byte(b'|');
                room.word(u64::from_le_bytes(*b"abcdefgh"), 2);
            });
            assert_eq!(out, [b"<", &piece[..], b"|ab"].concat());
        }
    }
}
