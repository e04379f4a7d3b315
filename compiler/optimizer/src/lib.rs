//! Turns the logical plans of a job into one physical plan.
//!
//! Subqueries become joins. Named rules then run to a fixpoint, in turns with the pruning of columns. A memo search then picks the cheapest
//! physical plan by estimates of its rows. Operators that follow a clock then take the place of general ones
//! where they can. The changes that each operator emits are inferred, and last the plan is divided among workers.

mod batched;
mod changelog;
mod condition;
mod dag;
mod decorrelate;
mod distribute;
mod estimate;
mod expiry;
mod infer;
mod properties;
mod prune;
mod rewrite;
mod rules;
mod scans;
mod search;
mod time;

use flinkc_core::{Context, Environment};
use flinkc_plan::job::{Job, Settings, Target};
use flinkc_plan::physical::PhysicalPlan;
use flinkc_plan::tuning::Sampling;
use flinkc_plan::{Diagnostic, Plan, Result};

use crate::decorrelate::decorrelate;
use crate::estimate::Tables;
use crate::time::{Watermarks, without_watermarks};

/// Plans the jobs of one script, and looks at each table's data at most once.
pub struct Optimizer {
    tables: Tables,
}

impl Optimizer {
    /// An optimizer that has seen no data yet.
    pub fn new(sampling: Sampling) -> Self {
        Self { tables: Tables::new(sampling) }
    }

    /// Plans a job, or refuses one whose sinks cannot take its changes.
    pub fn optimize(&mut self, job: &Job) -> Result<PhysicalPlan> {
        let mut plan = self.for_one_worker(job)?;
        // Workers would only queue for Python's lock.
        let has_given_code =
            || job.outputs.iter().flat_map(|(plan, _)| plan.user_functions()).any(|function| function.code.is_some());
        if job.settings.may_spread && !has_given_code() || job.settings.asks_for_workers() {
            plan.distributions = distribute::distribute(&plan, job, &mut self.tables);
            plan.shows_distributions = job.settings.asks_for_workers();
        }
        Ok(plan)
    }

    fn for_one_worker(&mut self, job: &Job) -> Result<PhysicalPlan> {
        let (settings, zone) = (&job.settings, job.settings.zone.as_deref().unwrap_or("UTC"));
        let environment = Environment::new(Some(zone)).map_err(|error| Diagnostic::from_error(job.span, &error))?;
        let cx = Context::new(environment);

        let plans = job.outputs.iter().map(|(plan, _)| decorrelate(plan)).collect::<Result<Vec<Plan>>>()?;
        let is_awaited =
            |(_, target): &(_, Target)| matches!(target, Target::Table(sink) if sink.table.commits_by_watermark());
        let watermarks = Watermarks::of(&plans).awaited(job.outputs.iter().any(is_awaited));
        if watermarks.are_declared && watermarks.may_be_used && !settings.batch {
            let plan = self.physical(&plans, job, watermarks, &cx)?;
            if watermarks.are_used(&plan) {
                return with_changelog(plan, settings);
            }
        }
        let plans: Vec<Plan> = plans.iter().map(without_watermarks).collect();
        with_changelog(self.physical(&plans, job, watermarks, &cx)?, settings)
    }

    fn physical(&mut self, plans: &[Plan], job: &Job, watermarks: Watermarks, cx: &Context) -> Result<PhysicalPlan> {
        let plans = simplify(plans, &job.settings, cx);
        let mut plan = search::cheapest_plan(&plans, job, &mut self.tables, cx);
        scans::share(&mut plan, &self.tables, &job.settings);
        batched::isolate_calls(&mut plan);
        time::specialize(&mut plan, &job.settings, watermarks)?;
        Ok(plan)
    }
}

fn with_changelog(mut plan: PhysicalPlan, settings: &Settings) -> Result<PhysicalPlan> {
    changelog::normalize_sources(&mut plan, settings)?;
    scans::ask_by_key(&mut plan);
    scans::push_filters(&mut plan);
    changelog::infer(&mut plan, settings)?;
    expiry::assign(&mut plan, settings);
    Ok(plan)
}

fn simplify(plans: &[Plan], settings: &Settings, cx: &Context) -> Vec<Plan> {
    let rewrite = |plans: &[Plan]| rewrite::to_fixpoint(plans, settings, cx);
    // Each gives the other more to do: a ranking that is left alone becomes a Top-N, whose number may be unused.
    let prune = |plans: &[Plan]| rewrite(&prune::columns(plans));
    let plans = rewrite(plans);
    if settings.optimizer.is_off {
        return prune(&prune(&plans));
    }
    let plans: Vec<Plan> = plans.iter().map(infer::predicates).collect();
    prune::fields(prune(&prune(&rewrite(&plans))))
}
