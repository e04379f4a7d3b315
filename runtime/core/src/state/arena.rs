//! Pages of memory, handed out in blocks that never move.

use crate::bytes;
use crate::page::{FULL_PAGE, Page};
use crate::row::Scalar;

const ALIGNMENT: usize = 8;
const FIRST_PAGE: usize = 256;
const OFFSET_BITS: u32 = (FULL_PAGE / ALIGNMENT).ilog2();
/// Blocks up to this size are rounded up to [`ALIGNMENT`], and larger ones by at most an eighth.
const FINE_LIMIT: usize = 1024;
const STEPS_PER_DOUBLING: usize = 8;
/// A block over this size has a page of its own.
const SHARED_LIMIT: usize = FULL_PAGE / 4;

/// The page and offset of a block.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Handle(pub u32);

impl Handle {
    pub const NONE: Self = Self(0);

    #[inline]
    fn new(page: usize, offset: usize) -> Self {
        let handle = u32::try_from(page << OFFSET_BITS | (offset / ALIGNMENT));
        Self(handle.expect("one operator's state is over its limit of 32 GiB"))
    }

    #[inline]
    fn page(self) -> usize {
        (self.0 >> OFFSET_BITS) as usize
    }

    #[inline]
    fn offset(self) -> usize {
        (self.0 as usize * ALIGNMENT) % FULL_PAGE
    }
}

impl Scalar for Handle {
    const WIDTH: usize = u32::WIDTH;

    #[inline]
    fn read(bytes: &[u8]) -> Self {
        Self(u32::read(bytes))
    }

    #[inline]
    fn write(self, bytes: &mut [u8]) {
        self.0.write(bytes);
    }
}

/// Pages grow from small to full size, so that an operator with few keys stays small.
#[derive(Default)]
pub(super) struct Arena {
    pages: Vec<Page>,
    open_page: usize,
    open_size: usize,
    used: usize,
    /// By size class, the first free block. Each free block starts with the handle of the next.
    free_blocks: Vec<Handle>,
    free_pages: Vec<usize>,
    allocated_bytes: usize,
}

impl Arena {
    /// A block of at least `size` bytes, with any contents.
    #[inline]
    pub fn allocate(&mut self, size: usize) -> Handle {
        if size > SHARED_LIMIT {
            return self.allocate_alone(size);
        }
        let (class, size) = size_class(size);
        if let Some(&block) = self.free_blocks.get(class).filter(|&&block| block != Handle::NONE) {
            self.free_blocks[class] = Handle::read(self.get(block));
            return block;
        }
        if self.used + size > self.open_size {
            self.open(size);
        }
        self.used += size;
        // Stores to memory that is not in the cache would hold up all others.
        self.pages[self.open_page].get(self.used + FINE_LIMIT..).inspect(|ahead| bytes::prefetch(*ahead));
        Handle::new(self.open_page, self.used - size)
    }

    /// Gives back a block that was allocated with this `size`.
    #[inline]
    pub fn free(&mut self, block: Handle, size: usize) {
        if size > SHARED_LIMIT {
            self.allocated_bytes -= std::mem::take(&mut self.pages[block.page()]).len();
            return self.free_pages.push(block.page());
        }
        let (class, _) = size_class(size);
        if self.free_blocks.len() <= class {
            self.free_blocks.resize(class + 1, Handle::NONE);
        }
        std::mem::replace(&mut self.free_blocks[class], block).write(self.get_mut(block));
    }

    /// The bytes from the start of a block to the end of its page.
    #[inline]
    pub fn get(&self, block: Handle) -> &[u8] {
        &self.pages[block.page()][block.offset()..]
    }

    /// Like [`Arena::get`]. Every write to state passes through here.
    #[inline]
    pub fn get_mut(&mut self, block: Handle) -> &mut [u8] {
        &mut self.pages[block.page()][block.offset()..]
    }

    /// Whether so little was allocated after a block that it is probably still in the processor's cache.
    #[inline]
    pub fn is_recent(&self, block: Handle) -> bool {
        const RECENT: usize = 256 << 10;
        let end = (self.open_page << OFFSET_BITS) + self.used / ALIGNMENT;
        end.wrapping_sub(block.0 as usize) < RECENT / ALIGNMENT
    }

    pub fn allocated_bytes(&self) -> usize {
        self.allocated_bytes
    }

    #[cold]
    fn open(&mut self, size: usize) {
        self.open_size = (self.open_size * 2).clamp(FIRST_PAGE.max(size + ALIGNMENT), FULL_PAGE);
        self.open_page = self.add_page(self.open_size);
        // The first bytes stay unused, so that no block has the handle `NONE`.
        self.used = ALIGNMENT;
    }

    #[cold]
    fn allocate_alone(&mut self, size: usize) -> Handle {
        if self.pages.is_empty() {
            self.open(0);
        }
        Handle::new(self.add_page(size), 0)
    }

    fn add_page(&mut self, size: usize) -> usize {
        let page = self.free_pages.pop().unwrap_or_else(|| {
            self.pages.push(Page::default());
            self.pages.len() - 1
        });
        self.pages[page] = Page::zeroed(size);
        self.allocated_bytes += size;
        page
    }
}

/// The class of a block, and the size of all blocks in that class.
#[inline]
fn size_class(size: usize) -> (usize, usize) {
    if size <= FINE_LIMIT {
        (size.div_ceil(ALIGNMENT), size.next_multiple_of(ALIGNMENT))
    } else {
        let doublings = ((size - 1) / FINE_LIMIT).ilog2() as usize;
        let step = (FINE_LIMIT / STEPS_PER_DOUBLING) << doublings;
        (FINE_LIMIT / ALIGNMENT + doublings * STEPS_PER_DOUBLING + size.div_ceil(step), size.next_multiple_of(step))
    }
}
