//! The share of rows that pass a condition.

use std::collections::BTreeMap;

use flinkc_core::Context;
use flinkc_plan::expr::Comparison;
use flinkc_plan::{Expr, Op};

use super::Estimate;
use super::measure::as_number;
use crate::condition::as_bound;

/// The shares that are assumed for want of statistics.
const EQUALITY: f64 = 0.1;
const INEQUALITY: f64 = 1.0 / 3.0;
const ANY_TEST: f64 = 0.25;

impl Estimate {
    pub fn filter(&self, condition: &Expr, cx: &Context) -> Self {
        if condition.as_boolean() == Some(true) {
            return self.clone();
        }
        let guess = self.selectivity(condition);
        let tried = self
            .sample
            .as_ref()
            .and_then(|(sample, read)| sample.selectivity(&condition.renumber(|column| read[column]), guess, cx));
        let mut filtered = self.resized(self.rows * tried.unwrap_or(guess));

        let mut by_column = BTreeMap::<usize, Vec<Expr>>::new();
        for conjunct in condition.conjuncts() {
            if let [column] = Vec::from_iter(conjunct.columns())[..] {
                by_column.entry(column).or_default().push(conjunct);
            }
        }
        for (column, tests) in by_column {
            let (share, values) = (self.selectivity(&Expr::and(tests)), &mut filtered.columns[column]);
            values.distinct = values.distinct.min(self.columns[column].distinct * share).max(1.0);
            values.domain = values.domain.map(|domain| (domain * share).max(1.0));
        }
        filtered
    }

    /// By the statistics of the columns, which are taken to be independent and evenly spread.
    pub(super) fn selectivity(&self, condition: &Expr) -> f64 {
        let of_one_value = |values: &[Expr]| {
            let domains = values.iter().filter(|value| !value.is_literal()).map(|value| self.values(value).domain);
            domains.flatten().reduce(f64::max).map_or(EQUALITY, |domain| 1.0 / domain.max(1.0))
        };
        match condition.as_call() {
            Some((Op::Or, parts)) => 1.0 - parts.iter().map(|part| 1.0 - self.selectivity(part)).product::<f64>(),
            Some((Op::Not, [negated])) => 1.0 - self.selectivity(negated),
            Some((Op::IsNull, [value])) => self.values(value).nulls.max(EQUALITY / 10.0),
            Some((Op::Compare(Comparison::Eq) | Op::NotDistinct, operands)) => of_one_value(operands),
            Some((Op::Compare(Comparison::Ne), operands)) => 1.0 - of_one_value(operands),
            Some((Op::In, operands)) => (of_one_value(&operands[..1]) * (operands.len() - 1) as f64).min(1.0),
            Some((Op::And | Op::Compare(_), _)) => self.conjunction(&condition.conjuncts()),
            _ => condition.as_boolean().map_or(ANY_TEST, f64::from),
        }
    }

    /// Two bounds on one value are not independent: they leave what lies between them.
    fn conjunction(&self, conjuncts: &[Expr]) -> f64 {
        let (mut share, mut intervals) = (1.0, Vec::<(&Expr, f64, f64)>::new());
        for conjunct in conjuncts {
            match (self.interval(conjunct), conjunct.as_call()) {
                (Some((value, from, to)), _) => match intervals.iter_mut().find(|(other, ..)| *other == value) {
                    Some(interval) => *interval = (value, from.max(interval.1), to.min(interval.2)),
                    None => intervals.push((value, from, to)),
                },
                (_, Some((Op::Compare(Comparison::Lt | Comparison::Le | Comparison::Gt | Comparison::Ge), _))) => {
                    share *= INEQUALITY;
                }
                _ => share *= self.selectivity(conjunct),
            }
        }
        // The range may come from a sample, and miss some values.
        share * intervals.iter().map(|(_, from, to)| (to - from).max(0.001)).product::<f64>()
    }

    /// The part of a value's range that a bound leaves, from 0 to 1.
    fn interval<'e>(&self, conjunct: &'e Expr) -> Option<(&'e Expr, f64, f64)> {
        let (value, comparison, bound) = as_bound(conjunct)?;
        let (least, greatest) = self.values(value).range.filter(|(least, greatest)| least < greatest)?;
        let at = ((as_number(bound.as_value()?)? - least) / (greatest - least)).clamp(0.0, 1.0);
        match comparison {
            Comparison::Lt | Comparison::Le => Some((value, 0.0, at)),
            Comparison::Gt | Comparison::Ge => Some((value, at, 1.0)),
            Comparison::Eq | Comparison::Ne => None,
        }
    }
}
