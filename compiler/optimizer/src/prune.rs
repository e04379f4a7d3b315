//! Narrows every operator to the columns that are used above it, down to the readers.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use flinkc_plan::logical::{Over, Rank, Source};
use flinkc_plan::{Column, Expr, Plan, Relation};

/// The same plan, in which no operator produces a column that is not used.
pub fn columns(plan: &Plan) -> Plan {
    narrow(plan, &(0..plan.columns.len()).collect::<Vec<_>>())
}

/// A plan of exactly the `wanted` columns, which are in rising order.
fn narrow(plan: &Plan, wanted: &[usize]) -> Plan {
    if plan.relation == Relation::Union {
        let inputs = plan.inputs.iter().map(|input| narrow(input, wanted)).collect();
        return Plan::new(Relation::Union, inputs, pick(&plan.columns, wanted), plan.span);
    }
    let copied = copied_columns(plan);
    let (wanted_copies, wanted_results) = wanted.split_at(position(wanted, copied));
    let (relation, results) = drop_results(plan, wanted_results.iter().map(|index| index - copied).collect());
    if matches!(&relation, Relation::Over(over) if over.calls.is_empty()) {
        return narrow(&plan.inputs[0], wanted);
    }
    let read = relation.expressions().iter().flat_map(Expr::columns).chain(wanted_copies.iter().copied()).collect();
    let read = Vec::from_iter::<BTreeSet<usize>>(read);

    let mut start = 0;
    let narrow_input = |input: &Plan| {
        let end = start + input.columns.len();
        let own = read[position(&read, start)..position(&read, end)].iter().map(|index| index - start);
        let narrowed = narrow(input, &own.collect::<Vec<_>>());
        start = end;
        narrowed
    };
    let inputs = plan.inputs.iter().map(narrow_input).collect();
    let relation = relation.map_expressions(|expr| expr.renumber(|index| position(&read, index)));
    let copies = read[..position(&read, copied)].iter().copied();
    let produced: Vec<usize> = copies.chain(results.iter().map(|result| copied + result)).collect();
    let narrowed = Plan::new(relation, inputs, pick(&plan.columns, &produced), plan.span);
    narrowed.select(wanted.iter().map(|&index| position(&produced, index)))
}

/// How many of an operator's first columns are those of its inputs. The rest are its results.
fn copied_columns(plan: &Plan) -> usize {
    match plan.relation {
        Relation::Filter(_) | Relation::Join(_) | Relation::Correlate(..) | Relation::Sort(_) | Relation::Union => {
            plan.columns.len()
        }
        Relation::Unnest(_) | Relation::Over(_) | Relation::Rank(_) => plan.inputs[0].columns.len(),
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

/// Makes all scans of a table read the same columns, so that the job reads it once. Some tables allow no more.
pub fn share_scans(plans: &[Plan]) -> Vec<Plan> {
    let mut needs = Needs::new();
    plans.iter().for_each(|plan| collect_needs(plan, &mut needs));
    plans.iter().map(|plan| widen_scans(plan, &needs)).collect()
}

type Needs = HashMap<Arc<Source>, BTreeSet<usize>>;

fn collect_needs(plan: &Plan, needs: &mut Needs) {
    if let Relation::Scan(source, columns) = &plan.relation {
        needs.entry(source.clone()).or_default().extend(columns);
    }
    plan.inputs.iter().for_each(|input| collect_needs(input, needs));
}

fn widen_scans(plan: &Plan, needs: &Needs) -> Plan {
    let Relation::Scan(source, own) = &plan.relation else {
        return plan
            .replace(plan.relation.clone(), plan.inputs.iter().map(|input| widen_scans(input, needs)).collect());
    };
    let all: Vec<usize> = needs[source].iter().copied().collect();
    let columns = all
        .iter()
        .map(|&index| &source.table.columns[index])
        .map(|column| Column::new(&column.name, column.ty.clone()));
    let scan = Plan::new(Relation::Scan(source.clone(), all.clone()), Vec::new(), columns.collect(), plan.span);
    scan.select(own.iter().map(|&index| position(&all, index)))
}

/// Where `index` stands in a rising list that holds it.
pub fn position(list: &[usize], index: usize) -> usize {
    list.partition_point(|&other| other < index)
}
