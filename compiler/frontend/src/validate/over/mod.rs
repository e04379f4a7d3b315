//! Functions with `OVER`.

mod frame;
mod function;

use flinkc_plan::logical::{Bound, Over, OverCall, RankFunction, SortKey, TimeAttribute, Window};
use flinkc_plan::{Column, Diagnostic, Expr, Plan, Relation, Result, Span};

pub use self::function::NAMES;
use super::Validator;
use super::expr::{Allowed, Binder};
use super::pending::Pending;
use crate::ast::{self, Call, Name};

impl Binder<'_, '_> {
    pub(super) fn over(&mut self, call: &Call, written: &ast::Window, span: Span) -> Result<Expr> {
        let Some(block) = self.block.filter(|_| self.allowed >= Allowed::Windows) else {
            let is_condition = matches!(self.clause, "WHERE" | "HAVING");
            return Err(Diagnostic::new(span, format!("a function with OVER cannot be used in {}", self.clause))
                .help(if is_condition { "filter on it with QUALIFY" } else { "compute it in a subquery" }));
        };
        let written = spelled_out(written, block.windows)?;
        let mut inner =
            Binder::new(self.validator, self.scope, "another function with OVER").within(block, Allowed::Aggregates);
        let mut window = Window {
            partition: written.partition.iter().map(|key| inner.bind(key)).collect::<Result<_>>()?,
            order: written.order.iter().map(|key| inner.sort_key(key)).collect::<Result<_>>()?,
            latest_first: false,
        };
        let call = match inner.aggregate_function(call) {
            Some(function) => {
                let [start, end] = inner.frame(written.frame.as_ref(), &mut window.order)?;
                let may_be_empty = written.frame.as_ref().is_some_and(frame::may_be_empty);
                OverCall::Aggregate { call: inner.aggregate_call(function, call, may_be_empty, span)?, start, end }
            }
            None => inner.window_function(call, span)?,
        };
        let (ty, over, mut arguments) = (call.ty(), Over { window, calls: vec![call] }, Vec::new());
        _ = over.map_expressions(|expr| arguments.push_mut(expr.clone()).clone());
        Ok(self.validator.defer(Pending::Over(over), arguments, ty, span))
    }
}

/// A window with the parts that it takes from the named ones before it.
fn spelled_out(window: &ast::Window, named: &[(Name, ast::Window)]) -> Result<ast::Window> {
    let Some(name) = &window.base else { return Ok(window.clone()) };
    let Some(position) = named.iter().position(|(known, _)| known.text == name.text) else {
        return Err(Diagnostic::new(name.span, format!("there is no window `{}`", name.text))
            .help(format!("define it with WINDOW {} AS (...) after HAVING", name.text))
            .suggest(&name.text, named.iter().map(|(known, _)| &known.text)));
    };
    let mut base = spelled_out(&named[position].1, &named[..position])?;
    let repeats = [
        (!base.partition.is_empty() && !window.partition.is_empty(), "PARTITION BY"),
        (!base.order.is_empty() && !window.order.is_empty(), "ORDER BY"),
        (base.frame.is_some() && window.frame.is_some(), "frame"),
    ];
    if let Some((_, part)) = repeats.into_iter().find(|(is_repeated, _)| *is_repeated) {
        return Err(Diagnostic::new(name.span, format!("the window `{}` already has its {part}", name.text))
            .help("write this window out in full"));
    }
    base.partition.extend_from_slice(&window.partition);
    base.order.extend_from_slice(&window.order);
    Ok(ast::Window { frame: base.frame.or_else(|| window.frame.clone()), ..base })
}

impl Validator<'_> {
    /// The window and call that a pending part stands for, over the rows of `input`.
    pub(super) fn as_over(&self, part: &Expr, input: &Plan) -> Option<(Over, Span)> {
        let (Pending::Over(over), span) = self.as_pending(part)? else { return None };
        let mut arguments = part.arguments().iter().cloned();
        let over = over.map_expressions(|_| arguments.next().expect("each expression is an argument"));
        Some((in_order_of_time(over, &input.columns), span))
    }
}

/// Adds a column to `plan` for each call over the same window as the first, and pairs each such part with its column.
pub fn compute_first_window(plan: &mut Plan, parts: Vec<(Expr, (Over, Span))>) -> Vec<(Expr, Expr)> {
    let (_, (Over { window, .. }, span)) = parts[0].clone();
    let (mut calls, mut columns, mut computed) = (Vec::new(), plan.columns.clone(), Vec::new());
    for (part, (mut over, _)) in parts.into_iter().filter(|(_, (over, _))| over.window == window) {
        let call = over.calls.remove(0);
        let position = calls.iter().position(|known| *known == call).unwrap_or(calls.len());
        computed.push((part, Expr::column(plan.columns.len() + position, call.ty())));
        if position == calls.len() {
            columns.push(Column::new(format!("$window{}", columns.len()), call.ty()));
            calls.push(call);
        }
    }
    *plan = Plan::new(Relation::Over(Over { window, calls }), vec![plan.clone()], columns, span);
    computed
}

/// The clock that a sort key tells, if any.
pub fn clock(key: &SortKey, input: &[Column]) -> Option<TimeAttribute> {
    Column::computed("", &key.expr, input).time
}

/// Processing time is the order of arrival, in which no two rows tie. Of two rows with the same event time,
/// the later to arrive counts as the later.
fn in_order_of_time(Over { mut window, mut calls }: Over, input: &[Column]) -> Over {
    let is_measured = |call: &OverCall| {
        matches!(
            call,
            OverCall::Aggregate { start: Bound::Value(_), .. } | OverCall::Aggregate { end: Bound::Value(_), .. }
        )
    };
    let Some(last) = window.order.last() else { return Over { window, calls } };
    let (time, descending) = (clock(last, input), last.direction.descending);
    let is_last_by_event_time = time == Some(TimeAttribute::Event) && window.order.len() == 1;
    window.latest_first = descending && (is_last_by_event_time || time == Some(TimeAttribute::Processing));
    if time == Some(TimeAttribute::Processing) && !calls.iter().any(is_measured) {
        window.order.pop();
        for call in &mut calls {
            match call {
                OverCall::Rank(function) => *function = RankFunction::RowNumber,
                OverCall::Aggregate { start, end, .. } => {
                    [start, end]
                        .into_iter()
                        .filter(|bound| **bound == Bound::Peers)
                        .for_each(|bound| *bound = Bound::Rows(0));
                }
                _ => {}
            }
        }
    }
    Over { window, calls }
}
