//! The windowing table functions.

use flinkc_plan::logical::{Grid, Timed, WindowShape, Windows};
use flinkc_plan::{Diagnostic, Expr, Plan, Result, Span};

use super::{millis, positive_millis, time_column, timed};
use crate::ast::{WindowFunction, Windowing};
use crate::validate::Validator;
use crate::validate::expr::{Binder, Operand};

impl Validator<'_> {
    pub(in crate::validate) fn windowing(&mut self, call: &Windowing, span: Span) -> Result<Plan> {
        let (input, scope) = self.table_ref(&call.input, &[])?;
        if let Some(key) = call.partition.first().filter(|_| call.function != WindowFunction::Session) {
            return Err(
                Diagnostic::new(key.span, "only SESSION takes a PARTITION BY").help("name the keys in GROUP BY")
            );
        }
        let time = Operand { expr: scope.column(&call.time, false)?, span: call.time.span };
        let mut binder = Binder::new(self, &scope, "the arguments of a window");
        let partition = call.partition.iter().map(|key| binder.bind(key)).collect::<Result<_>>()?;
        let intervals = binder.operands(&call.intervals)?;
        windows(&input, &time, shape(call.function, &intervals, partition)?, span)
    }
}

/// The rows of `input`, each followed by the start, the end and the time of each of its windows.
pub fn windows(input: &Plan, time: &Operand, shape: WindowShape, span: Span) -> Result<Plan> {
    let mut rows = input.clone();
    let windows = Windows { time: time_column(&mut rows, time)?, shape };
    let (width, columns) = (rows.columns.len(), [&rows.columns[..], &windows.columns()].concat());
    let plan = timed(Timed::Windows(windows), vec![rows], columns, span);
    Ok(if width == input.columns.len() { plan } else { plan.select((0..input.columns.len()).chain(width..width + 3)) })
}

/// `intervals` holds at least those that the function requires.
pub fn shape(function: WindowFunction, intervals: &[Operand], partition: Vec<Expr>) -> Result<WindowShape> {
    let (required, offset) = intervals.split_at(function.required_intervals().len());
    let (step, size) = (positive_millis(&required[0])?, positive_millis(&required[required.len() - 1])?);
    let cumulates = function == WindowFunction::Cumulate;
    if cumulates && size % step != 0 {
        return Err(Diagnostic::new(required[1].span, "the size of CUMULATE must be a whole number of its steps")
            .label(required[0].span, "the step"));
    }
    Ok(match function {
        WindowFunction::Session => WindowShape::Session(size, partition),
        _ => WindowShape::Grid(Grid { step, size, offset: offset.first().map_or(Ok(0), millis)?, cumulates }),
    })
}
