//! The text of `EXPLAIN ANALYZE`.

use std::time::Duration;

use super::{Figures, NodeFigures, Role, Totals, counted, size};

/// What it takes to print a job's plan with its figures.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Analysis {
    /// The lines of the plan, each with the position of the node that it is the first to show.
    pub lines: Vec<(String, Option<usize>)>,
    /// The inputs of each node.
    pub inputs: Vec<Vec<usize>>,
    /// After how many milliseconds the sources are ended, if they would not end.
    pub cutoff: Option<u64>,
    /// Whether rows for tables are thrown away, since a cutoff leaves them incomplete.
    pub skips_writes: bool,
}

impl Analysis {
    /// A line for each node, with the sums over the workers, and then some on the whole job.
    pub(crate) fn render(&self, figures: &Figures, elapsed: Duration, was_cut_off: bool) -> Vec<String> {
        let heads = ["rows in", "rows out", "time", "state"].map(String::from);
        let cells = |node: Option<usize>| node.map(|node| self.cells(figures, node)).unwrap_or_default();
        let rows = self.lines.iter().map(|(text, node)| (cells(*node), text.as_str()));
        let rows: Vec<_> = std::iter::once((heads, "operator")).chain(rows).collect();
        let widths = [0, 1, 2, 3].map(|column| rows.iter().map(|(cells, _)| cells[column].len()).max().unwrap_or(0));
        let aligned = |(cells, text): &([String; 4], &str)| {
            cells.iter().zip(widths).map(|(cell, width)| format!("{cell:>width$}  ")).collect::<String>() + text
        };
        let mut lines: Vec<_> = rows.iter().map(aligned).collect();
        let Totals { late_rows, bad_rows, .. } = figures.totals();
        let workers = counted(figures.workers.len() as u64, "worker");
        let (late, bad) = (counted(late_rows, "late row"), counted(bad_rows, "bad row"));
        lines.push(format!("{} on {workers}, {late}, {bad}", millis(elapsed)));
        if let Some(cutoff) = self.cutoff.filter(|_| was_cut_off) {
            lines.push(format!("The input has no end, and was cut off after {cutoff} ms ('flinkc.analyze.duration')."));
        }
        lines.extend(self.skips_writes.then(|| "No table was written, since the input has no end.".into()));
        lines
    }

    fn cells(&self, figures: &Figures, node: usize) -> [String; 4] {
        let sum = |node: usize, figure: fn(&NodeFigures) -> u64| -> u64 {
            figures.workers.values().map(|nodes| figure(&nodes[node])).sum()
        };
        let (role, rows_out) = (figures.outline.nodes[node].0, |node: usize| sum(node, |it| it.rows_out));
        // What an operator was sent does not depend on how exchanges thin that out or copy it.
        let rows_in = match role {
            Role::Operator => self.inputs[node].iter().copied().map(rows_out).sum(),
            Role::Scan | Role::Sink => sum(node, |it| it.rows_in),
        };
        let (time, state) = (Duration::from_nanos(sum(node, |it| it.nanos)), sum(node, |it| it.peak_bytes));
        let unless = |is_blank: bool, text: String| if is_blank { "-".into() } else { text };
        let rows_out = unless(role == Role::Sink, rows_out(node).to_string());
        [rows_in.to_string(), rows_out, millis(time), unless(state == 0, size(state))]
    }
}

fn millis(time: Duration) -> String {
    format!("{:.2} ms", time.as_secs_f64() * 1e3)
}
