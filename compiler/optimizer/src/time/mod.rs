//! Puts operators that follow a clock in place of general ones, wherever the columns allow it.
//!
//! An aggregation by the columns of a window can finish each window, a join on the distance of two times can forget
//! old rows, and so on. One pass from the sources up tracks which columns tell time, and makes these choices.

mod attributes;
mod joins;
mod over;
mod watermarks;
mod windows;

use flinkc_core::Kind;
use flinkc_plan::job::Settings;
use flinkc_plan::logical::{RowPattern, SortKey, TemporalJoin, Timed, identity};
use flinkc_plan::physical::{Operator, PhysicalNode, PhysicalPlan, Selection, TimeOperator};
use flinkc_plan::{Column, Diagnostic, Expr, Op, Plan, Result, Span};
pub use watermarks::{Watermarks, without_watermarks};

use self::attributes::{Attribute, Stream};
use crate::condition::equi_join;

/// The physical operator of the logical one at the top of `plan`.
pub fn operator(timed: &Timed, plan: &Plan) -> TimeOperator {
    match timed {
        Timed::Watermark(watermark) => TimeOperator::AssignWatermarks {
            watermark: watermark.clone(),
            interval: 0,
            is_live: false,
            is_observed: false,
        },
        Timed::Windows(windows) => TimeOperator::Windows(windows.clone()),
        Timed::Match(found) => TimeOperator::Match(found.clone()),
        Timed::Process(process) => TimeOperator::Process(process.clone()),
        Timed::Join(TemporalJoin { join, times }) => {
            let (width, selection) = (
                plan.inputs[0].columns.len(),
                Selection { filter: Expr::boolean(true), projection: identity(&plan.columns) },
            );
            let join = equi_join(join, width, selection);
            match times {
                Some([left, right]) => {
                    TimeOperator::TemporalJoin { join, times: [column_of(left), column_of(right) - width] }
                }
                None => TimeOperator::LookupJoin(join),
            }
        }
    }
}

/// Rewrites a plan, or refuses one that needs a time attribute and has none.
pub fn specialize(plan: &mut PhysicalPlan, settings: &Settings, watermarks: Watermarks) -> Result<()> {
    let (mut planner, mut moved) =
        (Planner { settings, watermarks, plan: PhysicalPlan::default(), streams: Vec::new() }, Vec::new());
    for mut node in std::mem::take(&mut plan.nodes) {
        node.inputs.iter_mut().for_each(|input| *input = moved[*input]);
        moved.push(planner.specialize(node)?);
    }
    *plan = planner.plan;
    plan.remove_unused();
    Ok(())
}

struct Planner<'a> {
    settings: &'a Settings,
    watermarks: Watermarks,
    plan: PhysicalPlan,
    streams: Vec<Stream>,
}

impl Planner<'_> {
    /// Adds whatever takes the place of a node, and returns the last of it.
    fn specialize(&mut self, mut node: PhysicalNode) -> Result<usize> {
        let replaced = match node.operator.clone() {
            Operator::Time(TimeOperator::AssignWatermarks { watermark, .. }) => Some(self.watermark(&node, watermark)),
            Operator::Time(TimeOperator::Windows(windows)) => {
                node.inputs[0] = self.clocked(node.inputs[0], column_of(&windows.time), "a window", node.span)?;
                None
            }
            Operator::Time(TimeOperator::TemporalJoin { times, .. }) => {
                for (input, time) in node.inputs.iter_mut().zip(times) {
                    *input = self.clocked(*input, time, "a temporal join", node.span)?;
                }
                None
            }
            Operator::Time(TimeOperator::Match(found)) => {
                node.inputs[0] = self.pattern_input(&node, &found.row, &found.pattern)?;
                None
            }
            _ if self.settings.batch => None,
            Operator::GroupAggregate { keys, calls } => self.window_aggregate(&node, &keys, &calls)?,
            Operator::TopN(rank) => self.window_top_n(&node, &rank).or_else(|| self.rank_by_time(&node, &rank)),
            Operator::StreamJoin(join) => self.window_join(&node, &join).or_else(|| self.interval_join(&node, &join)),
            Operator::Sort { order, limit: None, .. } => self.sort_by_time(&node, &order),
            Operator::Over(over) => Some(self.over(&node, &over)),
            _ => None,
        };
        Ok(replaced.unwrap_or_else(|| self.add(node)))
    }

    fn add(&mut self, node: PhysicalNode) -> usize {
        self.streams.push(Stream::of(&node, &self.streams, self.settings));
        self.plan.nodes.push(node);
        self.streams.len() - 1
    }

    /// Adds an operator with the inputs, columns and place of `node`.
    fn replace(&mut self, node: &PhysicalNode, operator: TimeOperator) -> usize {
        self.add(PhysicalNode { operator: Operator::Time(operator), ..node.clone() })
    }

    /// Adds an operator that keeps the columns of its input.
    fn then(&mut self, input: usize, operator: Operator, span: Span) -> usize {
        self.add(PhysicalNode::new(operator, vec![input], self.plan.nodes[input].columns.clone(), span))
    }

    fn project(&mut self, input: usize, projection: Vec<Expr>, columns: Vec<Column>, span: Span) -> usize {
        let calc = Operator::Calc { filter: Expr::boolean(true), projections: vec![projection] };
        self.add(PhysicalNode::new(calc, vec![input], columns, span))
    }

    fn attribute(&self, input: usize, expr: &Expr) -> Attribute {
        expr.as_column().map_or(Attribute::None, |column| self.streams[input].attributes[column])
    }

    /// A stream whose watermarks are those of the column `time`, as `user` at `span` needs.
    fn clocked(&mut self, input: usize, time: usize, user: &str, span: Span) -> Result<usize> {
        let stream = &self.streams[input];
        let follows_clock = match (stream.attributes[time], stream.endless) {
            (attribute, _) if attribute.is_event_time() => return Ok(input),
            (Attribute::Processing, _) => true,
            (_, None) => false,
            (attribute, Some(table)) => {
                let name = &self.plan.nodes[input].columns[time].name;
                let error = Diagnostic::new(
                    span,
                    format!("`{name}` is not a time attribute, which {user} needs on an endless input"),
                );
                return Err(match attribute {
                    Attribute::Lost(place, how) => error
                        .label(place, how)
                        .help("apply it earlier in the query, to the column of the WATERMARK itself"),
                    _ => error
                        .label(table, "this table never ends")
                        .help("declare a WATERMARK FOR that column, or use one that is AS PROCTIME()"),
                });
            }
        };
        let clocked = self.then(input, Operator::Time(TimeOperator::ReplaceWatermarks { follows_clock }), span);
        self.streams[clocked].attributes[time] = Attribute::Event;
        Ok(clocked)
    }

    /// The rows that a pattern reads, in their order.
    fn pattern_input(&mut self, node: &PhysicalNode, row: &[Expr], pattern: &RowPattern) -> Result<usize> {
        let (input, span) = (node.inputs[0], node.span);
        if let Some(cause) = self.streams[input].updates {
            return Err(Diagnostic::new(span, "MATCH_RECOGNIZE needs an input that only inserts")
                .label(cause, "this updates its rows")
                .help("match the rows before this, or SET 'execution.runtime-mode' = 'batch'"));
        }
        let below = &self.plan.nodes[input].columns;
        let columns = row.iter().map(|expr| Column::new(expr.display(below).to_string(), expr.ty.clone())).collect();
        let rows = self.project(input, row.to_vec(), columns, span);
        let is_in_order = self.streams[rows].attributes[RowPattern::TIME] == Attribute::Processing;
        let rows = self.clocked(rows, RowPattern::TIME, "MATCH_RECOGNIZE", span)?;
        let key = |&(column, direction): &(usize, _)| SortKey {
            expr: Expr::column(column, row[column].ty.clone()),
            direction,
        };
        let sort = TimeOperator::SortByTime {
            time: RowPattern::TIME,
            order: pattern.order.iter().map(key).collect(),
            late_from: Some(0),
        };
        Ok(if is_in_order { rows } else { self.then(rows, Operator::Time(sort), span) })
    }
}

fn column_of(time: &Expr) -> usize {
    time.as_column().expect("a time is a column")
}

/// A column and a number of milliseconds, if `expr` is their sum.
fn as_offset(expr: &Expr) -> Option<(usize, i64)> {
    let millis = |expr: &Expr| {
        expr.as_value().filter(|value| value.ty.kind == Kind::IntervalMillis).map(|value| value.integer() as i64)
    };
    let shifted =
        |time: &Expr, by: i64| as_offset(time).and_then(|(column, offset)| Some((column, offset.checked_add(by)?)));
    let Some((op, arguments)) = expr.as_call() else { return Some((expr.as_column()?, 0)) };
    match (op, arguments) {
        (Op::Cast, [time]) => match (&time.ty.kind, &expr.ty.kind) {
            (Kind::Timestamp(from), Kind::Timestamp(to)) | (Kind::TimestampLtz(from), Kind::TimestampLtz(to))
                if from <= to =>
            {
                as_offset(time)
            }
            _ => None,
        },
        (Op::Builtin(function), [left, right]) if expr.ty.kind.is_timestamp() => {
            match (function.name(), millis(left), millis(right)) {
                ("+", _, Some(by)) => shifted(left, by),
                ("+", Some(by), _) => shifted(right, by),
                ("-", _, Some(by)) => shifted(left, by.checked_neg()?),
                _ => None,
            }
        }
        _ => None,
    }
}
