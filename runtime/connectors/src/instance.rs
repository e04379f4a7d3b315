//! A job as both back ends hand it over.

use std::io::Write;

use flinkc_core::Result;
use flinkc_core::checkpoint::StateOptions;
use flinkc_core::job::{Job, NodeId};

use crate::console::{self, Format, ResultTable};
use crate::{filesystem, template};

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
    /// The job, with any result sent to `out`.
    pub fn printing(mut self, format: Format, out: Box<dyn Write + Send>) -> Job {
        if let Some((node, result)) = self.result {
            let printer = console::open(format, result, out, self.job.environment());
            self.job.add_sink(node, printer);
        }
        self.job
    }
}

/// Checks a path that `SET` gives, as far as it does not depend on the environment.
pub fn check_path(path: &str) -> Result<()> {
    template::expand(path, None)?.map_or(Ok(()), |path| filesystem::local_path(&path).map(drop))
}

/// The options of a job that is starting: their paths are local, and have their variables filled in.
pub fn resolve_paths(mut options: StateOptions) -> Result<StateOptions> {
    let StateOptions { checkpoints, savepoint_folder, restore_from, disk, .. } = &mut options;
    let folders = checkpoints.iter_mut().map(|checkpoints| &mut checkpoints.folder);
    for path in
        folders.chain(savepoint_folder).chain(restore_from).chain(disk.iter_mut().flat_map(|disk| &mut disk.folders))
    {
        let expanded = template::expand(path, Some(&|name| std::env::var(name)))?.unwrap_or_default();
        *path = filesystem::local_path(&expanded)?.into();
    }
    Ok(options)
}
