//! Zeroed memory for state. A full page is one huge page where the system has those, which spares it 511 faults, and
//! spares random access most misses in the processor's cache of addresses.

use std::ops::Deref;
use std::ptr::NonNull;
use std::sync::Arc;

use memmap2::MmapMut;

/// The size of a huge page.
pub const FULL_PAGE: usize = 2 << 20;

/// Bytes that are copied on the first write after [`Page::freeze`], if anything still reads them then.
pub struct Page {
    /// A part of `owner`, kept so that an access need not ask which kind that is.
    bytes: NonNull<[u8]>,
    owner: Arc<Owner>,
    /// Set only while no other page has the same owner.
    is_writable: bool,
}

/// A page as it was when it was frozen.
pub struct Frozen(Page);

#[expect(dead_code, reason = "it only frees the memory")]
enum Owner {
    Heap(Vec<u8>),
    Mapped(MmapMut),
}

// SAFETY: a page either owns its bytes, as a `Vec` does, or only reads them, as an `Arc` does.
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
            let bytes = NonNull::from(&mut map[start..][..size]);
            return Self { bytes, owner: Arc::new(Owner::Mapped(map)), is_writable: true };
        }
        vec![0; size].into()
    }

    #[inline(always)]
    pub fn is_writable(&self) -> bool {
        self.is_writable
    }

    #[inline(always)]
    pub fn bytes_mut(&mut self) -> Option<&mut [u8]> {
        if !self.is_writable {
            return None;
        }
        // SAFETY: the owner keeps the bytes alive and in place, and no other page reaches those of a writable one.
        Some(unsafe { self.bytes.as_mut() })
    }

    /// Shares the bytes. The page is not writable until [`Page::thaw`].
    pub fn freeze(&mut self) -> Frozen {
        self.is_writable = false;
        Frozen(Self { bytes: self.bytes, owner: self.owner.clone(), is_writable: false })
    }

    pub fn thaw(&mut self) {
        if Arc::get_mut(&mut self.owner).is_none() {
            *self = self.to_vec().into();
        }
        self.is_writable = true;
    }
}

impl From<Vec<u8>> for Page {
    fn from(mut bytes: Vec<u8>) -> Self {
        Self { bytes: NonNull::from(&mut bytes[..]), owner: Arc::new(Owner::Heap(bytes)), is_writable: true }
    }
}

impl Deref for Page {
    type Target = [u8];

    #[inline(always)]
    fn deref(&self) -> &[u8] {
        // SAFETY: the owner keeps the bytes alive and in place, and a write needs the only page that reaches them.
        unsafe { self.bytes.as_ref() }
    }
}

impl Deref for Frozen {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}
