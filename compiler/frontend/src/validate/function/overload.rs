//! Fits arguments to one signature.

use flinkc_core::{DataType, Kind};
use flinkc_plan::Expr;
use flinkc_plan::types::{common_type, stores_alike};

use super::signature::{Pattern, Signature};
use crate::validate::expr::Operand;

pub struct Match {
    /// The arguments after their casts, defaults included.
    pub arguments: Vec<Expr>,
    pub result: Option<Kind>,
    /// How drastic the casts are.
    pub cost: u32,
}

// Each step is worse than any few of the one before.
const WIDENS: u32 = 1;
const CHANGES_FAMILY: u32 = 20;
const NARROWS: u32 = 400;
const THROUGH_TEXT: u32 = 8000;

pub fn attempt(signature: &Signature, operands: &[Operand]) -> Option<Match> {
    let extra = operands.len().saturating_sub(signature.parameters.len());
    if !extra.is_multiple_of(signature.repeated.len()) {
        return None;
    }
    let defaults = signature.parameters.iter().skip(operands.len()).map(|parameter| parameter.default.clone());
    let given: Vec<Expr> =
        operands.iter().map(|operand| Some(operand.expr.clone())).chain(defaults).collect::<Option<_>>()?;
    let patterns =
        signature.parameters.iter().map(|parameter| &parameter.pattern).chain(signature.repeated.iter().cycle());

    let mut variables = Variables([const { Kind::Null.not_null() }; 3]);
    patterns.clone().zip(&given).try_for_each(|(pattern, argument)| variables.bind(pattern, &argument.ty))?;
    let (mut arguments, mut cost) = (Vec::new(), 0);
    for (pattern, argument) in patterns.zip(given) {
        if matches!(pattern, Pattern::Keyword) && !(argument.is_literal() && argument.ty.kind.is_text()) {
            return None;
        }
        let (kind, step) = variables.fit(pattern, &argument.ty.kind)?;
        arguments.push(argument.cast(&kind));
        cost = step.saturating_add(cost);
    }
    let result = signature.result().map(|pattern| match pattern {
        Pattern::TypeOf(index) => arguments[index].ty.kind.clone(),
        pattern => variables.instantiate(&pattern).kind,
    });
    Some(Match { arguments, result, cost })
}

/// What `T`, `K` and `V` stand for.
struct Variables([DataType; 3]);

impl Variables {
    fn bind(&mut self, pattern: &Pattern, ty: &DataType) -> Option<()> {
        match (pattern, &ty.kind) {
            (Pattern::Variable(index), _) => self.0[*index] = common_type(&self.0[*index], ty)?,
            (Pattern::Array(pattern), Kind::Array(element)) | (Pattern::Multiset(pattern), Kind::Multiset(element)) => {
                self.bind(pattern, element)?
            }
            (Pattern::Map(patterns), Kind::Map(key, value)) => {
                self.bind(&patterns[0], key).and_then(|()| self.bind(&patterns[1], value))?
            }
            _ => {}
        }
        Some(())
    }

    fn instantiate(&self, pattern: &Pattern) -> DataType {
        match pattern {
            Pattern::Variable(index) => self.0[*index].clone(),
            Pattern::Exact(kind) | Pattern::Family(_, kind) => kind.clone().nullable(),
            Pattern::Array(element) => Kind::array(self.instantiate(element)).nullable(),
            Pattern::Multiset(element) => Kind::multiset(self.instantiate(element)).nullable(),
            Pattern::Map(entry) => Kind::map(self.instantiate(&entry[0]), self.instantiate(&entry[1])).nullable(),
            Pattern::Keyword | Pattern::TypeOf(_) => Kind::STRING.nullable(),
        }
    }

    /// The type that an argument is cast to, and the cost of that.
    fn fit(&self, pattern: &Pattern, kind: &Kind) -> Option<(Kind, u32)> {
        let inner = |pattern: &Pattern, ty: &DataType| match pattern {
            Pattern::Variable(index) => Some((self.0[*index].clone(), 0)),
            _ => self
                .fit(pattern, &ty.kind)
                .filter(|(_, cost)| *cost < THROUGH_TEXT)
                .map(|(kind, cost)| (kind.with_nullable(ty.nullable), cost)),
        };
        match (pattern, kind) {
            (Pattern::Family(takes, _), _) if takes(kind) => Some((kind.clone(), 0)),
            (Pattern::Keyword, _) => Some((kind.clone(), 0)),
            (Pattern::Variable(_), _) | (_, Kind::Null) => Some((self.instantiate(pattern).kind, 0)),
            (Pattern::Exact(to), _) => Some((to.clone(), implicit_cost(kind, to)?)),
            (Pattern::Family(_, default), _) => {
                let to = nearest_in_family(kind, default);
                implicit_cost(kind, &to).map(|cost| (to, cost))
            }
            (Pattern::Array(pattern), Kind::Array(element)) => {
                inner(pattern, element).map(|(element, cost)| (Kind::array(element), cost))
            }
            (Pattern::Multiset(pattern), Kind::Multiset(element)) => {
                inner(pattern, element).map(|(element, cost)| (Kind::multiset(element), cost))
            }
            (Pattern::Map(patterns), Kind::Map(key, value)) => {
                let ((key, key_cost), (value, value_cost)) = (inner(&patterns[0], key)?, inner(&patterns[1], value)?);
                Some((Kind::map(key, value), key_cost + value_cost))
            }
            _ => None,
        }
    }
}

/// The member of `default`'s family that keeps the digits of `from`.
fn nearest_in_family(from: &Kind, default: &Kind) -> Kind {
    match (default, from, from.exact_digits()) {
        (Kind::Decimal(..), _, Some((precision, scale))) => Kind::Decimal(precision, scale),
        (Kind::Timestamp(_), Kind::TimestampLtz(precision), _) => Kind::Timestamp(*precision),
        (Kind::TimestampLtz(_), Kind::Timestamp(precision), _) => Kind::TimestampLtz(*precision),
        _ => default.clone(),
    }
}

/// `None` where the cast could drop a fraction, or would have to guess which type of number some text holds.
fn implicit_cost(from: &Kind, to: &Kind) -> Option<u32> {
    let width = |kind: &Kind| kind.repr().width() as u32;
    Some(match (from, to) {
        _ if stores_alike(from, to) => 0,
        _ if from.is_integer() && to.is_integer() => width(to).checked_sub(width(from)).unwrap_or(NARROWS),
        (Kind::Float, Kind::Double) => WIDENS,
        (_, Kind::Decimal(..)) if from.is_integer() => CHANGES_FAMILY,
        (_, Kind::Double) if from.is_numeric() => CHANGES_FAMILY + WIDENS,
        (Kind::Decimal(_, 0), _) if to.is_integer() => NARROWS + WIDENS,
        (Kind::Date, Kind::Timestamp(_)) => CHANGES_FAMILY,
        _ if from.is_timestamp() && to.is_timestamp() => CHANGES_FAMILY,
        (Kind::Date, Kind::TimestampLtz(_)) => CHANGES_FAMILY + WIDENS,
        _ if to.is_text() && !from.is_nested() && !from.is_binary() => THROUGH_TEXT,
        (_, Kind::Date | Kind::Time(_) | Kind::Timestamp(_) | Kind::TimestampLtz(_)) if from.is_text() => {
            THROUGH_TEXT + WIDENS
        }
        _ => return None,
    })
}
