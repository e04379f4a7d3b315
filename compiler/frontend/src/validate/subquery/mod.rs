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
    /// The number of its correlation with the inner query. One that is further in has a higher number.
    pub id: usize,
    scope: Scope,
    /// What the inner query reads of its row. An `Op::Outer` gives a position in this list until the join is made.
    pub arguments: Vec<Expr>,
    pub access: Access,
}

/// What an inner query may use of the query around it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    /// It is in `FROM` without `LATERAL`.
    Nothing,
    Columns,
    Aggregates,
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
    /// Makes a plan that may use the names of `scope`, and gives the values that it reads through them.
    fn enclosed(
        &mut self,
        scope: Scope,
        access: Access,
        plan: impl FnOnce(&mut Self) -> Result<Plan>,
    ) -> Result<(Plan, Enclosing)> {
        self.correlations += 1;
        let id = self.correlations;
        self.enclosing.push(Enclosing { id, scope, arguments: Vec::new(), access });
        let plan = plan(self);
        let enclosing = self.enclosing.pop().expect("it was pushed above");
        Ok((plan?, enclosing))
    }

    /// Makes the right side of a join whose left side has this `scope`, and gives its `id` for [`Plan::correlate`].
    pub(super) fn beside(
        &mut self,
        scope: &Scope,
        access: Access,
        plan: impl FnOnce(&mut Self) -> Result<Plan>,
    ) -> Result<(Plan, usize)> {
        let (plan, Enclosing { id, arguments, .. }) = self.enclosed(scope.clone(), access, plan)?;
        Ok((if arguments.is_empty() { plan } else { applied(&plan, id, &arguments) }, id))
    }

    /// The column of the nearest enclosing query that knows the name.
    pub(super) fn outer_column(&mut self, path: &Path) -> Option<Result<Expr>> {
        let knowing = self.enclosing.iter_mut().filter(|enclosing| enclosing.scope.knows(path));
        let owner = knowing.max_by_key(|enclosing| enclosing.access != Access::Nothing)?;
        Some(owner.scope.resolve(path).and_then(|value| {
            match owner.access {
                Access::Nothing => {
                    Err(Diagnostic::new(path.span(), format!("`{path}` is not visible in this part of FROM"))
                        .help("to read the tables before it, a subquery must be joined as LATERAL (...)"))
                }
                _ => Ok(owner.pass(value)),
            }
        }))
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
        let access = if self.allowed >= Allowed::Aggregates { Access::Aggregates } else { Access::Columns };
        let (plan, Enclosing { id, arguments, .. }) =
            self.validator.enclosed(scope, access, |inner| inner.relation(query))?;
        let subquery = Subquery { plan, id, is_exists: matches!(question, Question::Exists), span };
        match (question, subquery.plan.columns.len()) {
            (Question::Any(value, comparison), _) => self.any(value, *comparison, subquery, arguments, query.span),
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
