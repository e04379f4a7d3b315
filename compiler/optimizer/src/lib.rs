//! Turns the logical plans of a job into one physical plan.
//!
//! Named rules run to a fixpoint. Unused columns are then pruned down to the scans, the rules tidy up after that,
//! and the result is mapped to physical operators, among which equal work is shared.

mod changelog;
mod decorrelate;
mod physical;
mod prune;
mod push_into_reader;
mod rewrite;
mod rules;

use flinkc_core::{Context, Environment};
use flinkc_plan::job::Job;
use flinkc_plan::physical::PhysicalPlan;
use flinkc_plan::{Diagnostic, Plan, Result};

use crate::rewrite::Rewriter;

/// Plans a job, or refuses one whose sinks cannot take its changes.
pub fn optimize(job: &Job) -> Result<PhysicalPlan> {
    let zone = job.settings.zone.as_deref();
    let environment =
        Environment::new(zone.or(Some("UTC"))).map_err(|error| Diagnostic::from_error(job.span, &error))?;
    let rewriter = Rewriter { cx: Context::new(environment), knows_zone: zone.is_some() };

    let plans = job.outputs.iter().map(|(plan, _)| decorrelate::decorrelate(plan)).collect::<Result<Vec<Plan>>>()?;
    let pruned: Vec<Plan> = plans.iter().map(|plan| prune::columns(&rewriter.to_fixpoint(plan))).collect();
    let plans: Vec<Plan> = prune::share_scans(&pruned).iter().map(|plan| rewriter.to_fixpoint(plan)).collect();
    let mut plan = physical::build(&plans, job);
    changelog::normalize_sources(&mut plan, &job.settings)?;
    push_into_reader::filters(&mut plan);
    changelog::infer(&mut plan, &job.settings)?;
    Ok(plan)
}
