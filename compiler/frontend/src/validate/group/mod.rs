//! `GROUP BY`, and the rule that all else in a grouped query derives from its keys.

mod call;
mod sets;

use std::collections::BTreeSet;

use flinkc_core::Kind;
use flinkc_plan::aggregate::AggregateCall;
use flinkc_plan::{Column, Diagnostic, Expr, Node, Plan, Result, Span};

pub use self::call::NAMES;
use super::Validator;
use super::expr::{Allowed, Binder};
use super::json::nest_constructed;
use super::pending::Pending;
use super::scope::Scope;
use super::time::GroupWindow;
use crate::ast::{self, ExprKind, Select, SelectItem};

/// The keys of one `SELECT`. Without `GROUP BY` it has none, in one set.
pub struct Grouping {
    keys: Vec<Expr>,
    /// The keys of each grouping set, by position.
    sets: Vec<BTreeSet<usize>>,
    /// The keys that are named by an alias or a position, with the place of that item of the select list.
    items: Vec<(Span, Expr)>,
    /// The window among the keys, whose columns are in every set.
    pub window: Option<GroupWindow>,
}

impl Grouping {
    /// Whether there can be a group without rows.
    pub fn may_be_empty(&self) -> bool {
        self.sets.iter().any(BTreeSet::is_empty)
    }

    /// Whether `expr` is a key that is NULL in the rows of some set.
    pub fn leaves_out(&self, expr: &Expr) -> bool {
        self.sets.len() > 1 && self.position(expr).is_some_and(|key| self.sets.iter().any(|set| !set.contains(&key)))
    }

    /// The key that this item of the select list is.
    pub fn item(&self, span: Span) -> Option<&Expr> {
        self.items.iter().find(|(item, _)| *item == span).map(|(_, key)| key)
    }

    fn position(&self, expr: &Expr) -> Option<usize> {
        self.keys.iter().position(|key| is_same(key, expr))
    }
}

/// Whether two expressions are equal, apart from which of their parts may be NULL.
fn is_same(a: &Expr, b: &Expr) -> bool {
    a.ty.kind == b.ty.kind
        && match (a.as_call(), b.as_call()) {
            (Some((op, arguments)), Some((other_op, others))) => {
                op == other_op
                    && arguments.len() == others.len()
                    && arguments.iter().zip(others).all(|(a, b)| is_same(a, b))
            }
            _ => a.node == b.node,
        }
}

impl Validator<'_> {
    pub(super) fn grouping(&mut self, select: &Select, scope: &Scope, window: Option<GroupWindow>) -> Result<Grouping> {
        let keys: Vec<Expr> = window.iter().flat_map(|window| window.columns.clone()).collect();
        let (in_every_set, mut grouping) =
            (0..keys.len(), Grouping { keys, sets: Vec::new(), items: Vec::new(), window });
        let Some(clause) = &select.group_by else { return Ok(Grouping { sets: vec![BTreeSet::new()], ..grouping }) };
        let mut positions = Vec::new();
        for key in &clause.keys {
            if grouping.window.as_ref().is_some_and(|window| window.span == key.span) {
                positions.push(in_every_set.start);
                continue;
            }
            let item = selected(key, select, scope)?;
            let key = Binder::new(self, scope, "GROUP BY").allowing(Allowed::Subqueries).bind(item.unwrap_or(key))?;
            grouping.items.extend(item.map(|item| (item.span, key.clone())));
            positions.push(grouping.position(&key).unwrap_or_else(|| {
                grouping.keys.push(key);
                grouping.keys.len() - 1
            }));
        }
        for set in &clause.sets {
            let set = set.iter().map(|&key| positions[key]).chain(in_every_set.clone()).collect();
            if !clause.distinct || !grouping.sets.contains(&set) {
                grouping.sets.push(set);
            }
        }
        // Flink updates the sets in this order.
        let width = grouping.keys.len();
        grouping.sets.sort_by_cached_key(|set| (0..width).map(|key| !set.contains(&key)).collect::<Vec<_>>());
        Ok(grouping)
    }

    /// The aggregate calls in `exprs`, each once, and where it is first written.
    pub(super) fn aggregates_in(&self, exprs: &[Expr]) -> Vec<(AggregateCall, Span)> {
        let mut calls: Vec<(AggregateCall, Span)> = Vec::new();
        for expr in exprs {
            expr.walk(&mut |part| match self.as_pending(part) {
                Some((Pending::Aggregate(call), span)) if calls.iter().all(|(known, _)| known != call) => {
                    calls.push((call.clone(), span));
                }
                _ => {}
            });
        }
        calls
    }

    /// Groups the rows of `input`, and restates each of `exprs`, which are written at `places`, over the groups.
    pub(super) fn group(
        &self,
        input: &Plan,
        grouping: &Grouping,
        exprs: &mut [Expr],
        places: &[Span],
        span: Span,
    ) -> Result<Plan> {
        let calls: Vec<_> = self.aggregates_in(exprs).into_iter().map(|(call, _)| call).collect();
        let mut inner = grouping.keys.clone();
        calls.iter().for_each(|call| _ = call.map_expressions(|expr| inner.push_mut(expr.clone()).clone()));
        let rows = self.compute(input.clone(), &mut inner)?;
        let mut inner = inner.into_iter();
        let keys = inner.by_ref().take(grouping.keys.len()).collect();
        let mut next = |_: &Expr| nest_constructed(&inner.next().expect("each was listed above"), &rows);
        let computed = calls.iter().map(|call| call.map_expressions(&mut next));
        let groups = grouping.plan(&rows, keys, computed.collect(), self.is_batch, span);

        let first_result = groups.columns.len() - calls.len();
        for (expr, &place) in exprs.iter_mut().zip(places) {
            let mut outcome = Ok(());
            *expr = expr.replace_parts(&mut |part| {
                let restated = match (grouping.position(part), self.as_pending(part), &part.node) {
                    (Some(key), ..) => Ok(groups.column(key)),
                    (_, Some((Pending::Aggregate(call), _)), _) => {
                        Ok(groups.column(first_result + calls.iter().position(|known| known == call)?))
                    }
                    (_, Some((Pending::Grouping(keys), span)), _) => grouping.left_out_bits(keys, &groups, span),
                    (_, Some((Pending::GroupId, _)), _) => Ok(grouping.repeat_number(&groups)),
                    (.., Node::Column(index)) => Err(self.not_grouped(&input.columns[*index], place)),
                    _ => return None,
                };
                restated.map_err(|error| outcome = outcome.clone().and(Err(error))).ok()
            });
            outcome?;
        }
        Ok(groups)
    }

    fn not_grouped(&self, column: &Column, within: Span) -> Diagnostic {
        let name = &column.name;
        let mention = self.mentions.iter().find(|used| used.text == *name && within.to(used.span) == within);
        Diagnostic::new(mention.map_or(within, |used| used.span), format!("`{name}` has no single value in a group"))
            .help(format!("add it to GROUP BY, or use an aggregate such as MAX({name})"))
    }
}

/// The item of the select list that a key names by position or by alias.
fn selected<'a>(key: &ast::Expr, select: &'a Select, scope: &Scope) -> Result<Option<&'a ast::Expr>> {
    match &key.kind {
        ExprKind::Literal(literal) if literal.ty.kind == Kind::Int => {
            let position = literal.as_value().and_then(|value| usize::try_from(value.integer() - 1).ok());
            let items = position.and_then(|position| select.items.get(..=position)).unwrap_or_default();
            match items.last() {
                Some(SelectItem::Expr(expr, _)) if items.iter().all(|item| matches!(item, SelectItem::Expr(..))) => {
                    Ok(Some(expr))
                }
                _ => Err(Diagnostic::new(key.span, "the select list has no expression at this position")
                    .help("name the column")),
            }
        }
        ExprKind::Column(path) if path.0.len() == 1 && !scope.has(path.last()) => {
            Ok(select.items.iter().find_map(|item| match item {
                SelectItem::Expr(expr, Some(alias)) if alias.text == path.last().text => Some(expr),
                _ => None,
            }))
        }
        _ => Ok(None),
    }
}
