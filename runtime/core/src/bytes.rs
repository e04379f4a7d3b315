//! Operations on byte strings that are mostly so short that a call to the C library would cost more than the work.

use std::cmp::Ordering;

/// `a == b`.
#[inline(always)]
pub fn equal(a: &[u8], b: &[u8]) -> bool {
    #[inline(always)]
    fn have_same_ends<const N: usize>(a: &[u8], b: &[u8]) -> bool {
        (a.first_chunk::<N>() == b.first_chunk()) & (a.last_chunk::<N>() == b.last_chunk())
    }
    a.len() == b.len()
        && match a.len() {
            8..=16 => have_same_ends::<8>(a, b),
            17..=32 => have_same_ends::<16>(a, b),
            33..=64 => have_same_ends::<32>(a, b),
            4..=7 => have_same_ends::<4>(a, b),
            2..=3 => have_same_ends::<2>(a, b),
            0..=1 => a.first() == b.first(),
            _ => a == b,
        }
}

/// `a.cmp(b)`.
#[inline(always)]
pub fn compare(mut a: &[u8], mut b: &[u8]) -> Ordering {
    while let (Some((a_word, a_rest)), Some((b_word, b_rest))) = (a.split_first_chunk(), b.split_first_chunk()) {
        if a_word != b_word {
            return u64::from_be_bytes(*a_word).cmp(&u64::from_be_bytes(*b_word));
        }
        (a, b) = (a_rest, b_rest);
    }
    a.iter().cmp(b)
}

/// Copies `from` to the start of `to`.
#[inline(always)]
pub fn copy(to: &mut [u8], from: &[u8]) {
    #[inline(always)]
    fn copy_ends<const N: usize>(to: &mut [u8], from: &[u8]) {
        let last = from.len() - N;
        to[..N].copy_from_slice(&from[..N]);
        to[last..][..N].copy_from_slice(&from[last..][..N]);
    }
    let to = &mut to[..from.len()];
    match from.len() {
        0 => {}
        8..=16 => copy_ends::<8>(to, from),
        17..=32 => copy_ends::<16>(to, from),
        _ => to.copy_from_slice(from),
    }
}

/// Whether `mark` sets the top bit of any byte. It is given eight at a time, and may be given some twice.
#[inline(always)]
pub fn any(text: &[u8], mark: impl Fn(u64) -> u64) -> bool {
    let last = match (text.last_chunk(), text.first_chunk().zip(text.last_chunk()), text) {
        (Some(&last), ..) => u64::from_le_bytes(last),
        (_, Some((&first, &last)), _) => {
            u64::from(u32::from_le_bytes(first)) << 32 | u64::from(u32::from_le_bytes(last))
        }
        (.., [first, middle @ .., last]) => {
            u64::from(u32::from_le_bytes([*first, *middle.first().unwrap_or(first), *last, *last])) * (1 << 32 | 1)
        }
        (.., [only]) => u64::from_le_bytes([*only; 8]),
        (.., []) => return false,
    };
    let marks = text.as_chunks().0.iter().fold(mark(last), |marks, &word| marks | mark(u64::from_le_bytes(word)));
    marks & u64::from_le_bytes([0x80; 8]) != 0
}

/// What goes before a key, so that [`split_after_key`] can tell it from the bytes after it.
#[inline(always)]
pub fn length_of(key: &[u8]) -> [u8; 4] {
    (key.len() as u32).to_le_bytes()
}

/// The key and the rest, of bytes that start with [`length_of`] that key.
#[inline(always)]
pub fn split_after_key(bytes: &[u8]) -> (&[u8], &[u8]) {
    let (length, rest) = bytes.split_first_chunk().expect("a key follows its length");
    rest.split_at(u32::from_le_bytes(*length) as usize)
}

/// The values that lie back to back in `bytes`, each after [`length_of`] itself.
#[inline]
pub fn values_in(mut bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let value;
        (value, bytes) = (!bytes.is_empty()).then(|| split_after_key(bytes))?;
        Some(value)
    })
}

/// Eight bytes that sort as the times do.
#[inline]
pub fn sortable(time: i64) -> [u8; 8] {
    (time ^ i64::MIN).to_be_bytes()
}

/// The time at the start of a key that [`sortable`] began.
#[inline]
pub fn time_in(key: &[u8]) -> i64 {
    crate::row::get::<i64>(key, 0).swap_bytes() ^ i64::MIN
}

/// A key that sorts by time, and then by a number that tells equal times apart.
#[inline]
pub fn sortable_pair(time: i64, number: u64) -> [u8; 16] {
    (u128::from((time ^ i64::MIN) as u64) << 64 | u128::from(number)).to_be_bytes()
}

/// A bit for each of the first 64 bytes of `text` that is `byte`.
#[inline(always)]
pub fn places(byte: u8, text: &[u8]) -> u64 {
    let text = &text[..text.len().min(64)];
    let Some(last) = text.len().checked_sub(16) else {
        return text.iter().rfold(0, |bits, &other| bits << 1 | u64::from(other == byte));
    };
    // Lanes that overlap need no branch on the length.
    let in_lane = |at: usize| text[at..].first_chunk().map_or(0, |lane| u64::from(places_in_lane(byte, lane)) << at);
    in_lane(0) | in_lane(last.min(16)) | in_lane(last.min(32)) | in_lane(last)
}

#[inline(always)]
fn places_in_lane(byte: u8, lane: &[u8; 16]) -> u16 {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has SSE2, and the lane has the 16 bytes that the load reads.
    unsafe {
        use std::arch::x86_64::*;
        _mm_movemask_epi8(_mm_cmpeq_epi8(_mm_loadu_si128(lane.as_ptr().cast()), _mm_set1_epi8(byte as i8))) as u16
    }
    #[cfg(not(target_arch = "x86_64"))]
    lane.iter().rfold(0, |bits, &other| bits << 1 | u16::from(other == byte))
}

/// Asks the processor to bring a value into its cache, without waiting for it.
#[inline(always)]
pub fn prefetch<T: ?Sized>(value: &T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has SSE, and a prefetch changes nothing.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(std::ptr::from_ref(value).cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = value;
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_odd_byte_is_found_at_any_place_and_length() {
        for length in 0..80 {
            let plain = vec![7; length];
            assert!(equal(&plain, &plain.clone()) && !equal(&plain, &vec![7; length + 1]));
            assert_eq!(compare(&plain, &vec![7; length + 1]), Ordering::Less);
            for place in 0..length {
                let (mut odd, mut copied) = (plain.clone(), vec![0; length + 1]);
                odd[place] = 200;
                copy(&mut copied, &odd);
                assert_eq!(copied, [&odd[..], &[0]].concat());
                assert!(any(&odd, |word| word) && !any(&plain, |word| word) && !any(&odd, |word| word << 2));
                assert!(!equal(&plain, &odd));
                assert_eq!(compare(&odd, &plain), Ordering::Greater);
                assert_eq!(places(200, &odd), 1u64.checked_shl(place as u32).unwrap_or(0));
            }
        }
    }
}
