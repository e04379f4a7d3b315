//! One running job, which the test feeds.

use fastrand::Rng;
use flinkc_connectors::Instance;
use flinkc_core::row::Layout;
use flinkc_core::{Batch, Environment, RowKind};
use flinkc_driver::Options;
use flinkc_kernel::job::Work;
use flinkc_kernel::operators::Blueprint;

use super::input::DEFINITIONS;
use super::ledger::Ledger;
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

    pub fn script(self, query: &str, rng: &mut Rng) -> String {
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
        format!("{start} {query}")
    }
}

pub struct Subject {
    pub ledger: Ledger,
    instance: Instance,
}

impl Subject {
    pub fn start(query: &Query, mode: Mode, rng: &mut Rng) -> Result<Self, String> {
        let script = format!("{DEFINITIONS} {}", mode.script(&query.flink(), rng));
        let ledger = Ledger::compile(&script, mode, &Options::hosted())?;
        let mut instance =
            flinkc_jit::start(&ledger.compiled.description, Environment::new(Some("UTC")).unwrap()).unwrap();
        instance.job.add_host_output(instance.result.as_ref().unwrap().0);
        Ok(Self { ledger, instance })
    }

    /// The name of each operator, both alone and with the next word of its line in the plan.
    pub fn operators(&self) -> Vec<String> {
        let names = self.ledger.compiled.description.nodes.iter().flat_map(|node| match node.work {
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
        let table = self.ledger.compiled.host_tables.iter().find(|host| host.source.table.name == table).unwrap();
        for (input, columns) in &table.scans {
            let batch = pack(changes, &columns.iter().map(|&column| table.used[column]).collect::<Vec<_>>());
            self.instance
                .job
                .push(self.instance.inputs[*input], &batch)
                .map_err(|error| self.ledger.fault(&error.to_string()))?;
        }
        self.instance.job.step().map_err(|error| self.ledger.fault(&error.to_string()))?;
        let waits_for_the_end = self.ledger.mode == Mode::Batch
            || self.ledger.compiled.plan.nodes.iter().any(|node| node.operator.is_batch());
        self.ledger.absorb(&std::mem::take(self.instance.job.host_output()))?;
        if waits_for_the_end { Ok(()) } else { self.ledger.compare(expected) }
    }

    pub fn finish(&mut self, expected: &Bag) -> Result<(), String> {
        self.instance.job.finish().map_err(|error| self.ledger.fault(&error.to_string()))?;
        self.ledger.absorb(&std::mem::take(self.instance.job.host_output()))?;
        self.ledger.compare(expected)
    }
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
