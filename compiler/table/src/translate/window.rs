//! Windows of both kinds.

use flinkc_frontend::ast::{self, Bound, Call, Frame, TableKind, TableRef, WindowFunction, Windowing};
use flinkc_plan::{Diagnostic, Result};

use super::Translator;
use crate::api::{IntoInterval, Over, Window, call, col, row_number};
use crate::expr::{Expr, Form};

/// The window of a `group_by`.
pub(crate) struct GroupWindow {
    name: String,
    extent: Extent,
}

enum Extent {
    /// SQL's function with its arguments, the time first.
    Time(WindowFunction, Vec<Expr>),
    /// Windows of rows are frames, of which only some are kept.
    Rows(Box<ast::Window>),
}

impl Translator<'_> {
    pub fn over(&mut self, over: &Over) -> Result<ast::Window> {
        if let Some(reference) = &over.reference {
            let name = self.name_at(reference.as_column().unwrap_or_default(), &reference.0.origin);
            return Ok(ast::Window::named(name));
        }
        let (partition, order) = (self.exprs(&over.partition)?, self.sort_keys(&over.order)?);
        let mut window = ast::Window { base: None, partition, order, frame: None };
        let ends = [&over.preceding, &over.following];
        let sorts = Vec::from_iter(ends.into_iter().flatten().map(|end| !matches!(unsigned(end).0.0.form, Form::Rows)));
        let Some(&is_range) = sorts.first() else { return Ok(window) };
        if sorts.contains(&!is_range) {
            let error =
                Diagnostic::new(self.span(), "one end of this frame counts rows, and the other measures a range");
            return Err(error.help("give both alike"));
        }
        let start = over.preceding.as_ref().map_or(Ok(Bound::Preceding(None)), |end| self.bound(end, true))?;
        let end = over.following.as_ref().map_or(Ok(Bound::CurrentRow), |end| self.bound(end, false))?;
        window.frame = Some(Frame { is_range, start, end, span: self.span() });
        Ok(window)
    }

    fn bound(&mut self, end: &Expr, is_start: bool) -> Result<Bound> {
        let (end, is_negated) = unsigned(end);
        let distance = match (&end.0.form, end.0.operands.first()) {
            (Form::RangeEnd(false), _) => return Ok(Bound::CurrentRow),
            (Form::Rows, Some(count)) if count.as_integer() == Some(0) => return Ok(Bound::CurrentRow),
            (Form::Rows | Form::RangeEnd(true), count) => count,
            _ => Some(end),
        };
        let distance = distance.map(|distance| self.expr(distance)).transpose()?;
        Ok(if is_start == is_negated { Bound::Following(distance) } else { Bound::Preceding(distance) })
    }

    /// The time of a window, and its lengths in SQL's order.
    fn parts(&mut self, window: &Window) -> Result<(Expr, Vec<Expr>)> {
        let needs_step = matches!(window.function, WindowFunction::Hop | WindowFunction::Cumulate);
        let (fault, help) = match &window.time {
            None => ("has no time", "name its column with `on`"),
            _ if needs_step && window.step.is_none() => ("has no step", "give it with `every`"),
            _ if !needs_step && window.step.is_some() => ("takes no step", "use `Slide` or `Cumulate`"),
            _ if window.function == WindowFunction::Session && window.offset.is_some() => {
                ("takes no offset", "remove it")
            }
            Some(time) => {
                return Ok((
                    time.clone(),
                    window.step.iter().chain([&window.size]).chain(&window.offset).cloned().collect(),
                ));
            }
        };
        Err(Diagnostic::new(self.span(), format!("this window {fault}")).help(help))
    }

    /// The windowing table function.
    pub fn windowing(&mut self, input: TableRef, window: &Window) -> Result<TableKind> {
        let (time, intervals) = self.parts(window)?;
        let position = self.position(&time)?;
        let time = self.name_at(&self.columns[position].name.clone(), &time.0.origin);
        let (partition, intervals) = (self.exprs(&window.partition)?, self.exprs(&intervals)?);
        Ok(TableKind::Windows(Windowing { function: window.function, input, partition, time, intervals }.into()))
    }

    /// Has a `SELECT` group by these keys, one of which names the window.
    pub fn group_by_window(&mut self, select: &mut ast::Select, window: &Window, keys: &[Expr]) -> Result<()> {
        let ((time, intervals), span) = (self.parts(window)?, self.span());
        let name = window.name.clone().unwrap_or_default();
        let (own, mut keys): (Vec<_>, Vec<_>) = keys.iter().cloned().partition(|key| key.as_column() == Some(&name));
        if own.is_empty() {
            return Err(Diagnostic::new(span, "the window is not among the keys")
                .help("name it with `alias`, and group by that column"));
        }
        if window.function == WindowFunction::Cumulate || window.offset.is_some() || !window.partition.is_empty() {
            return Err(Diagnostic::new(
                span,
                "a group window cannot cumulate, and has no offset or partition of its own",
            )
            .help("use `with_windows`, and group by window_start and window_end"));
        }
        let count =
            |length: &Expr| matches!(length.0.form, Form::Rows).then(|| length.0.operands.first()?.as_integer())?;
        let extent =
            match intervals.iter().map(|length| count(length).filter(|&rows| rows > 0)).collect::<Option<Vec<_>>>() {
                Some(counts) if window.function != WindowFunction::Session => {
                    let frame = Over::new().partition_by(keys).order_by([time]);
                    let (step, size) = (counts[0], counts[counts.len() - 1]);
                    let start = row_number().over(&frame) - size;
                    select.qualify = Some(self.expr(&(start.ge(0) & (&start % step).eq(0)))?);
                    Extent::Rows(self.over(&frame.preceding((size - 1).rows()))?.into())
                }
                _ => {
                    let arguments = [vec![time], intervals].concat();
                    keys.push(call(window.function.name(), arguments.clone()));
                    select.group_by = Some(self.group_by(&keys)?);
                    Extent::Time(window.function, arguments)
                }
            };
        self.window = Some(GroupWindow { name, extent });
        Ok(())
    }

    pub fn group_by(&mut self, keys: &[Expr]) -> Result<ast::GroupBy> {
        let keys = self.exprs(keys)?;
        Ok(ast::GroupBy { sets: vec![(0..keys.len()).collect()], keys, distinct: false, span: self.span() })
    }

    /// The name of the group window, if it has a start and an end.
    pub fn timed_window(&self) -> Option<&str> {
        self.window.as_ref().filter(|window| matches!(window.extent, Extent::Time(..))).map(|window| &*window.name)
    }

    /// The frame of an aggregate in a window of rows.
    pub(super) fn counted_frame(&self, call: &Call) -> Option<ast::Window> {
        let Extent::Rows(frame) = &self.window.as_ref()?.extent else { return None };
        self.state.session.is_aggregate(call).then(|| (**frame).clone())
    }

    pub(super) fn window_property(&mut self, window: &Expr, property: &str) -> Result<ast::Expr> {
        let name = window.as_column().unwrap_or_default();
        let computed = format!("{name}${property}");
        let expr = match &self.window {
            Some(GroupWindow { name: own, extent: Extent::Time(function, arguments) }) if own == name => {
                let value = call(&format!("{}_{property}", function.name()), arguments.clone());
                // In Flink's Table API, unlike in its SQL, the bounds have a type that allows NULL.
                if matches!(property, "start" | "end") { value.try_cast("TIMESTAMP(3)") } else { value }
            }
            // A row-based aggregate has come between.
            _ if self.columns.iter().any(|column| column.name == computed) => col(computed),
            _ => {
                return Err(Diagnostic::new(
                    self.span(),
                    format!("`{window}` is no window of time, and has no {property}"),
                )
                .help("use it in the `select` after `window` and `group_by`"));
            }
        };
        self.expr(&expr.written_at(self.origin.clone()))
    }
}

/// An expression without its minus sign, and whether it had one.
fn unsigned(expr: &Expr) -> (&Expr, bool) {
    if let ([inner], true) = (&expr.0.operands[..], expr.is_call("-")) { (inner, true) } else { (expr, false) }
}
