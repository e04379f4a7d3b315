//! The jobs of a script, cut off from their connectors.

use std::collections::BTreeSet;
use std::sync::Arc;

use flinkc_connectors::{Accepts, Instance};
use flinkc_core::checkpoint::StateOptions;
use flinkc_core::connector::Progress;
use flinkc_core::job::Job;
use flinkc_core::types::Timestamp;
use flinkc_core::{Environment, Given, RowType};
use flinkc_driver::Options;
use flinkc_jit::MachineCode;
use flinkc_kernel::job::{JobDescription, Node, Work};
use flinkc_kernel::operators::Blueprint;
use flinkc_plan::catalog::UserFunction;
use flinkc_plan::{Diagnostic, Result, Span};

use super::file::{Action, Step};
use super::output::Output;
use super::trial::{Inlet, Trial};
use super::{function, input};
use crate::report;
use crate::script::Script;

/// A script that is compiled once for all of its tests.
pub struct Subject(Vec<(JobDescription, MachineCode)>);

impl Subject {
    /// It reads no data and no variable.
    pub fn compile(script: &Script) -> report::Result<Self> {
        let program = script.compile(&Options { is_tested: true, ..Options::default() })?;
        let mut functions = program.jobs.iter().flat_map(|job| job.description.user_functions());
        if let Some(error) = functions.find_map(|(function, _)| function::refusal(function)) {
            return Err(script.refuse(&error));
        }
        let compile = |job: JobDescription| MachineCode::compile(&job).map(|code| (job, code));
        Ok(Self(program.jobs.into_iter().map(|job| compile(job.description)).collect::<Result<_, _>>()?))
    }

    /// Starts every job afresh for the test at `span`. Functions and lookup tables get their rows now.
    pub fn start(&mut self, span: Span, steps: &[&Step<'_>]) -> Result<Trial> {
        let called = self.0.iter().flat_map(|(job, _)| job.user_functions()).map(|(function, _)| function);
        let functions = function::stand_ins(&Vec::from_iter(called), steps)?;
        let link = |wanted: &UserFunction| functions.iter().find(|(it, _)| it == wanted).map(|(_, code)| code.clone());
        let (mut trial, mut queries) = (Trial::default(), 0);
        let has_one_query = self.0.iter().filter(|(job, _)| job.result().is_some()).count() == 1;
        for (description, code) in &mut self.0 {
            let looked_up = looked_up(&description.nodes);
            replace_sources(&mut description.nodes, &looked_up, steps)?;
            replace_sinks(&mut description.nodes, &mut trial.outputs, span)?;
            let failed = |error| Diagnostic::from_error(span, &error);
            let environment = Environment {
                clock: Arc::new(|| Timestamp::from_millis(0)),
                warnings: trial.listener("warning"),
                notes: trial.listener("note"),
                ..Environment::new(description.zone.as_deref().or(Some("UTC"))).map_err(failed)?
            };
            let Instance { mut job, inputs, result } = code.start(description, environment, &link).map_err(failed)?;
            if let Some((node, result)) = result {
                queries += 1;
                let name = if has_one_query { "query".into() } else { format!("query {queries}") };
                let output = trial.outputs.push_mut(Output::new(name, RowType::new(result.fields), None));
                job.add_sink(node, Box::new(output.recorder()));
            }
            begin(&mut job, description).map_err(failed)?;
            let fed = description.nodes.iter().filter_map(|node| match &node.work {
                Work::Scan { source, columns, .. } if source.is_host => Some((source.clone(), columns.clone())),
                _ => None,
            });
            let inlet = |((source, columns), node)| Inlet { job: trial.jobs.len(), node, source, columns };
            trial.inlets.extend(fed.zip(inputs).map(inlet));
            trial.looked_up.extend(looked_up);
            trial.jobs.push(job);
        }
        Ok(trial)
    }
}

/// The tables on the right of a lookup join, which answers only once it has read them to their end.
fn looked_up(nodes: &[Node]) -> BTreeSet<String> {
    let joins = nodes.iter().filter(|node| matches!(node.work, Work::Operator(Blueprint::LookupJoin { .. })));
    let (mut pending, mut names) = (BTreeSet::from_iter(joins.map(|node| node.inputs[1])), BTreeSet::new());
    while let Some(index) = pending.pop_last() {
        pending.extend(&nodes[index].inputs);
        if let Work::Scan { source, .. } = &nodes[index].work {
            names.insert(source.table.name.clone());
        }
    }
    names
}

fn replace_sources(nodes: &mut [Node], looked_up: &BTreeSet<String>, steps: &[&Step<'_>]) -> Result<()> {
    for node in nodes {
        let Work::Scan { source, columns, .. } = &mut node.work else { continue };
        let source = Arc::make_mut(source);
        source.is_host = !looked_up.contains(&source.table.name);
        if !source.is_host {
            let is_own =
                |step: &&&Step<'_>| matches!(step.action, Action::Input(name) if name.text == source.table.name);
            // The reader of given rows takes every column, and the job may never read some that are NOT NULL.
            let mut whole = source.clone();
            let unread = whole.table.columns.iter_mut().enumerate().filter(|(index, _)| !columns.contains(index));
            unread.for_each(|(_, column)| column.ty.nullable = true);
            let all = Vec::from_iter(0..whole.table.columns.len());
            let batches = steps.iter().filter(is_own).map(|step| input::changes(&step.lines, &whole, &all));
            source.rows = Some(Given(batches.collect::<Result<_>>()?));
        }
    }
    Ok(())
}

fn replace_sinks(nodes: &mut [Node], outputs: &mut Vec<Output>, span: Span) -> Result<()> {
    for node in nodes {
        let Work::Sink(sink) = &mut node.work else { continue };
        let (table, takes_upserts) = (&sink.table, sink.accepts == Accepts::Upserts);
        let ty = table.row_of(&Vec::from_iter(0..table.columns.len()));
        let recorder = match outputs.iter().find(|output| output.name == table.name) {
            Some(output) if output.ty == ty => output.recorder(),
            Some(_) => {
                let error = Diagnostic::new(span, format!("the script writes two tables named `{}`", table.name));
                return Err(error.help("rename one, since a test names a table without its database"));
            }
            None => {
                let key = takes_upserts.then(|| table.primary_key.clone());
                outputs.push_mut(Output::new(table.name.clone(), ty, key)).recorder()
            }
        };
        Arc::make_mut(sink).stand_in = Some(Given(Arc::new(move || Box::new(recorder.clone()))));
    }
    Ok(())
}

/// Starts without checkpoints, savepoints or the disk, and reads `VALUES` and the lookup tables.
fn begin(job: &mut Job, description: &JobDescription) -> flinkc_core::Result<()> {
    job.begin(&StateOptions { is_batch: description.state.is_batch, ..StateOptions::default() }, None)?;
    let reads_by_itself = description.nodes.iter().any(|node| match &node.work {
        Work::Scan { source, .. } => !source.is_host,
        work => matches!(work, Work::Values(_)),
    });
    while reads_by_itself && job.step()? == Progress::More {}
    Ok(())
}
