//! The table that a job's changes add up to.

use flinkc_connectors::console::ResultTable;
use flinkc_core::{Batch, RowKind, RowType};
use flinkc_driver::{CompiledJob, Options};
use flinkc_kernel::job::Work;
use flinkc_plan::Column;
use flinkc_plan::physical::{Operator, PhysicalNode};

use super::input::show;
use super::subject::Mode;
use super::{Bag, Row};

pub struct Ledger {
    pub mode: Mode,
    pub compiled: CompiledJob,
    ty: RowType,
    result: Bag,
}

impl Ledger {
    /// Compiles a script so that what a table would get comes to the test instead.
    pub fn compile(script: &str, mode: Mode, options: &Options) -> Result<Self, String> {
        let program = std::panic::catch_unwind(|| flinkc_driver::compile(script, options));
        let program = program.map_err(|_| format!("{mode:?}: the compiler panicked"))?;
        let mut compiled = program.map_err(|error| error.render("query", script, false))?.jobs.remove(0);
        let fields: Vec<_> = last(&compiled).columns.iter().map(Column::field).collect();
        let table = ResultTable { fields: fields.clone(), type_names: Vec::new(), updating: true, bounded: true };
        compiled.description.nodes.last_mut().unwrap().work = Work::Result(table);
        Ok(Self { mode, compiled, ty: RowType::new(fields), result: Bag::new() })
    }

    /// Applies the new changes, and checks at each that the plan's claims hold.
    pub fn absorb(&mut self, changes: &Batch) -> Result<(), String> {
        let sink = last(&self.compiled);
        for (kind, row) in changes.iter() {
            let row = flinkc_core::value::Row::new(&self.ty, row);
            let row: Row = [0, 1, 2].map(|column| row.get(column).map(|value| value.integer() as i64));
            if self.mode == Mode::Upserts {
                self.result.retain(|other, _| other[0] != row[0]);
                self.result.extend(kind.adds().then_some((row, 1)));
                continue;
            }
            let shares = |key: &Vec<usize>| {
                self.result.keys().any(|other| key.iter().all(|&column| other[column] == row[column]))
            };
            match (kind, self.result.get(&row)) {
                _ if kind != RowKind::Insert && !sink.updates() => {
                    return Err(self.fault("a stream of inserts updates"));
                }
                _ if kind.adds() && sink.keys.iter().any(shares) => {
                    return Err(self.fault(&format!("{} repeats a key", show([&row]))));
                }
                _ if kind.adds() => *self.result.entry(row).or_default() += 1,
                (_, None) => return Err(self.fault(&format!("{kind} {} names an absent row", show([&row])))),
                (_, Some(1)) => _ = self.result.remove(&row),
                (_, Some(&copies)) => _ = self.result.insert(row, copies - 1),
            }
        }
        Ok(())
    }

    pub fn compare(&self, expected: &Bag) -> Result<(), String> {
        let agrees = if self.mode == Mode::Upserts {
            let has_key = |row: &Row| row[0].is_none() || self.result.keys().any(|held| held[0] == row[0]);
            self.result.keys().all(|row| expected.contains_key(row)) && expected.keys().all(has_key)
        } else {
            self.result == *expected
        };
        let list = |bag: &Bag| show(bag.iter().flat_map(|(row, &copies)| (0..copies).map(move |_| row)));
        if agrees { Ok(()) } else { Err(self.fault(&format!("got {}\nnot {}", list(&self.result), list(expected)))) }
    }

    pub fn fault(&self, what: &str) -> String {
        format!("{:?}:\n{}{what}", self.mode, self.compiled.plan)
    }
}

fn last(job: &CompiledJob) -> &PhysicalNode {
    job.plan.nodes.last().filter(|node| matches!(node.operator, Operator::Sink(_))).unwrap()
}
