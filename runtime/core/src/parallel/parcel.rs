//! What one worker sends to a stage of another in one round, and the order in which the receiver goes through it.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::sync::Arc;

use crate::checkpoint::codec::{self, Codec};
use crate::error::{Error, Result};
use crate::row::Batch;
use crate::spill::create_nameless;

/// An event's place in its round: the tag of the event that caused it, then its number among those of that cause.
/// Sorted by their tags, events are in the order in which one thread would make them.
pub type Tag = Vec<u32>;

/// Something that happens on an exchange.
#[derive(Clone)]
pub struct Event {
    pub tag: Tag,
    pub exchange: usize,
    pub content: Content,
}

#[derive(Clone)]
pub enum Content {
    Rows(Batch),
    /// Keys with exported accumulators.
    Partials(Batch),
    Watermark(Option<i64>),
    End,
    /// For a whole stage: no input has rows ready.
    Pause,
    /// For a whole stage: a snapshot follows.
    Flush,
}

/// Events in order.
#[derive(Clone, Default)]
pub struct Parcel {
    /// The worker that gets it.
    pub to: usize,
    /// The stage that it is for.
    pub stage: usize,
    pub(crate) from: usize,
    /// The first events of a round that makes more than should be in memory, each after its length.
    overflow: Option<Arc<File>>,
    pub(crate) events: Vec<Event>,
}

crate::stored_structs!(Event { tag, exchange, content });

impl Codec for Content {
    fn write(&self, out: &mut Vec<u8>) {
        match self {
            Self::Rows(batch) => codec::write_variant(0, batch, out),
            Self::Partials(batch) => codec::write_variant(1, batch, out),
            Self::Watermark(watermark) => codec::write_variant(2, watermark, out),
            Self::End => out.push(3),
            Self::Pause => out.push(4),
            Self::Flush => out.push(5),
        }
    }

    fn read(input: &mut &[u8]) -> Option<Self> {
        match <u8 as Codec>::read(input)? {
            0 => Codec::read(input).map(Self::Rows),
            1 => Codec::read(input).map(Self::Partials),
            2 => Codec::read(input).map(Self::Watermark),
            3 => Some(Self::End),
            4 => Some(Self::Pause),
            5 => Some(Self::Flush),
            _ => None,
        }
    }
}

impl Codec for Parcel {
    fn write(&self, out: &mut Vec<u8>) {
        [self.to, self.stage, self.from].iter().for_each(|number| number.write(out));
        let mut overflow = self.read_overflow().unwrap_or_else(|error| error.throw());
        while let Some(event) = next_stored(&mut overflow).unwrap_or_else(|error| error.throw()) {
            codec::write_variant(1, &event, out);
        }
        self.events.iter().for_each(|event| codec::write_variant(1, event, out));
        out.push(0);
    }

    fn read(input: &mut &[u8]) -> Option<Self> {
        let mut parcel = Self::new(Codec::read(input)?, Codec::read(input)?, Codec::read(input)?);
        while let Some(event) = Codec::read(input)? {
            parcel.events.push(event);
        }
        Some(parcel)
    }
}

type Overflow = Option<BufReader<Arc<File>>>;

impl Parcel {
    pub(crate) fn new(to: usize, stage: usize, from: usize) -> Self {
        Self { to, stage, from, overflow: None, events: Vec::new() }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.events.is_empty() && self.overflow.is_none()
    }

    /// Moves its events to a temporary file.
    pub(crate) fn overflow(&mut self) -> Result<()> {
        for event in self.events.drain(..) {
            let file = match &mut self.overflow {
                Some(file) => file,
                none => none.insert(Arc::new(create_nameless(&std::env::temp_dir()).map_err(cannot_overflow)?)),
            };
            let bytes = codec::encode(&event);
            let parts = [&(bytes.len() as u64).to_le_bytes()[..], &bytes];
            parts.into_iter().try_for_each(|part| file.write_all(part)).map_err(cannot_overflow)?;
        }
        Ok(())
    }

    fn read_overflow(&self) -> Result<Overflow> {
        let rewound = |mut file: Arc<File>| file.rewind().map(|()| BufReader::new(file));
        self.overflow.clone().map(rewound).transpose().map_err(cannot_overflow)
    }
}

fn next_stored(overflow: &mut Overflow) -> Result<Option<Event>> {
    let Some(file) = overflow else { return Ok(None) };
    if file.fill_buf().map_err(cannot_overflow)?.is_empty() {
        *overflow = None;
        return Ok(None);
    }
    let mut length = [0; 8];
    file.read_exact(&mut length).map_err(cannot_overflow)?;
    let mut bytes = vec![0; u64::from_le_bytes(length) as usize];
    file.read_exact(&mut bytes).map_err(cannot_overflow)?;
    codec::decode(&bytes).map(Some)
}

fn cannot_overflow(cause: io::Error) -> Error {
    let folder = std::env::temp_dir();
    Error::new(format!("cannot keep rows for another worker in {}: {cause}", folder.display()))
        .with_help("set TMPDIR to a writable folder with free space")
}

/// The events of several parcels by their tags, and then by their senders. Those of one parcel keep their order.
pub struct Merge {
    lanes: Vec<Lane>,
    heads: BinaryHeap<Reverse<(Tag, usize, usize)>>,
}

struct Lane {
    from: usize,
    overflow: Overflow,
    events: std::vec::IntoIter<Event>,
    /// Its next event, whose tag is in the heap.
    head: Option<Event>,
}

impl Merge {
    pub fn new(parcels: Vec<Parcel>) -> Result<Self> {
        let mut merge = Self { lanes: Vec::new(), heads: BinaryHeap::new() };
        for parcel in parcels {
            let overflow = parcel.read_overflow()?;
            merge.lanes.push(Lane { from: parcel.from, overflow, events: parcel.events.into_iter(), head: None });
            merge.advance(merge.lanes.len() - 1)?;
        }
        Ok(merge)
    }

    /// The next event, with its sender.
    pub fn pop(&mut self) -> Result<Option<(usize, Event)>> {
        let Some(Reverse((tag, from, lane))) = self.heads.pop() else { return Ok(None) };
        Ok(self.advance(lane)?.map(|event| (from, Event { tag, ..event })))
    }

    /// Gives a lane its next head, and returns the former.
    fn advance(&mut self, position: usize) -> Result<Option<Event>> {
        let lane = &mut self.lanes[position];
        let mut next = next_stored(&mut lane.overflow)?.or_else(|| lane.events.next());
        self.heads.extend(next.as_mut().map(|next| Reverse((std::mem::take(&mut next.tag), lane.from, position))));
        Ok(std::mem::replace(&mut lane.head, next))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn events_merge_by_tag_from_memory_files_and_bytes() {
        let parcel = |from: usize, tags: &[&[u32]]| {
            let event = |tag: &&[u32]| Event { tag: tag.to_vec(), exchange: 0, content: Content::End };
            Parcel { events: tags.iter().map(event).collect(), ..Parcel::new(0, 1, from) }
        };
        let mut first = parcel(1, &[&[0, 0], &[0, 2]]);
        first.overflow().unwrap();
        first.events = parcel(1, &[&[3]]).events;
        let sent: Parcel = codec::decode(&codec::encode(&first)).unwrap();
        for first in [first, sent] {
            let mut merge = Merge::new(vec![first, parcel(0, &[&[0, 2], &[0, 2, 5], &[1]])]).unwrap();
            let order =
                std::iter::from_fn(|| merge.pop().unwrap()).map(|(from, event)| format!("{from}{:?}", event.tag));
            assert_eq!(order.collect::<String>(), "1[0, 0]0[0, 2]1[0, 2]0[0, 2, 5]0[1]1[3]");
        }
    }
}
