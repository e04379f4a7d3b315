//! The order in which Flink lists a map that it has read: that of a Java `HashMap`. It shows whenever a map is printed.

/// The bucket of a string key in a map of `entries` entries. Buckets come in order, and within one the earliest key.
pub fn bucket(key: &[u8], entries: usize) -> usize {
    let buckets = (entries * 4).div_ceil(3).next_power_of_two().max(16);
    let hash = string_hash(key);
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
