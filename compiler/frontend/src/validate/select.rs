//! `SELECT`.

use std::collections::{HashMap, HashSet};

use flinkc_plan::limits::MAX_COLUMNS;
use flinkc_plan::{Diagnostic, Expr, Plan, Result, Span};

use super::expr::{Allowed, Binder};
use super::group::Grouping;
use super::json::nest_constructed;
use super::order::{self, selected_position};
use super::scope::Scope;
use super::{Validator, check_distinct, deduplicate, one_row, unnamed};
use crate::ast::{self, ExprKind, Name, Ordering, Select, SelectItem};

/// What the clauses that come after `GROUP BY` know of their `SELECT`.
pub struct Block<'q> {
    pub grouping: Grouping,
    pub has_group_by: bool,
    pub windows: &'q [(Name, ast::Window)],
    /// The select list, once it is bound.
    pub items: Scope,
    /// Whether the name of an item hides a column of `FROM`, as in `QUALIFY` and `ORDER BY` and unlike in `HAVING`.
    pub items_first: bool,
}

/// The expressions of those clauses with their places: the select list, the sort keys, `QUALIFY`, then `HAVING`.
#[derive(Default)]
struct Computed {
    exprs: Vec<Expr>,
    places: Vec<Span>,
}

impl Computed {
    fn push(&mut self, expr: Expr, place: Span) {
        self.exprs.push(expr);
        self.places.push(place);
    }

    fn pop(&mut self) -> Expr {
        self.exprs.pop().expect("an absent condition is TRUE")
    }
}

impl Validator<'_> {
    /// `is_observed` says whether the order of the rows matters even without a limit.
    pub(super) fn select(
        &mut self,
        select: &Select,
        ordering: &Ordering,
        is_observed: bool,
        span: Span,
    ) -> Result<Plan> {
        let (mut plan, scope) = match &select.from {
            Some(tables) => self.tables(tables, &select.join_hints)?,
            None => (one_row(span), Scope::default()),
        };
        if let Some(filter) = &select.filter {
            let condition = Binder::new(self, &scope, "WHERE").allowing(Allowed::Subqueries).condition(filter)?;
            plan = self.filter(&plan, &condition)?;
        }
        check_distinct(select.windows.iter().map(|(name, _)| name), "names two windows")?;
        let window =
            select.group_by.as_ref().map_or(Ok(None), |clause| self.group_window(&mut plan, clause, &scope))?;
        let mut block = Block {
            grouping: self.grouping(select, &scope, window)?,
            has_group_by: select.group_by.is_some(),
            windows: &select.windows,
            items: Scope::default(),
            items_first: true,
        };
        let mut computed = self.clauses(select, ordering, &scope, &mut block)?;

        let first_aggregate = self.aggregates_in(&computed.exprs).first().map(|(_, span)| *span);
        let grouped_at = select.group_by.as_ref().map(|clause| clause.span).or(first_aggregate);
        if let Some(span) = grouped_at.or(select.having.as_ref().map(|having| having.span)) {
            self.note_ttls(&select.join_hints, span, select.from.as_ref().as_slice());
            plan = self.group(&plan, &block.grouping, &mut computed.exprs, &computed.places, span)?;
        }
        plan = self.filter(&plan, &computed.pop())?;
        plan = self.compute_windows(plan, &mut computed.exprs)?;
        plan = self.filter(&plan, &computed.pop())?;
        plan = self.compute(plan, &mut computed.exprs)?;

        let mut items: Vec<_> = computed.exprs.iter().map(|expr| nest_constructed(expr, &plan)).collect();
        let (width, keys) = (block.items.columns.len(), items.split_off(block.items.columns.len()));
        let keys = match select.distinct {
            Some(distinct) => order::over_distinct(&keys, &items, ordering, distinct)?,
            None => keys.into_iter().map(|key| order::as_column(key, &mut items)).collect(),
        };
        let names = block.items.columns.iter().map(|(name, _)| name.as_str()).chain(std::iter::repeat("$order"));
        plan = plan.project(unique(names.take(items.len())).into_iter().zip(items));
        let list = computed.places[..width].iter().copied().reduce(Span::to).unwrap_or(span);
        plan = Plan::new(plan.relation.clone(), plan.inputs.clone(), plan.columns.clone(), list);
        if let Some(span) = select.distinct {
            self.note_ttls(&select.join_hints, span, select.from.as_ref().as_slice());
            plan = deduplicate(&plan, span);
        }
        plan = order::sort(&plan, keys, ordering, is_observed);
        Ok(if plan.columns.len() == width { plan } else { plan.select(0..width) })
    }

    fn clauses(
        &mut self,
        select: &Select,
        ordering: &Ordering,
        scope: &Scope,
        block: &mut Block<'_>,
    ) -> Result<Computed> {
        let mut computed = Computed::default();
        block.items.columns = self.items(select, scope, block, &mut computed)?;
        for key in &ordering.keys {
            let expr = match selected_position(&key.expr, block.items.columns.len())? {
                Some(position) => computed.exprs[position].clone(),
                None => Binder::new(self, scope, "ORDER BY").within(block, Allowed::Windows).bind(&key.expr)?,
            };
            computed.push(expr, key.expr.span);
        }
        let conditions =
            [("QUALIFY", &select.qualify, Allowed::Windows), ("HAVING", &select.having, Allowed::Aggregates)];
        for (clause, condition, allowed) in conditions {
            block.items_first = clause == "QUALIFY";
            let mut binder = Binder::new(self, scope, clause).within(block, allowed);
            match condition {
                Some(condition) => computed.push(binder.condition(condition)?, condition.span),
                None => computed.push(Expr::boolean(true), Span::default()),
            }
        }
        Ok(computed)
    }

    fn items(
        &mut self,
        select: &Select,
        scope: &Scope,
        block: &Block<'_>,
        computed: &mut Computed,
    ) -> Result<Vec<(String, Expr)>> {
        let mut items = Vec::new();
        for item in &select.items {
            let mut binder = Binder::new(self, scope, "SELECT").within(block, Allowed::Windows);
            let (named, span) = match item {
                SelectItem::Star(None, span) if select.from.is_none() => {
                    return Err(Diagnostic::new(*span, "`*` needs a FROM clause"));
                }
                SelectItem::Star(None, span) => (scope.columns.clone(), *span),
                SelectItem::Star(Some(path), span) => (scope.expand(path)?, *span),
                SelectItem::Expr(expr, alias) => {
                    let name = alias.as_ref().or(own_name(expr));
                    let value = match block.grouping.item(expr.span) {
                        Some(key) => binder.as_grouped(key.clone()),
                        None => binder.bind(expr)?,
                    };
                    (vec![(name.map_or_else(|| unnamed(items.len()), |name| name.text.clone()), value)], expr.span)
                }
            };
            named.iter().for_each(|(_, expr)| computed.push(expr.clone(), span));
            items.extend(named);
            if items.len() > MAX_COLUMNS {
                return Err(Diagnostic::new(span, format!("this query is over the limit of {MAX_COLUMNS} columns")));
            }
        }
        Ok(items)
    }
}

fn own_name(expr: &ast::Expr) -> Option<&Name> {
    if let ExprKind::Column(path) = &expr.kind { Some(path.last()) } else { None }
}

/// Numbers each repeated name as Flink does: `id`, `id0`, `id1`.
fn unique<'a>(names: impl Iterator<Item = &'a str>) -> Vec<String> {
    let (mut taken, mut numbers) = (HashSet::new(), HashMap::new());
    let mut free = |name: &'a str| {
        let numbers = numbers.entry(name).or_insert(0..);
        let mut candidates = [name.to_owned()].into_iter().chain(numbers.map(|number| format!("{name}{number}")));
        candidates.find(|candidate| taken.insert(candidate.clone())).expect("there are always more candidates")
    };
    names.map(&mut free).collect()
}
