//! A view of parsed JSON.

use std::borrow::Cow;
use std::convert::Infallible;
use std::num::NonZeroU64;
use std::ops::Range;

use flinkc_core::room;
use flinkc_core::value::as_text;
use smallvec::SmallVec;

use super::encode::{compare_names, write_list, write_name};
use super::number::Floats;
use super::string::{unescape, write_string};

/// Where a value or key lies in the text. The tokens of what an array or object holds follow its own.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Token {
    pub start: u32,
    pub end: u32,
    /// The number of tokens from this one to the next that is not inside it.
    extent: u32,
    has_escapes: bool,
}

impl Token {
    #[inline(always)]
    pub(super) fn new(range: Range<usize>, extent: usize, has_escapes: bool) -> Self {
        Self { start: range.start as u32, end: range.end as u32, extent: extent as u32, has_escapes }
    }

    /// The same, so much later in a text.
    #[inline(always)]
    pub(super) fn moved(self, distance: u32) -> Self {
        Self { start: self.start.wrapping_add(distance), end: self.end.wrapping_add(distance), ..self }
    }
}

/// What a JSON value is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "named as in JSON")]
pub enum Shape {
    Null,
    Boolean,
    Number,
    String,
    Array,
    Object,
}

/// A value in a parsed document. It decodes nothing until it is asked to.
#[derive(Clone, Copy, Debug)]
pub struct Json<'a> {
    text: &'a [u8],
    tokens: &'a [Token],
    index: usize,
    /// The number of the mould that the document fits.
    mould: Option<NonZeroU64>,
}

/// Names a value of a document without borrowing it: see [`Json::at`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Bookmark(pub(super) u32);

/// Values from one [`super::SeriesParser`] that have the same form have the same keys, under the same bookmarks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Form(NonZeroU64, usize);

impl<'a> Json<'a> {
    #[inline]
    pub(super) fn new(text: &'a [u8], tokens: &'a [Token], mould: Option<NonZeroU64>) -> Self {
        Self { text, tokens, index: 0, mould }
    }

    /// Its form, if its document is one of many that are alike.
    #[inline]
    pub fn form(self) -> Option<Form> {
        self.mould.map(|mould| Form(mould, self.index))
    }

    /// Those of the whole document.
    pub(super) fn tokens(self) -> &'a [Token] {
        self.tokens
    }

    /// What it is.
    #[inline]
    pub fn shape(self) -> Shape {
        match self.text[self.token().start as usize] {
            b'"' => Shape::String,
            b'{' => Shape::Object,
            b'[' => Shape::Array,
            b'n' => Shape::Null,
            b't' | b'f' => Shape::Boolean,
            _ => Shape::Number,
        }
    }

    /// Whether it is neither an array nor an object.
    #[inline]
    pub fn is_scalar(self) -> bool {
        !matches!(self.shape(), Shape::Array | Shape::Object)
    }

    /// Its text, as it is written.
    #[inline]
    pub fn raw(self) -> &'a [u8] {
        &self.text[self.token().start as usize..self.end()]
    }

    /// The text of the whole document.
    #[inline]
    pub fn document(self) -> &'a [u8] {
        self.text
    }

    /// The offset in the document where it ends.
    #[inline]
    pub fn end(self) -> usize {
        self.token().end as usize
    }

    /// A name for it.
    #[inline]
    pub fn bookmark(self) -> Bookmark {
        Bookmark(self.index as u32)
    }

    /// Another value of the same document.
    #[inline]
    pub fn at(self, bookmark: Bookmark) -> Self {
        Self { index: bookmark.0 as usize, ..self }
    }

    /// What lies between the quotes of a string, escapes and all.
    #[inline]
    pub fn raw_content(self) -> &'a [u8] {
        &self.text[self.token().start as usize + 1..self.end() - 1]
    }

    /// Appends the content of a string.
    #[inline(always)]
    pub fn write_content(self, out: &mut Vec<u8>) {
        let text = self.raw_content();
        if self.token().has_escapes {
            unescape(out, text)
        } else {
            room::fill(
                out,
                text.len(),
                #[inline(always)]
                |room| room.bytes(text),
            )
        }
    }

    /// The content of a string.
    #[inline]
    pub fn content(self) -> Cow<'a, [u8]> {
        if !self.token().has_escapes {
            return Cow::Borrowed(self.raw_content());
        }
        let mut content = Vec::new();
        self.write_content(&mut content);
        Cow::Owned(content)
    }

    /// The elements of an array, or the keys and values of an object in turn. A scalar has none.
    #[inline]
    pub fn children(self) -> impl Iterator<Item = Self> + Clone {
        let (mut index, end) = (self.index + 1, self.index + self.token().extent as usize);
        std::iter::from_fn(move || {
            let child = (index < end).then_some(Self { index, ..self })?;
            index += child.token().extent as usize;
            Some(child)
        })
    }

    /// The keys and values of an object.
    #[inline]
    pub fn members(self) -> impl Iterator<Item = (Self, Self)> + Clone {
        let (mut index, end) = (self.index + 1, self.index + self.token().extent as usize);
        std::iter::from_fn(move || {
            let (key, value) =
                (index + 1 < end).then_some((Self { index, ..self }, Self { index: index + 1, ..self }))?;
            index += 1 + value.token().extent as usize;
            Some((key, value))
        })
    }

    /// The elements of an array, or the values of an object.
    pub(super) fn values(self) -> impl Iterator<Item = Self> + Clone {
        let keys = usize::from(self.shape() == Shape::Object);
        self.children().skip(keys).step_by(1 + keys)
    }

    /// It and all inside it that are arrays or objects, in the order of the text.
    pub(super) fn containers(self) -> impl Iterator<Item = Self> {
        let inside = self.index..self.index + self.token().extent as usize;
        inside.map(move |index| Self { index, ..self }).filter(|json| !json.is_scalar())
    }

    /// The value of the last member with this name, if it is an object that has one.
    pub fn member(self, name: &str) -> Option<Self> {
        let members = (self.shape() == Shape::Object).then(|| self.members())?;
        members.filter(|(key, _)| *key.content() == *name.as_bytes()).last().map(|(_, value)| value)
    }

    /// Appends it without spaces, and with its members in their written order.
    pub fn write_compact(self, out: &mut Vec<u8>, floats: Floats) {
        let Ok(()) = self.write(out, floats, false);
    }

    /// Appends it as the JSON functions do: without spaces, and with sorted members, where the last of a name counts.
    pub(super) fn write_canonical(self, out: &mut Vec<u8>) {
        let Ok(()) = self.write(out, Floats::Exact, true);
    }

    fn write(self, out: &mut Vec<u8>, floats: Floats, sorts: bool) -> Result<(), Infallible> {
        match self.shape() {
            Shape::Array => write_list(out, *b"[]", self.children(), |out, item| item.write(out, floats, sorts))?,
            Shape::Object => write_list(out, *b"{}", &self.keys(sorts), |out, &key| {
                write_name(out, &self.at(key).text());
                self.at(Bookmark(key.0 + 1)).write(out, floats, sorts)
            })?,
            Shape::Number => floats.write(out, self.raw()),
            Shape::String if self.token().has_escapes => write_string(out, &self.text()),
            _ => out.extend_from_slice(self.raw()),
        }
        Ok(())
    }

    fn keys(self, sorts: bool) -> SmallVec<[Bookmark; 16]> {
        let mut keys: SmallVec<_> = self.members().map(|(key, _)| key.bookmark()).collect();
        if sorts {
            let compare = |a: Bookmark, b: Bookmark| compare_names(&self.at(a).text(), &self.at(b).text());
            keys.sort_unstable_by(|&a, &b| compare(a, b).then(b.cmp(&a)));
            keys.dedup_by(|a, b| compare(*a, *b).is_eq());
        }
        keys
    }

    /// The content of a string, with U+FFFD for whatever is not UTF-8.
    pub fn text(self) -> Cow<'a, str> {
        match as_text(self.raw_content()) {
            Some(text) if !self.token().has_escapes => Cow::Borrowed(text),
            _ => String::from_utf8_lossy(&self.content()).into_owned().into(),
        }
    }

    #[inline]
    pub(super) fn token(self) -> Token {
        self.tokens[self.index]
    }
}
