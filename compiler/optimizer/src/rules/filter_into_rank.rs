//! Turns a filter on the result of `ROW_NUMBER`, `RANK` or `DENSE_RANK` into a Top-N, which keeps only those rows.

use std::cmp::Ordering;

use flinkc_core::Kind;
use flinkc_plan::expr::Comparison;
use flinkc_plan::logical::{OverCall, Rank, SortKey, TimeAttribute, identity};
use flinkc_plan::{Column, Expr, Op, Plan, Relation};

use super::{as_filter, empty};
use crate::condition::as_bound;
use crate::rewrite::Rewriter;

pub fn apply(plan: &Plan, _: &Rewriter) -> Option<Plan> {
    let (condition, ranked) = as_filter(plan)?;
    let before = match &ranked.relation {
        Relation::Over(over) if let [OverCall::Rank(function)] = over.calls[..] => {
            Rank { window: over.window.clone(), function, first: 1, last: u64::MAX, numbered: true }
        }
        Relation::Rank(rank) if rank.numbered => rank.clone(),
        _ => return None,
    };
    let (number, conjuncts) = (ranked.columns.len() - 1, condition.conjuncts());
    let (mut rank, mut kept) = (before.clone(), Vec::new());
    for conjunct in &conjuncts {
        let ranks = Ranks::passing(conjunct, number);
        (rank.first, rank.last) = (rank.first.max(ranks.first), rank.last.min(ranks.last));
        kept.extend((!ranks.is_exact).then(|| conjunct.clone()));
    }
    if rank == before && kept.len() == conjuncts.len() {
        return None;
    }
    // As in Flink, the later of two rows with one event time wins only a deduplication.
    let is_event_time =
        |key: &SortKey| Column::computed("", &key.expr, &ranked.columns).time == Some(TimeAttribute::Event);
    rank.window.latest_first &= rank.last == 1 || !rank.window.order.last().is_some_and(is_event_time);
    let top = match rank.first.cmp(&rank.last) {
        Ordering::Less => ranked.replace(Relation::Rank(rank), ranked.inputs.clone()),
        Ordering::Equal => with_constant_number(ranked, rank),
        Ordering::Greater => empty(ranked),
    };
    Some(top.filter(Expr::and(kept)))
}

fn with_constant_number(ranked: &Plan, rank: Rank) -> Plan {
    let (number, columns) =
        (Expr::scalar(Kind::BigInt, rank.first as i64), &ranked.columns[..ranked.columns.len() - 1]);
    let relation = Relation::Rank(Rank { numbered: false, ..rank });
    let top = Plan::new(relation, ranked.inputs.clone(), columns.to_vec(), ranked.span);
    ranked.replace(Relation::Project([identity(columns), vec![number]].concat()), vec![top])
}

/// A range that holds every rank that passes a condition.
struct Ranks {
    first: u64,
    last: u64,
    /// Whether every rank in it passes.
    is_exact: bool,
}

impl Ranks {
    const UNKNOWN: Self = Self { first: 1, last: u64::MAX, is_exact: false };

    fn passing(condition: &Expr, number: usize) -> Self {
        let passing = |condition| Self::passing(condition, number);
        let ranks = match condition.as_call() {
            Some((Op::And, parts)) => parts.iter().map(passing).reduce(Self::both),
            Some((Op::Or, parts)) => parts.iter().map(passing).reduce(Self::either),
            Some((Op::In, [rank, list @ ..])) if is_number(rank, number) => {
                list.iter().map(|value| Self::compared(Comparison::Eq, value)).reduce(Self::either)
            }
            _ => as_bound(condition)
                .filter(|(rank, ..)| is_number(rank, number))
                .map(|(_, comparison, value)| Self::compared(comparison, value)),
        };
        ranks.unwrap_or(Self::UNKNOWN)
    }

    fn compared(comparison: Comparison, value: &Expr) -> Self {
        let (Some(value), Some((_, scale))) = (value.as_value(), value.ty.kind.exact_digits()) else {
            return Self::UNKNOWN;
        };
        let (digits, unit) = (value.integer(), 10_i128.pow(scale.into()));
        let floor = digits.div_euclid(unit);
        let ceiling = floor + i128::from(digits % unit != 0);
        let (first, last) = match comparison {
            Comparison::Eq => (ceiling, floor),
            Comparison::Lt => (1, ceiling - 1),
            Comparison::Le => (1, floor),
            Comparison::Gt => (floor + 1, i128::MAX),
            Comparison::Ge => (ceiling, i128::MAX),
            Comparison::Ne => return Self::UNKNOWN,
        };
        let clamp = |rank: i128| rank.clamp(0, u64::MAX.into()) as u64;
        Self { first: clamp(first).min(i64::MAX as u64), last: clamp(last), is_exact: true }
    }

    fn both(self, other: Self) -> Self {
        let is_exact = self.is_exact && other.is_exact;
        Self { first: self.first.max(other.first), last: self.last.min(other.last), is_exact }
    }

    fn either(self, other: Self) -> Self {
        let touch = self.first.max(other.first) <= self.last.min(other.last).saturating_add(1);
        let is_exact = self.is_exact && other.is_exact && touch;
        Self { first: self.first.min(other.first), last: self.last.max(other.last), is_exact }
    }
}

/// Whether `expr` is that column, perhaps widened for a comparison with a decimal.
fn is_number(expr: &Expr, number: usize) -> bool {
    match (expr.as_call(), expr.ty.kind.exact_digits()) {
        (Some((Op::Cast, [rank])), Some((digits, scale))) => digits - scale >= 19 && is_number(rank, number),
        _ => expr.as_column() == Some(number),
    }
}
