//! The joins of a `FROM` clause.

use flinkc_plan::expr::Comparison;
use flinkc_plan::logical::{self, JoinKind, Side, identity, joined_columns};
use flinkc_plan::types::common_kind;
use flinkc_plan::{Diagnostic, Expr, Plan, Result, Span};

use super::expr::{Allowed, Binder, Operand, compare};
use super::hint::join_hint;
use super::pending::has_pending;
use super::scope::Scope;
use super::subquery::Access;
use super::{Validator, check_distinct, check_size};
use crate::ast::{Join, JoinCondition, JoinHint, Name, TableKind, TableRef};

impl Validator<'_> {
    pub(super) fn join(&mut self, join: &Join, hints: &[JoinHint], span: Span) -> Result<(Plan, Scope)> {
        let (left, left_scope) = self.table_ref(&join.left, hints)?;
        if let Some(spread) = self.spread_each_row(&left, &left_scope, join, span)? {
            return Ok(spread);
        }
        if let TableKind::AsOf(table, time) = &join.right.kind {
            let table = TableRef { alias: join.right.alias.clone(), ..TableRef::clone(table) };
            let (right, right_scope) = self.table_ref(&table, hints)?;
            let as_of = Binder::new(self, &left_scope, "AS OF").operand(time)?;
            let (scope, condition) = self.condition(join, left_scope, right_scope.shifted(left.columns.len()), span)?;
            let plan = self.temporal_join(
                [&left, &right],
                logical::Join::new(join.kind, condition),
                &as_of,
                table.span,
                span,
            )?;
            return Ok(with_padded_scope(plan, &scope));
        }
        let is_lateral = matches!(join.right.kind, TableKind::Lateral(_) | TableKind::Spread(..));
        let (access, mut right_scope) = (if is_lateral { Access::Columns } else { Access::Nothing }, Scope::default());
        let (right, id) = self.beside(&left_scope, access, |validator| {
            let (plan, scope) = validator.table_ref(&join.right, hints)?;
            right_scope = scope;
            Ok(plan)
        })?;
        if join.kind.keeps_unmatched(Side::Right) && right.reads_outer(id) {
            return Err(Diagnostic::new(span, "a RIGHT or FULL join cannot have a right side that reads the left")
                .label(join.right.span, "this has no rows of its own to keep")
                .help("use an inner or a LEFT join"));
        }
        let (scope, condition) = self.condition(join, left_scope, right_scope.shifted(left.columns.len()), span)?;
        let hint = join_hint(hints, join);
        self.note_ttls(hints, span, &[&join.left, &join.right]);
        let plan = match join.kind {
            _ if !has_pending(&condition) => {
                left.correlate(&right, id, logical::Join { kind: join.kind, condition, hint }, span)
            }
            JoinKind::Inner => {
                let all = logical::Join { kind: join.kind, condition: Expr::boolean(true), hint };
                self.filter(&left.correlate(&right, id, all, span), &condition)?
            }
            kind => self.outer_join_on_subquery([&left, &right], id, kind, &condition, span)?,
        };
        check_size(&plan, span)?;
        Ok(with_padded_scope(plan, &scope))
    }

    /// The scope of a join before any padding, and its condition. Both sides are given over the joined row.
    pub(super) fn condition(&mut self, join: &Join, left: Scope, right: Scope, span: Span) -> Result<(Scope, Expr)> {
        let is_taken = |name: &&String| left.tables.iter().any(|table| table.path.last() == Some(name));
        if let Some(name) = right.tables.iter().filter_map(|table| table.path.last()).find(is_taken) {
            return Err(Diagnostic::new(join.right.span, format!("two tables here are named `{name}`"))
                .help("give one an alias with AS"));
        }
        let shared = match &join.condition {
            JoinCondition::Using(names) => check_distinct(names.iter(), "is listed twice").map(|()| names.clone())?,
            JoinCondition::Natural => {
                let names = left.columns.iter().map(|(name, _)| Name { text: name.clone(), span });
                names.filter(|name| right.has(name)).collect()
            }
            JoinCondition::None | JoinCondition::On(_) => Vec::new(),
        };
        let (scope, equalities) = merge(left, right, &shared, join.kind)?;
        let condition = match &join.condition {
            JoinCondition::On(condition) => {
                Binder::new(self, &scope, "ON").allowing(Allowed::Subqueries).condition(condition)?
            }
            _ => Expr::and(equalities),
        };
        Ok((scope, condition))
    }

    /// No operator runs a subquery for each pair, so the condition becomes a filter on one side that reads the other.
    fn outer_join_on_subquery(
        &self,
        [left, right]: [&Plan; 2],
        id: usize,
        kind: JoinKind,
        condition: &Expr,
        span: Span,
    ) -> Result<Plan> {
        let [left_width, right_width] = [left, right].map(|side| side.columns.len());
        let each_row_of = |side: Side, kind: JoinKind| {
            let condition = condition.substitute(&|index, ty| {
                let (owner, index) =
                    index.checked_sub(left_width).map_or((Side::Left, index), |index| (Side::Right, index));
                if owner == side { Expr::outer(id, index, ty.clone()) } else { Expr::column(index, ty.clone()) }
            });
            let (kept, other) = if side == Side::Left { (left, right) } else { (right, left) };
            let matches = self.filter(other, &condition)?;
            Ok(kept.correlate(&matches, id, logical::Join::new(kind, Expr::boolean(true)), span))
        };
        if kind == JoinKind::Right {
            return Ok(each_row_of(Side::Right, JoinKind::Left)?
                .select((right_width..right_width + left_width).chain(0..right_width)));
        }
        let kept_left = each_row_of(Side::Left, JoinKind::Left)?;
        if kind == JoinKind::Left {
            return Ok(kept_left);
        }
        let names = joined_columns(kind, &left.columns, &right.columns).into_iter().map(|column| column.name);
        let padding = left.columns.iter().map(|column| Expr::null(column.ty.kind.clone()));
        let unmatched =
            each_row_of(Side::Right, JoinKind::Anti)?.project(names.zip(padding.chain(identity(&right.columns))));
        Ok(Plan::union(vec![kept_left, unmatched], span))
    }
}

/// A join, and its names with the types that its columns have after padding.
fn with_padded_scope(plan: Plan, scope: &Scope) -> (Plan, Scope) {
    let scope = scope.map(|value| value.replace_parts(&mut |part| part.as_column().map(|index| plan.column(index))));
    (plan, scope)
}

/// The scope of a join, in which each `shared` column comes first and once, and the conditions that these are equal.
fn merge(left: Scope, right: Scope, shared: &[Name], kind: JoinKind) -> Result<(Scope, Vec<Expr>)> {
    let (mut columns, mut equalities) = (Vec::new(), Vec::new());
    for name in shared {
        let operand = |side: &Scope| Ok(Operand { expr: side.column(name, false)?, span: name.span });
        let (left, right) = (operand(&left)?, operand(&right)?);
        equalities.push(compare(Comparison::Eq, &left, &right)?);
        let common = common_kind(left.kind(), right.kind()).unwrap_or_else(|| left.kind().clone());
        let [left, right] = [left, right].map(|operand| operand.expr.cast(&common));
        let value = match kind {
            JoinKind::Right => right,
            JoinKind::Full => Expr::coalesce(vec![left, right]),
            _ => left,
        };
        columns.push((name.text.clone(), value));
    }
    let is_own = |(column, _): &(String, Expr)| shared.iter().all(|name| name.text != *column);
    columns.extend(left.columns.into_iter().chain(right.columns).filter(is_own));
    Ok((Scope { columns, tables: [left.tables, right.tables].concat() }, equalities))
}
