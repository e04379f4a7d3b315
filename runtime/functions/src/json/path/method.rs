//! The methods that can end a path, as in `$.tags.length()`.

use flinkc_core::value::{JavaFloat, as_text};

use super::{Miss, element};
use crate::json::encode::write_list;
use crate::json::node::{Json, Shape};
use crate::print;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Method {
    Length,
    Keys,
    Element(i64),
    Sum,
    Min,
    Max,
    Average,
    Deviation,
}

impl Method {
    pub fn named(name: &str, argument: Option<i64>) -> Option<Self> {
        Some(match (name, argument) {
            ("length" | "size", None) => Self::Length,
            ("keys", None) => Self::Keys,
            ("first", None) => Self::Element(0),
            ("last", None) => Self::Element(-1),
            ("index", Some(index)) => Self::Element(index),
            ("sum", None) => Self::Sum,
            ("min", None) => Self::Min,
            ("max", None) => Self::Max,
            ("avg", None) => Self::Average,
            ("stddev", None) => Self::Deviation,
            _ => return None,
        })
    }

    /// Appends its result as JSON text.
    pub fn apply(self, json: Json<'_>, out: &mut Vec<u8>) -> Result<(), Miss> {
        match self {
            Self::Length if !json.is_scalar() => print::integer(out, json.values().count() as i64),
            Self::Keys if json.shape() == Shape::Object => write_list(out, *b"[]", json.members(), |out, (key, _)| {
                out.extend_from_slice(key.raw());
                Ok(())
            })?,
            Self::Length | Self::Keys => out.extend_from_slice(b"null"),
            Self::Element(index) => out.extend_from_slice(element(json, index).ok_or(Miss::NotFound)?.raw()),
            _ => {
                let result = self.aggregate(json).filter(|result| result.is_finite());
                print::display(out, JavaFloat(result.ok_or(Miss::Unfit("finds no array of numbers"))?));
            }
        }
        Ok(())
    }

    /// Appends its result for an array of matches. A length counts what is inside them.
    pub fn apply_to_all(self, matches: Json<'_>, out: &mut Vec<u8>) -> Result<(), Miss> {
        if self != Self::Length {
            return self.apply(matches, out);
        }
        print::integer(out, matches.children().flat_map(Json::values).count() as i64);
        Ok(())
    }

    fn aggregate(self, array: Json<'_>) -> Option<f64> {
        let elements = (array.shape() == Shape::Array).then(|| array.children())?;
        let numbers = elements.filter_map(|element| as_text(element.raw())?.parse::<f64>().ok());
        let (count, sum) = (numbers.clone().count() as f64, numbers.clone().reduce(|a, b| a + b)?);
        match self {
            Self::Min => numbers.reduce(f64::min),
            Self::Max => numbers.reduce(f64::max),
            Self::Average => Some(sum / count),
            Self::Deviation => Some((numbers.map(|x| x * x).sum::<f64>() / count - sum * sum / count / count).sqrt()),
            _ => Some(sum),
        }
    }
}
