//! Chooses physical operators, fuses filters and projections into their neighbours, and shares equal work.

use std::collections::HashMap;

use flinkc_core::Kind;
use flinkc_plan::expr::Comparison;
use flinkc_plan::job::Job;
use flinkc_plan::logical::{
    Direction, Join, JoinKind, Over, OverCall, Rank, RankFunction, Side, Sort, SortKey, Window, identity,
};
use flinkc_plan::physical::{EquiJoin, JoinKey, Operator, PhysicalNode, PhysicalPlan, Selection};
use flinkc_plan::{Column, Expr, Op, Plan, Relation, Span};

/// `plans` are the rewritten plans of the job's outputs. Changelog modes are left for inference.
pub fn build(plans: &[Plan], job: &Job) -> PhysicalPlan {
    let mut builder = Builder { is_batch: job.settings.batch, ..Builder::default() };
    for (plan, (original, target)) in plans.iter().zip(&job.outputs) {
        let input = builder.node(plan, true);
        builder.append(Operator::Sink(target.clone()), vec![input], &original.columns, job.span);
    }
    builder.plan
}

#[derive(Default)]
struct Builder {
    is_batch: bool,
    plan: PhysicalPlan,
    known: HashMap<(Operator, Vec<usize>), usize>,
}

fn ends(plan: &Plan) -> bool {
    !matches!(&plan.relation, Relation::Scan(source, _) if !source.traits.bounded) && plan.inputs.iter().all(ends)
}

impl Builder {
    fn node(&mut self, plan: &Plan, is_top: bool) -> usize {
        let (mut projections, core) = match &plan.relation {
            Relation::Project(exprs) => (vec![exprs.clone()], &plan.inputs[0]),
            Relation::Expand(projections) => (projections.clone(), &plan.inputs[0]),
            _ => (vec![identity(&plan.columns)], plan),
        };
        let (filter, core) = match &core.relation {
            Relation::Filter(filter) => (filter.clone(), &core.inputs[0]),
            _ => (Expr::boolean(true), core),
        };
        let (operator, inputs) = match &core.relation {
            Relation::Join(join) if projections.len() == 1 => {
                let join = equi_join(core, join, Selection { filter, projection: projections.remove(0) });
                let operator = match (self.is_batch, join.keys.is_empty()) {
                    (false, _) => Operator::StreamJoin(join),
                    (true, true) => Operator::NestedLoopJoin { join, build: Side::Right },
                    (true, false) => Operator::HashJoin { join, build: Side::Right, broadcast: false },
                };
                (operator, &core.inputs)
            }
            Relation::Unnest(unnest) if projections.len() == 1 => (
                Operator::Unnest(unnest.clone(), Selection { filter, projection: projections.remove(0) }),
                &core.inputs,
            ),
            _ if !std::ptr::eq(core, plan) => {
                let input = self.node(core, is_top);
                return self.share(Operator::Calc { filter, projections }, vec![input], &plan.columns, plan.span);
            }
            Relation::Scan(source, columns) => {
                (Operator::Scan { source: source.clone(), columns: columns.clone(), filter: None }, &plan.inputs)
            }
            Relation::Values(rows) => return self.values(rows, plan),
            Relation::Aggregate { keys, calls } => {
                let (keys, calls) = (keys.clone(), calls.clone());
                match self.is_batch {
                    true => (Operator::HashAggregate { keys, calls, is_partial: false }, &plan.inputs),
                    false => (Operator::GroupAggregate { keys, calls }, &plan.inputs),
                }
            }
            Relation::Union => (Operator::Union, &plan.inputs),
            Relation::Sort(sort) => return self.sort(sort, plan, is_top),
            Relation::Over(over) => return self.over(over, plan),
            Relation::Rank(rank) if self.is_batch => return self.batch_rank(rank, plan),
            Relation::Rank(rank) => (Operator::TopN(rank.clone()), &plan.inputs),
            _ => unreachable!("subqueries are decorrelated first"),
        };
        let inputs = inputs.iter().map(|input| self.node(input, false)).collect();
        self.share(operator, inputs, &plan.columns, plan.span)
    }

    fn sort(&mut self, Sort { order, offset, limit }: &Sort, plan: &Plan, is_top: bool) -> usize {
        let mut node = self.node(&plan.inputs[0], is_top && order.is_empty());
        let last = limit.map(|limit| limit.saturating_add(*offset));
        if !order.is_empty() {
            let operator = match last {
                Some(last) if !(self.is_batch || is_top && ends(plan)) => {
                    let window = Window { order: order.clone(), ..Window::default() };
                    let (function, first) = (RankFunction::RowNumber, offset.saturating_add(1));
                    let top = Operator::TopN(Rank { window, function, first, last, numbered: false });
                    return self.share(top, vec![node], &plan.columns, plan.span);
                }
                _ => Operator::Sort { order: order.clone(), latest_first: false, limit: last },
            };
            node = self.share(operator, vec![node], &plan.columns, plan.span);
        }
        if *offset == 0 && (limit.is_none() || !order.is_empty()) {
            return node;
        }
        self.share(Operator::Limit { offset: *offset, count: *limit }, vec![node], &plan.columns, plan.span)
    }

    fn over(&mut self, over: &Over, plan: &Plan) -> usize {
        let (input, window) = (&plan.inputs[0], &over.window);
        let mut node = self.node(input, false);
        if !self.is_batch && !ends(plan) && over.calls.iter().all(|call| matches!(call, OverCall::Rank(_))) {
            for (call, width) in over.calls.iter().zip(input.columns.len() + 1..) {
                let &OverCall::Rank(function) = call else { continue };
                let rank = Rank { window: window.clone(), function, first: 1, last: u64::MAX, numbered: true };
                node = self.share(Operator::TopN(rank), vec![node], &plan.columns[..width], plan.span);
            }
            return node;
        }
        let partition =
            window.partition.iter().map(|expr| SortKey { expr: expr.clone(), direction: Direction::ASCENDING });
        let order: Vec<_> = partition.chain(window.order.iter().cloned()).collect();
        if !order.is_empty() || window.latest_first {
            let sort = Operator::Sort { order, latest_first: window.latest_first, limit: None };
            node = self.share(sort, vec![node], &input.columns, plan.span);
        }
        self.share(Operator::Over(over.clone()), vec![node], &plan.columns, plan.span)
    }

    fn batch_rank(&mut self, rank: &Rank, plan: &Plan) -> usize {
        let (input, call) = (&plan.inputs[0], OverCall::Rank(rank.function));
        let columns = [&input.columns[..], &[Column::new("rank", call.ty())]].concat();
        let over = Relation::Over(Over { window: rank.window.clone(), calls: vec![call] });
        let over = Plan::new(over, vec![input.clone()], columns, plan.span);
        let bound = |comparison, rank: u64| {
            let rank = Expr::scalar(Kind::BigInt, i64::try_from(rank).unwrap_or(i64::MAX));
            over.column(input.columns.len()).compare(comparison, rank)
        };
        let kept = over.filter(Expr::and([bound(Comparison::Ge, rank.first), bound(Comparison::Le, rank.last)]));
        self.node(&kept.select(0..plan.columns.len()), false)
    }

    fn values(&mut self, rows: &[Vec<Expr>], plan: &Plan) -> usize {
        if rows.iter().flatten().all(Expr::is_literal) {
            return self.share(Operator::Values(rows.to_vec()), Vec::new(), &plan.columns, plan.span);
        }
        let one_row = self.share(Operator::Values(vec![Vec::new()]), Vec::new(), &[], plan.span);
        self.share(
            Operator::Calc { filter: Expr::boolean(true), projections: rows.to_vec() },
            vec![one_row],
            &plan.columns,
            plan.span,
        )
    }

    fn share(&mut self, operator: Operator, inputs: Vec<usize>, columns: &[Column], span: Span) -> usize {
        let key = (operator, inputs);
        if let Some(&node) = self.known.get(&key) {
            return node;
        }
        let node = self.append(key.0.clone(), key.1.clone(), columns, span);
        self.known.insert(key, node);
        node
    }

    fn append(&mut self, operator: Operator, inputs: Vec<usize>, columns: &[Column], span: Span) -> usize {
        self.plan.nodes.push(PhysicalNode::new(operator, inputs, columns.to_vec(), span));
        self.plan.nodes.len() - 1
    }
}

/// The equalities between the two inputs become the key. Without any, all rows share one key.
fn equi_join(plan: &Plan, join: &Join, mut selection: Selection) -> EquiJoin {
    let (mut keys, mut rest) = (Vec::new(), Vec::new());
    for conjunct in join.condition.conjuncts() {
        if let Some((op @ (Op::Compare(Comparison::Eq) | Op::NotDistinct), [a, b])) = conjunct.as_call()
            && encode_alike(&a.ty.kind, &b.ty.kind)
            && let (Some(a), Some(b)) = (side_of(a, plan), side_of(b, plan))
            && a.0 != b.0
        {
            keys.push(JoinKey {
                sides: if a.0 == 0 { [a.1, b.1] } else { [b.1, a.1] },
                null_matches: *op == Op::NotDistinct,
            });
        } else {
            rest.push(conjunct);
        }
    }
    if join.kind == JoinKind::Inner {
        selection.filter = Expr::and(rest.drain(..).chain(selection.filter.conjuncts()));
    }
    EquiJoin { kind: join.kind, keys, condition: Expr::and(rest), selection }
}

fn encode_alike(a: &Kind, b: &Kind) -> bool {
    let scale = |kind: &Kind| kind.exact_digits().map(|(_, scale)| scale);
    a.repr() == b.repr() && scale(a) == scale(b)
}

/// The one input of a join that `expr` reads, and the expression over that input alone.
pub fn side_of(expr: &Expr, join: &Plan) -> Option<(usize, Expr)> {
    let (columns, left_width) = (expr.columns(), join.inputs[0].columns.len());
    match (columns.first().filter(|_| !expr.is_volatile())?, columns.last()?) {
        (_, &last) if last < left_width => Some((0, expr.clone())),
        (&first, _) if first >= left_width => Some((1, expr.renumber(|index| index - left_width))),
        _ => None,
    }
}
