//! The statistics of tables: what the script declares, else what the data shows, else a guess.

use std::collections::HashMap;
use std::rc::Rc;

use flinkc_connectors::Table;
use flinkc_core::{Batch, Context};
use flinkc_kernel::interpret::count_passing;
use flinkc_plan::logical::Source;
use flinkc_plan::tuning::Sampling;
use flinkc_plan::{Column, Expr, Op};

use super::{Estimate, Origin, Values, measure};

/// The rows that a table is taken to have, for want of statistics.
const BOUNDED_ROWS: f64 = 1e6;
const ENDLESS_ROWS: f64 = 1e9;
/// The changes that a row of a changelog is taken to go through: an insert and an update.
const UPDATING_CHURN: f64 = 3.0;

/// What has been seen of each table's data.
pub struct Tables {
    pub sampling: Sampling,
    samples: HashMap<(Table, bool), Option<Rc<Sample>>>,
}

/// Some rows of a table, and what they tell of all.
pub struct Sample {
    rows: Batch,
    columns: Vec<Column>,
    table_rows: f64,
    file_bytes: f64,
    values: Vec<Values>,
}

impl Tables {
    pub fn new(sampling: Sampling) -> Self {
        Self { sampling, samples: HashMap::new() }
    }

    /// The `read` columns of a table. `id` tells them from those of other scans.
    pub fn scan(&mut self, source: &Source, read: &[usize], id: usize, may_look: bool) -> Estimate {
        let (table, declared) = (&source.table, &source.statistics);
        let sample = if may_look && !source.is_host {
            self.samples.entry(key(source)).or_insert_with(|| Sample::take(source).map(Rc::new)).clone()
        } else {
            None
        };
        let guess = if source.traits.bounded { BOUNDED_ROWS } else { ENDLESS_ROWS };
        let rows = declared.rows.map(|rows| rows as f64).or(sample.as_ref().map(|sample| sample.table_rows));
        let origin = Origin { id, rows: rows.unwrap_or(guess).max(1.0) };

        let of_column = |&index: &usize| {
            let mut values = match &sample {
                Some(sample) => Values { origin, ..sample.values[index] },
                None => Values::unknown(&table.columns[index].ty.kind, origin),
            };
            let distinct = declared.distinct.get(&index).map(|&count| (count as f64).max(1.0));
            if let Some(distinct) = distinct.or((table.primary_key == [index]).then_some(origin.rows)) {
                (values.distinct, values.domain) = (distinct, Some(distinct));
            }
            values.nulls =
                declared.nulls.get(&index).map_or(values.nulls, |&count| count as f64 / origin.rows).min(1.0);
            values
        };
        Estimate {
            rows: origin.rows,
            churn: if source.traits.updating { UPDATING_CHURN } else { 1.0 },
            columns: read.iter().map(of_column).collect(),
            sample: sample.map(|sample| (sample, read.to_vec())),
        }
    }

    /// The size of a table that has been found to consist of plain files, which give the same rows when read again.
    pub fn file_bytes(&self, source: &Source) -> Option<f64> {
        Some(self.samples.get(&key(source))?.as_ref()?.file_bytes)
    }
}

fn key(source: &Source) -> (Table, bool) {
    (source.table.clone(), source.statistics.is_analyzed)
}

impl Sample {
    fn take(source: &Source) -> Option<Self> {
        let (table, seen) = (&source.table, flinkc_connectors::statistics(&source.table)?);
        let exact = if source.statistics.is_analyzed { measure::everything(table) } else { None };
        let (table_rows, values) =
            exact.unwrap_or_else(|| (seen.rows as f64, measure::sample(table, &seen.sample, seen.rows as f64)));
        let columns = table.columns.iter().map(|column| Column::new(&column.name, column.ty.clone())).collect();
        Some(Self { rows: seen.sample, columns, table_rows, file_bytes: seen.bytes as f64, values })
    }

    /// The share of the table that passes a condition over all of its columns, if that can be tried here.
    pub fn selectivity(&self, condition: &Expr, guess: f64, cx: &Context) -> Option<f64> {
        /// Keeps the interpreter's work to a few milliseconds.
        const MOST_OPERATIONS: usize = 200_000;
        let mut calls_user = false;
        condition.walk(&mut |expr| calls_user |= matches!(expr.as_call(), Some((Op::User(_), _))));
        if calls_user || condition.is_volatile() || condition.size() * self.rows.len() > MOST_OPERATIONS {
            return None;
        }
        let tried = self.rows.len().max(1) as f64;
        Some(match count_passing(condition, &self.columns, &self.rows, cx).ok()? {
            0 => guess.min(0.5 / tried),
            passing => passing as f64 / tried,
        })
    }
}
