//! The order in which Flink lists a map that it has filled: that of a Java `HashMap`. It shows whenever one is printed.
//!
//! Buckets come in order, and within one the earliest key.

use flinkc_core::{Kind, Value};

use crate::hash::hash_code_of;

/// The bucket of a string key in a map of `entries` entries.
pub fn bucket(key: &[u8], entries: usize) -> usize {
    bucket_for(string_hash(key), entries)
}

/// The bucket of any key. It is 0 for the types whose hash depends on how Flink happens to hold the value.
pub fn bucket_of(key: Value<'_>, entries: usize) -> usize {
    let hash = match key.ty.kind {
        Kind::Char(_) | Kind::Varchar(_) => string_hash(key.bytes),
        Kind::Boolean | Kind::Date | Kind::Time(_) => hash_code_of(key) as u32,
        _ if key.ty.kind.is_numeric() => hash_code_of(key) as u32,
        _ => 0,
    };
    bucket_for(hash, entries)
}

fn bucket_for(hash: u32, entries: usize) -> usize {
    let buckets = (entries * 4).div_ceil(3).next_power_of_two().max(16);
    (hash ^ hash >> 16) as usize & (buckets - 1)
}

/// Flink's variant of MurmurHash3, which takes each of the last bytes as a signed word of its own.
fn string_hash(bytes: &[u8]) -> u32 {
    let (words, tail) = bytes.as_chunks();
    let words = words.iter().map(|&word| u32::from_le_bytes(word)).chain(tail.iter().map(|&byte| byte as i8 as u32));
    let mut hash = words.fold(42u32, |hash, word| {
        let word = word.wrapping_mul(0xcc9e_2d51).rotate_left(15).wrapping_mul(0x1b87_3593);
        (hash ^ word).rotate_left(13).wrapping_mul(5).wrapping_add(0xe654_6b64)
    });
    hash ^= bytes.len() as u32;
    hash = (hash ^ hash >> 16).wrapping_mul(0x85eb_ca6b);
    hash = (hash ^ hash >> 13).wrapping_mul(0xc2b2_ae35);
    hash ^ hash >> 16
}
