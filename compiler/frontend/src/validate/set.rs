//! `VALUES`, and `UNION`, `INTERSECT` and `EXCEPT`.

use flinkc_core::Kind;
use flinkc_plan::logical::{Join, JoinKind, Rank, RankFunction, Window, identity};
use flinkc_plan::types::{common_kind, common_type};
use flinkc_plan::{Column, Diagnostic, Expr, Plan, Relation, Result, Span};

use super::expr::{Allowed, Binder};
use super::pending::has_pending;
use super::scope::Scope;
use super::{Validator, deduplicate, no_common_type, one_row, unnamed};
use crate::ast::{self, Query, SetOperator};

impl Validator<'_> {
    pub(super) fn values(&mut self, rows: &[Vec<ast::Expr>], span: Span) -> Result<Plan> {
        let mut columns: Vec<Column> =
            (0..rows[0].len()).map(|index| Column::new(unnamed(index), Kind::Null.not_null())).collect();
        let mut bound = Vec::new();
        for row in rows {
            if row.len() != columns.len() {
                let place = row.iter().map(|value| value.span).reduce(Span::to).unwrap_or(span);
                return Err(Diagnostic::new(
                    place,
                    format!("this row has {} values, and the first has {}", row.len(), columns.len()),
                ));
            }
            let mut values = Vec::new();
            for (value, column) in row.iter().zip(&mut columns) {
                let expr = Binder::new(self, &Scope::default(), "VALUES").allowing(Allowed::Subqueries).bind(value)?;
                column.ty = common_type(&column.ty, &expr.ty)
                    .ok_or_else(|| no_common_type(value.span, &column.ty.kind, &expr.ty.kind))?;
                values.push(expr);
            }
            bound.push(values);
        }
        let widen =
            |row: Vec<Expr>| row.into_iter().zip(&columns).map(|(value, column)| value.cast(&column.ty.kind)).collect();
        let rows: Vec<Vec<Expr>> = bound.into_iter().map(widen).collect();
        if !rows.iter().flatten().any(has_pending) {
            return Ok(Plan::new(Relation::Values(rows), Vec::new(), columns, span));
        }
        let select =
            |mut row: Vec<Expr>| Ok(self.compute(one_row(span), &mut row)?.project((0..).map(unnamed).zip(row)));
        Ok(Plan::union(rows.into_iter().map(select).collect::<Result<_>>()?, span))
    }

    pub(super) fn set_operation(
        &mut self,
        operator: SetOperator,
        distinct: bool,
        queries: &[Query],
        span: Span,
    ) -> Result<Plan> {
        let inputs = self.aligned(operator, queries, span)?;
        let kind = match operator {
            SetOperator::Union if distinct => return Ok(deduplicate(&Plan::union(inputs, span), span)),
            SetOperator::Union => return Ok(Plan::union(inputs, span)),
            SetOperator::Intersect => JoinKind::Semi,
            SetOperator::Except => JoinKind::Anti,
        };
        // With ALL, the n-th copy of a row on the left stays or goes by whether the right has an n-th copy.
        let [left, right] = [0, 1]
            .map(|side| if distinct { deduplicate(&inputs[side], span) } else { number_copies(&inputs[side], span) });
        let width = left.columns.len();
        let same = (0..width)
            .map(|index| left.column(index).not_distinct(right.column(index).renumber(|index| width + index)));
        Ok(left.join(&right, Join::new(kind, Expr::and(same)), span).select(0..inputs[0].columns.len()))
    }

    /// The plans of these queries, with their columns cast to common types.
    fn aligned(&mut self, operator: SetOperator, queries: &[Query], span: Span) -> Result<Vec<Plan>> {
        let inputs = queries.iter().map(|query| self.relation(query)).collect::<Result<Vec<_>>>()?;
        let mut kinds: Vec<Kind> = inputs[0].columns.iter().map(|column| column.ty.kind.clone()).collect();
        for (input, query) in inputs.iter().zip(queries).skip(1) {
            if input.columns.len() != kinds.len() {
                return Err(Diagnostic::new(
                    span,
                    format!("the two sides of {operator} have different numbers of columns"),
                )
                .label(queries[0].span, format!("this has {}", kinds.len()))
                .label(query.span, format!("this has {}", input.columns.len())));
            }
            for (kind, column) in kinds.iter_mut().zip(&input.columns) {
                let mismatch = || {
                    no_common_type(span, kind, &column.ty.kind)
                        .label(query.span, format!("in the column `{}`", column.name))
                };
                *kind = common_kind(kind, &column.ty.kind).ok_or_else(mismatch)?;
            }
        }
        let widen = |input: &Plan| {
            input.project(
                kinds
                    .iter()
                    .enumerate()
                    .map(|(index, kind)| (input.columns[index].name.clone(), input.column(index).cast(kind))),
            )
        };
        Ok(inputs.iter().map(widen).collect())
    }
}

/// Each row, followed by its number among the rows that are equal to it.
fn number_copies(plan: &Plan, span: Span) -> Plan {
    let window = Window { partition: identity(&plan.columns), ..Window::default() };
    let rank = Rank { window, function: RankFunction::RowNumber, first: 1, last: u64::MAX, numbered: true };
    let columns = plan.columns.iter().cloned().chain([Column::new("$copy", Kind::BigInt.not_null())]).collect();
    Plan::new(Relation::Rank(rank), vec![plan.clone()], columns, span)
}
