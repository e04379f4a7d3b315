//! Calls of process functions.

use flinkc_core::Kind;
use flinkc_plan::logical::{Process, TimeAttribute, Timed, identity};
use flinkc_plan::types::common_type;
use flinkc_plan::{Column, Diagnostic, Expr, Plan, Result, Span};

use super::timed;
use crate::ast::{self, Name, TableRef};
use crate::validate::scope::fields;
use crate::validate::{Validator, check_distinct, no_common_type};

/// What Flink's process table functions call the time of a result.
const TIME: &str = "rowtime";

impl Validator<'_> {
    /// The rows of one output: the key, the function's own columns, and the time if every input has one.
    pub(in crate::validate) fn process(&mut self, call: &ast::Process, span: Span) -> Result<Plan> {
        let inputs = call.inputs.iter().map(|(table, key)| self.keyed(table, key)).collect::<Result<Vec<_>>>()?;
        let (function, key_width) = (call.function.clone(), call.inputs[0].1.len());
        let mut columns =
            Vec::from_iter(inputs[0].columns[..key_width].iter().map(|it| Column::new(&it.name, it.ty.clone())));
        for (input, (table, key)) in inputs.iter().zip(&call.inputs) {
            if key.len() != key_width {
                let message =
                    format!("this key has {} columns, and that of the first input has {key_width}", key.len());
                return Err(Diagnostic::new(table.span, message));
            }
            for ((column, other), name) in columns.iter_mut().zip(&input.columns).zip(key) {
                let mismatch = || no_common_type(name.span, &column.ty.kind, &other.ty.kind);
                column.ty = common_type(&column.ty, &other.ty).ok_or_else(mismatch)?;
            }
        }
        let widened = |input: &Plan| {
            let cast = |(index, value): (usize, Expr)| match columns.get(index) {
                Some(key) => (input.columns[index].name.clone(), value.cast(&key.ty.kind)),
                None => (input.columns[index].name.clone(), value),
            };
            input.project(identity(&input.columns).into_iter().enumerate().map(cast))
        };
        let inputs = Vec::from_iter(inputs.iter().map(widened));
        let time = |input: &Plan| input.columns.iter().position(|column| column.time == Some(TimeAttribute::Event));
        let times: Vec<usize> = inputs.iter().map(time).collect::<Option<_>>().unwrap_or_default();
        columns.extend(function.outputs.iter().map(|output| Column::new(&output.name, output.ty.with_nullable(true))));
        columns.extend(times.first().map(|&time| {
            let kind = if let Kind::TimestampLtz(_) = inputs[0].columns[time].ty.kind {
                Kind::TimestampLtz
            } else {
                Kind::Timestamp
            };
            Column { time: Some(TimeAttribute::Event), ..Column::new(TIME, kind(3).not_null()) }
        }));
        let output = match &call.output {
            None => 0,
            Some(name) => {
                (1..function.outputs.len()).find(|&at| function.outputs[at].name == name.text).ok_or_else(|| {
                    Diagnostic::new(name.span, format!("`{}` has no side output `{}`", function.name, name.text))
                        .suggest(&name.text, function.outputs[1..].iter().map(|output| &output.name))
                })?
            }
        };
        let has_time = !times.is_empty();
        let reads = identity(&Vec::from_iter(inputs.iter().flat_map(|input| input.columns.clone())));
        let seen = inputs.iter().map(|input| input.columns.iter().map(Column::field).collect()).collect();
        let process = Process { function, inputs: seen, key_width, times, reads };
        let all = timed(Timed::Process(process), inputs, columns, span);

        let (row, copy) = (all.column(key_width + output), |at: usize| (all.columns[at].name.clone(), all.column(at)));
        let mut items = Vec::from_iter((0..key_width).map(copy));
        items.extend(fields(&Expr::column(key_width + output, row.ty.with_nullable(false))));
        items.extend(has_time.then(|| copy(all.columns.len() - 1)));
        let names = Vec::from_iter(items.iter().map(|(name, _)| Name { text: name.clone(), span }));
        check_distinct(&names, "would name two columns of the result").map_err(|error| {
            error.help(format!(
                "the key and `{TIME}` are added to each row; give the function's own columns other names"
            ))
        })?;
        Ok(all.filter(row.is_null().negated()).project(items))
    }

    /// An input with the columns of its key first.
    fn keyed(&mut self, table: &TableRef, key: &[Name]) -> Result<Plan> {
        let (plan, scope) = self.table_ref(table, &[])?;
        check_distinct(key, "is listed twice")?;
        let position = |name| scope.column(name, false).map(|column| column.as_column().expect("a table has columns"));
        let key = key.iter().map(position).collect::<Result<Vec<_>>>()?;
        Ok(plan.select(key.iter().copied().chain((0..plan.columns.len()).filter(|column| !key.contains(column)))))
    }
}
