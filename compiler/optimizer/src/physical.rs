//! Chooses physical operators, fuses filters and projections into their neighbours, and shares equal work.

use std::collections::HashMap;

use flinkc_core::Kind;
use flinkc_plan::expr::Comparison;
use flinkc_plan::job::Job;
use flinkc_plan::logical::{Join, JoinKind, identity};
use flinkc_plan::physical::{EquiJoin, JoinKey, Operator, PhysicalNode, PhysicalPlan, Selection};
use flinkc_plan::{Column, Expr, Op, Plan, Relation, Span};

/// `plans` are the rewritten plans of the job's outputs. Changelog modes are left for inference.
pub fn build(plans: &[Plan], job: &Job) -> PhysicalPlan {
    let mut builder = Builder::default();
    for (plan, (original, target)) in plans.iter().zip(&job.outputs) {
        let input = builder.node(plan);
        builder.append(Operator::Sink(target.clone()), vec![input], &original.columns, job.span);
    }
    builder.plan
}

#[derive(Default)]
struct Builder {
    plan: PhysicalPlan,
    known: HashMap<(Operator, Vec<usize>), usize>,
}

impl Builder {
    fn node(&mut self, plan: &Plan) -> usize {
        let (projection, core) = match &plan.relation {
            Relation::Project(exprs) => (exprs.clone(), &plan.inputs[0]),
            _ => (identity(&plan.columns), plan),
        };
        let (operator, inputs) = match (&core.relation, &plan.relation) {
            (Relation::Filter(filter), _) => {
                (Operator::Calc { filter: filter.clone(), projections: vec![projection] }, &core.inputs)
            }
            (Relation::Join(join), _) => (Operator::StreamJoin(equi_join(core, join, projection)), &core.inputs),
            (_, Relation::Project(_)) => {
                (Operator::Calc { filter: Expr::boolean(true), projections: vec![projection] }, &plan.inputs)
            }
            (Relation::Scan(source, columns), _) => {
                (Operator::Scan { source: source.clone(), columns: columns.clone(), filter: None }, &plan.inputs)
            }
            (Relation::Values(rows), _) => return self.values(rows, plan),
            (Relation::Aggregate { keys, calls }, _) => {
                (Operator::GroupAggregate { keys: keys.clone(), calls: calls.clone() }, &plan.inputs)
            }
            (Relation::Union, _) => (Operator::Union, &plan.inputs),
            _ => unreachable!("the frontend makes no other relation"),
        };
        let inputs = inputs.iter().map(|input| self.node(input)).collect();
        self.share(operator, inputs, &plan.columns, plan.span)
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
fn equi_join(plan: &Plan, join: &Join, projection: Vec<Expr>) -> EquiJoin {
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
    let (rest, always) = (Expr::and(rest), Expr::boolean(true));
    let (condition, filter) = if join.kind == JoinKind::Inner { (always, rest) } else { (rest, always) };
    EquiJoin { kind: join.kind, keys, condition, selection: Selection { filter, projection } }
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
