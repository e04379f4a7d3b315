//! The `datagen` connector, which makes up rows at a steady rate.

mod generator;
mod plan;
#[cfg(test)]
mod tests;

use flinkc_core::checkpoint::codec;
use flinkc_core::connector::{Fraction, Progress, Source};
use flinkc_core::row::{Layout, MAX_ROW_BYTES};
use flinkc_core::{Batch, Environment, Error, Result, RowKind};

use crate::options::{Checked, Options};
use crate::{Connector, Place, SourcePlan, SourceTraits, Table, TableError};
use generator::{Draw, Generator};

pub const CONNECTOR: Connector =
    Connector { name: "datagen", metadata: |_| Ok(Vec::new()), source: Some(plan), sink: None, statistics: None };

/// How far the rows may run ahead of the clock, so that a short table never waits.
const LEAD_MILLIS: u128 = 10;

/// So many rows in a second are worth more workers.
const LARGE_ROWS: u64 = 1_000_000;

fn plan<'t>(table: &'t Table, options: &mut Options) -> Checked<SourcePlan<'t>> {
    options.ignore(&["scan.parallelism"]);
    let rate = options.number("rows-per-second", "a whole number above 0", |&rate: &u64| rate > 0)?.unwrap_or(10_000);
    let mut limit: Option<u64> = options.number("number-of-rows", "a whole number of rows", |_| true)?;
    let (mut generators, mut size) = (Vec::new(), 0usize);
    for column in &table.columns {
        let generator =
            options.within(&format!("fields.{}", column.name), |options| plan::column(options, &column.ty))?;
        size = size.saturating_add(generator.max_size());
        if size > MAX_ROW_BYTES {
            let error = Error::new(format!("its rows would be over the limit of {} MiB", MAX_ROW_BYTES >> 20));
            let error = error.with_help(format!("lower 'fields.{}.length'", column.name));
            return Err(TableError { place: Place::Column(column.name.clone()), error });
        }
        limit = limit.into_iter().chain(generator.rows()).min();
        generators.push(generator);
    }
    let bounded = limit.is_some() || options.is_set("number-of-rows");
    Ok(SourcePlan {
        traits: SourceTraits { bounded, ..SourceTraits::default() },
        open: Box::new(move |scan, environment| {
            Ok(Box::new(Datagen {
                generators: scan.columns.iter().map(|&column| generators[column].clone()).collect(),
                layout: Layout::new(scan.columns.iter().map(|&column| table.columns[column].ty.repr())),
                random: fastrand::Rng::new(),
                started_at: (environment.clock)().millis(),
                environment: environment.clone(),
                rate,
                limit: limit.unwrap_or(u64::MAX),
                made: 0,
                made_before: 0,
            }))
        }),
    })
}

struct Datagen {
    generators: Vec<Generator>,
    layout: Layout,
    random: fastrand::Rng,
    environment: Environment,
    started_at: i64,
    rate: u64,
    limit: u64,
    made: u64,
    /// How many of those rows an earlier run made.
    made_before: u64,
}

impl Source for Datagen {
    fn read(&mut self, output: &mut Batch) -> Result<Progress> {
        let now = (self.environment.clock)();
        let elapsed = u128::try_from(now.millis().saturating_sub(self.started_at)).unwrap_or(0);
        let due = (u128::from(self.made_before) + 1 + (elapsed + LEAD_MILLIS) * u128::from(self.rate) / 1000)
            .min(self.limit.into()) as u64;
        let mut draw = Draw { random: &mut self.random, now, local_now: self.environment.zone.to_local(now), row: 0 };
        while self.made < due && !output.is_full() {
            draw.row = self.made;
            let mut row = output.begin(self.layout.fixed_size());
            for (generator, &slot) in self.generators.iter().zip(self.layout.slots()) {
                generator.fill(&mut row, slot, &mut draw);
            }
            output.commit(RowKind::Insert)?;
            self.made += 1;
        }
        Ok(match self.made {
            made if made == self.limit => Progress::End,
            made if made < due => Progress::More,
            _ => Progress::Idle,
        })
    }

    fn is_large(&self) -> bool {
        self.rate.min(self.limit) >= LARGE_ROWS
    }

    fn progress(&mut self) -> Option<Fraction> {
        (self.limit < u64::MAX).then_some(Fraction { done: self.made, total: self.limit })
    }

    fn save(&self) -> Vec<u8> {
        codec::encode(&self.made)
    }

    fn restore(&mut self, saved: &[u8]) -> Result<()> {
        self.made = codec::decode::<u64>(saved)?.min(self.limit);
        self.made_before = self.made;
        Ok(())
    }
}
