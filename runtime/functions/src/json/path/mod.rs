//! JSON paths, in the dialect of Jayway JsonPath, which Flink uses.

mod filter;
mod grammar;
mod method;

use std::cell::Cell;

use flinkc_core::error::quoted;
use flinkc_core::row::check_size;
use flinkc_core::{Context, Error, Result};

use self::filter::Condition;
use self::method::Method;
use super::node::{Json, Shape};
use super::parser::{Malformed, with_parser};
use crate::declaration::Prepare;

/// A path with its mode. As in Flink, one that is not valid is no error by itself: it sets off `ON ERROR`.
pub struct Path {
    text: String,
    is_lax: bool,
    route: Result<Route, String>,
    has_warned: Cell<bool>,
}

struct Route {
    steps: Vec<Step>,
    method: Option<Method>,
}

enum Step {
    /// `.name` or `['name']`.
    Member(String),
    /// `['a', 'b']`.
    Members(Vec<String>),
    /// `['a', 'b']` at the end of a path, where it makes one object.
    Pick(Vec<String>),
    /// `[0]` or `[0, -1]`.
    Elements(Vec<i64>),
    /// `[from:to:step]`.
    Slice(Option<i64>, Option<i64>, usize),
    /// `*`.
    All,
    /// `..`: the value itself, and every array and object inside it.
    Descendants,
    /// `[?(condition)]`.
    Filter(Condition),
}

/// Why a path gives no value.
pub(super) enum Miss {
    /// Nothing is there, in lax mode. This sets off `ON EMPTY`, and all others `ON ERROR`.
    Empty,
    NotFound,
    InvalidPath,
    Malformed(Malformed),
    /// What the path found does not suit. The text ends the sentence "the path ...".
    Unfit(&'static str),
    /// This stops the job, whatever the clauses say.
    OverLimit(Error),
}

/// Takes each match.
type Visit<'v> = dyn FnMut(Json<'_>) -> Result<(), Miss> + 'v;

impl Prepare for Path {
    fn prepare(text: &str) -> Result<Self> {
        let (is_lax, rest) = match text.trim_start().split_once(char::is_whitespace) {
            Some((mode, rest)) if mode.eq_ignore_ascii_case("lax") => (true, rest),
            Some((mode, rest)) if mode.eq_ignore_ascii_case("strict") => (false, rest),
            _ => (false, text),
        };
        Ok(Self { text: text.into(), is_lax, route: grammar::parse(rest.trim()), has_warned: Cell::new(false) })
    }
}

impl Path {
    /// Applies `then` to what the path finds in `document`. A path that can have several matches finds an array.
    pub(super) fn find<R>(
        &self,
        cx: &Context,
        document: &[u8],
        then: impl FnOnce(Json<'_>) -> Result<R, Miss>,
    ) -> Result<R, Miss> {
        if self.route.is_err() && !self.has_warned.replace(true) {
            cx.environment().warn(self.explain(Miss::InvalidPath, document).message());
        }
        let finish = |found: Option<Json<'_>>| match found {
            Some(found) if found.shape() != Shape::Null => then(found),
            _ => Err(self.empty_or(Miss::NotFound)),
        };
        with_parser(|parser| {
            let root = parser.parse_prefix(document).map_err(|malformed| self.empty_or(Miss::Malformed(malformed)))?;
            if root.is_scalar() && root.shape() != Shape::String && !is_delimited(document, root.end()) {
                return Err(self.empty_or(Miss::NotFound));
            }
            let route = self.route.as_ref().map_err(|_| Miss::InvalidPath)?;
            if root.shape() == Shape::Null {
                return Err(Miss::NotFound);
            }
            if route.method.is_none() && route.steps.iter().all(Step::is_simple) {
                return finish(follow(root, &route.steps));
            }
            let matches = cx.try_build(|out| route.gather(root, self.is_lax, out))?;
            with_parser(|parser| finish(parser.parse_prefix(matches).ok()))
        })
    }

    /// In lax mode, what is missing or unfit counts as empty.
    pub(super) fn empty_or(&self, miss: Miss) -> Miss {
        if self.is_lax { Miss::Empty } else { miss }
    }

    #[cold]
    pub(super) fn explain(&self, miss: Miss, document: &[u8]) -> Error {
        let path = quoted(&self.text);
        match (miss, &self.route) {
            (_, Err(fault)) => Error::new(format!("the JSON path {path} is not valid, so it finds nothing: {fault}")),
            (Miss::Malformed(malformed), _) => malformed.error(document),
            (Miss::OverLimit(error), _) => error,
            (Miss::Unfit(problem), _) => Error::new(format!("the JSON path {path} {problem} in {}", quoted(document))),
            _ => Error::new(format!("the JSON path {path} finds no value in {}", quoted(document))),
        }
    }
}

/// Flink ignores what follows a document, but a bare number or word must end first: `12:30` is no document.
fn is_delimited(document: &[u8], end: usize) -> bool {
    document.get(end).is_none_or(u8::is_ascii_whitespace)
}

impl Route {
    /// Appends the result as text, or nothing if there is none.
    fn gather(&self, root: Json<'_>, is_lax: bool, out: &mut Vec<u8>) -> Result<(), Miss> {
        let fans_out = self.steps.iter().any(Step::fans_out);
        // After `..` a method takes all matches together, and otherwise each on its own.
        let descends = self.steps.iter().any(|step| matches!(step, Step::Descendants));
        let (on_each, on_all) = if descends { (None, self.method) } else { (self.method, None) };
        out.extend(fans_out.then_some(b'['));
        let first = out.len();
        let mut append = |found: Json<'_>| {
            out.extend((out.len() > first).then_some(b','));
            match on_each {
                Some(method) => method.apply(found, out)?,
                None => out.extend_from_slice(found.raw()),
            }
            check_size(out.len()).map_err(Miss::OverLimit)
        };
        walk(root, root, &self.steps, !is_lax, &mut append)?;
        out.extend(fans_out.then_some(b']'));
        let Some(method) = on_all else { return Ok(()) };
        let matches = std::mem::take(out);
        with_parser(|parser| method.apply_to_all(parser.parse_prefix(&matches).map_err(Miss::Malformed)?, out))
    }
}

impl Step {
    fn is_simple(&self) -> bool {
        !self.fans_out() && !matches!(self, Self::Pick(_))
    }

    fn fans_out(&self) -> bool {
        match self {
            Self::Member(_) | Self::Pick(_) => false,
            Self::Elements(indexes) => indexes.len() > 1,
            _ => true,
        }
    }
}

/// The value at the end of simple steps.
fn follow<'a>(from: Json<'a>, steps: &[Step]) -> Option<Json<'a>> {
    steps.iter().try_fold(from, |json, step| match step {
        Step::Member(name) => json.member(name),
        Step::Elements(indexes) => element(json, indexes[0]),
        _ => None,
    })
}

/// A negative index counts from the end.
fn element(array: Json<'_>, index: i64) -> Option<Json<'_>> {
    let mut elements = (array.shape() == Shape::Array).then(|| array.children())?;
    let index = if index < 0 { index + elements.clone().count() as i64 } else { index };
    elements.nth(usize::try_from(index).ok()?)
}

/// Visits each match. If `is_required`, a step that does not apply is an error, until the path fans out.
fn walk(root: Json<'_>, json: Json<'_>, steps: &[Step], is_required: bool, visit: &mut Visit<'_>) -> Result<(), Miss> {
    let Some((step, rest)) = steps.split_first() else { return visit(json) };
    let mut go_on = |json: Json<'_>| walk(root, json, rest, is_required && !step.fans_out(), visit);
    let absent = if is_required { Err(Miss::NotFound) } else { Ok(()) };
    match (step, json.shape()) {
        (Step::Member(name), _) => json.member(name).map_or(absent, go_on),
        (Step::Members(names), Shape::Object) => names.iter().filter_map(|name| json.member(name)).try_for_each(go_on),
        (Step::Pick(names), Shape::Object) => {
            let picked = json.members().filter(|(key, _)| names.iter().any(|name| *name == key.text()));
            let members: Vec<_> = picked.map(|(key, value)| [key.raw(), value.raw()].join(&b':')).collect();
            let object = [b"{", &members.join(&b',')[..], b"}"].concat();
            with_parser(|parser| go_on(parser.parse_prefix(&object).map_err(Miss::Malformed)?))
        }
        (Step::Elements(indexes), Shape::Array) => {
            indexes.iter().filter_map(|&index| element(json, index)).try_for_each(go_on)
        }
        (&Step::Slice(from, to, stride), Shape::Array) => {
            let length = json.children().count() as i64;
            let bound = |index: i64| (if index < 0 { index + length } else { index }).clamp(0, length) as usize;
            let slice = json.children().take(bound(to.unwrap_or(length))).skip(bound(from.unwrap_or(0)));
            slice.step_by(stride).try_for_each(go_on)
        }
        (Step::All, _) => json.values().try_for_each(go_on),
        (Step::Descendants, _) => match rest {
            // An object in an array would otherwise be tested twice: as an element, and as itself.
            [Step::Filter(_), ..] => json.containers().filter(|it| it.shape() == Shape::Object).try_for_each(go_on),
            _ => json.containers().try_for_each(go_on),
        },
        (Step::Filter(condition), shape @ (Shape::Array | Shape::Object)) => {
            let mut test =
                |json| if condition.holds(root, json).map_err(Miss::OverLimit)? { go_on(json) } else { Ok(()) };
            if shape == Shape::Array { json.children().try_for_each(test) } else { test(json) }
        }
        _ => absent,
    }
}
