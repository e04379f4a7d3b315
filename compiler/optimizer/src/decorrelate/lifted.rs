//! A plan with its correlated parts taken out.

use flinkc_plan::logical::identity;
use flinkc_plan::{Column, Expr, Plan};

/// Stands for the `outputs` of those rows of `plan` that meet the `conditions`.
/// Only these expressions read parameters. The plan does not, so it is computed once for all left rows.
pub struct Lifted {
    pub plan: Plan,
    pub conditions: Vec<Expr>,
    pub outputs: Vec<Expr>,
}

impl Lifted {
    /// A plan that reads no parameter.
    pub fn of(plan: &Plan) -> Self {
        Self { plan: plan.clone(), conditions: Vec::new(), outputs: identity(&plan.columns) }
    }

    /// An expression over the outputs, restated over the plan.
    pub fn compose(&self, expr: &Expr) -> Expr {
        compose(expr, &self.outputs)
    }

    /// Has the plan compute the outputs, which must read no parameter, after its own columns.
    pub fn materialize(self) -> Self {
        let mut exprs = identity(&self.plan.columns);
        let as_column = |output: Expr| match output.as_column() {
            Some(_) => output,
            None => Expr::column(exprs.len(), exprs.push_mut(output).ty.clone()),
        };
        let outputs = self.outputs.into_iter().map(as_column).collect();
        let plan = if exprs.len() == self.plan.columns.len() { self.plan } else { project(&self.plan, exprs) };
        Self { plan, outputs, ..self }
    }
}

/// `expr` with each column replaced by its definition.
pub fn compose(expr: &Expr, definitions: &[Expr]) -> Expr {
    expr.replace_parts(&mut |part| part.as_column().map(|index| definitions[index].clone()))
}

/// `expr` over a row with `width` more columns at its start.
pub fn shifted(expr: &Expr, width: usize) -> Expr {
    expr.renumber(|index| width + index)
}

/// A projection whose columns are named after their expressions.
pub fn project(plan: &Plan, exprs: impl IntoIterator<Item = Expr>) -> Plan {
    plan.project(exprs.into_iter().map(|expr| (column_for(&expr, plan).name, expr)))
}

pub fn column_for(expr: &Expr, input: &Plan) -> Column {
    Column::new(expr.display(&input.columns).to_string(), expr.ty.clone())
}
