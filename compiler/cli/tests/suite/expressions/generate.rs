//! Fills templates with earlier expressions of fitting types.

use std::mem::discriminant;

use fastrand::Rng;
use flinkc_core::Kind;

use super::template::WORDS;

/// An expression that the compiler has accepted.
pub struct Typed {
    pub sql: String,
    pub kind: Kind,
}

/// The expressions that operands are drawn from.
pub struct Pool {
    pub columns: Vec<Typed>,
    pub literals: Vec<Typed>,
    pub compound: Vec<Typed>,
}

impl Pool {
    /// An expression of this shape, which is likely to be valid.
    pub fn fill(&self, template: &str, rng: &mut Rng) -> Option<String> {
        let (mut sql, mut rest, mut variable) = (String::new(), template, None);
        while let Some((before, after)) = rest.split_once('{') {
            let hole;
            (hole, rest) = after.split_once('}').unwrap();
            sql += before;
            if let Some((_, words)) = WORDS.iter().find(|(name, _)| *name == hole) {
                sql += rng.choice(words.split(';').collect::<Vec<_>>())?;
                continue;
            }
            let operand = self.draw(hole, variable, rng)?;
            sql += &operand.sql;
            variable = variable.or(match hole {
                "T" => Some(&operand.kind),
                "ARRAY" | "MAP" | "MULTISET" => Some(&operand.kind.children()[0].kind),
                _ => None,
            });
        }
        Some(format!("({sql}{rest})"))
    }

    fn draw(&self, hole: &str, variable: Option<&Kind>, rng: &mut Rng) -> Option<&Typed> {
        let preferred = [&self.literals, &self.columns, &self.columns, &self.compound, &self.compound][rng.usize(..5)];
        [preferred, &self.columns].into_iter().find_map(|source| {
            rng.choice(source.iter().filter(|operand| fits(&operand.kind, hole, variable)).collect::<Vec<_>>())
        })
    }
}

/// `variable` is what `T` has stood for so far.
fn fits(kind: &Kind, hole: &str, variable: Option<&Kind>) -> bool {
    let families = [Kind::is_numeric, Kind::is_text, Kind::is_timestamp];
    match hole {
        "T" => variable.is_none_or(|other| {
            discriminant(kind) == discriminant(other) || families.iter().any(|has| has(kind) && has(other))
        }),
        "ANY" => true,
        "NUMERIC" => kind.is_numeric(),
        "INTEGRAL" | "INT" | "BIGINT" => kind.is_integer(),
        "STRING" => kind.is_text(),
        "BYTES" => kind.is_binary(),
        "POINT" => kind.is_timestamp() || matches!(kind, Kind::Date | Kind::Time(_)),
        "INTERVAL" => kind.is_interval(),
        _ => kind.to_string().split(['(', '<']).next() == Some(hole),
    }
}
