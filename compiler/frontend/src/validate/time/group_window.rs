//! The older form of windows, as in `GROUP BY TUMBLE(...)` with `TUMBLE_START(...)`.

use flinkc_plan::{Diagnostic, Expr, Plan, Result, Span};

use super::windows::{shape, windows};
use crate::ast::{self, Call, ExprKind, GroupBy, WindowFunction};
use crate::validate::Validator;
use crate::validate::expr::Binder;
use crate::validate::scope::Scope;

#[rustfmt::skip]
pub const NAMES: [&str; 15] = [
    "TUMBLE", "TUMBLE_START", "TUMBLE_END", "TUMBLE_ROWTIME", "TUMBLE_PROCTIME",
    "HOP", "HOP_START", "HOP_END", "HOP_ROWTIME", "HOP_PROCTIME",
    "SESSION", "SESSION_START", "SESSION_END", "SESSION_ROWTIME", "SESSION_PROCTIME",
];

/// The window among the keys of a `GROUP BY`.
pub struct GroupWindow {
    function: WindowFunction,
    arguments: Vec<Expr>,
    /// The keys that stand for it: its start, its end and its time.
    pub columns: [Expr; 3],
    pub span: Span,
}

impl Validator<'_> {
    /// Adds the columns of the clause's window to `plan`, if it has one.
    pub(in crate::validate) fn group_window(
        &mut self,
        plan: &mut Plan,
        clause: &GroupBy,
        scope: &Scope,
    ) -> Result<Option<GroupWindow>> {
        let found = clause.keys.iter().find_map(|key| Some((as_window(key)?, key.span)));
        let Some(((function, call), span)) = found else { return Ok(None) };
        let mut binder = Binder::new(self, scope, "GROUP BY");
        let arguments = binder.operands(&call.arguments)?;
        let required = function.required_intervals();
        let Some((time, intervals)) =
            arguments.split_first().filter(|(_, intervals)| intervals.len() == required.len())
        else {
            let usage = format!("write {}(time, {})", function.name(), required.join(", ").to_lowercase());
            return Err(Diagnostic::new(
                span,
                format!("here {} takes {} arguments", function.name(), required.len() + 1),
            )
            .help(usage));
        };
        let others = clause.keys.iter().filter(|key| key.span != span && function == WindowFunction::Session);
        let partition = others.map(|key| binder.bind(key)).collect::<Result<_>>()?;
        *plan = windows(plan, time, shape(function, intervals, partition)?, span)?;
        let columns = [3, 2, 1].map(|from_end| plan.column(plan.columns.len() - from_end));
        Ok(Some(GroupWindow {
            function,
            arguments: arguments.into_iter().map(|argument| argument.expr).collect(),
            columns,
            span,
        }))
    }
}

impl Binder<'_, '_> {
    /// `TUMBLE_START` or its like, if that is what is called.
    pub(in crate::validate) fn window_property(&mut self, call: &Call, span: Span) -> Result<Option<Expr>> {
        let Some(position) = NAMES.iter().position(|name| *name == call.name.text) else { return Ok(None) };
        let (name, function) = (NAMES[position], NAMES[position - position % 5]);
        let Some(property) = (position % 5).checked_sub(1) else {
            return Err(Diagnostic::new(span, format!("{name} can only stand once in GROUP BY, or in FROM"))
                .help(format!("select {name}_START(...) or {name}_END(...)")));
        };
        let mut binder = Binder::new(self.validator, self.scope, "the arguments of a window");
        let arguments = call.arguments.iter().map(|argument| binder.bind(argument)).collect::<Result<Vec<_>>>()?;
        let error = Diagnostic::new(span, format!("{name} needs the same arguments as a {function} in GROUP BY"));
        match self.block.and_then(|block| block.grouping.window.as_ref()) {
            Some(window) if window.function.name() == function && window.arguments == arguments => {
                Ok(Some(window.columns[property.min(2)].clone()))
            }
            Some(window) => Err(error.label(window.span, "the query groups by this")),
            None => Err(error),
        }
    }
}

fn as_window(key: &ast::Expr) -> Option<(WindowFunction, &Call)> {
    let ExprKind::Call(call) = &key.kind else { return None };
    let function = WindowFunction::ALL.into_iter().find(|function| function.name() == call.name.text)?;
    (function != WindowFunction::Cumulate).then_some((function, call))
}
