//! An entry as self-contained bytes, which can be stored, sent, or merged into another entry.
//!
//! The bytes start with the slots, so a plain value is where it is in the entry. In place of a collection's handle
//! stands the position of its first item, or 0. An item is the position of the next, the number of its copies, the
//! lengths of its key and its value, then those two.

use super::{Collection, Entry, SlotMove, StateLayout};
use crate::error::{Error, Result};
use crate::row::{self, Scalar};

const COPIES: usize = 4;
const KEY_LENGTH: usize = 12;
const VALUE_LENGTH: usize = 16;
const KEY: usize = 20;

/// The bytes that [`Entry::export`] wrote.
#[derive(Clone, Copy, Debug)]
pub struct Exported<'a>(pub &'a [u8]);

/// One value of an exported collection.
#[derive(Clone, Copy, Debug)]
pub struct Item<'a> {
    /// Its sort key in an ordered map, its tally in a tallied multiset, and otherwise nothing.
    pub key: &'a [u8],
    /// The value. That of an object is what [`super::Object::save`] gave.
    pub value: &'a [u8],
    /// How many times the collection holds it.
    pub copies: u64,
    /// The position of the next item, or 0.
    pub next: u32,
}

impl<'a> Exported<'a> {
    /// The items of the collection whose slot is `at`, in its own order.
    pub fn items(self, at: usize) -> impl Iterator<Item = Item<'a>> {
        let item_at = move |position: u32| (position != 0).then(|| self.item(position));
        std::iter::successors(item_at(row::get(self.0, at)), move |item| item_at(item.next))
    }

    /// The same entry under another layout. `moves` say where each kept range of its slots goes.
    pub(super) fn rearranged(self, to: &StateLayout, moves: &[SlotMove]) -> Result<Vec<u8>> {
        let mut out = vec![0; to.size];
        moves.iter().for_each(|moved| moved.apply(self.0, &mut out));
        for &(at, _) in &to.collections {
            let Some(from) = moves.iter().find_map(|moved| moved.origin_of(at)) else { continue };
            let mut chain = Chain { out: &mut out, link: at };
            self.items(from).try_for_each(|item| chain.add(item.key, item.value, item.copies))?;
        }
        Ok(out)
    }

    /// The item at a position.
    #[inline]
    pub fn item(self, position: u32) -> Item<'a> {
        let bytes = &self.0[position as usize..];
        let length = |at| row::get::<u32>(bytes, at) as usize;
        let (key, rest) = bytes[KEY..].split_at(length(KEY_LENGTH));
        Item { key, value: &rest[..length(VALUE_LENGTH)], copies: row::get(bytes, COPIES), next: row::get(bytes, 0) }
    }
}

impl Entry<'_> {
    /// Replaces the contents of `out` with all that this entry holds.
    pub fn export(&self, layout: &StateLayout, out: &mut Vec<u8>) -> Result<()> {
        out.clear();
        out.extend_from_slice(self.slots);
        for &(at, collection) in layout.collections.iter().filter(|(at, _)| !self.is_empty(*at)) {
            let mut chain = Chain { out, link: at };
            match collection {
                Collection::Value => chain.add(&[], self.value(at).unwrap_or_default(), 1),
                Collection::Object => chain.add(&[], &self.save_object(at)?, 1),
                Collection::OrderedMap => {
                    self.ordered_from(at, 0).try_for_each(|(key, value, copies)| chain.add(key, value, copies))
                }
                _ => self.members(at).try_for_each(|(payload, copies)| {
                    let (prefix, value) = payload.split_at(collection.prefix());
                    chain.add(prefix, value, copies)
                }),
            }?;
        }
        Ok(())
    }
}

/// Appends the items of one collection.
struct Chain<'a> {
    out: &'a mut Vec<u8>,
    /// Where the position of the next item goes.
    link: usize,
}

impl Chain<'_> {
    fn add(&mut self, key: &[u8], value: &[u8], copies: u64) -> Result<()> {
        let position = self.out.len();
        u32::try_from(position + KEY + key.len() + value.len())
            .map_err(|_| Error::new("the state of one key is over its limit of 4 GiB").with_help("use a finer key"))?;
        (position as u32).write(&mut self.out[self.link..]);
        let [key_length, value_length] = [key, value].map(|part| (part.len() as u32).to_le_bytes());
        for part in [&[0; COPIES][..], &copies.to_le_bytes(), &key_length, &value_length, key, value] {
            self.out.extend_from_slice(part);
        }
        self.link = position;
        Ok(())
    }
}
