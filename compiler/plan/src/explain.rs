//! The text of `EXPLAIN`, and the parts of it that logical and physical plans share.

use std::fmt::Display;

use flinkc_core::error::printable;

use crate::aggregate::AggregateCall;
use crate::job::Target;
use crate::logical::{
    Process, Rank, RowPattern, SortKey, TemporalJoin, Timed, Unnest, Watermark, Window, WindowShape, Windows,
};
use crate::physical::PhysicalPlan;
use crate::{Column, Expr, Plan, Relation};

/// The `outputs` of a job as they are written, then the plan that computes them.
pub fn explain(outputs: &[(Plan, Target)], plan: &PhysicalPlan) -> String {
    let mut text = String::from("== Logical plan ==\n");
    for (logical, target) in outputs {
        text += &format!("{}\n", printable(&sink(target, &logical.columns)));
        write_tree(&mut text, logical, 1);
    }
    format!("{text}\n== Physical plan ==\n{plan}")
}

fn write_tree(text: &mut String, plan: &Plan, depth: usize) {
    *text += &format!("{}{}\n", "  ".repeat(depth), printable(&line(plan)));
    plan.inputs.iter().for_each(|input| write_tree(text, input, depth + 1));
}

fn line(plan: &Plan) -> String {
    let clauses = Clauses { input: plan.input_columns(), output: &plan.columns };
    match &plan.relation {
        Relation::Scan(source, _) => format!("Scan {} [{}]", source.table.name, names(&plan.columns)),
        Relation::Values(rows) => format!("Values [{}] rows {}", names(&plan.columns), rows.len()),
        Relation::Filter(condition) => format!("Filter [{}]", condition.display(&clauses.input)),
        Relation::Project(exprs) => format!("Project {}", clauses.named(exprs)),
        Relation::Expand(projections) => format!("Expand {}", list(projections.iter().map(|it| clauses.named(it)))),
        Relation::Unnest(unnest) => clauses.unnest(unnest),
        Relation::Aggregate { keys, calls } => clauses.aggregate("Aggregate", keys, calls),
        Relation::Join(join) => format!("Join {}{}", join.kind, clauses.condition("on", &join.condition)),
        Relation::Correlate(id, join) => {
            format!("Correlate $outer{id} {}{}", join.kind, clauses.condition("on", &join.condition))
        }
        Relation::Union => "Union".into(),
        Relation::Sort(sort) => {
            let limit = sort.limit.map_or(String::new(), |limit| format!(" limit {limit}"));
            let offset = if sort.offset == 0 { String::new() } else { format!(" offset {}", sort.offset) };
            format!("Sort by [{}]{limit}{offset}", clauses.order(&sort.order))
        }
        Relation::Over(over) => clauses.over(&over.window),
        Relation::Rank(rank) => clauses.rank("Rank", rank),
        Relation::Timed(Timed::Watermark(watermark)) => clauses.watermark(watermark),
        Relation::Timed(Timed::Windows(windows)) => format!("Windows {}", clauses.windows(windows)),
        Relation::Timed(Timed::Join(TemporalJoin { join, times })) => {
            let time = times.as_ref().map_or("PROCTIME()".into(), |[time, _]| time.display(&clauses.input).to_string());
            format!("TemporalJoin {} as of [{time}]{}", join.kind, clauses.condition("on", &join.condition))
        }
        Relation::Timed(Timed::Match(found)) => clauses.pattern(&found.pattern),
        Relation::Timed(Timed::Process(process)) => clauses.process(process),
    }
}

/// Writes the parts of an operator with the names of its columns.
pub(crate) struct Clauses<'a> {
    pub input: Vec<Column>,
    pub output: &'a [Column],
}

impl Clauses<'_> {
    pub fn aggregate(&self, name: &str, keys: &[Expr], calls: &[AggregateCall]) -> String {
        let calls = list(calls.iter().map(|call| call.display(&self.input)));
        format!("{name} by [{}] compute [{calls}]", self.list(keys))
    }

    pub fn unnest(&self, unnest: &Unnest) -> String {
        format!("Unnest{} [{}]", if unnest.is_outer { " outer" } else { "" }, unnest.collection.display(&self.input))
    }

    pub fn rank(&self, name: &str, Rank { window, function, first, last, numbered }: &Rank) -> String {
        let last = if *last == u64::MAX { String::new() } else { format!(" to {last}") };
        let numbered = if *numbered { " numbered" } else { "" };
        format!("{name} {} from {first}{last} {}{numbered}", function.name(), self.window(window))
    }

    pub fn over(&self, window: &Window) -> String {
        format!("Over {} compute [{}]", self.window(window), names(&self.output[self.input.len()..]))
    }

    pub fn watermark(&self, Watermark { time, watermark, .. }: &Watermark) -> String {
        format!("Watermark for [{}] as [{}]", time.display(&self.input), watermark.display(&self.input))
    }

    pub fn windows(&self, Windows { time, shape }: &Windows) -> String {
        let shape = match shape {
            WindowShape::Session(gap, partition) => {
                format!("SESSION gap {} by [{}]", length(*gap), self.list(partition))
            }
            WindowShape::Grid(grid) => {
                let offset = if grid.offset == 0 { String::new() } else { format!(" offset {}", length(grid.offset)) };
                match (grid.cumulates, length(grid.size), length(grid.step)) {
                    (false, size, step) if size == step => format!("TUMBLE {size}{offset}"),
                    (cumulates, size, step) => {
                        format!("{} {size} every {step}{offset}", if cumulates { "CUMULATE" } else { "HOP" })
                    }
                }
            }
        };
        format!("{shape} on [{}]", time.display(&self.input))
    }

    pub fn process(&self, process: &Process) -> String {
        format!("Process {} by [{}]", process.function.name, names(&self.output[..process.key_width]))
    }

    pub fn pattern(&self, pattern: &RowPattern) -> String {
        let within = pattern.program.within.map_or(String::new(), |within| format!(" within {}", length(within)));
        let (partition, measures) = self.output.split_at(pattern.partition_keys);
        format!("Match {}{within} by [{}] measure [{}]", pattern.text, names(partition), names(measures))
    }

    fn window(&self, window: &Window) -> String {
        let ties = if window.latest_first { " latest first" } else { "" };
        format!("by [{}] order [{}]{ties}", self.list(&window.partition), self.order(&window.order))
    }

    pub fn order(&self, order: &[SortKey]) -> String {
        list(order.iter().map(|key| format!("{}{}", key.expr.display(&self.input), key.direction)))
    }

    /// The expressions of a projection.
    pub fn named(&self, exprs: &[Expr]) -> String {
        let item = |(expr, column): (&Expr, &Column)| match expr.display(&self.input).to_string() {
            sql if sql == column.name => sql,
            sql => format!("{sql} AS {}", column.name),
        };
        format!("[{}]", list(exprs.iter().zip(self.output).map(item)))
    }

    /// A condition after a word, or nothing if it always holds.
    pub fn condition(&self, word: &str, condition: &Expr) -> String {
        match condition.as_boolean() {
            Some(true) => String::new(),
            _ => format!(" {word} [{}]", condition.display(&self.input)),
        }
    }

    pub fn list(&self, exprs: &[Expr]) -> String {
        list(exprs.iter().map(|expr| expr.display(&self.input)))
    }
}

pub(crate) fn sink(target: &Target, columns: &[Column]) -> String {
    match target {
        Target::Result => format!("Result [{}]", names(columns)),
        Target::Table(sink) => format!("Sink {} [{}]", sink.table.name, names(columns)),
    }
}

/// A length of time, in the largest unit that it is a whole number of.
pub(crate) fn length(millis: i64) -> String {
    let units = [(86_400_000, "d"), (3_600_000, "h"), (60_000, "min"), (1000, "s")];
    let (size, unit) = units.into_iter().find(|&(size, _)| millis != 0 && millis % size == 0).unwrap_or((1, "ms"));
    format!("{} {unit}", millis / size)
}

pub(crate) fn names(columns: &[Column]) -> String {
    list(columns.iter().map(|column| &column.name))
}

pub(crate) fn list(items: impl Iterator<Item = impl Display>) -> String {
    items.map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}
