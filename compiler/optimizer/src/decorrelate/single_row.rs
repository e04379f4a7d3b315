//! Right inputs that start from exactly one row: an aggregate without keys, or no table at all.
//!
//! Such a row exists for every left row, even one that matches nothing: its `COUNT(*)` is 0 and not missing.

use flinkc_plan::logical::{Join, JoinKind, identity};
use flinkc_plan::{Expr, Plan, Relation};

use super::Correlation;
use super::lift::append;
use super::lifted::{Lifted, compose, project};

impl Correlation {
    /// Resolves the correlation without a domain, if `right` only computes on such a row.
    pub(super) fn extend_each_row(&self, right: &Plan, join: &Join) -> Option<Lifted> {
        let mut outputs = identity(&self.left.columns);
        let Lifted { plan, mut conditions, outputs: values } = self.beside_left(right, join.kind)?;
        conditions.extend(compose(&join.condition, &[&outputs[..], &values].concat()).conjuncts());
        let matches = Expr::and(conditions);
        let (condition, values) = match join.kind {
            JoinKind::Inner => (matches, values),
            JoinKind::Semi => (matches, Vec::new()),
            JoinKind::Anti => (matches.is_true().negated(), Vec::new()),
            _ if matches.as_boolean() == Some(true) => (matches, values),
            _ => {
                let padded =
                    |value: Expr| Expr::case(vec![(matches.clone(), value.clone())], Expr::null(value.ty.kind));
                (Expr::boolean(true), values.into_iter().map(padded).collect())
            }
        };
        outputs.extend(values);
        Some(Lifted { plan: plan.filter(condition), conditions: Vec::new(), outputs })
    }

    /// The rows of `right` as a plan that starts with the left row, so that nothing reads a parameter any more.
    fn beside_left(&self, right: &Plan, kind: JoinKind) -> Option<Lifted> {
        let left = identity(&self.left.columns);
        let restated = |rows: &Lifted, expr: &Expr| self.bind(&rows.compose(expr), &left);
        let input = || self.beside_left(&right.inputs[0], kind);
        Some(match &right.relation {
            Relation::Values(rows) if let [row] = &rows[..] => {
                let outputs = row.iter().map(|value| self.bind(value, &left)).collect();
                Lifted { outputs, ..Lifted::of(&self.left) }.materialize()
            }
            Relation::Aggregate { keys, .. } if keys.is_empty() => self.total(&self.left, &left, right),
            Relation::Project(exprs) => {
                let rows = input()?;
                let rows = Lifted { outputs: exprs.iter().map(|expr| restated(&rows, expr)).collect(), ..rows };
                // The plan must not compute an expression for the rows that a condition guards it from.
                if rows.conditions.is_empty() || !rows.outputs.iter().any(Expr::can_fail) {
                    rows.materialize()
                } else {
                    rows
                }
            }
            Relation::Filter(condition) => {
                let mut rows = input()?;
                rows.conditions.extend(restated(&rows, condition).conjuncts());
                rows
            }
            Relation::Unnest(_) if kind == JoinKind::Inner => {
                let rows = input()?;
                let relation = right.relation.map_expressions(|expr| restated(&rows, expr));
                let plan = rows.plan.filter(Expr::and(rows.conditions));
                append(Lifted { plan, conditions: Vec::new(), outputs: rows.outputs }, relation, right)
            }
            _ => return None,
        })
    }

    /// Lifts an aggregate without keys, which has a row for each value in the domain.
    pub(super) fn total_for_each_value(&self, aggregate: &Plan) -> Lifted {
        let needed = self.read_by(&self.aggregate(aggregate).conditions);
        let (domain, mut values) = (self.domain(&needed), self.parameters());
        needed.iter().zip(identity(&domain.columns)).for_each(|(&parameter, value)| values[parameter] = value);
        let Lifted { plan, outputs, .. } = self.total(&domain, &values, aggregate);
        let plan = project(&plan, outputs.into_iter().chain(identity(&domain.columns)));
        self.keyed_by_parameters(plan, aggregate.columns.len(), &needed)
    }

    /// The results of an aggregate without keys beside each row of `rows`, in which the parameters have these `values`.
    fn total(&self, rows: &Plan, values: &[Expr], aggregate: &Plan) -> Lifted {
        let Relation::Aggregate { calls, .. } = &aggregate.relation else { unreachable!() };
        let (left, groups) = (Lifted { outputs: Vec::new(), ..Lifted::of(rows) }, self.aggregate(aggregate));
        if groups.conditions.is_empty() {
            return self.join_dependent(left, values, groups, &Join::new(JoinKind::Inner, Expr::boolean(true)));
        }
        let mut joined = self.join_dependent(left, values, groups, &Join::new(JoinKind::Left, Expr::boolean(true)));
        for (result, call) in joined.outputs.iter_mut().zip(calls) {
            let over_no_rows = call.over_no_rows();
            if !over_no_rows.is_null_literal() {
                *result = Expr::coalesce(vec![result.clone(), over_no_rows]);
            }
        }
        joined
    }
}
