//! `flinkc explain`.

use clap::Args;
use flinkc_driver::{CompiledJob, Program};
use flinkc_plan::explain::explain;

/// What to show of each job.
#[derive(Args)]
pub struct View {
    /// Print only the physical plan
    #[arg(long)]
    physical: bool,
    /// Also print the kernels' intermediate representation
    #[arg(long)]
    ir: bool,
    /// Print the physical plans as a Mermaid flowchart
    #[arg(long, conflicts_with_all = ["physical", "ir"])]
    mermaid: bool,
    /// Run each job, with any INSERT, and print its physical plan with the rows, time and state of each operator
    #[arg(long, conflicts_with_all = ["physical", "ir", "mermaid"])]
    pub analyze: bool,
}

/// The text for all jobs, with a blank line between them.
pub fn render(program: &Program, view: &View) -> String {
    if view.mermaid {
        return flowchart(program);
    }
    program.jobs.iter().map(|job| render_job(job, view)).collect::<Vec<_>>().join("\n")
}

fn render_job(job: &CompiledJob, view: &View) -> String {
    let mut text = if view.physical { job.plan.to_string() } else { explain(&job.outputs, &job.plan) };
    if view.ir {
        text.extend(job.description.kernels.iter().map(|set| format!("\n{set}")));
    }
    text
}

fn flowchart(program: &Program) -> String {
    let mut text = String::from("flowchart TD\n");
    for (job, CompiledJob { plan, .. }) in program.jobs.iter().enumerate() {
        for (index, (node, properties)) in plan.nodes.iter().zip(plan.properties()).enumerate() {
            text += &format!("  job{job}_{index}[\"{}<br>{}\"]\n", label(&plan.describe(node)), label(&properties));
            text.extend(node.inputs.iter().map(|input| format!("  job{job}_{input} --> job{job}_{index}\n")));
        }
    }
    text
}

/// Writes as an entity whatever Mermaid might take for its own syntax, for Markdown or for HTML.
fn label(text: &str) -> String {
    let escaped = |character: char| match character {
        _ if character.is_alphanumeric() || " ,.+-=/()[]_'".contains(character) => character.into(),
        _ => format!("#{};", u32::from(character)),
    };
    text.chars().map(escaped).collect()
}
