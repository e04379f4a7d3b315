//! A job as both back ends hand it over.

use std::io::Write;
use std::path::Path;

use flinkc_core::Result;
use flinkc_core::checkpoint::{StateOptions, is_in_bucket};
use flinkc_core::job::{Job, NodeId};
use flinkc_core::parallel::Seat;
use flinkc_core::watch::Outline;

use crate::blackhole::Blackhole;
use crate::console::{self, Format, ResultTable};
use crate::{filesystem, template};

/// A job in generated code: its options, and the function that opens it for one worker.
pub type BuiltJob = (fn() -> StateOptions, fn(Seat) -> Result<Instance>);

/// A job whose connectors are open, and whose result is still to be sent somewhere.
pub struct Instance {
    /// The job.
    pub job: Job,
    /// The tables that the host feeds, in the order of the plan.
    pub inputs: Vec<NodeId>,
    /// The node that produces the result, if the job is a query.
    pub result: Option<(NodeId, ResultTable)>,
}

impl Instance {
    /// The same with its outline. The result of an analysis takes the place of the plan's, which is thrown away.
    #[must_use]
    pub fn described(mut self, outline: Outline) -> Self {
        let is_analyzed = outline.analysis.is_some();
        self.job.describe(outline);
        if is_analyzed {
            if let Some((node, _)) = self.result {
                self.job.add_sink(node, Box::new(Blackhole));
            }
            self.result = Some((self.job.add_report(), ResultTable::of_text()));
        }
        self
    }

    /// The job, with any result sent to `out`.
    pub fn printing(mut self, format: Format, out: Box<dyn Write + Send>) -> Job {
        if let Some((node, result)) = self.result {
            let environment = self.job.environment();
            let printer = if environment.seat.leads() {
                console::open(format, result, out, environment)
            } else {
                Box::new(Blackhole)
            };
            self.job.add_sink(node, printer);
        }
        self.job
    }
}

/// A path of checkpoints or savepoints: a local one, a `file:` URL, or one in a bucket.
pub fn snapshot_path(path: &str) -> Result<&str> {
    if is_in_bucket(Path::new(path)) { Ok(path) } else { filesystem::local_path(path) }
}

/// Checks such a path that `SET` gives, as far as it does not depend on the environment.
pub fn check_path(path: &str) -> Result<()> {
    template::expand(path, None)?.map_or(Ok(()), |path| snapshot_path(&path).map(drop))
}

/// The options of a job that is starting: their paths are no `file:` URLs, and have their variables filled in.
pub fn resolve_paths(mut options: StateOptions) -> Result<StateOptions> {
    let resolve = |path: &mut String, check: fn(&str) -> Result<&str>| {
        let expanded = template::expand(path, Some(&|name| std::env::var(name)))?.unwrap_or_default();
        check(&expanded).map(|checked| *path = checked.into())
    };
    let StateOptions { checkpoints, savepoint_folder, restore_from, disk, .. } = &mut options;
    let folders = checkpoints.iter_mut().map(|checkpoints| &mut checkpoints.folder);
    folders.chain(savepoint_folder).chain(restore_from).try_for_each(|path| resolve(path, snapshot_path))?;
    disk.iter_mut().flat_map(|disk| &mut disk.folders).try_for_each(|path| resolve(path, filesystem::local_path))?;
    Ok(options)
}
