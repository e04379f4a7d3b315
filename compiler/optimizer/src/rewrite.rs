//! Applies the rules until none applies, as Calcite's HepPlanner does.

use std::ptr;

use flinkc_core::Context;
use flinkc_plan::job::Settings;
use flinkc_plan::{Column, Expr, Plan, Relation};

use crate::dag::{Dag, DagNode};
use crate::properties::is_global_aggregate;
use crate::rules::{OPTIONAL, REQUIRED, fold_constants};

/// What rules may use besides the plan.
pub struct Rewriter<'a> {
    /// Where constants are evaluated.
    pub cx: &'a Context,
    pub settings: &'a Settings,
    /// Rewritten sub-plans that take no filter, which would make a second copy of them.
    shared: Vec<Plan>,
}

/// Rewrites the plans of a job.
pub fn to_fixpoint(plans: &[Plan], settings: &Settings, cx: &Context) -> Vec<Plan> {
    let (mut rewriter, dag) = (Rewriter { cx, settings, shared: Vec::new() }, Dag::new(plans));
    let stays_shared = worth_sharing(&dag);
    let plans = dag.rebuild(|id, inputs| {
        let plan = &dag.nodes[id].plan;
        let plan = plan.replace(plan.relation.clone(), inputs);
        if !stays_shared[id] {
            return plan;
        }
        let plan = rewriter.rewrite(plan);
        rewriter.shared.extend(projected(&plan).cloned());
        plan
    });
    plans.into_iter().map(|plan| rewriter.rewrite(plan)).collect()
}

/// For each node, whether its uses should filter one copy of it rather than have their own.
///
/// That pays for a costly one that is computed whole anyway. Copies of a volatile one would not give the same rows.
fn worth_sharing(dag: &Dag) -> Vec<bool> {
    let is_costly = dag.holding(|it| matches!(it, Relation::Aggregate { .. } | Relation::Join(_) | Relation::Rank(_)));
    let is_volatile = dag.holding(|relation| relation.expressions().iter().any(Expr::is_volatile));
    let is_whole = needed_whole(dag);
    let of_node = |(id, node): (usize, &DagNode)| {
        // A filter on a rank must reach its window, to make a Top-N of it.
        let is_window = projected(&node.plan).any(|plan| matches!(plan.relation, Relation::Over(_)));
        node.uses > 1 && !is_window && (is_costly[id] && is_whole[id] || is_volatile[id])
    };
    dag.nodes.iter().enumerate().map(of_node).collect()
}

/// A plan, and what lies below it as far as there are only projections in between.
fn projected(plan: &Plan) -> impl Iterator<Item = &Plan> {
    std::iter::successors(Some(plan), |plan| matches!(plan.relation, Relation::Project(_)).then(|| &plan.inputs[0]))
}

/// For each node, whether one of its uses has nothing above it from which a filter could come.
fn needed_whole(dag: &Dag) -> Vec<bool> {
    let mut is_whole = vec![false; dag.nodes.len()];
    dag.roots.iter().for_each(|&root| is_whole[root] = true);
    for (id, node) in dag.nodes.iter().enumerate().rev() {
        if is_whole[id] && !matches!(node.plan.relation, Relation::Filter(_) | Relation::Join(_)) {
            node.inputs.iter().for_each(|&input| is_whole[input] = true);
        }
    }
    is_whole
}

impl Rewriter<'_> {
    fn rewrite(&self, mut plan: Plan) -> Plan {
        while let Some(rewritten) = self.pass(&plan) {
            plan = rewritten;
        }
        plan
    }

    /// One pass from the top down, or `None` if it changes nothing.
    fn pass(&self, plan: &Plan) -> Option<Plan> {
        let rewritten = std::iter::successors(self.first_rule(plan), |plan| self.first_rule(plan)).last();
        let plan = rewritten.as_ref().unwrap_or(plan);
        let inputs: Vec<_> = plan.inputs.iter().map(|input| self.pass(input)).collect();
        if inputs.iter().all(Option::is_none) {
            return rewritten;
        }
        let inputs = inputs.into_iter().zip(&plan.inputs).map(|(new, old)| new.unwrap_or_else(|| old.clone()));
        Some(plan.replace(plan.relation.clone(), inputs.collect()))
    }

    fn first_rule(&self, plan: &Plan) -> Option<Plan> {
        if matches!(plan.relation, Relation::Filter(_)) && self.is_shared(&plan.inputs[0]) {
            return fold_constants::apply(plan, self);
        }
        let optional = if self.settings.optimizer.is_off { &[] } else { OPTIONAL };
        REQUIRED.iter().chain(optional).find_map(|(name, rule)| {
            let rewritten = rule(plan, self)?;
            assert!(keeps_columns(&plan.columns, &rewritten.columns), "the rule {name} changed the columns of a plan");
            assert!(reads_its_inputs(&rewritten), "the rule {name} left an expression that does not fit its input");
            // In streaming mode such an aggregation has a row for no input only if another operator reads it.
            let exposes_aggregate = is_global_aggregate(&rewritten) && !is_global_aggregate(plan);
            (self.settings.batch || !exposes_aggregate).then_some(rewritten)
        })
    }

    /// Renaming the columns of an operator makes a new node, so one is known by its inputs.
    fn is_shared(&self, plan: &Plan) -> bool {
        self.shared.iter().any(|shared| {
            shared.relation == plan.relation && shared.inputs.iter().zip(&plan.inputs).all(|(a, b)| ptr::eq(&**a, &**b))
        })
    }
}

fn keeps_columns(before: &[Column], after: &[Column]) -> bool {
    before.len() == after.len() && before.iter().zip(after).all(|(before, after)| before.ty.kind == after.ty.kind)
}

fn reads_its_inputs(plan: &Plan) -> bool {
    let (input, mut fits) = (plan.inputs.iter().flat_map(|input| &input.columns).collect::<Vec<_>>(), true);
    for expr in plan.relation.expressions() {
        expr.walk(&mut |expr| {
            fits &= expr
                .as_column()
                .is_none_or(|index| input.get(index).is_some_and(|column| column.ty.kind == expr.ty.kind))
        });
    }
    fits
}
