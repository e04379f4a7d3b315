//! The stages that all three uses share: from a script to job descriptions that either back end can take.
//!
//! ```
//! let program = flinkc_driver::compile("SELECT 1 + 1 AS two", &Default::default()).unwrap();
//! assert_eq!(program.jobs[0].plan.to_string().lines().next(), Some("#2 Result [two] (+I; key []; ~1 row)"));
//! ```

mod host;

use flinkc_core::Kind;
pub use flinkc_frontend::Options;
use flinkc_kernel::job::{JobDescription, Work};
use flinkc_optimizer::Optimizer;
pub use flinkc_plan::Diagnostic;
use flinkc_plan::explain::explain;
use flinkc_plan::job::{Job, Target};
use flinkc_plan::limits::with_deep_stack;
use flinkc_plan::physical::PhysicalPlan;
pub use flinkc_plan::tuning::Sampling;
use flinkc_plan::{Column, Expr, Plan, Relation, Result, Span};
pub use host::HostTable;

/// A compiled script.
#[derive(Debug)]
pub struct Program {
    /// The jobs, to be run in order.
    pub jobs: Vec<CompiledJob>,
    /// Remarks for the user, a line each.
    pub notes: Vec<String>,
}

/// One job of a script.
#[derive(Debug)]
pub struct CompiledJob {
    /// Its statement.
    pub span: Span,
    /// Its plans as they are written, for people.
    pub outputs: Vec<(Plan, Target)>,
    /// Its plan, for people.
    pub plan: PhysicalPlan,
    /// Its operators and kernels, for a back end.
    pub description: JobDescription,
    /// The tables that a host program can feed it.
    pub host_tables: Vec<HostTable>,
}

impl CompiledJob {
    /// Whether it reads a table that has a connector.
    pub fn reads_connectors(&self) -> bool {
        self.description.nodes.iter().any(|node| matches!(&node.work, Work::Scan { source, .. } if !source.is_host))
    }
}

/// Validates, optimizes and lowers a whole script. It touches no data unless the options allow sampling.
pub fn compile(script: &str, options: &Options) -> Result<Program> {
    with_deep_stack(|| {
        let script = flinkc_frontend::analyze(script, options)?;
        let mut optimizer = Optimizer::new(options.sampling);
        let jobs = script.jobs.iter().map(|job| compile_job(job, &mut optimizer));
        Ok(Program { jobs: jobs.collect::<Result<_>>()?, notes: script.notes })
    })
}

fn compile_job(job: &Job, optimizer: &mut Optimizer) -> Result<CompiledJob> {
    let plan = optimizer.optimize(job)?;
    if job.explain {
        return compile_job(&printing(&explain(&job.outputs, &plan), job), optimizer);
    }
    let description = flinkc_kernel::lower(&plan, &job.settings);
    Ok(CompiledJob {
        span: job.span,
        outputs: job.outputs.clone(),
        host_tables: host::tables(&description, &job.host_tables),
        description,
        plan,
    })
}

/// A job whose result is this text, a row for each line.
fn printing(text: &str, job: &Job) -> Job {
    let rows = Relation::Values(text.lines().map(|line| vec![Expr::literal(Kind::STRING, line.as_bytes())]).collect());
    let plan = Plan::new(rows, Vec::new(), vec![Column::new("result", Kind::STRING.not_null())], job.span);
    Job { outputs: vec![(plan, Target::Result)], explain: false, ..job.clone() }
}
