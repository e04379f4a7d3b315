//! Gives the parameters a value in each row, so that an operator can use them like any column.

use std::collections::BTreeSet;

use flinkc_plan::expr::Comparison;
use flinkc_plan::logical::{Join, JoinKind, Side, identity};
use flinkc_plan::{Expr, Op, Plan, Relation};

use super::Correlation;
use super::lifted::{Lifted, shifted};

/// A condition that equates a value of the row with a value of the left row.
pub struct Key {
    pub inner: Expr,
    pub outer: Expr,
    pub null_matches: bool,
}

impl Key {
    /// The same condition on `inner` in another form, such as the column of a group.
    pub fn on(&self, inner: Expr) -> Expr {
        let outer = self.outer.clone();
        if self.null_matches { inner.not_distinct(outer) } else { inner.compare(Comparison::Eq, outer) }
    }
}

impl Correlation {
    pub(super) fn as_key(&self, condition: &Expr) -> Option<Key> {
        let (op @ (Op::Compare(Comparison::Eq) | Op::NotDistinct), [a, b]) = condition.as_call()? else { return None };
        let (inner, outer) = if a.reads_outer(self.id) { (b, a) } else { (a, b) };
        let is_split = !inner.reads_outer(self.id) && outer.reads_outer(self.id) && outer.columns().is_empty();
        (is_split && !condition.is_volatile()).then(|| Key {
            inner: inner.clone(),
            outer: outer.clone(),
            null_matches: *op == Op::NotDistinct,
        })
    }

    /// The parameters that these expressions read.
    pub(super) fn read_by<'e>(&self, exprs: impl IntoIterator<Item = &'e Expr>) -> BTreeSet<usize> {
        let mut parameters = BTreeSet::new();
        exprs.into_iter().for_each(|expr| expr.walk(&mut |part| parameters.extend(part.as_outer(self.id))));
        parameters
    }

    /// Gives a value in each row to the `needed` parameters and to those of the conditions, and returns the values
    /// for [`Correlation::bind`]. The only conditions left are that each of these parameters has its value, in order.
    /// The plan's columns keep their places.
    pub(super) fn ground(&self, rows: &mut Lifted, mut needed: BTreeSet<usize>) -> Vec<Expr> {
        needed.extend(self.read_by(&rows.conditions));
        let keys: Vec<_> = rows.conditions.iter().filter_map(|condition| self.as_key(condition)).collect();
        let equal = |&parameter: &usize| {
            let key = keys
                .iter()
                .find(|key| key.outer.as_outer(self.id) == Some(parameter) && key.inner.ty.kind == key.outer.ty.kind);
            key.map(|key| key.inner.clone())
        };
        // If the row itself has a value that each parameter must equal, no other is worth trying.
        let found: Vec<_> = needed.iter().map(equal).collect::<Option<_>>().unwrap_or_else(|| {
            let (domain, width) = (self.domain(&needed), rows.plan.columns.len());
            rows.plan = rows.plan.join(&domain, Join::new(JoinKind::Inner, Expr::boolean(true)), self.span);
            identity(&domain.columns).iter().map(|column| shifted(column, width)).collect()
        });
        let (parameters, mut values) = (self.parameters(), self.parameters());
        needed.iter().zip(found).for_each(|(&parameter, value)| values[parameter] = value);

        let bound = rows.conditions.iter().map(|condition| without_tautology(self.bind(condition, &values)));
        rows.plan = rows.plan.filter(Expr::and(bound.flat_map(|condition| condition.conjuncts())));
        rows.conditions =
            needed.iter().map(|&index| values[index].clone().not_distinct(parameters[index].clone())).collect();
        rows.outputs = rows.outputs.iter().map(|output| self.bind(output, &values)).collect();
        values
    }

    /// The distinct values of these parameters, and perhaps some more.
    pub(super) fn domain(&self, parameters: &BTreeSet<usize>) -> Plan {
        let (source, columns) = origin(&self.left, parameters.iter().copied().collect());
        source.aggregate(columns.into_iter().map(|index| source.column(index)).collect(), Vec::new(), self.span)
    }
}

/// What is left of a key once its parameter is replaced by its own value.
fn without_tautology(condition: Expr) -> Expr {
    match condition.as_call() {
        Some((Op::NotDistinct, [a, b])) if a == b => Expr::boolean(true),
        Some((Op::Compare(Comparison::Eq), [a, b])) if a == b && !a.ty.kind.is_float() => a.clone().is_null().negated(),
        _ => condition,
    }
}

/// A plan that has all values of these columns, and where it has them. It lies below the joins of the subqueries
/// before this one, since otherwise each domain would repeat all earlier ones.
fn origin(mut plan: &Plan, mut columns: Vec<usize>) -> (&Plan, Vec<usize>) {
    let mut found = (plan, columns.clone());
    loop {
        match &plan.relation {
            Relation::Filter(_) => {}
            Relation::Project(exprs)
                if let Some(copied) = columns.iter().map(|&index| exprs[index].as_column()).collect() =>
            {
                columns = copied;
            }
            Relation::Join(join)
                if join.kind != JoinKind::Inner
                    && !join.kind.keeps_unmatched(Side::Right)
                    && columns.iter().all(|&index| index < plan.inputs[0].columns.len()) =>
            {
                found = (&plan.inputs[0], columns.clone());
            }
            _ => return found,
        }
        plan = &plan.inputs[0];
    }
}
