//! The stages that all three uses share: from a script to job descriptions that either back end can take.
//!
//! ```
//! let program = flinkc_driver::compile("SELECT 1 + 1 AS two", &Default::default()).unwrap();
//! assert_eq!(program.jobs[0].plan.to_string().lines().next(), Some("#2 Result [two] (+I)"));
//! ```

use flinkc_core::Kind;
pub use flinkc_frontend::Options;
use flinkc_kernel::job::JobDescription;
use flinkc_optimizer::optimize;
pub use flinkc_plan::Diagnostic;
use flinkc_plan::job::{Job, Target};
use flinkc_plan::limits::with_deep_stack;
use flinkc_plan::physical::PhysicalPlan;
use flinkc_plan::{Column, Expr, Plan, Relation, Result, Span};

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
    /// Its plan, for people.
    pub plan: PhysicalPlan,
    /// Its operators and kernels, for a back end.
    pub description: JobDescription,
}

/// Validates, optimizes and lowers a whole script, without touching any data.
pub fn compile(script: &str, options: &Options) -> Result<Program> {
    with_deep_stack(|| {
        let script = flinkc_frontend::analyze(script, options)?;
        Ok(Program { jobs: script.jobs.iter().map(compile_job).collect::<Result<_>>()?, notes: script.notes })
    })
}

fn compile_job(job: &Job) -> Result<CompiledJob> {
    let plan = optimize(job)?;
    if job.explain {
        return compile_job(&printing(&plan.to_string(), job));
    }
    Ok(CompiledJob { span: job.span, description: flinkc_kernel::lower(&plan, &job.settings), plan })
}

/// A job whose result is this text, a row for each line.
fn printing(text: &str, job: &Job) -> Job {
    let rows = Relation::Values(text.lines().map(|line| vec![Expr::literal(Kind::STRING, line.as_bytes())]).collect());
    let plan = Plan::new(rows, Vec::new(), vec![Column::new("result", Kind::STRING.not_null())], job.span);
    Job { outputs: vec![(plan, Target::Result)], explain: false, ..job.clone() }
}
