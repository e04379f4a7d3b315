//! The joins that answer a subquery.

use std::sync::Arc;

use flinkc_core::Kind;
use flinkc_plan::aggregate::{AggregateCall, AggregateFunction};
use flinkc_plan::expr::{Comparison, Failure};
use flinkc_plan::logical::{Join, JoinKind};
use flinkc_plan::{Expr, Op, Plan, Relation};

use super::{Subquery, applied};

impl Subquery {
    /// Adds columns to each row of `plan`, and gives the answer as an expression over them.
    pub fn answer(&self, plan: &mut Plan, arguments: &[Expr]) -> Expr {
        let rows = self.rows(plan, arguments);
        let width = plan.columns.len();
        let mut join = |right: &Plan, kind| {
            *plan = self.join(plan, right, kind);
            plan.clone()
        };
        match row_count(&rows) {
            _ if self.is_exists => join(&self.witness(&rows), JoinKind::Left).column(width).is_null().negated(),
            RowCount::One => join(&rows, JoinKind::Inner).column(width),
            RowCount::AtMostOne => join(&rows, JoinKind::Left).column(width),
            RowCount::Any => {
                let value = AggregateCall::new(AggregateFunction::AnyValue, vec![rows.column(0)]);
                let count = AggregateCall::new(AggregateFunction::Count, Vec::new());
                let joined = join(&rows.aggregate(Vec::new(), vec![value, count], self.span), JoinKind::Inner);
                only_value(joined.column(width), joined.column(width + 1))
            }
        }
    }

    /// Keeps the rows of `plan` for which the subquery has a row, or with `JoinKind::Anti` has none.
    pub fn restrict(&self, plan: &mut Plan, arguments: &[Expr], kind: JoinKind) {
        let rows = self.rows(plan, arguments);
        let rows = if rows.reads_outer(self.id) { rows } else { self.witness(&rows) };
        *plan = self.join(plan, &rows, kind);
    }

    /// Its plan for a row of `plan`, which gains a column for each argument that must be computed just once.
    fn rows(&self, plan: &mut Plan, arguments: &[Expr]) -> Plan {
        let mut settled = |argument: &Expr| {
            if !argument.is_volatile() {
                return argument.clone();
            }
            let kept = plan.columns.iter().enumerate().map(|(index, column)| (column.name.clone(), plan.column(index)));
            *plan = plan.project(kept.chain([("$argument".into(), argument.clone())]));
            plan.column(plan.columns.len() - 1)
        };
        applied(&self.plan, self.id, &arguments.iter().map(&mut settled).collect::<Vec<_>>())
    }

    /// One row if there are any `rows`. It changes only when the first comes or the last goes.
    fn witness(&self, rows: &Plan) -> Plan {
        let marked = rows.project([("$exists".into(), Expr::boolean(true))]);
        marked.aggregate(vec![marked.column(0)], Vec::new(), self.span)
    }

    fn join(&self, left: &Plan, right: &Plan, kind: JoinKind) -> Plan {
        left.correlate(right, self.id, Join::new(kind, Expr::boolean(true)), self.span)
    }
}

/// `value`, or an error if `count` is over 1. The check is made where the value is used, and not in the aggregate,
/// so that it spares the groups that no row asks for and the branches of a `CASE` that are not taken.
fn only_value(value: Expr, count: Expr) -> Expr {
    let failure = Failure {
        message: "a subquery that stands for one value has more than one row".into(),
        help: "use an aggregate such as MAX in it, or ORDER BY with LIMIT 1".into(),
    };
    let is_single = count.compare(Comparison::Le, Expr::scalar(Kind::BigInt, 1i64));
    let true_or_null = Expr::case(vec![(is_single, Expr::boolean(true))], Expr::null(Kind::Boolean));
    let checked = Expr::call(Op::RequireNotNull(Arc::new(failure)), vec![true_or_null], Kind::Boolean.not_null());
    let null = Expr::null(value.ty.kind.clone());
    Expr::case(vec![(checked, value)], null)
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum RowCount {
    One,
    AtMostOne,
    Any,
}

/// How many rows a plan has, whatever the data.
fn row_count(plan: &Plan) -> RowCount {
    let of_input = || row_count(&plan.inputs[0]);
    match &plan.relation {
        Relation::Values(rows) if rows.len() == 1 => RowCount::One,
        Relation::Aggregate { keys, .. } if keys.is_empty() => RowCount::One,
        Relation::Project(_) | Relation::Aggregate { .. } | Relation::Over(_) => of_input(),
        Relation::Sort(sort) if sort.limit.is_some_and(|limit| limit <= 1) => RowCount::AtMostOne,
        Relation::Filter(_) | Relation::Sort(_) => of_input().max(RowCount::AtMostOne),
        _ => RowCount::Any,
    }
}
