//! Takes the statistics of columns from their data: from a sample, or for `ANALYZE TABLE` from every row.

use std::collections::{BTreeSet, HashMap};
use std::hash::{DefaultHasher, Hasher};
use std::sync::Arc;

use flinkc_connectors::{Scan, Table, open_source};
use flinkc_core::connector::Progress;
use flinkc_core::row::{self, Layout, Repr};
use flinkc_core::{Batch, DataType, Environment, Kind, Value};

use super::{Origin, Values};

/// Where a value lies on a line, if its type has one.
pub fn as_number(value: Value<'_>) -> Option<f64> {
    match value.ty.kind {
        Kind::Decimal(_, scale) => Some(value.integer() as f64 / 10_f64.powi(scale.into())),
        Kind::Float | Kind::Double => Some(value.float()).filter(|number| number.is_finite()),
        Kind::TinyInt | Kind::SmallInt | Kind::Int | Kind::BigInt | Kind::Date | Kind::Time(_) => {
            Some(value.integer() as f64)
        }
        Kind::Timestamp(..=3) | Kind::TimestampLtz(..=3) => Some(value.integer() as f64),
        _ => None,
    }
}

/// The columns of a table of so many `rows`, by a sample of runs of neighbours.
pub fn sample(table: &Table, sample: &Batch, rows: f64) -> Vec<Values> {
    let layout = layout(table);
    let of_column = |(column, &slot): (&flinkc_connectors::Column, _)| {
        let (mut tally, mut runs) = (Tally::default(), HashMap::<&[u8], u32>::new());
        for (_, row) in sample.iter() {
            if let Some(value) = tally.starts_run(&column.ty, row::field(row, slot)) {
                *runs.entry(value).or_default() += 1;
            }
        }
        let runs_in_table = tally.runs * rows / tally.rows.max(1.0);
        let [once, twice] = [1, 2].map(|times| runs.values().filter(|&&count| count == times).count() as f64);
        // Chao's estimator: the values seen once and twice tell how many were never seen.
        let unseen = if once == tally.runs { runs_in_table } else { once * (once - 1.0) / (2.0 * (twice + 1.0)) };
        tally.values(&column.ty, rows, (runs.len() as f64 + unseen).min(runs_in_table))
    };
    table.columns.iter().zip(layout.slots()).map(of_column).collect()
}

/// The number of rows and the columns of a table, by reading all of it. An error is left for the job to report.
pub fn everything(table: &Table) -> Option<(f64, Vec<Values>)> {
    let quiet = Environment { warnings: Arc::new(|_| ()), ..Environment::new(Some("UTC")).ok()? };
    let mut source =
        open_source(table, Scan { columns: (0..table.columns.len()).collect(), filter: None }, &quiet).ok()?;
    let (layout, mut batch, mut rows) = (layout(table), Batch::default(), 0.0);
    let mut columns: Vec<(Tally, Sketch)> = table.columns.iter().map(|_| Default::default()).collect();
    loop {
        batch.clear();
        let progress = source.read(&mut batch).ok()?;
        if progress == Progress::Idle {
            std::thread::sleep(flinkc_core::job::IDLE_PAUSE);
        }
        rows += batch.len() as f64;
        for (((tally, sketch), column), &slot) in columns.iter_mut().zip(&table.columns).zip(layout.slots()) {
            let firsts = batch.iter().filter_map(|(_, row)| tally.starts_run(&column.ty, row::field(row, slot)));
            firsts.for_each(|value| sketch.add(value));
        }
        if progress == Progress::End {
            let columns = columns.iter().zip(&table.columns);
            let values = columns.map(|((tally, sketch), column)| tally.values(&column.ty, rows, sketch.distinct()));
            return Some((rows, values.collect()));
        }
    }
}

fn layout(table: &Table) -> Layout {
    Layout::new(table.columns.iter().map(|column| column.ty.repr()))
}

/// All that is measured of a column, apart from its number of distinct values.
#[derive(Default)]
struct Tally {
    rows: f64,
    nulls: f64,
    runs: f64,
    bytes: f64,
    range: Option<(f64, f64)>,
    last: Vec<u8>,
}

impl Tally {
    /// Counts a value, and returns it unless it is NULL or the same as the last.
    fn starts_run<'v>(&mut self, ty: &DataType, value: Option<&'v [u8]>) -> Option<&'v [u8]> {
        self.rows += 1.0;
        self.nulls += f64::from(value.is_none());
        self.bytes += value?.len() as f64;
        let value = value.filter(|&value| self.runs == 0.0 || value != self.last)?;
        self.runs += 1.0;
        value.clone_into(&mut self.last);
        if let Some(number) = as_number(Value::new(ty, value)) {
            let (least, greatest) = self.range.unwrap_or((number, number));
            self.range = Some((least.min(number), greatest.max(number)));
        }
        Some(value)
    }

    fn values(&self, ty: &DataType, rows: f64, distinct: f64) -> Values {
        let whole_numbers = self.range.filter(|_| ty.kind.is_integer() || ty.kind == Kind::Date);
        let distinct =
            whole_numbers.map_or(distinct, |(least, greatest)| distinct.min(greatest - least + 1.0)).max(1.0);
        let per_row = |count: f64| count / self.rows.max(1.0);
        Values {
            distinct,
            domain: Some(distinct),
            nulls: per_row(self.nulls),
            bytes: ty.repr().width() as f64 + if ty.repr() == Repr::Bytes { per_row(self.bytes) } else { 0.0 },
            range: self.range,
            run: ((self.rows - self.nulls) / self.runs.max(1.0)).max(1.0),
            origin: Origin { id: 0, rows },
        }
    }
}

/// Counts distinct values by how small their least hashes are, to within about 3%.
#[derive(Default)]
struct Sketch(BTreeSet<u64>);

impl Sketch {
    const HASHES: usize = 1024;

    fn add(&mut self, value: &[u8]) {
        let mut hasher = DefaultHasher::new();
        hasher.write(value);
        let hash = hasher.finish();
        if self.0.len() < Self::HASHES {
            self.0.insert(hash);
        } else if Some(&hash) < self.0.last() && self.0.insert(hash) {
            self.0.pop_last();
        }
    }

    fn distinct(&self) -> f64 {
        match self.0.last().filter(|_| self.0.len() == Self::HASHES) {
            Some(&greatest) => (Self::HASHES - 1) as f64 * u64::MAX as f64 / greatest as f64,
            None => self.0.len() as f64,
        }
    }
}

#[cfg(test)]
mod tests {
    use flinkc_core::RowKind;
    use flinkc_core::row::RowWriter;

    use super::*;

    fn sampled(numbers: impl Iterator<Item = i64>, rows: f64) -> Values {
        let column = flinkc_connectors::Column { name: "n".into(), ty: Kind::BigInt.not_null(), metadata: None };
        let (partition_keys, primary_key, event_time, options) = Default::default();
        let table = Table { name: "t".into(), columns: vec![column], partition_keys, primary_key, event_time, options };
        let (layout, mut batch) = (layout(&table), Batch::default());
        for number in numbers {
            let mut row = Vec::new();
            RowWriter::new(&mut row, layout.fixed_size()).set_field(layout.slot(0), Some(&number.to_le_bytes()));
            batch.push(RowKind::Insert, &row);
        }
        sample(&table, &batch, rows)[0]
    }

    #[test]
    fn a_sample_tells_keys_from_categories() {
        assert_eq!(sampled((0..1000).map(|row| row * 7919), 1e6).distinct, 1e6);
        assert_eq!(sampled((0..1000).map(|row| row % 25 * 7919), 1e6).distinct, 25.0);
    }

    #[test]
    fn neighbours_that_repeat_a_key_do_not_make_it_a_category() {
        let values = sampled((0..1000).map(|row| row / 4 * 7919), 1e6);
        assert_eq!((values.distinct, values.run), (250_000.0, 4.0));
    }

    #[test]
    fn a_sketch_counts_few_values_exactly_and_many_closely() {
        let count = |distinct: u32| {
            let mut sketch = Sketch::default();
            (0..2 * distinct).for_each(|row| sketch.add(&(row % distinct).to_le_bytes()));
            sketch.distinct()
        };
        assert_eq!(count(1000), 1000.0);
        assert!((count(50_000) / 50_000.0 - 1.0).abs() < 0.1);
    }
}
