//! `ORDER BY`, `OFFSET` and `LIMIT`.

use flinkc_core::Kind;
use flinkc_plan::logical::{Rank, RankFunction, Sort, SortKey, TimeAttribute, Window};
use flinkc_plan::{Diagnostic, Expr, Plan, Relation, Result, Span};

use super::expr::{Allowed, Binder};
use super::over::clock;
use super::scope::Scope;
use super::{Validator, position};
use crate::ast::{self, ExprKind, Ordering};

impl Validator<'_> {
    /// Orders a query that is no plain `SELECT`, so that the keys can only use the columns of its result.
    pub(super) fn order_result(&mut self, plan: &Plan, ordering: &Ordering, is_observed: bool) -> Result<Plan> {
        let (scope, width) = (Scope::of(Vec::new(), &plan.columns), plan.columns.len());
        let mut bind = |key: &ast::SortKey| match selected_position(&key.expr, width)? {
            Some(position) => Ok(plan.column(position)),
            None => Binder::new(self, &scope, "this ORDER BY").allowing(Allowed::Subqueries).bind(&key.expr),
        };
        let mut keys = ordering.keys.iter().map(&mut bind).collect::<Result<Vec<_>>>()?;
        let plan = self.compute(plan.clone(), &mut keys)?;
        Ok(sort(&plan, keys, ordering, is_observed).select(0..width))
    }
}

/// The column that a key names by its number, among so many.
pub fn selected_position(key: &ast::Expr, width: usize) -> Result<Option<usize>> {
    let ExprKind::Literal(literal) = &key.kind else { return Ok(None) };
    let Some(number) = literal.as_value().filter(|value| value.ty.kind == Kind::Int) else { return Ok(None) };
    let position = usize::try_from(number.integer() - 1).ok().filter(|&position| position < width);
    position.map(Some).ok_or_else(|| {
        Diagnostic::new(key.span, "the result has no column at this position").help(format!("count from 1 to {width}"))
    })
}

/// The column among `items` that computes `key`, which is added if there is none.
pub fn as_column(key: Expr, items: &mut Vec<Expr>) -> Expr {
    let ty = key.ty.clone();
    Expr::column(position(items, key), ty)
}

/// The keys over the `items` of `SELECT DISTINCT`, which is all that is left of its rows.
pub fn over_distinct(keys: &[Expr], items: &[Expr], ordering: &Ordering, distinct: Span) -> Result<Vec<Expr>> {
    let restate = |(key, written): (&Expr, &ast::SortKey)| {
        let mut is_lost = false;
        let restated = key.replace_parts(&mut |part| {
            let position = items.iter().position(|item| item == part);
            is_lost |= position.is_none() && part.as_column().is_some();
            position.map(|position| Expr::column(position, part.ty.clone()))
        });
        if !is_lost {
            return Ok(restated);
        }
        Err(Diagnostic::new(written.expr.span, "this sort key is not in the select list")
            .label(distinct, "this merges rows that may differ in the key")
            .help("select the key too, or use GROUP BY and sort by an aggregate"))
    };
    keys.iter().zip(&ordering.keys).map(restate).collect()
}

/// The rows of `plan` that `ordering` keeps. Its `keys` are bound over that plan.
pub fn sort(plan: &Plan, keys: Vec<Expr>, ordering: &Ordering, is_observed: bool) -> Plan {
    let &Ordering { offset, limit, span, .. } = ordering;
    let order = keys.into_iter().zip(&ordering.keys).map(|(expr, key)| SortKey { expr, direction: key.direction });
    let mut order: Vec<_> = order.collect();
    let is_arrival = |key: &mut SortKey| clock(key, &plan.columns) == Some(TimeAttribute::Processing);
    order.pop_if(|key| is_arrival(key) && !key.direction.descending);
    let relation = match limit {
        Some(0) => return plan.filter(Expr::boolean(false)),
        None if offset == 0 && (order.is_empty() || !is_observed) => return plan.clone(),
        Some(limit) if order.pop_if(is_arrival).is_some() => Relation::Rank(Rank {
            window: Window { partition: Vec::new(), order, latest_first: true },
            function: RankFunction::RowNumber,
            first: offset.saturating_add(1),
            last: offset.saturating_add(limit),
            numbered: false,
        }),
        _ => Relation::Sort(Sort { order, offset, limit }),
    };
    Plan::new(relation, vec![plan.clone()], plan.columns.clone(), span)
}
