//! Narrows every operator to the columns that are used above it, down to the readers.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use flinkc_plan::logical::{Join, Source};
use flinkc_plan::{Column, Expr, Plan, Relation};

/// The same plan, in which no operator produces a column that is not used.
pub fn columns(plan: &Plan) -> Plan {
    narrow(plan, &(0..plan.columns.len()).collect::<Vec<_>>())
}

/// A plan of exactly the `wanted` columns, which are in rising order.
fn narrow(plan: &Plan, wanted: &[usize]) -> Plan {
    fn pick<T: Clone>(items: &[T], positions: &[usize]) -> Vec<T> {
        positions.iter().map(|&index| items[index].clone()).collect()
    }
    // The operator without its unwanted results, and the columns that it then produces.
    let (relation, produced) = match &plan.relation {
        Relation::Scan(source, columns) => (Relation::Scan(source.clone(), pick(columns, wanted)), wanted.to_vec()),
        Relation::Values(rows) => {
            (Relation::Values(rows.iter().map(|row| pick(row, wanted)).collect()), wanted.to_vec())
        }
        Relation::Project(exprs) => (Relation::Project(pick(exprs, wanted)), wanted.to_vec()),
        Relation::Aggregate { keys, calls } => {
            let results = &wanted[wanted.partition_point(|&index| index < keys.len())..];
            let calls = results.iter().map(|index| calls[index - keys.len()].clone()).collect();
            (
                Relation::Aggregate { keys: keys.clone(), calls },
                (0..keys.len()).chain(results.iter().copied()).collect(),
            )
        }
        Relation::Filter(condition) | Relation::Join(Join { condition, .. })
            if plan.columns.len() == plan.input_columns().len() =>
        {
            (plan.relation.clone(), condition.columns().union(&wanted.iter().copied().collect()).copied().collect())
        }
        Relation::Union => {
            let inputs = plan.inputs.iter().map(|input| narrow(input, wanted)).collect();
            return Plan::new(Relation::Union, inputs, pick(&plan.columns, wanted), plan.span);
        }
        _ => return plan.select(wanted.iter().copied()),
    };
    let read: Vec<usize> = match relation {
        Relation::Filter(_) | Relation::Join(_) => produced.clone(),
        _ => relation.expressions().iter().flat_map(Expr::columns).collect::<BTreeSet<_>>().into_iter().collect(),
    };
    let mut start = 0;
    let narrow_input = |input: &Plan| {
        let range = start..start + input.columns.len();
        start = range.end;
        narrow(
            input,
            &read.iter().filter(|index| range.contains(index)).map(|index| index - range.start).collect::<Vec<_>>(),
        )
    };
    let inputs = plan.inputs.iter().map(narrow_input).collect();
    let relation = relation.map_expressions(|expr| expr.renumber(|index| position(&read, index)));
    let narrowed = Plan::new(relation, inputs, pick(&plan.columns, &produced), plan.span);
    narrowed.select(wanted.iter().map(|&index| position(&produced, index)))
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
