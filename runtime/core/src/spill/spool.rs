//! A list of records that can move to disk.

use super::disk::Extent;
use super::memory::{Lease, Share};
use crate::error::Result;
use crate::row;

/// A record starts with the lengths of its key and its row.
const HEADER: usize = 2 * size_of::<u32>();

/// A row with some bytes that were computed from it.
#[derive(Clone, Copy)]
pub struct Record<'a> {
    pub key: &'a [u8],
    pub row: &'a [u8],
}

impl<'a> Record<'a> {
    #[inline]
    fn read(bytes: &'a [u8]) -> Self {
        let (key, rest) = bytes[HEADER..].split_at(row::get::<u32>(bytes, 0) as usize);
        Self { key, row: &rest[..row::get::<u32>(bytes, size_of::<u32>()) as usize] }
    }

    #[inline]
    fn size(self) -> usize {
        HEADER + self.key.len() + self.row.len()
    }
}

/// Where a record is, for as long as it is in memory. Places are ordered as their records.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    page: u32,
    offset: u32,
}

/// Records in order of arrival, in pages. They stay in memory until the owner calls [`Spool::spill`].
pub struct Spool {
    pages: Vec<Page>,
    len: usize,
    size: usize,
    has_spilled: bool,
    /// What the owner's index needs for each record.
    index_bytes: usize,
    lease: Lease,
}

struct Page {
    /// The number of its first record.
    first: usize,
    contents: Contents,
}

enum Contents {
    Resident(Records),
    Stored(Extent),
}

#[derive(Default)]
struct Records {
    bytes: Vec<u8>,
    starts: Vec<u32>,
}

impl Records {
    #[inline]
    fn at(&self, offset: u32) -> Record<'_> {
        Record::read(&self.bytes[offset as usize..])
    }

    fn load(&mut self, extent: &Extent, share: &Share) -> Result<()> {
        share.disk().read(extent, &mut self.bytes)?;
        self.starts.clear();
        let mut offset = 0;
        while (offset as usize) < self.bytes.len() {
            self.starts.push(offset);
            offset += self.at(offset).size() as u32;
        }
        Ok(())
    }

    /// The memory of a page that takes no more records, beyond that of its bytes.
    fn overhead(&self, index_bytes: usize) -> usize {
        self.starts.capacity() * size_of::<u32>() + self.starts.len() * index_bytes
    }
}

impl Spool {
    /// An empty spool.
    pub fn new(share: &Share) -> Self {
        Self::indexed(share, 0)
    }

    /// An empty spool that also counts `index_bytes` against the share for each record in memory.
    pub fn indexed(share: &Share, index_bytes: usize) -> Self {
        Self { pages: Vec::new(), len: 0, size: 0, has_spilled: false, index_bytes, lease: share.lease() }
    }

    /// The number of records.
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The bytes of all records, wherever they are.
    pub fn size(&self) -> usize {
        self.size
    }

    #[inline]
    pub fn has_spilled(&self) -> bool {
        self.has_spilled
    }

    #[inline]
    pub fn share(&self) -> &Share {
        self.lease.share()
    }

    /// Appends a record.
    #[inline]
    pub fn push(&mut self, record: Record<'_>) -> Result<Place> {
        loop {
            if let Some(Page { contents: Contents::Resident(Records { bytes, starts }), .. }) = self.pages.last_mut()
                && bytes.capacity() - bytes.len() >= record.size()
            {
                let offset = bytes.len() as u32;
                starts.push(offset);
                bytes.extend_from_slice(&((record.row.len() as u64) << 32 | record.key.len() as u64).to_le_bytes());
                bytes.extend_from_slice(record.key);
                bytes.extend_from_slice(record.row);
                (self.len, self.size) = (self.len + 1, self.size + record.size());
                return Ok(Place { page: self.pages.len() as u32 - 1, offset });
            }
            self.add_page(record.size())?;
        }
    }

    /// Appends a record, and spills if the share is then full.
    #[inline]
    pub fn push_or_spill(&mut self, record: Record<'_>) -> Result<()> {
        self.push(record)?;
        if !self.has_spilled && self.share().is_full() { self.spill() } else { Ok(()) }
    }

    #[cold]
    fn add_page(&mut self, least_size: usize) -> Result<()> {
        let mut overhead = 0;
        match self.pages.last() {
            Some(Page { first, .. }) if *first == self.len => self.clear(),
            _ if self.has_spilled => self.store_from(self.pages.len().saturating_sub(1))?,
            Some(Page { contents: Contents::Resident(last), .. }) => overhead = last.overhead(self.index_bytes),
            _ => {}
        }
        let bytes = Vec::with_capacity(self.share().page_size().max(least_size));
        self.lease.set(self.lease.bytes() + overhead + bytes.capacity());
        self.pages.push(Page { first: self.len, contents: Contents::Resident(Records { bytes, starts: Vec::new() }) });
        Ok(())
    }

    /// Moves every record to disk. Later records follow a page at a time, or with the next call.
    pub fn spill(&mut self) -> Result<()> {
        if self.is_empty() {
            self.clear();
        }
        self.has_spilled = true;
        self.store_from(0)
    }

    fn store_from(&mut self, first_page: usize) -> Result<()> {
        for page in &mut self.pages[first_page..] {
            if let Contents::Resident(records) = &page.contents {
                page.contents = Contents::Stored(self.lease.share().store(&records.bytes)?);
            }
        }
        self.lease.set(0);
        Ok(())
    }

    /// A record of a spool that has not spilled.
    #[inline]
    pub fn at(&self, place: Place) -> Record<'_> {
        match &self.pages[place.page as usize].contents {
            Contents::Resident(records) => records.at(place.offset),
            Contents::Stored(_) => unreachable!("a record on disk has no place"),
        }
    }

    /// The places of the records that are in memory, in order.
    pub fn places(&self) -> impl Iterator<Item = Place> {
        self.pages.iter().zip(0..).flat_map(|(Page { contents, .. }, page)| {
            let starts = if let Contents::Resident(records) = contents { &records.starts[..] } else { &[] };
            starts.iter().map(move |&offset| Place { page, offset })
        })
    }

    /// Visits every record in order, and frees each page once it is done.
    pub fn drain(&mut self, visit: &mut dyn FnMut(Record<'_>) -> Result<()>) -> Result<()> {
        for page in std::mem::take(&mut self.pages) {
            let mut records = Records::default();
            match page.contents {
                Contents::Resident(resident) => {
                    records = resident;
                    let freed = records.bytes.capacity() + records.overhead(self.index_bytes);
                    self.lease.set(self.lease.bytes().saturating_sub(freed));
                }
                Contents::Stored(extent) => {
                    records.load(&extent, self.share())?;
                    self.share().disk().free(extent);
                }
            }
            records.starts.iter().try_for_each(|&offset| visit(records.at(offset)))?;
        }
        self.clear();
        Ok(())
    }

    /// Removes every record, and frees the memory and the disk.
    pub fn clear(&mut self) {
        for page in self.pages.drain(..) {
            if let Contents::Stored(extent) = page.contents {
                self.lease.share().disk().free(extent);
            }
        }
        (self.len, self.size, self.has_spilled) = (0, 0, false);
        self.lease.set(0);
    }

    /// Removes every record, for an owner that fills it again at once: a lone page is kept.
    #[inline]
    pub fn recycle(&mut self) {
        let [Page { contents: Contents::Resident(records), .. }] = &mut self.pages[..] else { return self.clear() };
        records.bytes.clear();
        records.starts.clear();
        (self.len, self.size, self.has_spilled) = (0, 0, false);
    }
}

impl Drop for Spool {
    fn drop(&mut self) {
        self.clear();
    }
}

/// Finds the records of a spool by number. It holds one page, so it is quick while the numbers stay close together.
#[derive(Default)]
pub struct Reader {
    page: usize,
    /// The serial of the extent that is in `records`.
    loaded: Option<u64>,
    records: Records,
}

impl Reader {
    /// The record with this number, which must exist.
    #[inline]
    pub fn get<'a>(&'a mut self, spool: &'a Spool, number: usize) -> Result<Record<'a>> {
        let starts_by = |page: usize| spool.pages.get(page).is_some_and(|page| page.first <= number);
        if !starts_by(self.page) || starts_by(self.page + 1) {
            self.page = spool.pages.partition_point(|page| page.first <= number) - 1;
        }
        let Page { first, contents } = &spool.pages[self.page];
        let records = match contents {
            Contents::Resident(records) => records,
            Contents::Stored(extent) => {
                if self.loaded != Some(extent.serial) {
                    self.records.load(extent, spool.share())?;
                    self.loaded = Some(extent.serial);
                }
                &self.records
            }
        };
        Ok(records.at(records.starts[number - first]))
    }
}
