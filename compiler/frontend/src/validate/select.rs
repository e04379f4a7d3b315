//! `SELECT`.

use std::collections::HashSet;

use flinkc_core::Kind;
use flinkc_plan::limits::MAX_COLUMNS;
use flinkc_plan::{Diagnostic, Expr, Plan, Relation, Result, Span};

use super::aggregate::Grouping;
use super::expr::Binder;
use super::json::nest_constructed;
use super::scope::Scope;
use super::{Validator, deduplicate, unnamed};
use crate::ast::{self, ExprKind, Select, SelectItem};

impl Validator<'_> {
    pub(super) fn select(&mut self, select: &Select, span: Span) -> Result<Plan> {
        let (mut plan, scope) = match &select.from {
            Some(table) => self.table_ref(table)?,
            None => (Plan::new(Relation::Values(vec![Vec::new()]), Vec::new(), Vec::new(), span), Scope::default()),
        };
        if let Some(filter) = &select.filter {
            plan = plan.filter(Binder::new(self, &scope, "WHERE").condition(filter)?);
        }
        let keys = select.group_by.iter().flat_map(|(_, keys)| keys).map(|key| resolve_key(key, select, &scope));
        let keys = keys.map(|key| Binder::new(self, &scope, "GROUP BY").bind(key?)).collect::<Result<_>>()?;
        let mut grouping = Grouping::new(&plan, keys);
        let mut items = self.items(select, &scope, &mut grouping)?;
        let having = select
            .having
            .as_ref()
            .map(|having| Binder::grouped(self, &scope, &mut grouping).condition(having))
            .transpose()?;

        let clause = select.group_by.as_ref().map(|(span, _)| *span);
        if let Some(span) = clause.or(grouping.first_call()).or(select.having.as_ref().map(|having| having.span)) {
            plan = grouping.plan(span);
            if let (Some(having), Some(written)) = (having, &select.having) {
                plan = plan.filter(grouping.regroup(&having, written.span)?);
            }
            for item in &mut items {
                item.expr = grouping.regroup(&item.expr, item.span)?;
            }
        }
        let names = unique(items.iter().map(|item| item.name.as_str()));
        let plan =
            plan.project(names.into_iter().zip(items.into_iter().map(|item| nest_constructed(&item.expr, &plan))));
        Ok(select.distinct.map_or(plan.clone(), |span| deduplicate(&plan, span)))
    }

    fn items(&mut self, select: &Select, scope: &Scope, grouping: &mut Grouping) -> Result<Vec<Item>> {
        let mut items = Vec::new();
        for item in &select.items {
            let (named, span) = match item {
                SelectItem::Star(None, span) if select.from.is_none() => {
                    return Err(Diagnostic::new(*span, "`*` needs a FROM clause"));
                }
                SelectItem::Star(None, span) => (scope.columns.clone(), *span),
                SelectItem::Star(Some(path), span) => (scope.expand(path)?, *span),
                SelectItem::Expr(expr, alias) => {
                    let name = alias
                        .as_ref()
                        .or(own_name(expr))
                        .map_or_else(|| unnamed(items.len()), |name| name.text.clone());
                    (vec![(name, Binder::grouped(self, scope, grouping).bind(expr)?)], expr.span)
                }
            };
            items.extend(named.into_iter().map(|(name, expr)| Item { name, expr, span }));
            if items.len() > MAX_COLUMNS {
                return Err(Diagnostic::new(span, format!("this query is over the limit of {MAX_COLUMNS} columns")));
            }
        }
        Ok(items)
    }
}

struct Item {
    name: String,
    expr: Expr,
    span: Span,
}

fn own_name(expr: &ast::Expr) -> Option<&ast::Name> {
    if let ExprKind::Column(path) = &expr.kind { Some(path.last()) } else { None }
}

/// The item of the select list that a key names by position or by alias, or else the key.
fn resolve_key<'a>(key: &'a ast::Expr, select: &'a Select, scope: &Scope) -> Result<&'a ast::Expr> {
    match &key.kind {
        ExprKind::Literal(literal) if literal.ty.kind == Kind::Int => {
            let position = literal.as_value().and_then(|value| usize::try_from(value.integer() - 1).ok());
            let items = position.and_then(|position| select.items.get(..=position)).unwrap_or_default();
            match items.last() {
                Some(SelectItem::Expr(expr, _)) if items.iter().all(|item| matches!(item, SelectItem::Expr(..))) => {
                    Ok(expr)
                }
                _ => Err(Diagnostic::new(key.span, "the select list has no expression at this position")
                    .help("name the column")),
            }
        }
        ExprKind::Column(path) if path.0.len() == 1 && !scope.has(path.last()) => {
            let aliased = |item: &'a SelectItem| match item {
                SelectItem::Expr(expr, Some(alias)) if alias.text == path.last().text => Some(expr),
                _ => None,
            };
            Ok(select.items.iter().find_map(aliased).unwrap_or(key))
        }
        _ => Ok(key),
    }
}

/// Numbers each repeated name as Flink does: `id`, `id0`, `id1`.
fn unique<'a>(names: impl Iterator<Item = &'a str>) -> Vec<String> {
    let mut taken = HashSet::new();
    let mut free = |name: &str| {
        let mut candidates = [name.to_owned()].into_iter().chain((0..).map(|number| format!("{name}{number}")));
        candidates.find(|candidate| taken.insert(candidate.clone())).expect("there are always more candidates")
    };
    names.map(&mut free).collect()
}
