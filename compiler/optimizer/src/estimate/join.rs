//! The rows of a join.

use std::collections::BTreeMap;

use flinkc_core::Context;
use flinkc_plan::logical::Side;
use flinkc_plan::physical::EquiJoin;

use super::{Estimate, Values};

/// How many pairs of rows agree in the key.
pub fn matching_pairs(join: &EquiJoin, [left, right]: [&Estimate; 2]) -> f64 {
    left.rows * right.rows / key_domain(join, [left, right])
}

/// The number of values that the keys of both inputs are drawn from.
///
/// Several keys between the same two tables are taken for one foreign key, and not as independent.
fn key_domain(join: &EquiJoin, [left, right]: [&Estimate; 2]) -> f64 {
    let mut by_tables = BTreeMap::new();
    for key in &join.keys {
        let (a, b) = (left.values(&key.sides[0]), right.values(&key.sides[1]));
        let smaller_table = a.origin.rows.min(b.origin.rows);
        let domain = a.domain.into_iter().chain(b.domain).reduce(f64::max).unwrap_or(smaller_table).max(1.0);
        let product: &mut f64 = by_tables.entry((a.origin.id, b.origin.id)).or_insert(1.0);
        *product = (*product * domain).min(smaller_table).max(domain).max(*product);
    }
    by_tables.values().product()
}

impl Estimate {
    pub fn join(join: &EquiJoin, inputs: [&Self; 2], cx: &Context) -> Self {
        let [left, right] = inputs;
        let columns = left.columns.iter().chain(&right.columns).map(|column| Values { run: 1.0, ..*column });
        let churn = left.churn + right.churn - 1.0;
        let mut joined = Self { rows: matching_pairs(join, inputs), churn, columns: columns.collect(), sample: None };
        let (passing, domain) = (joined.selectivity(&join.condition), key_domain(join, inputs));

        let (mut rows, mut taken_back) = (if join.kind.pairs() { joined.rows * passing } else { 0.0 }, 0.0);
        for side in Side::BOTH.into_iter().filter(|&side| join.kind.tracks(side)) {
            let (own, other) = (inputs[side as usize], inputs[side.other() as usize]);
            let key = join.key_of(side.other());
            let is_known = key.iter().all(|part| other.values(part).domain.is_some());
            let offered = if is_known { other.distinct(&key) } else { other.rows.clamp(1.0, domain) };
            let matched = (offered / domain).min(1.0) * (passing * other.rows / offered).min(1.0);
            if join.kind.keeps_unmatched(side) {
                // Whoever asks for the rows without a match expects some.
                rows += own.rows * if join.kind.pairs() { 1.0 - matched } else { (1.0 - matched).max(0.1) };
                taken_back += own.rows * matched;
            } else {
                rows += own.rows * matched;
            }
        }
        joined.rows = rows.clamp(1.0, 1e100);
        joined.churn += taken_back / joined.rows;
        if Side::BOTH.iter().all(|&side| !join.kind.keeps_unmatched(side)) {
            joined.equate_keys(join, left.columns.len());
        }
        joined.columns.iter_mut().for_each(|column| column.distinct = column.distinct.min(joined.rows));
        joined.select(&join.selection, cx)
    }

    /// Both columns of a key now have only the values that they share, repeated as in the larger table.
    fn equate_keys(&mut self, join: &EquiJoin, left_width: usize) {
        for key in &join.keys {
            let (Some(left), Some(right)) = (key.sides[0].as_column(), key.sides[1].as_column()) else { continue };
            let (a, b) = (self.columns[left], self.columns[left_width + right]);
            let domain = a.domain.into_iter().chain(b.domain).reduce(f64::min);
            let larger = if a.origin.rows >= b.origin.rows { a } else { b };
            let shared = Values { distinct: a.distinct.min(b.distinct), domain, nulls: 0.0, ..larger };
            (self.columns[left], self.columns[left_width + right]) = (shared, shared);
        }
    }
}
