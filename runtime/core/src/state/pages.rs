//! The numbered pages of an arena or an index. Both checkpoints and the disk backend work at this level: the one
//! takes the pages that have changed, and the other keeps only those in memory that are in use.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::VecDeque;
use std::sync::Arc;

use super::cache::{Cache, StoredPage};
use super::page::{Frozen, Page};

/// How many pages stay in memory in the middle of a batch, however full the cache is.
const LEAST_RESIDENT: usize = 16;

#[derive(Default)]
pub(super) struct Pages {
    frames: Vec<Frame>,
    vacant: Vec<usize>,
    bytes: usize,
    paging: Option<Box<Paging>>,
}

/// A page is writable only while it is neither saved nor stored, so a write to any other takes the slow path.
#[derive(Default)]
struct Frame {
    /// Empty while the page is only on disk.
    page: OnceCell<Page>,
    /// 0 for a vacant number.
    size: u32,
    /// Whether it was used since it last came up for eviction.
    is_used: Cell<bool>,
    is_queued: Cell<bool>,
    /// Whether the latest checkpoint has it as it is, and whether the store does.
    is_saved: bool,
    is_stored: bool,
}

struct Paging {
    cache: Arc<Cache>,
    first_key: u64,
    /// The pages in memory, next to be evicted first.
    queue: RefCell<VecDeque<u32>>,
}

/// Which pages a snapshot takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    /// Those that have changed since the latest checkpoint. It becomes the latest.
    Changes,
    /// All, for a checkpoint that builds on no other.
    Base,
    /// All, for a copy that checkpoints know nothing of.
    Copy,
}

/// A page at the moment of a snapshot.
pub enum Captured {
    /// No page has this number.
    Vacant,
    /// It is as in the latest checkpoint.
    Unchanged,
    /// It was in memory.
    Frozen(Frozen),
    /// It was on disk.
    Stored(StoredPage),
}

impl Pages {
    /// Pages that go to disk when the cache is full, if there is one.
    pub fn new(cache: Option<&Arc<Cache>>) -> Self {
        let paging = |cache: &Arc<Cache>| {
            Box::new(Paging { cache: cache.clone(), first_key: cache.new_range(), queue: RefCell::default() })
        };
        Self { paging: cache.map(paging), ..Self::default() }
    }

    pub fn cache(&self) -> Option<&Arc<Cache>> {
        self.paging.as_ref().map(|paging| &paging.cache)
    }

    /// One more than the highest number.
    #[inline]
    pub fn count(&self) -> usize {
        self.frames.len()
    }

    /// The size of all pages, wherever they are.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// The size of one page, or 0 if there is none with this number.
    pub fn size(&self, number: usize) -> usize {
        self.frames[number].size as usize
    }

    #[inline(always)]
    pub fn get(&self, number: usize) -> &[u8] {
        let frame = &self.frames[number];
        let bytes: &[u8] = frame.page.get().unwrap_or_else(|| self.load(number));
        frame.is_used.set(true);
        bytes
    }

    #[inline(always)]
    pub fn get_mut(&mut self, number: usize) -> &mut [u8] {
        if !self.frames[number].page.get().is_some_and(Page::is_writable) {
            self.prepare_write(number);
        }
        let Frame { page, is_used, .. } = &mut self.frames[number];
        let bytes = page.get_mut().and_then(Page::bytes_mut).expect("the page was made writable");
        is_used.set(true);
        bytes
    }

    /// Adds a zeroed page, and returns its number.
    pub fn add(&mut self, size: usize) -> usize {
        self.make_room();
        let number = self.vacant.pop().unwrap_or_else(|| {
            self.frames.push(Frame::default());
            self.frames.len() - 1
        });
        self.fill(number, size);
        number
    }

    /// Puts a zeroed page in the place of another, which it returns.
    pub fn replace(&mut self, number: usize, size: usize) -> Page {
        self.get(number);
        let former = self.empty(number);
        self.fill(number, size);
        former.expect("the page was loaded")
    }

    pub fn remove(&mut self, number: usize) {
        self.empty(number);
        self.vacant.push(number);
        self.paging.iter().for_each(|paging| paging.cache.store(paging.key(number), None));
    }

    /// Evicts some of its own pages if the cache is over its budget. Only a caller that borrows no page can do so.
    #[inline(always)]
    pub fn make_room(&mut self) {
        if self.paging.as_ref().is_some_and(|paging| paging.cache.is_over_budget()) {
            self.evict_for_room();
        }
    }

    /// Lets a part of the pages in memory come up for eviction, and tells whether there were any.
    pub fn age(&mut self) -> bool {
        let turns = self.queued().div_ceil(32);
        (0..turns).for_each(|_| self.consider_eviction());
        turns > 0
    }

    pub fn capture(&mut self, extent: Extent) -> Vec<Captured> {
        let view = self.paging.as_ref().map(|paging| (paging.cache.view(), paging.first_key));
        let capture = |(number, frame): (usize, &mut Frame)| {
            let is_unchanged = frame.is_saved && extent == Extent::Changes;
            frame.is_saved |= extent != Extent::Copy;
            match (frame.page.get_mut(), &view) {
                _ if frame.size == 0 => Captured::Vacant,
                _ if is_unchanged => Captured::Unchanged,
                (Some(page), _) => Captured::Frozen(page.freeze()),
                (None, Some((view, first))) => Captured::Stored(StoredPage::new(view, first + number as u64)),
                (None, None) => unreachable!("only a cache evicts"),
            }
        };
        self.frames.iter_mut().enumerate().map(capture).collect()
    }

    fn fill(&mut self, number: usize, size: usize) {
        let frame = &mut self.frames[number];
        (frame.page, frame.size) = (Page::zeroed(size).into(), size as u32);
        (frame.is_saved, frame.is_stored) = (false, false);
        self.bytes += size;
        self.paging.iter().for_each(|paging| paging.admit(number, frame));
    }

    fn empty(&mut self, number: usize) -> Option<Page> {
        let frame = &mut self.frames[number];
        self.bytes -= std::mem::take(&mut frame.size) as usize;
        frame.page.take().inspect(|page| self.paging.iter().for_each(|paging| paging.cache.release(page.len())))
    }

    #[cold]
    #[inline(never)]
    fn load(&self, number: usize) -> &Page {
        let (frame, paging) = (&self.frames[number], self.paging.as_ref().expect("only a cache evicts"));
        let mut page = Page::from(paging.cache.load(paging.key(number)));
        page.freeze();
        paging.admit(number, frame);
        frame.page.get_or_init(|| page)
    }

    #[cold]
    #[inline(never)]
    fn prepare_write(&mut self, number: usize) {
        self.make_room();
        self.get(number);
        let frame = &mut self.frames[number];
        frame.page.get_mut().into_iter().for_each(Page::thaw);
        (frame.is_saved, frame.is_stored) = (false, false);
    }

    #[cold]
    #[inline(never)]
    fn evict_for_room(&mut self) {
        while self.queued() > LEAST_RESIDENT && self.cache().is_some_and(|cache| cache.is_over_budget()) {
            self.consider_eviction();
        }
    }

    fn queued(&self) -> usize {
        self.paging.as_ref().map_or(0, |paging| paging.queue.borrow().len())
    }

    /// One step of the CLOCK algorithm: the next page is evicted unless it was used since its last turn.
    fn consider_eviction(&mut self) {
        let Some(paging) = &mut self.paging else { return };
        let Some(number) = paging.queue.get_mut().pop_front() else { return };
        let frame = &mut self.frames[number as usize];
        if frame.is_used.take() {
            return paging.queue.get_mut().push_back(number);
        }
        frame.is_queued.set(false);
        let Some(mut page) = frame.page.take() else { return };
        paging.cache.release(page.len());
        if !std::mem::replace(&mut frame.is_stored, true) {
            paging.cache.store(paging.key(number as usize), Some(page.freeze()));
        }
    }
}

impl Paging {
    fn key(&self, number: usize) -> u64 {
        self.first_key + number as u64
    }

    fn admit(&self, number: usize, frame: &Frame) {
        self.cache.claim(frame.size as usize);
        if !frame.is_queued.replace(true) {
            self.queue.borrow_mut().push_back(number as u32);
        }
    }
}
