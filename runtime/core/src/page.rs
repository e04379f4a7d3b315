//! Zeroed memory for state. A full page is one huge page where the system has those, which spares it 511 faults, and
//! spares random access most misses in the processor's cache of addresses.

use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;

use memmap2::MmapMut;

/// The size of a huge page.
pub const FULL_PAGE: usize = 2 << 20;

/// Bytes that never move.
pub struct Page {
    /// A part of `owner`, kept so that an access need not ask which kind that is.
    bytes: NonNull<[u8]>,
    _owner: Owner,
}

#[expect(dead_code, reason = "it only frees the memory")]
enum Owner {
    Heap(Vec<u8>),
    Mapped(MmapMut),
}

// SAFETY: a page owns its bytes, as a `Vec` does.
unsafe impl Send for Page {}

impl Page {
    pub fn zeroed(size: usize) -> Self {
        // Twice the size leaves room to align it. What is never touched takes no memory.
        if size >= FULL_PAGE
            && let Ok(mut map) = MmapMut::map_anon(size + FULL_PAGE)
        {
            let start = map.as_ptr().addr().wrapping_neg() % FULL_PAGE;
            #[cfg(target_os = "linux")]
            // Without huge pages it is only slower.
            drop(map.advise(memmap2::Advice::HugePage));
            return Self { bytes: NonNull::from(&mut map[start..][..size]), _owner: Owner::Mapped(map) };
        }
        let mut bytes = vec![0; size];
        Self { bytes: NonNull::from(&mut bytes[..]), _owner: Owner::Heap(bytes) }
    }
}

impl Default for Page {
    fn default() -> Self {
        Self::zeroed(0)
    }
}

impl Deref for Page {
    type Target = [u8];

    #[inline(always)]
    fn deref(&self) -> &[u8] {
        // SAFETY: the owner keeps the bytes alive and in place, and nothing else reaches them.
        unsafe { self.bytes.as_ref() }
    }
}

impl DerefMut for Page {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [u8] {
        // SAFETY: as for `deref`.
        unsafe { self.bytes.as_mut() }
    }
}
