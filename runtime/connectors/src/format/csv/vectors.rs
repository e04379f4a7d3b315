//! Finds bytes in 64 at a time, with the widest instructions that the processor has.

/// How many bytes are searched at once.
pub const BLOCK: usize = 64;

/// Work that is compiled once for each set of instructions.
pub trait Search {
    /// Does the work. `find` has a bit set for each byte of a block that is one of the needles, and `parity` for
    /// each bit of a mask with an odd number of set bits at or below it.
    fn run(self, find: impl Fn(&[u8; BLOCK], [u8; 3]) -> u64 + Copy, parity: impl Fn(u64) -> u64 + Copy);
}

/// A set of instructions that this processor has.
#[derive(Clone, Copy, Debug)]
pub struct Vectors(Level);

#[derive(Clone, Copy, Debug)]
enum Level {
    Portable,
    #[cfg(target_arch = "x86_64")]
    Avx2,
}

impl Vectors {
    pub const PORTABLE: Self = Self(Level::Portable);

    pub fn widest() -> Self {
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("popcnt")
            && is_x86_feature_detected!("pclmulqdq")
        {
            return Self(Level::Avx2);
        }
        Self::PORTABLE
    }

    pub fn run(self, search: impl Search) {
        match self.0 {
            Level::Portable => {
                search.run(portable, |mask| [1, 2, 4, 8, 16, 32].iter().fold(mask, |mask, shift| mask ^ mask << shift))
            }
            // SAFETY: only `widest` makes this level, once it has seen the features.
            #[cfg(target_arch = "x86_64")]
            Level::Avx2 => unsafe { avx2(search) },
        }
    }
}

/// Written so that the compiler vectorizes the comparisons with whatever the target has, such as SSE2 or NEON.
#[inline(always)]
pub fn portable<const N: usize>(block: &[u8; BLOCK], needles: [u8; N]) -> u64 {
    let hits = block.map(|byte| u8::from(needles.iter().fold(false, |hit, &needle| hit | (byte == needle))));
    let bits = |hits: &[u8; 8]| (u64::from_le_bytes(*hits).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8;
    u64::from_le_bytes(std::array::from_fn(|index| bits(&hits.as_chunks().0[index])))
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2,bmi1,popcnt,pclmulqdq")]
fn avx2(search: impl Search) {
    use std::arch::x86_64::*;

    let parity = |mask: u64| {
        _mm_cvtsi128_si64(_mm_clmulepi64_si128::<0>(_mm_cvtsi64_si128(mask as i64), _mm_set1_epi8(-1))) as u64
    };
    let find = |block: &[u8; BLOCK], needles: [u8; 3]| {
        let mut mask = 0;
        for (index, lane) in block.as_chunks::<32>().0.iter().enumerate() {
            // SAFETY: the lane has the 32 bytes that the load reads.
            let bytes = unsafe { _mm256_loadu_si256(lane.as_ptr().cast()) };
            let mut hits = _mm256_setzero_si256();
            for needle in needles {
                hits = _mm256_or_si256(hits, _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(needle as i8)));
            }
            mask |= u64::from(_mm256_movemask_epi8(hits) as u32) << (32 * index);
        }
        mask
    };
    search.run(find, parity);
}
