//! Narrows every operator to the columns that are used above it, down to the readers.

use std::collections::BTreeSet;

use flinkc_plan::logical::{Over, Rank, Timed};
use flinkc_plan::{Expr, Plan, Relation};

use super::position;
use crate::dag::Dag;

/// The same plans without unused columns. A sub-plan keeps what any of its uses needs, and so stays shared.
pub fn columns(plans: &[Plan]) -> Vec<Plan> {
    let dag = Dag::new(plans);
    let mut wanted = vec![BTreeSet::new(); dag.nodes.len()];
    dag.roots.iter().for_each(|&root| wanted[root].extend(0..dag.nodes[root].plan.columns.len()));
    let mut narrowed = Vec::new();
    for (id, node) in dag.nodes.iter().enumerate().rev() {
        let own = narrowed.push_mut(Narrowed::new(&node.plan, &Vec::from_iter(std::mem::take(&mut wanted[id]))));
        node.inputs.iter().zip(&own.reads).for_each(|(&input, read)| wanted[input].extend(read));
    }
    narrowed.reverse();

    dag.rebuild(|id, inputs| {
        let (node, Narrowed { relation, produced, reads }) = (&dag.nodes[id], &narrowed[id]);
        let inputs = inputs.iter().zip(&node.inputs).zip(reads).map(|((plan, &input), read)| {
            select(plan, &read.iter().map(|&column| position(&narrowed[input].produced, column)).collect::<Vec<_>>())
        });
        Plan::new(relation.clone(), inputs.collect(), pick(&node.plan.columns, produced), node.plan.span)
    })
}

/// Whether the scans of a table are shared is a matter of cost, and decided later.
fn select(plan: &Plan, columns: &[usize]) -> Plan {
    match &plan.relation {
        _ if columns.len() == plan.columns.len() => plan.clone(),
        Relation::Scan(source, read) => {
            let scan = Relation::Scan(source.clone(), pick(read, columns));
            Plan::new(scan, Vec::new(), pick(&plan.columns, columns), plan.span)
        }
        _ => plan.select(columns.iter().copied()),
    }
}

/// An operator over inputs that have only the columns that it needs. Each list is in rising order.
struct Narrowed {
    relation: Relation,
    /// Which of its former columns it has.
    produced: Vec<usize>,
    /// The columns that it needs of each input.
    reads: Vec<Vec<usize>>,
}

impl Narrowed {
    fn new(plan: &Plan, wanted: &[usize]) -> Self {
        if plan.relation == Relation::Union {
            let reads = vec![wanted.to_vec(); plan.inputs.len()];
            return Self { relation: Relation::Union, produced: wanted.to_vec(), reads };
        }
        let copied = copied_columns(plan);
        let (wanted_copies, wanted_results) = wanted.split_at(position(wanted, copied));
        let (relation, results) = drop_results(plan, wanted_results.iter().map(|index| index - copied).collect());
        let read = relation.expressions().iter().flat_map(Expr::columns).chain(wanted_copies.iter().copied()).collect();
        let read = Vec::from_iter::<BTreeSet<usize>>(read);

        let mut end = 0;
        let of_input = |input: &Plan| {
            let start = end;
            end += input.columns.len();
            read[position(&read, start)..position(&read, end)].iter().map(|index| index - start).collect()
        };
        let copies = read[..position(&read, copied)].iter().copied();
        Self {
            relation: relation.map_expressions(|expr| expr.renumber(|index| position(&read, index))),
            produced: copies.chain(results.iter().map(|result| copied + result)).collect(),
            reads: plan.inputs.iter().map(of_input).collect(),
        }
    }
}

/// How many of an operator's first columns are those of its inputs. The rest are its results.
pub fn copied_columns(plan: &Plan) -> usize {
    match plan.relation {
        Relation::Filter(_) | Relation::Join(_) | Relation::Correlate(..) | Relation::Sort(_) | Relation::Union => {
            plan.columns.len()
        }
        Relation::Unnest(_) | Relation::Over(_) | Relation::Rank(_) => plan.inputs[0].columns.len(),
        Relation::Timed(Timed::Watermark(_) | Timed::Join(_)) => plan.columns.len(),
        Relation::Timed(Timed::Windows(_)) => plan.inputs[0].columns.len(),
        _ => 0,
    }
}

/// The operator with as few results besides the `wanted` ones as it can have, and which those are.
fn drop_results(plan: &Plan, wanted: Vec<usize>) -> (Relation, Vec<usize>) {
    let narrow_rows = |rows: &[Vec<Expr>]| rows.iter().map(|row| pick(row, &wanted)).collect();
    let relation = match &plan.relation {
        Relation::Scan(source, columns) => Relation::Scan(source.clone(), pick(columns, &wanted)),
        Relation::Values(rows) => Relation::Values(narrow_rows(rows)),
        Relation::Expand(projections) => Relation::Expand(narrow_rows(projections)),
        Relation::Project(exprs) => Relation::Project(pick(exprs, &wanted)),
        Relation::Over(_) if wanted.is_empty() => Relation::Filter(Expr::boolean(true)),
        Relation::Over(over) => Relation::Over(Over { window: over.window.clone(), calls: pick(&over.calls, &wanted) }),
        Relation::Rank(rank) => Relation::Rank(Rank { numbered: !wanted.is_empty(), ..rank.clone() }),
        Relation::Aggregate { keys, calls } => {
            let results = &wanted[position(&wanted, keys.len())..];
            let calls = results.iter().map(|index| calls[index - keys.len()].clone()).collect();
            let results = (0..keys.len()).chain(results.iter().copied()).collect();
            return (Relation::Aggregate { keys: keys.clone(), calls }, results);
        }
        other => return (other.clone(), (0..plan.columns.len() - copied_columns(plan)).collect()),
    };
    (relation, wanted)
}

fn pick<T: Clone>(items: &[T], positions: &[usize]) -> Vec<T> {
    positions.iter().map(|&index| items[index].clone()).collect()
}
