//! `IN`, `ANY` and `ALL`, in terms of `EXISTS` and of aggregates.
//!
//! `x = ANY (rows)` is true if some comparison is true, and otherwise NULL if some comparison is NULL. The two are
//! asked separately, so that the first is a join on keys and the second does not compare each `x` with each row.

use flinkc_core::Kind;
use flinkc_plan::aggregate::{AggregateCall, AggregateFunction};
use flinkc_plan::expr::Comparison;
use flinkc_plan::logical::identity;
use flinkc_plan::{Diagnostic, Expr, Op, Plan, Result, Span};

use super::Subquery;
use crate::ast;
use crate::validate::Validator;
use crate::validate::expr::{Binder, Operand, compare};

impl Binder<'_, '_> {
    pub(super) fn any(
        &mut self,
        value: &ast::Expr,
        comparison: Comparison,
        subquery: Subquery,
        mut arguments: Vec<Expr>,
        select: Span,
    ) -> Result<Expr> {
        let (width, span) = (subquery.plan.columns.len(), subquery.span);
        let fields = value.clone().into_fields();
        let is_whole = matches!(&subquery.plan.columns[..], [only] if matches!(only.ty.kind, Kind::Row(_)));
        let fields = if is_whole { vec![value.clone()] } else { fields };
        if fields.len() != width {
            return Err(Diagnostic::new(span, "the two sides of this comparison have different numbers of columns")
                .label(value.span, format!("this has {}", fields.len()))
                .label(select, format!("this has {width}")));
        }
        let mut values = Vec::new();
        for field in &fields {
            let bound = self.bind(field)?;
            values
                .push(Operand { expr: Expr::outer(subquery.id, arguments.len(), bound.ty.clone()), span: field.span });
            arguments.push(bound);
        }
        let columns: Vec<_> = identity(&subquery.plan.columns).into_iter().map(|expr| Operand { expr, span }).collect();
        let row = |fields: &[Operand]| match fields {
            [only] => Ok(only.clone()),
            _ => self.apply("ROW", fields, span).map(|expr| Operand { expr, span }),
        };
        let test = compare(comparison, &row(&values)?, &row(&columns)?)?;
        let mut any = Any { validator: self.validator, subquery, arguments };
        Ok(any.of(&test, [values, columns].map(|side| any_null(side.into_iter().map(|field| field.expr)))))
    }
}

struct Any<'v, 'a> {
    validator: &'v mut Validator<'a>,
    subquery: Subquery,
    arguments: Vec<Expr>,
}

impl Any<'_, '_> {
    /// Whether `test` holds for any row. `has_null` tells whether a field of the value, and of the row, is NULL.
    fn of(&mut self, test: &Expr, has_null: [Expr; 2]) -> Expr {
        let Some((Op::Compare(comparison), [value, column])) = test.as_call() else {
            let matches = self.exists(test.clone());
            return three_valued(matches, test.ty.nullable.then(|| self.may_match_row(test, has_null)));
        };
        // Unlike two counts, this changes at most twice while rows are added.
        let has_null = AggregateCall::new(AggregateFunction::Max, vec![column.clone().is_null()]);
        let meets_null = |has_null: &Expr| {
            let has_row = has_null.clone().is_null().negated();
            Expr::or([has_null.clone().is_true(), Expr::and([has_row, value.clone().is_null()])])
        };
        // If any value of a column satisfies an inequality, its least or its greatest does.
        let extremes: &[_] = match comparison {
            Comparison::Eq => {
                let may_match = test.ty.nullable.then(|| self.summary(vec![has_null], |found| meets_null(&found[0])));
                return three_valued(self.exists(test.clone()), may_match);
            }
            Comparison::Gt | Comparison::Ge => &[AggregateFunction::Min],
            Comparison::Lt | Comparison::Le => &[AggregateFunction::Max],
            Comparison::Ne => &[AggregateFunction::Min, AggregateFunction::Max],
        };
        let extremes = extremes.iter().map(|extreme| AggregateCall::new(extreme.clone(), vec![column.clone()]));
        self.summary([has_null].into_iter().chain(extremes).collect(), |found| {
            let passes = found[1..].iter().map(|extreme| value.clone().compare(*comparison, extreme.clone()));
            three_valued(Expr::or(passes).is_true(), test.ty.nullable.then(|| meets_null(&found[0])))
        })
    }

    /// Whether `test` of several fields is not false for some row, given that it is true for none.
    /// Each pair that is looked at has a NULL on one side, so there are few unless NULL is common.
    fn may_match_row(&mut self, test: &Expr, has_null: [Expr; 2]) -> Expr {
        let not_false =
            |part: Expr| if part.ty.nullable { Expr::coalesce(vec![part, Expr::boolean(true)]) } else { part };
        let is_possible = Expr::and(test.conjuncts().into_iter().map(not_false));
        let sides = has_null.into_iter().filter(|has_null| has_null.as_boolean() != Some(false));
        Expr::or(sides.map(|has_null| self.exists(Expr::and([has_null, is_possible.clone()]))))
    }

    fn exists(&mut self, condition: Expr) -> Expr {
        self.ask(self.subquery.plan.filter(condition), true)
    }

    /// A condition on some aggregates of all rows.
    fn summary(&mut self, calls: Vec<AggregateCall>, condition: impl FnOnce(&[Expr]) -> Expr) -> Expr {
        let results = self.subquery.plan.aggregate(Vec::new(), calls, self.subquery.span);
        let answer = results.project([("$any".into(), condition(&identity(&results.columns)))]);
        Expr { ty: answer.columns[0].ty.clone(), ..self.ask(answer, false) }
    }

    fn ask(&mut self, plan: Plan, is_exists: bool) -> Expr {
        self.validator.ask(Subquery { plan, is_exists, ..self.subquery }, &self.arguments)
    }
}

/// TRUE if `matches` is, and otherwise NULL if `may_match` is.
fn three_valued(matches: Expr, may_match: Option<Expr>) -> Expr {
    let unknown = may_match.map(|may_match| Expr::and([may_match, Expr::null(Kind::Boolean)]));
    Expr::or([matches].into_iter().chain(unknown))
}

fn any_null(fields: impl Iterator<Item = Expr>) -> Expr {
    Expr::or(fields.filter(|field| field.ty.nullable).map(Expr::is_null))
}
