//! Takes running jobs through the steps of one test.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, PoisonError};

use flinkc_core::job::{Job, NodeId};
use flinkc_core::types::Timestamp;
use flinkc_core::{Batch, Error};
use flinkc_plan::logical::Source;
use flinkc_plan::{Diagnostic, Result};

use super::file::{Action, Step, Words};
use super::input;
use super::output::{Comparison, Output};

/// The last millisecond of the year 9999.
const LATEST_TIME: i64 = 253_402_300_799_999;

/// A place where a job reads a table.
pub struct Inlet {
    /// The position of the job.
    pub job: usize,
    /// Its input.
    pub node: NodeId,
    /// The table.
    pub source: Arc<Source>,
    /// The columns that it takes.
    pub columns: Vec<usize>,
}

/// One run of a script.
#[derive(Default)]
pub struct Trial {
    /// They run side by side.
    pub jobs: Vec<Job>,
    /// Where they take rows.
    pub inlets: Vec<Inlet>,
    /// The tables that they have read whole.
    pub looked_up: BTreeSet<String>,
    /// What they write.
    pub outputs: Vec<Output>,
    messages: Arc<Mutex<Vec<String>>>,
    clock: Option<i64>,
    has_fed: bool,
}

impl Trial {
    /// Keeps what a job says, under a label.
    pub fn listener(&self, label: &'static str) -> Arc<dyn Fn(&str) + Send + Sync> {
        let messages = self.messages.clone();
        Arc::new(move |text| messages.lock().unwrap_or_else(PoisonError::into_inner).push(format!("{label}: {text}")))
    }

    /// What the jobs have said since the last call.
    pub fn take_messages(&self) -> Vec<String> {
        std::mem::take(&mut self.messages.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// Whether the inputs have ended.
    pub fn has_ended(&self) -> bool {
        self.jobs.iter().all(Job::has_finished)
    }

    /// Takes a step. An expectation gives something to judge.
    pub fn take(&mut self, step: &Step<'_>) -> Result<Option<Comparison>> {
        let failed = |error: Error| Diagnostic::from_error(step.span, &error);
        match step.action {
            Action::Input(table) => self.feed(table, step)?,
            Action::Watermark(table, time) => {
                self.check_table(table)?;
                let mut inlets = self.inlets.iter().filter(|inlet| inlet.source.table.name == table.text);
                inlets.try_for_each(|inlet| self.jobs[inlet.job].advance(inlet.node, time)).map_err(failed)?;
            }
            Action::Clock(time) => self.set_clock(time).map_err(failed)?,
            Action::Wait(length) => self.set_clock(self.clock.unwrap_or(0).saturating_add(length)).map_err(failed)?,
            Action::Function(_) => {}
            Action::End => self.jobs.iter_mut().try_for_each(Job::finish).map_err(failed)?,
            Action::Expect(view, name) => return self.output(name, step)?.compare(view, step).map(Some),
        }
        Ok(None)
    }

    fn feed(&mut self, table: Words<'_>, step: &Step<'_>) -> Result<()> {
        self.check_table(table)?;
        if self.has_fed && self.looked_up.contains(table.text) {
            let message = format!("`{}` is a lookup table, which has all of its rows from the start", table.text);
            return Err(Diagnostic::new(step.span, message).help("move this before the input of other tables"));
        }
        let inlets = self.inlets.iter().filter(|inlet| inlet.source.table.name == table.text);
        let batches = inlets.map(|inlet| Ok((inlet, input::changes(&step.lines, &inlet.source, &inlet.columns)?)));
        let (batches, mut single) = (batches.collect::<Result<Vec<_>>>()?, Batch::default());
        self.has_fed |= !batches.is_empty();
        // Row by row, so that no answer depends on the size of a batch, and an error has its row.
        for (index, line) in step.lines[1..].iter().enumerate() {
            for (inlet, batch) in &batches {
                single.clear();
                single.push(batch.kind(index), batch.row(index));
                let pushed = self.jobs[inlet.job].push(inlet.node, &single);
                pushed.map_err(|error| Diagnostic::from_error(line.span, &error))?;
            }
        }
        // The input pauses, which ends a mini-batch.
        let paused = batches.iter().try_for_each(|(inlet, _)| self.jobs[inlet.job].step().map(drop));
        paused.map_err(|error| Diagnostic::from_error(step.span, &error))
    }

    fn check_table(&self, table: Words<'_>) -> Result<()> {
        let names = BTreeSet::from_iter(self.inlets.iter().map(|it| &it.source.table.name).chain(&self.looked_up));
        if names.iter().any(|name| *name == table.text) {
            return Ok(());
        }
        let error = Diagnostic::new(table.span, format!("the script reads no table `{}`", table.text));
        Err(error.help("name a table that it reads through a connector").suggest(table.text, names))
    }

    fn set_clock(&mut self, time: i64) -> Result<(), Error> {
        if let Some(now) = self.clock.replace(time).filter(|&now| now > time) {
            let error = Error::new(format!("the clock is at {}, and cannot go back", Timestamp::from_millis(now)));
            return Err(error.with_help("give a later time"));
        }
        if time > LATEST_TIME {
            return Err(Error::new("the clock cannot pass the year 9999").with_help("give an earlier time"));
        }
        self.jobs.iter_mut().try_for_each(|job| job.set_clock(Timestamp::from_millis(time)))
    }

    fn output(&mut self, name: Words<'_>, step: &Step<'_>) -> Result<&mut Output> {
        let names = Vec::from_iter(self.outputs.iter().map(|output| output.name.clone()));
        match names.iter().position(|known| known == name.text || (name.text.is_empty() && names.len() == 1)) {
            Some(index) => Ok(&mut self.outputs[index]),
            None if names.is_empty() => {
                Err(Diagnostic::new(step.span, "the script has no query or INSERT").help("name another after `job`"))
            }
            None if name.text.is_empty() => Err(Diagnostic::new(step.span, "the script has several outputs")
                .help(format!("end this line with one of: {}", names.join(", ")))),
            None => {
                let error = Diagnostic::new(name.span, format!("the script writes no table `{}`", name.text));
                Err(error.suggest(name.text, names))
            }
        }
    }
}
