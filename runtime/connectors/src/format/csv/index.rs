//! Finds the fields of many records at once, from bit masks of their delimiters, quotes and line ends.
//!
//! It follows RFC 4180 and stops short of anything else: an escape, a stray quote, a carriage return alone.

use super::Dialect;
use super::vectors::{BLOCK, Search, Vectors};

/// An index covers little enough that the text, and the rows made of it, stay in the processor's nearest cache.
const WINDOW_BYTES: usize = 16 << 10;
const RECORDS: usize = 256;
/// Positions are written in groups, whether they exist or not, which saves a branch that is hard to predict.
const GROUP: usize = 4;

/// The whole records at the start of some text.
pub struct Index {
    vectors: Vectors,
    delimiter: u8,
    quote: Option<u8>,
    escape: Option<u8>,
    /// The position before the first record, then that of every delimiter, CR and LF outside quotes.
    separators: Box<[u32; 1 + WINDOW_BYTES + 2 * BLOCK]>,
    /// Which of the separators each record follows. One more is the end of the last.
    records: Box<[u32; 1 + RECORDS + BLOCK]>,
    count: usize,
    /// How many groups hold the separators of most blocks, going by the last window.
    groups: usize,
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
            groups: 1,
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
    fn run(self, find: impl Fn(&[u8; BLOCK], [u8; 3]) -> u64) {
        let Self { index, window, start } = self;
        let Index { delimiter, quote, escape, groups, .. } = *index;
        let rare = [b'\r', quote.unwrap_or(b'\r'), escape.unwrap_or(b'\r')];
        let (separators, records) = (&mut *index.separators, &mut *index.records);
        separators[0] = (start as u32).wrapping_sub(1);
        let (mut found, mut count, mut at) = (0, 0, start as u32);
        let (mut quoting, mut follows_separator) = (Quoting::default(), 1);
        for block in window.as_chunks().0 {
            let mut line_ends = find(block, [b'\n'; 3]);
            let mut mask = line_ends | find(block, [delimiter; 3]);
            let mut faults = 0;
            if find(block, rare) != 0 || quoting.is_pending() {
                let [returns, quotes, escapes] =
                    [Some(b'\r'), quote, escape].map(|needle| needle.map_or(0, |needle| find(block, [needle; 3])));
                (mask, faults) = quoting.step(mask, follows_separator, [line_ends, returns, quotes]);
                faults |= escapes;
                // Only the records that end before the first fault count.
                line_ends &= mask & (faults ^ faults.wrapping_sub(1)) & !faults;
            }
            follows_separator = mask >> 63;

            let ends_here = line_ends.count_ones() as usize;
            for record in &mut records[count + 1..][..ends_here.max(1)] {
                *record = found + (mask & (line_ends ^ line_ends.wrapping_sub(1))).count_ones();
                line_ends &= line_ends.wrapping_sub(1);
            }
            count += ends_here;

            let here = mask.count_ones();
            let room = separators[found as usize + 1..][..BLOCK].as_chunks_mut::<GROUP>().0;
            for group in &mut room[..groups.max((here as usize).div_ceil(GROUP))] {
                for position in group {
                    *position = at + mask.trailing_zeros();
                    mask &= mask.wrapping_sub(1);
                }
            }
            (found, at) = (found + here, at + BLOCK as u32);
            if faults != 0 || count >= RECORDS {
                break;
            }
        }
        let blocks = (at as usize - start) / BLOCK;
        index.groups = ((5 * found as usize).div_ceil(4 * blocks.max(1))).div_ceil(GROUP).clamp(1, BLOCK / GROUP);
        (index.count, index.seen) = (count, quoting.seen);
    }
}

/// Follows quotes and carriage returns from block to block.
#[derive(Default)]
struct Quoting {
    /// What the last byte was: within quotes, a closing quote, or a carriage return outside quotes. Each is 0 or 1.
    inside: u64,
    closing: u64,
    carriage_return: u64,
    seen: Seen,
}

impl Quoting {
    #[inline(always)]
    fn is_pending(&self) -> bool {
        self.inside | self.closing | self.carriage_return != 0
    }

    /// The separators outside quotes, and the bytes at which the text breaks the rules.
    #[inline(always)]
    fn step(&mut self, marks: u64, follows_separator: u64, [line_feeds, returns, quotes]: [u64; 3]) -> (u64, u64) {
        // An opening quote is inside, and a closing one is not.
        let inside = [1, 2, 4, 8, 16, 32].iter().fold(quotes ^ self.inside, |mask, shift| mask ^ mask << shift);
        let (opening, closing) = (quotes & inside, quotes & !inside);
        let (separators, outer_returns) = ((marks | returns) & !inside, returns & !inside);
        let after_closing = closing << 1 | self.closing;
        let faults = opening & !(separators << 1 | follows_separator | after_closing)
            | after_closing & !(separators | opening)
            | (outer_returns << 1 | self.carriage_return) & !line_feeds;
        (self.inside, self.closing, self.carriage_return) = (inside >> 63, closing >> 63, outer_returns >> 63);
        self.seen.quotes |= quotes != 0;
        self.seen.doubled_quotes |= opening & after_closing != 0;
        self.seen.quoted_line_ends |= (line_feeds | returns) & inside != 0;
        self.seen.carriage_returns |= returns != 0;
        (separators, faults)
    }
}
