//! Turns each `Correlate` into plain joins, whatever its right input holds.
//!
//! The method is that of Neumann and Kemper's "Unnesting Arbitrary Queries", applied from the bottom up. What the
//! right input reads of the left row is [lifted](lift) through each operator until it is part of the join's condition.
//! Most operators let it pass, and one that looks at several rows takes the equalities as further keys. Only where
//! neither works are the distinct left values, the [domain], joined in. Every plan that results is an ordinary
//! relational one, and so is as right under updates as its operators are.

mod domain;
mod join;
mod lift;
mod lifted;
mod single_row;

use flinkc_plan::limits::MAX_PLAN_SIZE;
use flinkc_plan::logical::{Join, Timed, WindowShape, Windows, identity};
use flinkc_plan::{Diagnostic, Expr, Plan, Relation, Result, Span};

use self::lifted::Lifted;

/// The same plan without any `Correlate`. The inner ones go first, and treat what they read of outer ones as constant.
pub fn decorrelate(plan: &Plan) -> Result<Plan> {
    let inputs = plan.inputs.iter().map(decorrelate).collect::<Result<Vec<_>>>()?;
    let Relation::Correlate(id, join) = &plan.relation else { return Ok(plan.replace(plan.relation.clone(), inputs)) };
    refuse_dependent_timing(&inputs[1], *id)?;
    let correlation = Correlation { id: *id, left: inputs[0].clone(), span: plan.span };
    let Lifted { plan: joined, outputs, .. } = correlation.resolve(&inputs[1], join);
    // A domain repeats the left input, so each level of nesting can double the plan.
    if joined.size > 2 * MAX_PLAN_SIZE {
        return Err(Diagnostic::new(plan.span, "turning this subquery into joins takes too many operators")
            .help("write a part of the query to a table, and read that"));
    }
    Ok(plan.replace(Relation::Project(outputs), vec![joined]))
}

/// Sessions, patterns and temporal joins would have to run once for each left row.
fn refuse_dependent_timing(plan: &Plan, id: usize) -> Result<()> {
    match &plan.relation {
        _ if !plan.reads_outer(id) => Ok(()),
        Relation::Timed(timed) if !matches!(timed, Timed::Windows(Windows { shape: WindowShape::Grid(_), .. })) => {
            Err(Diagnostic::new(plan.span, "an input that reads the enclosing query's row is not supported yet here")
                .help("move the condition on the enclosing query to the subquery's outermost WHERE"))
        }
        _ => plan.inputs.iter().try_for_each(|input| refuse_dependent_timing(input, id)),
    }
}

/// One `Correlate`. A *parameter* is a column of its left row that its right input reads.
struct Correlation {
    id: usize,
    left: Plan,
    span: Span,
}

impl Correlation {
    fn resolve(&self, right: &Plan, join: &Join) -> Lifted {
        self.extend_each_row(right, join).unwrap_or_else(|| {
            let left = Lifted::of(&self.left);
            self.join_dependent(left, &identity(&self.left.columns), self.lift(right), join)
        })
    }

    /// `expr` with each parameter replaced by its entry in `values`.
    fn bind(&self, expr: &Expr, values: &[Expr]) -> Expr {
        expr.replace_outer(self.id, &|parameter| values[parameter].clone())
    }

    /// Each column of the left row, as the right input reads it.
    fn parameters(&self) -> Vec<Expr> {
        self.left
            .columns
            .iter()
            .enumerate()
            .map(|(index, column)| Expr::outer(self.id, index, column.ty.clone()))
            .collect()
    }

    fn is_read_by<'e>(&self, exprs: impl IntoIterator<Item = &'e Expr>) -> bool {
        exprs.into_iter().any(|expr| expr.reads_outer(self.id))
    }
}
