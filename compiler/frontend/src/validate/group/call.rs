//! The calls that give a value for each group.

use flinkc_core::Kind;
use flinkc_plan::aggregate::{AggregateCall, AggregateFunction};
use flinkc_plan::{Diagnostic, Expr, Op, Result, Span};

use crate::ast::Call;
use crate::validate::expr::{Allowed, Binder};
use crate::validate::pending::{Pending, has_pending};
use crate::validate::subquery::Access;

/// The functions that tell a group's set.
pub const NAMES: [&str; 3] = ["GROUPING", "GROUPING_ID", "GROUP_ID"];

impl Binder<'_, '_> {
    pub(in crate::validate) fn aggregate(
        &mut self,
        function: AggregateFunction,
        call: &Call,
        span: Span,
    ) -> Result<Expr> {
        let may_be_empty = self.block.is_none_or(|block| block.grouping.may_be_empty());
        let captured: Vec<_> = self.validator.enclosing.iter().map(|enclosing| enclosing.arguments.len()).collect();
        let mut inner = Binder::new(self.validator, self.scope, "another aggregate");
        inner.allowed = self.allowed.min(Allowed::Subqueries);
        let bound = inner.aggregate_call(function.clone(), call, may_be_empty, span)?;
        let Some(id) = enclosing_owner(&bound) else {
            self.check_groups(call, span)?;
            let ty = bound.ty.clone();
            return Ok(self.validator.defer(Pending::Aggregate(bound), Vec::new(), ty, span));
        };
        // Nothing is known here about the groups of that query.
        let bound = if may_be_empty { bound } else { inner.aggregate_call(function, call, true, span)? };
        let depth = self.validator.enclosing.partition_point(|enclosing| enclosing.id < id);
        let owner = &mut self.validator.enclosing[depth];
        if owner.access != Access::Aggregates {
            return Err(Diagnostic::new(
                span,
                "this aggregate belongs to an enclosing query, which cannot have one here",
            )
            .label(span, "it reads only the columns of that query")
            .help("use the subquery in HAVING, or aggregate a column of the subquery's own tables"));
        }
        let bound = bound.map_expressions(|expr| expr.replace_outer(id, &|index| owner.arguments[index].clone()));
        owner.arguments.truncate(captured[depth]);
        let ty = bound.ty.clone();
        let value = self.validator.defer(Pending::Aggregate(bound), Vec::new(), ty, span);
        Ok(self.validator.enclosing[depth].pass(value))
    }

    /// One of [`NAMES`].
    pub(in crate::validate) fn grouping_function(&mut self, call: &Call, span: Span) -> Result<Expr> {
        const MOST_BITS: usize = 63;
        self.check_groups(call, span)?;
        let name = call.name.text.as_str();
        if !self.block.is_some_and(|block| block.has_group_by) {
            return Err(Diagnostic::new(span, format!("{name} needs a query with GROUP BY")));
        }
        let keys = call.arguments.iter().map(|key| self.bind(key)).collect::<Result<Vec<_>>>()?;
        let pending = match (name, keys.len()) {
            ("GROUP_ID", 0) => Pending::GroupId,
            ("GROUP_ID", _) => return Err(Diagnostic::new(span, "GROUP_ID takes no argument").help("use GROUPING_ID")),
            (_, 1..=MOST_BITS) => Pending::Grouping(keys),
            _ => return Err(Diagnostic::new(span, format!("{name} takes from 1 to {MOST_BITS} keys of GROUP BY"))),
        };
        Ok(self.validator.defer(pending, Vec::new(), Kind::BigInt.not_null(), span))
    }

    fn check_groups(&self, call: &Call, span: Span) -> Result<()> {
        if self.allowed >= Allowed::Aggregates {
            return Ok(());
        }
        let message = format!("the aggregate {} cannot be used in {}", call.name.text, self.clause);
        let advice = if self.clause == "WHERE" { "filter groups with HAVING" } else { "compute it in a subquery" };
        Err(Diagnostic::new(span, message).help(advice))
    }
}

/// An aggregate that reads only the columns of enclosing queries belongs to the nearest of those.
fn enclosing_owner(call: &AggregateCall) -> Option<usize> {
    let (mut nearest, mut is_local) = (None, false);
    _ = call.map_expressions(|expr| {
        is_local |= !expr.columns().is_empty() || has_pending(expr);
        expr.walk(&mut |part| {
            if let Some((&Op::Outer(id, _), _)) = part.as_call() {
                nearest = nearest.max(Some(id));
            }
        });
        expr.clone()
    });
    nearest.filter(|_| !is_local)
}
