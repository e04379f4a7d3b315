//! Subqueries. Each becomes a join, which is a `Correlate` if the subquery reads the row around it.

mod filter;
mod join;
mod quantified;

use flinkc_core::Kind;
use flinkc_plan::{Diagnostic, Expr, Plan, Result, Span};

use super::Validator;
use super::expr::{Allowed, Binder};
use super::pending::Pending;
use super::scope::Scope;
use crate::ast::{Path, Query, Question};

/// A query around the one that is being validated.
pub struct Enclosing {
    /// The number of its correlation with the inner query.
    pub id: usize,
    scope: Scope,
    /// What the inner query reads of its row. An `Op::Outer` gives a position in this list until the join is made.
    pub arguments: Vec<Expr>,
    pub allows_aggregates: bool,
}

impl Enclosing {
    /// Hands one of its values to the inner query.
    pub fn pass(&mut self, value: Expr) -> Expr {
        Expr::outer(self.id, self.arguments.len(), self.arguments.push_mut(value).ty.clone())
    }
}

/// A plan that reads its arguments through the correlation `id`.
#[derive(Clone)]
pub struct Subquery {
    plan: Plan,
    id: usize,
    /// Whether it is asked if it has a row. Otherwise it is asked for the value in its only row.
    is_exists: bool,
    span: Span,
}

impl Validator<'_> {
    /// A number for a correlation. An inner one has a higher number than those around it.
    pub(super) fn new_correlation(&mut self) -> usize {
        self.correlations += 1;
        self.correlations
    }

    /// Makes a plan that may use the names of `scope`, and gives the values that it reads through them.
    fn enclosed(
        &mut self,
        scope: Scope,
        allows_aggregates: bool,
        plan: impl FnOnce(&mut Self) -> Result<Plan>,
    ) -> Result<(Plan, Enclosing)> {
        let id = self.new_correlation();
        self.enclosing.push(Enclosing { id, scope, arguments: Vec::new(), allows_aggregates });
        let plan = plan(self);
        let enclosing = self.enclosing.pop().expect("it was pushed above");
        Ok((plan?, enclosing))
    }

    /// Makes a plan that may read the row of `scope`, for the right side of [`Plan::correlate`], and gives its `id`.
    pub(super) fn lateral(
        &mut self,
        scope: &Scope,
        plan: impl FnOnce(&mut Self) -> Result<Plan>,
    ) -> Result<(Plan, usize)> {
        let (plan, Enclosing { id, arguments, .. }) = self.enclosed(scope.clone(), false, plan)?;
        Ok((applied(&plan, id, &arguments), id))
    }

    /// The column of the nearest enclosing query that knows the name.
    pub(super) fn outer_column(&mut self, path: &Path) -> Option<Result<Expr>> {
        let owner = self.enclosing.iter_mut().rfind(|enclosing| enclosing.scope.knows(path))?;
        Some(owner.scope.resolve(path).map(|value| owner.pass(value)))
    }

    fn ask(&mut self, subquery: Subquery, arguments: &[Expr]) -> Expr {
        let ty = if subquery.is_exists { Kind::Boolean.not_null() } else { subquery.plan.columns[0].padded().ty };
        let span = subquery.span;
        self.defer(Pending::Subquery(subquery), arguments.to_vec(), ty, span)
    }
}

impl Binder<'_, '_> {
    pub(super) fn subquery(&mut self, question: &Question, query: &Query, span: Span) -> Result<Expr> {
        if self.allowed < Allowed::Subqueries {
            return Err(Diagnostic::new(span, format!("a subquery cannot be used in {}", self.clause))
                .help("use it in a query or a view"));
        }
        let scope = self.scope.map(|value| self.as_grouped(value.clone()));
        let allows_aggregates = self.allowed >= Allowed::Aggregates;
        let (plan, Enclosing { id, arguments, .. }) =
            self.validator.enclosed(scope, allows_aggregates, |inner| inner.relation(query))?;
        let subquery = Subquery { plan, id, is_exists: matches!(question, Question::Exists), span };
        match (question, subquery.plan.columns.len()) {
            (Question::Any(value, comparison), _) => self.any(value, *comparison, subquery, arguments),
            (Question::Exists, _) | (Question::Value, 1) => Ok(self.validator.ask(subquery, &arguments)),
            (Question::Value, width) => {
                Err(Diagnostic::new(span, format!("this subquery stands for one value, and has {width} columns"))
                    .help("select one column, or join with it as LATERAL (...)"))
            }
        }
    }
}

/// `plan` with each argument spelled out in terms of the left row of the correlation.
fn applied(plan: &Plan, id: usize, arguments: &[Expr]) -> Plan {
    plan.replace_outer(id, &|index| arguments[index].substitute(&|column, ty| Expr::outer(id, column, ty.clone())))
}
