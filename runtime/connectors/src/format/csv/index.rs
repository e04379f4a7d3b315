//! Finds the fields of many records at once, from bit masks of their delimiters, quotes and line ends.
//!
//! It follows RFC 4180 and stops short of anything else: an escape, a stray quote, a carriage return alone.

use super::Dialect;
use super::vectors::{BLOCK, Instructions, Search, Vectors};

/// An index covers little enough that the text, and the rows made of it, stay in the processor's nearest cache.
const WINDOW_BYTES: usize = 16 << 10;
const RECORDS: usize = 256;

type Separators = [u32; WINDOW_BYTES + BLOCK];
type Records = [u32; 2 * RECORDS];

/// The whole records at the start of some text.
pub struct Index {
    vectors: Vectors,
    delimiter: u8,
    quote: Option<u8>,
    escape: Option<u8>,
    /// The position before the first record, then that of every delimiter, CR and LF outside quotes.
    separators: Box<Separators>,
    /// Which of the separators each record follows. One more is the end of the last.
    records: Box<Records>,
    count: usize,
    /// In the last window.
    separators_per_block: usize,
    pub seen: Seen,
}

/// What the indexed text may have.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Seen {
    pub quotes: bool,
    pub doubled_quotes: bool,
    pub quoted_line_ends: bool,
    pub carriage_returns: bool,
}

impl Index {
    /// An empty index, unless the dialect's delimiter or quote is longer than a byte.
    pub fn new(Dialect { delimiter, quote, escape, .. }: &Dialect, vectors: Vectors) -> Option<Self> {
        (delimiter.len == 1 && quote.len <= 1).then(|| Self {
            vectors,
            delimiter: delimiter.utf8[0],
            quote: quote.bytes().first().copied(),
            escape: escape.bytes().first().copied(),
            separators: Box::new([0; _]),
            records: Box::new([0; _]),
            count: 0,
            separators_per_block: 0,
            seen: Seen::default(),
        })
    }

    /// Indexes the records from `start` on.
    pub fn build(&mut self, bytes: &[u8], start: usize) {
        self.vectors.run(Build { index: self, window: &bytes[start..bytes.len().min(start + WINDOW_BYTES)], start });
    }

    /// Forgets the records.
    pub fn clear(&mut self) {
        self.count = 0;
    }

    /// A name for each record, and for the place after the last.
    #[inline]
    pub fn records(&self) -> &[u32] {
        &self.records[..=self.count]
    }

    /// At the index that is a record's name, the separator before this field of it. The one after it follows.
    #[inline]
    pub fn around(&self, field: usize) -> &[u32] {
        &self.separators[field..]
    }

    /// Where a field of a record starts. It ends just before the next field or record does.
    #[inline(always)]
    pub fn start(&self, record: u32, field: usize) -> u32 {
        self.separators[record as usize + field].wrapping_add(1)
    }
}

struct Build<'a> {
    index: &'a mut Index,
    window: &'a [u8],
    start: usize,
}

impl Search for Build<'_> {
    #[inline(always)]
    fn run(self, cpu: impl Instructions) {
        match self.index.separators_per_block {
            ..=3 => self.run_with::<4>(cpu),
            4..=6 => self.run_with::<8>(cpu),
            _ => self.run_with::<12>(cpu),
        }
    }
}

impl Build<'_> {
    /// Most text has no quote or carriage return, so a lighter loop runs until it meets one.
    #[inline(always)]
    fn run_with<const AHEAD: usize>(self, cpu: impl Instructions) {
        let Self { index, window, start } = self;
        let Index { delimiter, quote, escape, .. } = *index;
        index.separators[0] = (start as u32).wrapping_sub(1);
        let mut lists = Lists {
            separators: &mut index.separators,
            records: &mut index.records,
            found: 0,
            count: 0,
            at: start as u32,
        };
        let rare = [b'\r', quote.unwrap_or(b'\r'), escape.unwrap_or(b'\r')];
        let mut blocks = window.as_chunks().0;
        while let [block, rest @ ..] = blocks
            && lists.count < RECORDS
            && cpu.find(block, rare) == 0
        {
            let line_feeds = cpu.find(block, [b'\n']);
            lists.add::<AHEAD>(line_feeds | cpu.find(block, [delimiter]), line_feeds);
            blocks = rest;
        }
        let follows_separator = lists.separators[lists.found].wrapping_add(1) == lists.at;
        let mut quoting = Quoting { separator: follows_separator.into(), ..Quoting::default() };
        while let [block, rest @ ..] = blocks
            && lists.count < RECORDS
        {
            let (line_feeds, returns) = (cpu.find(block, [b'\n']), cpu.find(block, [b'\r']));
            let quotes = if let Some(quote) = quote { cpu.find(block, [quote]) } else { 0 };
            let escapes = if let Some(escape) = escape { cpu.find(block, [escape]) } else { 0 };
            let (separators, faults) =
                quoting.step(cpu.find(block, [delimiter]), [line_feeds, returns], quotes, cpu.parity(quotes));
            let faults = faults | escapes;
            // Only the records that end before the first fault count.
            lists.add::<AHEAD>(separators, line_feeds & separators & !faults & faults.wrapping_sub(1));
            blocks = if faults == 0 { rest } else { &[] };
        }
        index.separators_per_block = lists.found * BLOCK / (lists.at as usize - start).max(1);
        (index.count, index.seen) = (lists.count, quoting.seen());
    }
}

/// The lists of an index that is being built, and their lengths after the first entry.
struct Lists<'a> {
    separators: &'a mut Separators,
    records: &'a mut Records,
    found: usize,
    count: usize,
    /// Where the next block starts.
    at: u32,
}

impl Lists<'_> {
    /// Adds a block. One record and `AHEAD` separators are written whether they exist or not, which saves branches that
    /// are hard to predict.
    #[inline(always)]
    fn add<const AHEAD: usize>(&mut self, mut separators: u64, mut line_ends: u64) {
        let mut record = self.count;
        self.count += line_ends.count_ones() as usize;
        loop {
            record += 1;
            let through_end = line_ends ^ line_ends.wrapping_sub(1);
            self.records[record % self.records.len()] = self.found as u32 + (separators & through_end).count_ones();
            line_ends &= line_ends.wrapping_sub(1);
            if line_ends == 0 {
                break;
            }
        }
        let mut next = self.found + 1;
        self.found += separators.count_ones() as usize;
        loop {
            for position in &mut self.separators[next..next + AHEAD] {
                *position = self.at + separators.trailing_zeros();
                separators &= separators.wrapping_sub(1);
            }
            if separators == 0 {
                break;
            }
            next += AHEAD;
        }
        self.at += BLOCK as u32;
    }
}

/// Follows quotes and carriage returns from block to block.
#[derive(Default)]
struct Quoting {
    /// All ones within quotes.
    inside: u64,
    /// 1 if the last byte was a separator, a closing quote, or a carriage return outside quotes.
    separator: u64,
    closing: u64,
    carriage_return: u64,
    /// The bits of all blocks so far, for each part of [`Seen`].
    seen: [u64; 4],
}

impl Quoting {
    /// The separators outside quotes, and the bytes at which the text breaks the rules.
    #[inline(always)]
    fn step(&mut self, delimiters: u64, [line_feeds, returns]: [u64; 2], quotes: u64, parity: u64) -> (u64, u64) {
        // An opening quote is inside, and a closing one is not.
        let inside = parity ^ self.inside;
        let (opening, closing) = (quotes & inside, quotes & !inside);
        let (separators, outer_returns) = ((delimiters | line_feeds | returns) & !inside, returns & !inside);
        let after_closing = closing << 1 | self.closing;
        let faults = opening & !(separators << 1 | self.separator | after_closing)
            | after_closing & !(separators | opening)
            | (outer_returns << 1 | self.carriage_return) & !line_feeds;
        self.inside = ((inside as i64) >> 63) as u64;
        (self.separator, self.closing, self.carriage_return) = (separators >> 63, closing >> 63, outer_returns >> 63);
        let seen = [quotes, opening & after_closing, (line_feeds | returns) & inside, returns];
        self.seen = std::array::from_fn(|part| self.seen[part] | seen[part]);
        (separators, faults)
    }

    fn seen(&self) -> Seen {
        let [quotes, doubled_quotes, quoted_line_ends, carriage_returns] = self.seen.map(|bits| bits != 0);
        Seen { quotes, doubled_quotes, quoted_line_ends, carriage_returns }
    }
}
