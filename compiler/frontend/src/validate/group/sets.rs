//! Grouping sets. Each row is grouped once for each set, under the set's number and with NULL for the keys it lacks.

use std::collections::BTreeMap;

use flinkc_core::Kind;
use flinkc_plan::aggregate::AggregateCall;
use flinkc_plan::logical::identity;
use flinkc_plan::{Column, Diagnostic, Expr, Op, Plan, Relation, Result, Span};

use super::Grouping;

impl Grouping {
    /// The groups of `rows`: their keys, the number of their set if there are several, and the results of the calls.
    pub(super) fn plan(
        &self,
        rows: &Plan,
        keys: Vec<Expr>,
        calls: Vec<AggregateCall>,
        is_batch: bool,
        span: Span,
    ) -> Plan {
        if self.sets.len() == 1 {
            return rows.aggregate(keys, calls, span);
        }
        let keys_of = |set: usize| {
            let kept = move |(index, key): (usize, &Expr)| {
                if self.sets[set].contains(&index) { key.clone() } else { Expr::null(key.ty.kind.clone()) }
            };
            keys.iter().enumerate().map(kept).chain([set_number(set)])
        };
        let names = keys.iter().map(|key| key.display(&rows.columns).to_string()).chain(["$set".into()]);
        // The empty set has its row even if there is no input. A stream shows no group before its first row.
        let (totals, others): (Vec<_>, Vec<_>) =
            (0..self.sets.len()).partition(|&set| is_batch && self.sets[set].is_empty());

        let mut parts = Vec::new();
        if !others.is_empty() {
            let projection = |&set: &usize| identity(&rows.columns).into_iter().chain(keys_of(set)).collect();
            let (projections, width): (Vec<Vec<_>>, _) = (others.iter().map(projection).collect(), rows.columns.len());
            let key_columns = names.clone().zip(width..).map(|(name, index)| {
                let nullable = projections.iter().any(|projection| projection[index].ty.nullable);
                Column::new(name, projections[0][index].ty.with_nullable(nullable))
            });
            let columns: Vec<_> = rows.columns.iter().cloned().chain(key_columns).collect();
            let keys = identity(&columns).split_off(width);
            let expanded = Plan::new(Relation::Expand(projections), vec![rows.clone()], columns, span);
            parts.push(expanded.aggregate(keys, calls.clone(), span));
        }
        let total = rows.aggregate(Vec::new(), calls, span);
        let results = total.columns.iter().map(|column| column.name.clone()).zip(identity(&total.columns));
        parts.extend(
            totals.into_iter().map(|set| total.project(names.clone().zip(keys_of(set)).chain(results.clone()))),
        );
        if parts.len() == 1 { parts.remove(0) } else { Plan::union(parts, span) }
    }

    /// `GROUPING`: a bit for each of `keys`, the last one lowest, which is 1 if the group's set lacks it.
    pub(super) fn left_out_bits(&self, keys: &[Expr], groups: &Plan, span: Span) -> Result<Expr> {
        let keys: Option<Vec<_>> = keys.iter().map(|key| self.position(key)).collect();
        let keys = keys.ok_or_else(|| Diagnostic::new(span, "each argument here must be a key of GROUP BY"))?;
        Ok(self
            .by_set(groups, |set| keys.iter().fold(0, |bits, key| 2 * bits + i64::from(!self.sets[set].contains(key)))))
    }

    /// `GROUP_ID`: how many equal sets are listed before the group's.
    pub(super) fn repeat_number(&self, groups: &Plan) -> Expr {
        self.by_set(groups, |set| self.sets[..set].iter().filter(|earlier| **earlier == self.sets[set]).count() as i64)
    }

    /// A number that depends on the group's set alone.
    fn by_set(&self, groups: &Plan, number: impl Fn(usize) -> i64) -> Expr {
        let mut sets_by_number: BTreeMap<i64, Vec<Expr>> = BTreeMap::new();
        (0..self.sets.len()).for_each(|set| sets_by_number.entry(number(set)).or_default().push(set_number(set)));
        let (least, _) = sets_by_number.pop_first().expect("there is a set");
        let branch = |(number, sets): (i64, Vec<Expr>)| {
            let is_among = Expr::strict(Op::In, [vec![groups.column(self.keys.len())], sets].concat(), Kind::Boolean);
            (is_among, Expr::scalar(Kind::BigInt, number))
        };
        let (branches, otherwise): (Vec<_>, _) =
            (sets_by_number.into_iter().map(branch).collect(), Expr::scalar(Kind::BigInt, least));
        if branches.is_empty() { otherwise } else { Expr::case(branches, otherwise) }
    }
}

fn set_number(set: usize) -> Expr {
    Expr::scalar(Kind::Int, set as i32)
}
