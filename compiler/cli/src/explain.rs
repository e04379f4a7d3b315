//! `flinkc explain`.

use clap::Args;
use flinkc_driver::{CompiledJob, Program};

/// What to show of each job.
#[derive(Args)]
pub struct View {
    /// Also print the kernels' intermediate representation
    #[arg(long)]
    ir: bool,
}

/// The text for all jobs, with a blank line between them.
pub fn render(program: &Program, view: &View) -> String {
    program.jobs.iter().map(|job| render_job(job, view)).collect::<Vec<_>>().join("\n")
}

fn render_job(job: &CompiledJob, view: &View) -> String {
    let mut text = job.plan.to_string();
    if view.ir {
        text.extend(job.description.kernels.iter().map(|set| format!("\n{set}")));
    }
    text
}
