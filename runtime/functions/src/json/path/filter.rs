//! The conditions of a path, as in `$.lines[?(@.qty > 2)]`.

use std::borrow::Cow;
use std::cmp::Ordering;

use flinkc_core::Result;
use flinkc_core::types::Decimal;
use flinkc_core::value::as_text;

use super::{Step, follow};
use crate::json::node::{Json, Shape};
use crate::regexp::pattern::Pattern;

pub enum Condition {
    Any(Vec<Condition>),
    All(Vec<Condition>),
    Not(Box<Condition>),
    Exists(Operand),
    Compare(Operand, Comparison, Operand),
    In(Operand, Vec<Operand>),
    /// An array has the element, or a string has the substring.
    Contains(Operand, Operand),
    /// The pattern matches all of a string.
    Matches(Operand, Pattern),
}

#[derive(Clone, Copy)]
pub enum Comparison {
    /// A number equals a string that spells it.
    Equal,
    Identical,
    Order(fn(Ordering) -> bool),
}

pub enum Operand {
    Literal(Item<'static>),
    /// Simple steps from `$` or `@`, and perhaps `.length()`.
    Path {
        from_root: bool,
        steps: Vec<Step>,
        length: bool,
    },
}

/// The value of an operand.
#[derive(Clone)]
pub enum Item<'a> {
    /// `true`, `false` or `null`.
    Word(&'a [u8]),
    Number(Number),
    Text(Cow<'a, str>),
    Container(&'a [u8]),
}

/// Exact where it fits, so that long identifiers compare correctly.
#[derive(Clone, Copy)]
pub struct Number(Option<Decimal>, f64);

impl Number {
    pub fn parse(text: &str) -> Option<Self> {
        Some(Self(text.parse().ok(), text.parse().ok()?))
    }

    fn compare(self, other: Self) -> Option<Ordering> {
        self.0.zip(other.0).map_or(self.1.partial_cmp(&other.1), |(a, b)| Some(a.cmp(&b)))
    }
}

impl Condition {
    pub fn holds<'a>(&'a self, root: Json<'a>, current: Json<'a>) -> Result<bool> {
        let item = |operand: &'a Operand| operand.item(root, current);
        let compare =
            |a, comparison: Comparison, b| item(a).zip(item(b)).is_some_and(|(a, b)| comparison.holds(&a, &b));
        let first_that_is = |conditions: &'a [Self], decisive: bool| {
            conditions.iter().map(|condition| condition.holds(root, current)).find(|holds| *holds != Ok(!decisive))
        };
        Ok(match self {
            Self::Any(conditions) => first_that_is(conditions, true).unwrap_or(Ok(false))?,
            Self::All(conditions) => first_that_is(conditions, false).unwrap_or(Ok(true))?,
            Self::Not(condition) => !condition.holds(root, current)?,
            Self::Matches(operand, pattern) => match (item(operand), operand.json(root, current)) {
                (Some(Item::Text(text)), _) => pattern.required()?.is_match(&text)?,
                (_, Some(json)) if json.is_scalar() => {
                    pattern.required()?.is_match(as_text(json.raw()).unwrap_or(""))?
                }
                _ => false,
            },
            Self::Exists(operand) => item(operand).is_some(),
            Self::Compare(a, comparison, b) => compare(a, *comparison, b),
            Self::In(a, list) => list.iter().any(|b| compare(a, Comparison::Equal, b)),
            Self::Contains(whole, part) => match (item(whole), item(part), whole.json(root, current)) {
                (Some(Item::Text(whole)), Some(Item::Text(part)), _) => whole.contains(&*part),
                (_, Some(part), Some(array)) if array.shape() == Shape::Array => {
                    array.children().filter_map(Item::of).any(|element| Comparison::Equal.holds(&element, &part))
                }
                _ => false,
            },
        })
    }
}

impl Comparison {
    fn holds(self, a: &Item<'_>, b: &Item<'_>) -> bool {
        let order = match (a, b, self) {
            (Item::Number(a), Item::Number(b), _) => a.compare(*b),
            (Item::Text(a), Item::Text(b), _) => Some(a.cmp(b)),
            (_, _, Self::Order(_)) => None,
            (Item::Number(number), Item::Text(text), Self::Equal)
            | (Item::Text(text), Item::Number(number), Self::Equal) => {
                Number::parse(text).and_then(|other| number.compare(other))
            }
            (Item::Word(a), Item::Word(b), _) | (Item::Container(a), Item::Container(b), _) => Some(a.cmp(b)),
            _ => None,
        };
        order.is_some_and(if let Self::Order(test) = self { test } else { Ordering::is_eq })
    }
}

impl Operand {
    fn json<'a>(&self, root: Json<'a>, current: Json<'a>) -> Option<Json<'a>> {
        let Self::Path { from_root, steps, .. } = self else { return None };
        follow(if *from_root { root } else { current }, steps)
    }

    fn item<'a>(&'a self, root: Json<'a>, current: Json<'a>) -> Option<Item<'a>> {
        match self {
            Self::Literal(Item::Text(text)) => Some(Item::Text(Cow::Borrowed(text))),
            Self::Literal(item) => Some(item.clone()),
            Self::Path { length: false, .. } => Item::of(self.json(root, current)?),
            Self::Path { length: true, .. } => {
                let length = self.json(root, current).filter(|json| !json.is_scalar())?.values().count();
                Some(Item::Number(Number(None, length as f64)))
            }
        }
    }
}

impl<'a> Item<'a> {
    fn of(json: Json<'a>) -> Option<Self> {
        Some(match json.shape() {
            Shape::Null | Shape::Boolean => Self::Word(json.raw()),
            Shape::Number => Self::Number(Number::parse(as_text(json.raw())?)?),
            Shape::String => Self::Text(json.text()),
            Shape::Array | Shape::Object => Self::Container(json.raw()),
        })
    }
}
