//! Enters logical plans into the memo, and fuses filters and projections into their neighbours on the way.

use flinkc_core::Context;
use flinkc_plan::job::{Job, Settings};
use flinkc_plan::logical::{Join, JoinHint, JoinKind, Timed, Unnest, identity};
use flinkc_plan::physical::{EquiJoin, Operator, Selection};
use flinkc_plan::tuning::{Sampling, Statistics};
use flinkc_plan::{Column, Expr, Plan, Relation, Span};

use super::join_graph::JoinGraph;
use super::join_order;
use super::memo::{GroupId, Logical, Memo};
use crate::condition::equi_join;
use crate::dag::{Dag, DagNode};
use crate::estimate::{Estimate, Tables};
use crate::time;

/// The elements that a collection is taken to have.
const ELEMENTS: f64 = 4.0;

/// The memo, and the group of each plan.
pub fn plans(plans: &[Plan], job: &Job, tables: &mut Tables, cx: &Context) -> (Memo, Vec<GroupId>) {
    let (dag, settings) = (&Dag::new(plans), &job.settings);
    // Whether a changelog can carry a volatile value depends on the keys of its joins, and so on their order.
    let is_delicate = !settings.batch && dag.relations().flat_map(Relation::expressions).any(|expr| expr.is_volatile());
    // So does whether a join can follow the watermarks.
    let is_timed = !settings.batch && dag.relations().any(|relation| matches!(relation, Relation::Timed(_)));
    let is_hinted =
        |node: &DagNode| !settings.batch && settings.state.ttl_hints.iter().any(|hint| hint.clause == node.plan.span);
    let reorders_joins = settings.optimizer.reorders_joins
        && !(settings.optimizer.is_off || is_delicate || is_timed || dag.nodes.iter().any(is_hinted));
    // State fits only the join order that made it, so an added filter must not change that order.
    let has_statistics = |relation: &Relation| matches!(relation, Relation::Scan(source, _) if source.statistics != Statistics::default());
    let is_uninformed = tables.sampling == Sampling::Never && !dag.relations().any(has_statistics);
    let keeps_order = !settings.batch && (settings.is_durable() || is_uninformed);
    let count = |test: fn(&&Relation) -> bool| dag.relations().filter(test).count();
    let has_choice = match settings.batch {
        true => count(|relation| matches!(relation, Relation::Join(_) | Relation::Aggregate { .. })) > 0,
        false => reorders_joins && count(|relation| matches!(relation, Relation::Join(_))) > 1,
    };
    let may_look = match tables.sampling {
        _ if settings.is_durable() => false,
        Sampling::Never => false,
        Sampling::ToChoose => has_choice || job.explain,
        Sampling::Always => true,
    };
    let (memo, groups) = (Memo::default(), vec![None; dag.nodes.len()]);
    let mut entry = Entry { memo, dag, settings, cx, tables, may_look, reorders_joins, keeps_order, groups };
    let roots = dag.roots.iter().map(|&root| entry.group(root)).collect();
    (entry.memo, roots)
}

/// The memo while it is being filled.
pub struct Entry<'a> {
    pub memo: Memo,
    pub dag: &'a Dag,
    pub settings: &'a Settings,
    pub cx: &'a Context,
    tables: &'a mut Tables,
    may_look: bool,
    reorders_joins: bool,
    /// Whether the order of joins must not depend on any estimate.
    pub keeps_order: bool,
    /// The group of each node that has been entered.
    groups: Vec<Option<GroupId>>,
}

impl Entry<'_> {
    /// The group that computes a node.
    pub fn group(&mut self, node: usize) -> GroupId {
        let group = self.groups[node].unwrap_or_else(|| self.fused(node));
        self.memo[group].is_shared |= self.dag.nodes[node].uses > 1;
        *self.groups[node].insert(group)
    }

    /// Enters a projection, the filter below it and the join below that as one operator, as far as they are there.
    fn fused(&mut self, top: usize) -> GroupId {
        let nodes = &self.dag.nodes;
        let plan = &nodes[top].plan;
        let fusible = |node: usize| (node == top || nodes[node].uses == 1).then_some(&nodes[node].plan.relation);
        let (mut projections, node) = match &plan.relation {
            Relation::Project(exprs) => (vec![exprs.clone()], nodes[top].inputs[0]),
            Relation::Expand(projections) => (projections.clone(), nodes[top].inputs[0]),
            _ => (vec![identity(&plan.columns)], top),
        };
        let (filter, node) = match fusible(node) {
            Some(Relation::Filter(filter)) => (filter.clone(), nodes[node].inputs[0]),
            _ => (Expr::boolean(true), node),
        };
        match fusible(node).filter(|_| projections.len() == 1) {
            Some(Relation::Join(join)) => {
                self.join(node, join, Selection { filter, projection: projections.remove(0) }, &plan.columns)
            }
            Some(Relation::Unnest(unnest)) => {
                self.unnest(node, unnest, Selection { filter, projection: projections.remove(0) }, plan)
            }
            _ if node == top => self.plain(top),
            _ => {
                let input = self.group(node);
                self.calc(input, filter, projections, plan)
            }
        }
    }

    fn plain(&mut self, node: usize) -> GroupId {
        let (plan, inputs) = (&self.dag.nodes[node].plan, &self.dag.nodes[node].inputs);
        let inputs: Vec<GroupId> = inputs.iter().map(|&input| self.group(input)).collect();
        let (operator, estimate) = match &plan.relation {
            Relation::Scan(source, columns) => (
                Operator::Scan { source: source.clone(), columns: columns.clone(), filter: None },
                self.tables.scan(source, columns, self.memo.next_number(), self.may_look),
            ),
            Relation::Union => {
                (Operator::Union, Estimate::union(inputs.iter().map(|&input| self.memo[input].estimate.clone())))
            }
            Relation::Values(rows) if rows.iter().flatten().all(Expr::is_literal) => {
                return self.values(rows.clone(), &plan.columns, plan.span);
            }
            Relation::Values(rows) => {
                let one_row = self.values(vec![Vec::new()], &[], plan.span);
                return self.calc(one_row, Expr::boolean(true), rows.clone(), plan);
            }
            Relation::Timed(timed) => {
                let rows = self.memo[inputs[0]].estimate.clone();
                let estimate = match timed {
                    Timed::Match(_) | Timed::Process(_) => {
                        rows.aggregate(&[], &plan.columns, self.memo.next_number()).resized(rows.rows)
                    }
                    _ => rows.extended(&plan.columns[plan.inputs[0].columns.len()..], self.memo.next_number()),
                };
                (Operator::Time(time::operator(timed, plan)), estimate)
            }
            Relation::Aggregate { keys, calls } => return self.aggregate(inputs[0], keys, calls, plan),
            Relation::Sort(sort) => return self.sort(inputs[0], sort, node),
            Relation::Over(over) => return self.over(inputs[0], over, plan),
            Relation::Rank(rank) => return self.rank(inputs[0], rank, node),
            _ => unreachable!("subqueries are decorrelated first, and the other relations are fused"),
        };
        self.memo.add(Logical::Fixed(operator).over(inputs), &plan.columns, estimate, plan.span)
    }

    fn values(&mut self, rows: Vec<Vec<Expr>>, columns: &[Column], span: Span) -> GroupId {
        let estimate = Estimate::constant(rows.len(), columns, self.memo.next_number());
        self.memo.add(Logical::Fixed(Operator::Values(rows)).over([]), columns, estimate, span)
    }

    /// A filter and projections that give the columns of `plan`.
    pub fn calc(&mut self, input: GroupId, filter: Expr, projections: Vec<Vec<Expr>>, plan: &Plan) -> GroupId {
        let estimate = self.memo[input].estimate.filter(&filter, self.cx).project(&projections);
        self.memo.add(Logical::calc(filter, projections).over([input]), &plan.columns, estimate, plan.span)
    }

    fn unnest(&mut self, node: usize, unnest: &Unnest, selection: Selection, top: &Plan) -> GroupId {
        let input = self.group(self.dag.nodes[node].inputs[0]);
        let rows = &self.memo[input].estimate;
        let spread = rows.resized(rows.rows * ELEMENTS).extended(&unnest.columns(), self.memo.next_number());
        let estimate = spread.select(&selection, self.cx);
        self.memo.add(
            Logical::Fixed(Operator::Unnest(unnest.clone(), selection)).over([input]),
            &top.columns,
            estimate,
            top.span,
        )
    }

    fn join(&mut self, node: usize, join: &Join, selection: Selection, columns: &[Column]) -> GroupId {
        let (plan, inputs) = (&self.dag.nodes[node].plan, &self.dag.nodes[node].inputs);
        if self.reorders_joins
            && let Some(graph) = JoinGraph::around(self.dag, node, &selection)
            && !(self.keeps_order && join_order::is_linked_as_written(&graph))
        {
            return join_order::enter(self, &graph, columns, plan.span);
        }
        let inputs = [self.group(inputs[0]), self.group(inputs[1])];
        let left_width = plan.inputs[0].columns.len();
        let equi = match join.hint {
            Some(JoinHint::NestLoop(_)) if self.settings.batch => without_keys(join, selection),
            _ => equi_join(join, left_width, selection),
        };
        let estimate = Estimate::join(&equi, inputs.map(|input| &self.memo[input].estimate), self.cx);
        self.memo.add(Logical::Join(equi, join.hint).over(inputs), columns, estimate, plan.span)
    }
}

fn without_keys(join: &Join, mut selection: Selection) -> EquiJoin {
    let mut condition = join.condition.conjuncts();
    if join.kind == JoinKind::Inner {
        selection.filter = Expr::and(condition.drain(..).chain(selection.filter.conjuncts()));
    }
    EquiJoin { kind: join.kind, keys: Vec::new(), condition: Expr::and(condition), selection }
}
