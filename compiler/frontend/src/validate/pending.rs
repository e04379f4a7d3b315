//! The parts of an expression that take an operator to compute: aggregates, window functions and subqueries.
//!
//! A clause is bound over the row of its `FROM`, with an [`Op::Outer`] of the number 0, which no correlation has,
//! for each such part. The operators are added afterwards, and their columns take the place of those parts.

use flinkc_core::DataType;
use flinkc_plan::aggregate::AggregateCall;
use flinkc_plan::logical::Over;
use flinkc_plan::{Expr, Op, Plan, Result, Span};

use super::subquery::Subquery;
use super::time::Navigation;
use super::{Validator, check_size, over};

pub enum Pending {
    /// It has no arguments: the call's own expressions are over the rows before they are grouped.
    Aggregate(AggregateCall),
    /// `GROUPING` of these keys.
    Grouping(Vec<Expr>),
    GroupId,
    /// Another row of a match. The argument is what is read there.
    Navigation(Navigation),
    /// One call. The arguments stand for its expressions, in the order of [`Over::map_expressions`].
    Over(Over),
    /// The arguments are the values that it reads from the enclosing row.
    Subquery(Subquery),
}

impl Validator<'_> {
    pub(super) fn defer(&mut self, pending: Pending, arguments: Vec<Expr>, ty: DataType, span: Span) -> Expr {
        self.pending.push((pending, span));
        Expr::call(Op::Outer(0, self.pending.len() - 1), arguments, ty)
    }

    /// What `expr` stands for and where that was written, if it is pending.
    pub(super) fn as_pending(&self, expr: &Expr) -> Option<(&Pending, Span)> {
        let Some((&Op::Outer(0, number), _)) = expr.as_call() else { return None };
        let (pending, span) = &self.pending[number];
        Some((pending, *span))
    }

    /// Adds columns to `plan` for the window functions and subqueries in `exprs`, which then read those columns.
    pub(super) fn compute(&self, plan: Plan, exprs: &mut [Expr]) -> Result<Plan> {
        self.compute_until(plan, exprs, |_| true)
    }

    /// Like [`Validator::compute`], and leaves the subqueries that no window function needs.
    pub(super) fn compute_windows(&self, plan: Plan, exprs: &mut [Expr]) -> Result<Plan> {
        self.compute_until(plan, exprs, |pending| matches!(pending, Pending::Over(_)))
    }

    fn compute_until(&self, mut plan: Plan, exprs: &mut [Expr], is_wanted: fn(&Pending) -> bool) -> Result<Plan> {
        loop {
            let mut ready = Vec::new();
            exprs.iter().for_each(|expr| self.find_ready(expr, is_wanted, &mut ready));
            let windows: Vec<_> =
                ready.iter().filter_map(|part| Some((part.clone(), self.as_over(part, &plan)?))).collect();
            // Windows go first, since a join ends the order of time that they may follow.
            let computed = match ready.first().and_then(|part| Some((part, self.as_pending(part)?))) {
                None => return Ok(plan),
                Some((part, (Pending::Subquery(subquery), _))) if windows.is_empty() => {
                    vec![(part.clone(), subquery.answer(&mut plan, part.arguments()))]
                }
                Some(_) => over::compute_first_window(&mut plan, windows),
            };
            check_size(&plan, plan.span)?;
            let mut result =
                |part: &Expr| computed.iter().find(|(done, _)| done == part).map(|(_, value)| value.clone());
            exprs.iter_mut().for_each(|expr| *expr = expr.replace_parts(&mut result));
        }
    }

    /// Finds the wanted parts whose arguments are known, or else the parts that those wait for.
    fn find_ready(&self, expr: &Expr, is_wanted: fn(&Pending) -> bool, ready: &mut Vec<Expr>) {
        match self.as_pending(expr).filter(|(pending, _)| is_wanted(pending)) {
            Some(_) if !expr.arguments().iter().any(has_pending) => ready.push(expr.clone()),
            Some(_) => expr.arguments().iter().for_each(|argument| self.find_ready(argument, |_| true, ready)),
            None => expr.arguments().iter().for_each(|argument| self.find_ready(argument, is_wanted, ready)),
        }
    }
}

pub fn has_pending(expr: &Expr) -> bool {
    matches!(expr.as_call(), Some((Op::Outer(0, _), _))) || expr.arguments().iter().any(has_pending)
}
