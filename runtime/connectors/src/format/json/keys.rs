//! Matches the keys of an object with the fields of a row.

use std::collections::HashMap;

use flinkc_core::bytes;
use flinkc_functions::json::{Bookmark, Form, Json};

/// What an object has for a field.
#[derive(Clone, Copy, Debug)]
pub enum Found {
    Nothing,
    Value(Bookmark),
    /// Only this key, which differs from the name in letter case or punctuation.
    SimilarKey(Bookmark),
}

/// Which field a key is for.
#[derive(Clone, Copy, Debug)]
enum Match {
    Unknown,
    Exact(usize),
    Similar(usize),
}

pub struct Keys {
    exact: HashMap<Vec<u8>, usize>,
    similar: HashMap<Vec<u8>, usize>,
    /// The latest key at each position of an object. Most objects repeat them, and then need no look-up.
    recent: Vec<(Vec<u8>, Match)>,
    folded: Vec<u8>,
    found: Vec<Found>,
    /// That of the object that was last located.
    form: Option<Form>,
    /// A key of the object that was last located which is for no field.
    pub stray: Option<Bookmark>,
}

impl Keys {
    const RECENT_KEYS: usize = 4096;
    const RECENT_KEY_BYTES: usize = 256;

    pub fn new<'a>(names: impl IntoIterator<Item = &'a str> + Clone) -> Self {
        let names = || names.clone().into_iter().map(str::as_bytes);
        Self {
            exact: names().map(Vec::from).zip(0..).collect(),
            similar: names().map(|name| fold(name).collect()).zip(0..).collect(),
            recent: Vec::new(),
            folded: Vec::new(),
            found: vec![Found::Nothing; names().count()],
            form: None,
            stray: None,
        }
    }

    /// Finds each field in `object`. Of two equal keys the last counts.
    #[inline]
    pub fn locate(&mut self, object: Json<'_>) {
        if self.form.is_none() || self.form != object.form() {
            self.form = object.form();
            self.search(object);
        }
    }

    #[inline(never)]
    fn search(&mut self, object: Json<'_>) {
        self.found.fill(Found::Nothing);
        self.stray = None;
        for (position, (key, value)) in object.members().enumerate() {
            let matched = match self.recent.get(position) {
                Some((recent, matched)) if bytes::equal(recent, key.raw_content()) => *matched,
                _ => self.look_up(position, key),
            };
            match matched {
                Match::Exact(field) => self.found[field] = Found::Value(value.bookmark()),
                Match::Similar(field) if matches!(self.found[field], Found::Nothing) => {
                    self.found[field] = Found::SimilarKey(key.bookmark());
                }
                _ => self.stray = Some(key.bookmark()),
            }
        }
    }

    #[inline]
    pub fn found(&self, field: usize) -> Found {
        self.found[field]
    }

    /// Whether the object that was last located has no key that is even like a field's name.
    pub fn found_nothing(&self) -> bool {
        self.found.iter().all(|found| matches!(found, Found::Nothing))
    }

    /// The value of a field in the `object` that was last located.
    #[inline]
    pub fn value<'j>(&self, object: Json<'j>, field: usize) -> Option<Json<'j>> {
        if let Found::Value(value) = self.found[field] { Some(object.at(value)) } else { None }
    }

    #[inline(never)]
    fn look_up(&mut self, position: usize, key: Json<'_>) -> Match {
        let name = key.content();
        let matched = self.exact.get(&*name).map(|&field| Match::Exact(field)).unwrap_or_else(|| {
            self.folded.clear();
            self.folded.extend(fold(&name));
            self.similar.get(&self.folded).map_or(Match::Unknown, |&field| Match::Similar(field))
        });
        if position <= self.recent.len().min(Self::RECENT_KEYS) && key.raw().len() <= Self::RECENT_KEY_BYTES {
            if position == self.recent.len() {
                self.recent.push((Vec::new(), matched));
            }
            key.raw_content().clone_into(&mut self.recent[position].0);
            self.recent[position].1 = matched;
        }
        matched
    }
}

/// What `userId`, `user_id` and `USER ID` have in common.
fn fold(name: &[u8]) -> impl Iterator<Item = u8> {
    name.iter().filter(|byte| !matches!(byte, b'_' | b'-' | b' ')).map(u8::to_ascii_lowercase)
}
