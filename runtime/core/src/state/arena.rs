//! Pages of memory, handed out in blocks that never move.

use super::Storage;
use super::page::FULL_PAGE;
use super::pages::Pages;
use crate::bytes;
use crate::error::Error;
use crate::row::Scalar;

pub(super) const ALIGNMENT: usize = 8;
const FIRST_PAGE: usize = 256;
/// The unit in which state is copied for a checkpoint, and moved to disk. The store adds a header to each page, and
/// rounds that up to a power of two.
const SMALL_PAGE: usize = (8 << 10) - 64;
/// Blocks up to this size are rounded up to [`ALIGNMENT`], and larger ones by at most an eighth.
const FINE_LIMIT: usize = 1024;
const STEPS_PER_DOUBLING: usize = 8;

/// The page and offset of a block, as one number of [`ALIGNMENT`] bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Handle(pub u32);

impl Handle {
    pub const NONE: Self = Self(0);

    /// Its page and offset, given how many of its bits are the offset's.
    #[inline(always)]
    pub fn split(self, offset_bits: u32) -> (usize, usize) {
        let page = self.0 >> offset_bits;
        (page as usize, (self.0 - (page << offset_bits)) as usize * ALIGNMENT)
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

/// Pages grow from small to their largest size, so that an operator with few keys stays small.
pub(super) struct Arena {
    pub pages: Pages,
    pub offset_bits: u32,
    largest_page: usize,
    open_page: usize,
    open_size: usize,
    used: usize,
    /// For each shared page that is not open, how much of it was handed out.
    handed_out: Vec<u32>,
    /// By size class, that size and the free blocks.
    free_blocks: Vec<(usize, Vec<Handle>)>,
    /// How much was freed since it last looked for empty pages.
    freed: usize,
}

impl Arena {
    pub fn new(storage: &Storage) -> Self {
        let largest_page = if let Storage::Plain = storage { FULL_PAGE } else { SMALL_PAGE };
        Self {
            pages: Pages::new(storage.cache()),
            offset_bits: (largest_page.next_power_of_two() / ALIGNMENT).ilog2(),
            largest_page,
            open_page: 0,
            open_size: 0,
            used: 0,
            handed_out: Vec::new(),
            free_blocks: Vec::new(),
            freed: 0,
        }
    }

    /// A block of at least `size` bytes, with any contents.
    #[inline(always)]
    pub fn allocate(&mut self, size: usize) -> Handle {
        if self.needs_own_page(size) {
            return self.allocate_alone(size);
        }
        let (class, size) = size_class(size);
        if let Some(block) = self.free_blocks.get_mut(class).and_then(|(_, blocks)| blocks.pop()) {
            return block;
        }
        if self.used + size > self.open_size {
            self.open(size);
        }
        self.used += size;
        // Stores to memory that is not in the cache would hold up all others.
        self.pages.get(self.open_page).get(self.used + FINE_LIMIT..).inspect(|ahead| bytes::prefetch(*ahead));
        self.handle(self.open_page, self.used - size)
    }

    /// Gives back a block that was allocated with this `size`.
    #[inline]
    pub fn free(&mut self, block: Handle, size: usize) {
        if self.needs_own_page(size) {
            return self.pages.remove(block.split(self.offset_bits).0);
        }
        let (class, size) = size_class(size);
        if self.free_blocks.len() <= class {
            self.free_blocks.resize_with(class + 1, Default::default);
        }
        self.free_blocks[class].0 = size;
        self.free_blocks[class].1.push(block);
        self.freed += size;
    }

    /// The bytes from the start of a block to the end of its page.
    #[inline(always)]
    pub fn get(&self, block: Handle) -> &[u8] {
        let (page, offset) = block.split(self.offset_bits);
        &self.pages.get(page)[offset..]
    }

    /// Like [`Arena::get`], to be written.
    #[inline(always)]
    pub fn get_mut(&mut self, block: Handle) -> &mut [u8] {
        let (page, offset) = block.split(self.offset_bits);
        &mut self.pages.get_mut(page)[offset..]
    }

    #[inline]
    pub fn handle(&self, page: usize, offset: usize) -> Handle {
        Handle((page << self.offset_bits | (offset / ALIGNMENT)) as u32)
    }

    /// Whether so little was allocated after a block that it is probably still in the processor's cache.
    #[inline]
    pub fn is_recent(&self, block: Handle) -> bool {
        const RECENT: usize = 256 << 10;
        let end = (self.open_page << self.offset_bits) + self.used / ALIGNMENT;
        end.wrapping_sub(block.0 as usize) < RECENT / ALIGNMENT
    }

    /// Gives up the pages whose blocks are all free, if much is free and enough has changed to pay for the search.
    pub fn release_empty_pages(&mut self) {
        let free: usize = self.free_blocks.iter().map(|(size, blocks)| size * blocks.len()).sum();
        if free < self.pages.bytes() / 4 || self.freed < (free / 4).max(4 * SMALL_PAGE) {
            return;
        }
        let (mut in_use, offset_bits) = (self.handed_out.clone(), self.offset_bits);
        // The first page stays, so that no block's own page gets its number.
        (in_use[0], in_use[self.open_page]) = (u32::MAX, u32::MAX);
        for (size, blocks) in &self.free_blocks {
            blocks.iter().for_each(|block| in_use[block.split(offset_bits).0] -= *size as u32);
        }
        for (_, blocks) in &mut self.free_blocks {
            blocks.retain(|block| in_use[block.split(offset_bits).0] > 0);
            blocks.shrink_to_fit();
        }
        for page in (0..in_use.len()).filter(|&page| in_use[page] == 0) {
            if std::mem::take(&mut self.handed_out[page]) > 0 {
                self.pages.remove(page);
            }
        }
        self.freed = 0;
    }

    #[inline]
    fn needs_own_page(&self, size: usize) -> bool {
        size > self.largest_page / 4
    }

    #[cold]
    fn open(&mut self, size: usize) {
        if let Some(handed_out) = self.handed_out.get_mut(self.open_page) {
            *handed_out = (self.used - ALIGNMENT) as u32;
        }
        self.open_size = (self.open_size * 2).clamp(FIRST_PAGE.max(size + ALIGNMENT), self.largest_page);
        self.open_page = self.add_page(self.open_size);
        // The first bytes stay zero, which tells a shared page from a block's own, and keeps `NONE` from any block.
        self.used = ALIGNMENT;
    }

    #[cold]
    fn allocate_alone(&mut self, size: usize) -> Handle {
        if self.pages.count() == 0 {
            self.open(0);
        }
        let page = self.add_page(size);
        self.handle(page, 0)
    }

    fn add_page(&mut self, size: usize) -> usize {
        let page = self.pages.add(size);
        if u32::try_from(page << self.offset_bits).is_err() {
            Error::new("the state of one operator is over its limit of 32 GiB")
                .with_help("SET 'table.exec.state.ttl', or split the job by key")
                .throw();
        }
        self.handed_out.resize(self.pages.count(), 0);
        page
    }
}

/// The class of a block in a shared page, and the size of all blocks in that class.
#[inline]
pub(super) fn size_class(size: usize) -> (usize, usize) {
    if size <= FINE_LIMIT {
        (size.div_ceil(ALIGNMENT), size.next_multiple_of(ALIGNMENT))
    } else {
        let doublings = ((size - 1) / FINE_LIMIT).ilog2() as usize;
        let step = (FINE_LIMIT / STEPS_PER_DOUBLING) << doublings;
        (FINE_LIMIT / ALIGNMENT + doublings * STEPS_PER_DOUBLING + size.div_ceil(step), size.next_multiple_of(step))
    }
}
