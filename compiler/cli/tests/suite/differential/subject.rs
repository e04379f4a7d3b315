//! One running job, and the table that its changes add up to.

use fastrand::Rng;
use flinkc_connectors::Instance;
use flinkc_connectors::console::ResultTable;
use flinkc_core::row::Layout;
use flinkc_core::{Batch, Environment, RowKind, RowType};
use flinkc_driver::{CompiledJob, Options};
use flinkc_kernel::job::Work;
use flinkc_kernel::operators::Blueprint;
use flinkc_plan::Column;
use flinkc_plan::physical::{Operator, PhysicalNode};

use super::input::{DEFINITIONS, show};
use super::query::Query;
use super::{Bag, Row};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mode {
    Streaming,
    Unoptimized,
    MiniBatch,
    /// Into a table whose key is the first column, which need not be a key of the query.
    Upserts,
    Batch,
}

impl Mode {
    pub const ALL: [Self; 5] = [Self::Streaming, Self::Unoptimized, Self::MiniBatch, Self::Upserts, Self::Batch];

    fn script(self, query: &str, rng: &mut Rng) -> String {
        let start = match self {
            Self::Streaming => String::new(),
            Self::Unoptimized => "SET 'flinkc.optimizer.enabled' = 'false';".into(),
            Self::MiniBatch => format!(
                "SET 'table.exec.mini-batch.enabled' = 'true'; SET 'table.exec.mini-batch.size' = '{}';
                SET 'table.exec.mini-batch.allow-latency' = '1 h';",
                rng.u8(1..12)
            ),
            Self::Upserts => {
                let sink =
                    "sink (x BIGINT PRIMARY KEY NOT ENFORCED, y BIGINT, z BIGINT) WITH ('connector' = 'blackhole')";
                format!("SET 'table.exec.sink.not-null-enforcer' = 'DROP'; CREATE TABLE {sink}; INSERT INTO sink")
            }
            Self::Batch => format!(
                "SET 'execution.runtime-mode' = 'batch'; SET 'table.exec.disabled-operators' = '{}';",
                ["", "", "HashAgg"][rng.usize(..3)]
            ),
        };
        format!("{DEFINITIONS} {start} {query}")
    }
}

pub struct Subject {
    pub mode: Mode,
    compiled: CompiledJob,
    instance: Instance,
    ty: RowType,
    result: Bag,
}

impl Subject {
    pub fn start(query: &Query, mode: Mode, rng: &mut Rng) -> Result<Self, String> {
        let script = mode.script(&query.flink(), rng);

        let program = std::panic::catch_unwind(|| flinkc_driver::compile(&script, &Options::hosted()));
        let program = program.map_err(|_| format!("{mode:?}: the compiler panicked"))?;
        let mut compiled = program.map_err(|error| error.render("query", &script, false))?.jobs.remove(0);
        // What a table would get comes to the test instead.
        let fields: Vec<_> = last(&compiled).columns.iter().map(Column::field).collect();
        let table = ResultTable { fields: fields.clone(), type_names: Vec::new(), updating: true, bounded: true };
        compiled.description.nodes.last_mut().unwrap().work = Work::Result(table);
        let mut instance = flinkc_jit::start(&compiled.description, Environment::new(Some("UTC")).unwrap()).unwrap();
        instance.job.add_host_output(instance.result.as_ref().unwrap().0);
        Ok(Self { mode, compiled, instance, ty: RowType::new(fields), result: Bag::new() })
    }

    /// The name of each operator, both alone and with the next word of its line in the plan.
    pub fn operators(&self) -> Vec<String> {
        let names = self.compiled.description.nodes.iter().flat_map(|node| match node.work {
            Work::Operator(Blueprint::Deduplicate { .. }) => vec!["Deduplicate".into()],
            Work::Operator(Blueprint::ShortTopN { .. }) => vec!["ShortTopN".into()],
            _ if node.summary.starts_with("TopN") || node.summary.starts_with("StreamJoin") => {
                vec![node.summary.split(' ').take(2).collect::<Vec<_>>().join(" ")]
            }
            _ => node.summary.split(' ').take(1).map(String::from).collect(),
        });
        names.collect()
    }

    pub fn push(&mut self, table: &str, changes: &[(RowKind, Row)], expected: &Bag) -> Result<(), String> {
        let table = self.compiled.host_tables.iter().find(|host| host.source.table.name == table).unwrap();
        for (input, columns) in &table.scans {
            let batch = pack(changes, &columns.iter().map(|&column| table.used[column]).collect::<Vec<_>>());
            self.instance
                .job
                .push(self.instance.inputs[*input], &batch)
                .map_err(|error| self.fault(&error.to_string()))?;
        }
        self.instance.job.step().map_err(|error| self.fault(&error.to_string()))?;
        let waits_for_the_end =
            self.mode == Mode::Batch || self.compiled.plan.nodes.iter().any(|node| node.operator.is_batch());
        self.absorb()?;
        if waits_for_the_end { Ok(()) } else { self.compare(expected) }
    }

    pub fn finish(&mut self, expected: &Bag) -> Result<(), String> {
        self.instance.job.finish().map_err(|error| self.fault(&error.to_string()))?;
        self.absorb()?;
        self.compare(expected)
    }

    /// Applies the new changes, and checks at each that the plan's claims hold.
    fn absorb(&mut self) -> Result<(), String> {
        let sink = last(&self.compiled);
        for (kind, row) in std::mem::take(self.instance.job.host_output()).iter() {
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

    fn compare(&self, expected: &Bag) -> Result<(), String> {
        let agrees = if self.mode == Mode::Upserts {
            let has_key = |row: &Row| row[0].is_none() || self.result.keys().any(|held| held[0] == row[0]);
            self.result.keys().all(|row| expected.contains_key(row)) && expected.keys().all(has_key)
        } else {
            self.result == *expected
        };
        let list = |bag: &Bag| show(bag.iter().flat_map(|(row, &copies)| (0..copies).map(move |_| row)));
        if agrees { Ok(()) } else { Err(self.fault(&format!("got {}\nnot {}", list(&self.result), list(expected)))) }
    }

    fn fault(&self, what: &str) -> String {
        format!("{:?}:\n{}{what}", self.mode, self.compiled.plan)
    }
}

fn last(job: &CompiledJob) -> &PhysicalNode {
    job.plan.nodes.last().filter(|node| matches!(node.operator, Operator::Sink(_))).unwrap()
}

fn pack(changes: &[(RowKind, Row)], columns: &[usize]) -> Batch {
    let (layout, mut batch) = (Layout::new(columns.iter().map(|_| flinkc_core::row::Repr::I32)), Batch::default());
    for (kind, row) in changes {
        let mut writer = batch.begin(layout.fixed_size());
        for (slot, &column) in layout.slots().iter().zip(columns) {
            writer.set_null(slot.index, row[column].is_none());
            writer.set(slot.offset, row[column].unwrap_or(0) as i32);
        }
        batch.commit(*kind).unwrap();
    }
    batch
}
