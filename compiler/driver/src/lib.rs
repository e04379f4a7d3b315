//! The stages that all three uses share: from a script to job descriptions that either back end can take.
//!
//! ```
//! let program = flinkc_driver::compile("SELECT 1 + 1 AS two", &Default::default()).unwrap();
//! assert_eq!(program.jobs[0].plan.to_string().lines().next(), Some("#2 Result [two] (+I; key []; ~1 row)"));
//! ```

mod analyze;
mod given;
mod host;
mod report;

use std::collections::HashMap;

use flinkc_core::Kind;
use flinkc_core::checkpoint::StateOptions;
pub use flinkc_frontend::Options;
use flinkc_kernel::job::{JobDescription, Work};
use flinkc_optimizer::Optimizer;
pub use flinkc_plan::Diagnostic;
use flinkc_plan::explain::explain;
use flinkc_plan::job::{Job, Script, Settings, Target};
use flinkc_plan::limits::with_deep_stack;
use flinkc_plan::physical::{Operator, PhysicalNode, PhysicalPlan};
pub use flinkc_plan::tuning::Sampling;
use flinkc_plan::{Column, Expr, Plan, Relation, Result, Span};
pub use host::HostTable;
pub use report::Report;

/// A compiled script.
#[derive(Debug, Default)]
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
    /// Whether its result is about the script, and not about any data.
    pub is_listing: bool,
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

/// Validates, optimizes and lowers a whole script.
/// It reads data only to infer the columns of `FROM 'path'`, or if the options allow sampling.
pub fn compile(script: &str, options: &Options) -> Result<Program> {
    with_deep_stack(|| compile_jobs(flinkc_frontend::analyze(script, options)?, options, &mut Numbering::default()))
}

/// The same for jobs that are valid already, and come after those that have been numbered. It needs a deep stack.
pub fn compile_jobs(script: Script, options: &Options, numbering: &mut Numbering) -> Result<Program> {
    let mut optimizer = Optimizer::new(options.sampling);
    let compile = |job: &Job| {
        let compiled = compile_job(job, &mut optimizer, numbering)?;
        given::check(&compiled.plan, &compiled.description, options.generates_code, job.span).map(|()| compiled)
    };
    Ok(Program { jobs: script.jobs.iter().map(compile).collect::<Result<_>>()?, notes: script.notes })
}

/// Counts the jobs that read or write a table, since only those have anything to save.
#[derive(Clone, Default)]
pub struct Numbering {
    jobs: usize,
    /// How many of them have each checkpoint folder.
    tenants: HashMap<String, usize>,
}

impl Numbering {
    fn state_options(&mut self, plan: &PhysicalPlan, settings: &Settings) -> StateOptions {
        let has_table =
            |node: &PhysicalNode| matches!(node.operator, Operator::Scan { .. } | Operator::Sink(Target::Table(_)));
        if !plan.nodes.iter().any(has_table) {
            return settings.state_options(0, 0);
        }
        self.jobs += 1;
        let folder = settings.state_options(self.jobs, 1).checkpoints.map(|checkpoints| checkpoints.folder);
        let tenant =
            folder.map_or(1, |folder| *self.tenants.entry(folder).and_modify(|count| *count += 1).or_insert(1));
        settings.state_options(self.jobs, tenant)
    }
}

fn compile_job(job: &Job, optimizer: &mut Optimizer, numbering: &mut Numbering) -> Result<CompiledJob> {
    let plan = optimizer.optimize(job)?;
    if job.explain {
        return compile_job(&printing(&explain(&job.outputs, &plan), job), optimizer, numbering);
    }
    let description = match job.settings.analyzes {
        true => analyze::lower(&plan, &job.settings),
        false => flinkc_kernel::lower(&plan, &job.settings, numbering.state_options(&plan, &job.settings)),
    };
    Ok(CompiledJob {
        span: job.span,
        is_listing: job.is_listing,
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
