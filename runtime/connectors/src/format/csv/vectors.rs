//! Finds bytes in 64 at a time, with the widest instructions that the processor has.

/// How many bytes are searched at once.
pub const BLOCK: usize = 64;

/// What a search needs of a processor.
pub trait Instructions: Copy {
    /// A bit for each byte that is one of the needles.
    fn find<const N: usize>(self, block: &[u8; BLOCK], needles: [u8; N]) -> u64;

    /// Sets each bit that has an odd number of the mask's bits at or below it.
    fn parity(self, mask: u64) -> u64;
}

/// Work that is compiled once for each set of instructions.
pub trait Search {
    fn run(self, instructions: impl Instructions);
}

/// A set of instructions that this processor has.
#[derive(Clone, Copy, Debug)]
pub enum Vectors {
    Portable,
    #[cfg(target_arch = "x86_64")]
    Avx2(x86::Avx2),
}

impl Vectors {
    pub fn widest() -> Self {
        #[cfg(target_arch = "x86_64")]
        if let Some(avx2) = x86::Avx2::detect() {
            return Self::Avx2(avx2);
        }
        Self::Portable
    }

    pub fn run(self, search: impl Search) {
        match self {
            Self::Portable => search.run(Portable),
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(avx2) => avx2.run(search),
        }
    }
}

/// Written so that the compiler vectorizes the comparisons with whatever the target has, such as SSE2 or NEON.
#[derive(Clone, Copy)]
pub struct Portable;

impl Instructions for Portable {
    #[inline(always)]
    fn find<const N: usize>(self, block: &[u8; BLOCK], needles: [u8; N]) -> u64 {
        let hits = block.map(|byte| u8::from(needles.iter().fold(false, |hit, &needle| hit | (byte == needle))));
        let bits = |hits: &[u8; 8]| (u64::from_le_bytes(*hits).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8;
        u64::from_le_bytes(std::array::from_fn(|index| bits(&hits.as_chunks().0[index])))
    }

    #[inline(always)]
    fn parity(self, mask: u64) -> u64 {
        [1, 2, 4, 8, 16, 32].iter().fold(mask, |mask, shift| mask ^ mask << shift)
    }
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use super::{BLOCK, Instructions, Search};

    /// Proof that the processor has AVX2, and the bit instructions of its generation.
    #[derive(Clone, Copy, Debug)]
    pub struct Avx2(());

    impl Avx2 {
        pub fn detect() -> Option<Self> {
            let has_bits = is_x86_feature_detected!("bmi1") && is_x86_feature_detected!("popcnt");
            (has_bits && is_x86_feature_detected!("avx2") && is_x86_feature_detected!("pclmulqdq")).then_some(Self(()))
        }

        pub fn run(self, search: impl Search) {
            #[target_feature(enable = "avx2,bmi1,popcnt,pclmulqdq")]
            fn with_features(avx2: Avx2, search: impl Search) {
                search.run(avx2);
            }
            // SAFETY: `self` proves the features.
            unsafe { with_features(self, search) }
        }
    }

    impl Instructions for Avx2 {
        #[inline(always)]
        fn find<const N: usize>(self, block: &[u8; BLOCK], needles: [u8; N]) -> u64 {
            let mut mask = 0;
            for (index, lane) in block.as_chunks::<32>().0.iter().enumerate() {
                // SAFETY: `self` proves the features, and the lane has the 32 bytes that the load reads.
                let hits = unsafe {
                    let (bytes, mut hits) = (_mm256_loadu_si256(lane.as_ptr().cast()), _mm256_setzero_si256());
                    for needle in needles {
                        hits = _mm256_or_si256(hits, _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(needle as i8)));
                    }
                    _mm256_movemask_epi8(hits)
                };
                mask |= u64::from(hits as u32) << (32 * index);
            }
            mask
        }

        #[inline(always)]
        fn parity(self, mask: u64) -> u64 {
            // SAFETY: `self` proves the features.
            unsafe {
                _mm_cvtsi128_si64(_mm_clmulepi64_si128::<0>(_mm_cvtsi64_si128(mask as i64), _mm_set1_epi8(-1))) as u64
            }
        }
    }
}
