//! `UNNEST` and table functions, which spread a collection over rows.

use flinkc_core::Kind;
use flinkc_plan::logical::{JoinKind, Unnest, identity};
use flinkc_plan::{Diagnostic, Expr, Plan, Result, Span};

use super::expr::{Allowed, Binder, Operand};
use super::scope::{Scope, fields};
use super::{Validator, check_names, unnamed};
use crate::ast::{Alias, ExprKind, Join, JoinCondition, Spread, TableKind};

/// The table that a collection gives.
pub struct SpreadTable<'q> {
    pub source: &'q Spread,
    pub numbered: bool,
    pub alias: Option<&'q Alias>,
    pub span: Span,
}

impl Validator<'_> {
    /// Plans a join with such a table as one `Unnest`, unless it pads the rows that fail a condition.
    pub(super) fn spread_each_row(
        &mut self,
        left: &Plan,
        scope: &Scope,
        join: &Join,
        span: Span,
    ) -> Result<Option<(Plan, Scope)>> {
        let TableKind::Spread(source, numbered) = &join.right.kind else { return Ok(None) };
        let takes_all = match &join.condition {
            JoinCondition::On(on) => matches!(&on.kind, ExprKind::Literal(value) if value.as_boolean() == Some(true)),
            other => matches!(other, JoinCondition::None),
        };
        let is_outer = match join.kind {
            JoinKind::Inner => false,
            JoinKind::Left if takes_all => true,
            _ => return Ok(None),
        };
        let table =
            SpreadTable { source, numbered: *numbered, alias: join.right.alias.as_ref(), span: join.right.span };
        let (plan, right_scope) = self.spread(left, scope, &table, is_outer)?;
        let (scope, condition) = self.condition(join, scope.clone(), right_scope, span)?;
        Ok(Some((self.filter(&plan, &condition)?, scope)))
    }

    /// Each row of `left` with each row that the table has for it, and the scope of that table.
    pub(super) fn spread(
        &mut self,
        left: &Plan,
        scope: &Scope,
        table: &SpreadTable<'_>,
        is_outer: bool,
    ) -> Result<(Plan, Scope)> {
        let &SpreadTable { source, numbered, alias, span } = table;
        let mut binder = Binder::new(self, scope, "FROM").allowing(Allowed::Subqueries);
        let mut collection = [match source {
            Spread::Unnest(collection) | Spread::Emitted(collection) => binder.bind(collection)?,
            Spread::Function(call) => binder.table_function(call, span)?,
        }];
        let input = self.compute(left.clone(), &mut collection)?;
        let [mut collection] = collection;
        let kind = collection.ty.kind.clone();
        if !matches!(kind, Kind::Array(_) | Kind::Multiset(_) | Kind::Map(..)) {
            return Err(Diagnostic::new(
                span,
                format!("UNNEST needs an ARRAY, MULTISET or MAP, and this is of type {kind}"),
            )
            .help("to take text apart, use SPLIT(text, ',')"));
        }
        // As in Flink, a NULL in an array of rows gives no row. After an outer join it could not be told from padding.
        let has_null_rows = matches!(&kind, Kind::Array(row) if row.nullable && matches!(row.kind, Kind::Row(_)));
        if has_null_rows && is_outer {
            let null = Expr::null(kind.children()[0].kind.clone());
            let operands = [collection, null].map(|expr| Operand { expr, span });
            collection = Binder::new(self, scope, "FROM").apply("ARRAY_REMOVE", &operands, span)?;
        }
        let is_plain = matches!(source, Spread::Emitted(_));
        let mut rows = input.unnest(Unnest { collection, numbered, is_outer, is_plain }, span);
        if has_null_rows && !is_outer {
            rows = rows.filter(rows.column(input.columns.len()).is_null().negated());
        }

        let mut parts = identity(&rows.columns).split_off(input.columns.len());
        let number = parts.pop_if(|_| numbered).map(|number| ("ORDINALITY".to_owned(), number));
        let names = alias.map_or(&[][..], |alias| &alias.columns);
        let is_named_whole = |row: &Expr| names.len() == 1 + usize::from(numbered) && fields(row).len() != 1;
        let mut columns = match &parts[..] {
            [key, value] => vec![("KEY".to_owned(), key.clone()), ("VALUE".to_owned(), value.clone())],
            [row] if matches!(row.ty.kind, Kind::Row(_)) && !is_named_whole(row) => fields(row),
            _ => vec![(unnamed(0), parts.remove(0))],
        };
        if let (Spread::Unnest(_), Some(alias), [(only, _)]) = (source, alias, &mut columns[..]) {
            only.clone_from(&alias.name.text);
        }
        columns.extend(number);
        check_names(names, columns.len())?;
        columns.iter_mut().zip(names).for_each(|((name, _), given)| name.clone_from(&given.text));

        let kept = left.columns.iter().map(|column| column.name.clone()).zip(identity(&left.columns));
        let (plan, width) = (rows.project(kept.chain(columns)), left.columns.len());
        let path = alias.iter().map(|alias| alias.name.text.clone()).collect();
        let scope = Scope::of(path, &plan.columns[width..]).shifted(width);
        Ok((plan, scope))
    }
}
