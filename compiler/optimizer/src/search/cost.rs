//! The cost model. Its unit is roughly a nanosecond of one core, and only ratios matter.

use std::ops::Add;

use flinkc_plan::job::Settings;
use flinkc_plan::physical::Size;

use crate::estimate::Estimate;

/// A table of at most this size is in the processor's cache.
pub const CACHE_BYTES: f64 = (1 << 20) as f64;
/// What a hash table needs for an entry, besides its row.
const ENTRY_BYTES: f64 = 24.0;

#[derive(Clone, Copy)]
pub struct Cost {
    /// How many operators go against a hint or an option. That outweighs any work, and yet rules out no query.
    breaches: u32,
    work: f64,
}

impl Cost {
    pub const INFINITE: Self = Self { breaches: u32::MAX, work: f64::INFINITY };

    pub fn of(work: f64) -> Self {
        Self { breaches: 0, work }
    }

    pub fn breaching(self, does: bool) -> Self {
        Self { breaches: self.breaches + u32::from(does), ..self }
    }

    /// Whether it is less by more than rounding, so that a tie leaves the plan as it was written.
    pub fn beats(self, other: Self) -> bool {
        (self.breaches, self.work * (1.0 + 1e-9)) < (other.breaches, other.work)
    }
}

impl Add for Cost {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { breaches: self.breaches.saturating_add(other.breaches), work: self.work + other.work }
    }
}

/// Prices the work of operators.
#[derive(Clone, Copy)]
pub struct Model {
    /// What an operator may hold before it spills.
    memory_bytes: f64,
}

impl Model {
    pub fn new(settings: &Settings) -> Self {
        // The operators of a job share the budget.
        Self { memory_bytes: settings.memory.budget as f64 / 2.0 }
    }

    /// Writing rows into batches.
    pub fn emit(self, rows: &Estimate) -> f64 {
        rows.rows * (8.0 + rows.row_bytes() / 4.0)
    }

    pub fn read_file(self, bytes: f64) -> f64 {
        bytes * 0.8
    }

    /// Holding rows back until they can be used.
    pub fn buffer(self, Size { rows, bytes }: Size) -> f64 {
        rows * 8.0 + bytes / 2.0 + self.spill(bytes, bytes)
    }

    pub fn sort(self, input: &Estimate, limit: Option<u64>) -> f64 {
        let kept = limit.map_or(input.rows, |limit| input.rows.min(limit as f64));
        input.rows * (20.0 + 6.0 * kept.max(2.0).log2() + input.row_bytes() / 2.0)
            + self.spill(kept * input.row_bytes(), input.bytes())
    }

    /// `pairs` agree in the key, and are tested against the rest of the condition.
    pub fn hash_join(self, build: &Estimate, probe: &Estimate, pairs: f64) -> f64 {
        let table = table_bytes(build);
        build.rows * (30.0 + build.row_bytes() / 2.0 + cache_misses(table))
            + probe.rows * (12.0 + cache_misses(table))
            + pairs * 5.0
            + self.spill(table, build.bytes() + probe.bytes())
    }

    pub fn merge_join(self, [left, right]: [&Estimate; 2], pairs: f64) -> f64 {
        (left.rows + right.rows) * 15.0 + pairs * 5.0
    }

    pub fn nested_loop_join(self, build: &Estimate, probe: &Estimate) -> f64 {
        // Estimates err low, and nothing else suffers so much from it.
        let least_rows = 10.0;
        self.buffer(build.size()) + build.rows.max(least_rows) * probe.rows.max(least_rows) * 5.0
    }

    /// Each change is stored and looked up, and both inputs are kept for as long as the job runs.
    pub fn stream_join(self, inputs: [&Estimate; 2], pairs: f64, output: &Estimate) -> f64 {
        let state = table_bytes(inputs[0]) + table_bytes(inputs[1]);
        let changes = inputs[0].changes() + inputs[1].changes();
        changes * (50.0 + cache_misses(state)) + state * 2.0 + (pairs * 5.0 + self.emit(output)) * output.churn
    }

    /// A `run` of rows has the same key, and only its first misses the cache.
    pub fn hash_aggregate(self, input: &Estimate, run: f64, groups: &Estimate) -> f64 {
        let table = table_bytes(groups);
        input.rows * (20.0 + cache_misses(table) / run) + groups.rows * 30.0 + self.spill(table, input.bytes())
    }

    /// An aggregation that holds one group at a time, or no more than fit in the cache.
    pub fn passing_aggregate(self, input: &Estimate) -> f64 {
        input.rows * 20.0
    }

    /// Writing `bytes` to disk and reading them again, if what is `held` is over the budget.
    fn spill(self, held: f64, bytes: f64) -> f64 {
        if held > self.memory_bytes { bytes * 3.0 } else { 0.0 }
    }
}

pub fn table_bytes(rows: &Estimate) -> f64 {
    rows.rows * (rows.row_bytes() + ENTRY_BYTES)
}

/// What one random access to a table of this size loses to the caches.
fn cache_misses(bytes: f64) -> f64 {
    (10.0 * (bytes / CACHE_BYTES).max(1.0).log2()).min(80.0)
}
