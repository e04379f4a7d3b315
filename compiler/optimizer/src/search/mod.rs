//! Finds the cheapest physical plan, as Calcite's VolcanoPlanner does.
//!
//! The plans are first entered into a [`Memo`], along with other orders of their joins and other ways to aggregate.
//! Then each group is asked for its cheapest plan that delivers rows in a required order. That is either an operator
//! which has the order anyway, or a sort above the cheapest plan of all.

mod aggregate;
pub mod cost;
mod enter;
mod implement;
mod join_graph;
mod join_order;
mod memo;
pub mod order;
mod ranking;

use std::collections::HashMap;
use std::rc::Rc;

use flinkc_core::Context;
use flinkc_plan::job::{Job, Settings};
use flinkc_plan::physical::{Operator, PhysicalNode, PhysicalPlan};
use flinkc_plan::{Plan, Span};

use self::cost::Cost;
use self::implement::Candidate;
use self::memo::{GroupId, Memo};
use self::order::Order;
use crate::estimate::Tables;

/// `plans` are the rewritten plans of the job's outputs. Changelog modes are left for inference.
pub fn cheapest_plan(plans: &[Plan], job: &Job, tables: &mut Tables, cx: &Context) -> PhysicalPlan {
    let (memo, roots) = enter::plans(plans, job, tables, cx);
    let (winners, built, plan) = Default::default();
    let mut search = Search { memo: &memo, settings: &job.settings, winners, built, plan };
    for (root, (original, target)) in roots.into_iter().zip(&job.outputs) {
        let input = search.build(&(root, Order::ANY), job.span);
        let sink = PhysicalNode::new(Operator::Sink(target.clone()), vec![input], original.columns.clone(), job.span);
        search.plan.nodes.push(sink);
    }
    search.plan
}

/// The rows of a group, in an order.
type Goal = (GroupId, Order);

struct Search<'a> {
    memo: &'a Memo,
    settings: &'a Settings,
    /// The cheapest way to each goal, with the cost of its inputs included.
    winners: HashMap<Goal, Rc<Candidate>>,
    /// The node of each goal that is part of the plan.
    built: HashMap<Goal, usize>,
    plan: PhysicalPlan,
}

impl Search<'_> {
    fn winner(&mut self, goal: &Goal) -> Rc<Candidate> {
        if let Some(winner) = self.winners.get(goal) {
            return winner.clone();
        }
        let mut best: Option<Candidate> = None;
        for candidate in implement::candidates(self.memo, goal, self.settings) {
            let bound = best.as_ref().map_or(Cost::INFINITE, |best| best.cost);
            best = self.cost_within(&candidate, bound).map(|cost| Candidate { cost, ..candidate }).or(best);
        }
        let winner = Rc::new(best.expect("every goal has a candidate"));
        self.winners.insert(goal.clone(), winner.clone());
        winner
    }

    /// The whole cost of a candidate. Its inputs are searched only while it can still beat the `bound`.
    fn cost_within(&mut self, candidate: &Candidate, bound: Cost) -> Option<Cost> {
        let mut cost = candidate.cost;
        for input in &candidate.inputs {
            cost = cost.beats(bound).then(|| cost + self.winner(input).cost)?;
        }
        cost.beats(bound).then_some(cost)
    }

    /// Adds the operators of a goal to the plan, once. `clause` is the one that asks for it.
    fn build(&mut self, goal: &Goal, clause: Span) -> usize {
        if let Some(&node) = self.built.get(goal) {
            return node;
        }
        let (winner, group) = (self.winner(goal), &self.memo[goal.0]);
        let inputs: Vec<usize> = winner.inputs.iter().map(|input| self.build(input, group.span)).collect();
        let Some(operator) = winner.operator.clone() else { return inputs[0] };
        let is_enforcer = winner.inputs.first().is_some_and(|input| input.0 == goal.0);
        let node =
            PhysicalNode::new(operator, inputs, group.columns.clone(), if is_enforcer { clause } else { group.span });
        self.plan.nodes.push(PhysicalNode { size: Some(group.estimate.size()), ..node });
        self.built.insert(goal.clone(), self.plan.nodes.len() - 1);
        self.plan.nodes.len() - 1
    }
}
