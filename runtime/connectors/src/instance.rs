//! A job as both back ends hand it over.

use std::io::Write;

use flinkc_core::Result;
use flinkc_core::job::{Job, NodeId};

use crate::console::{self, Format, ResultTable};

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
    /// Runs the job to its end, and prints any result.
    pub fn run(mut self, format: Format, out: Box<dyn Write + Send>) -> Result<()> {
        if let Some((node, result)) = self.result {
            let printer = console::open(format, result, out, self.job.environment());
            self.job.add_sink(node, printer);
        }
        self.job.run()
    }
}
