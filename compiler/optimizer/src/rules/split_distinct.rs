//! Finds the distinct arguments of an aggregate by grouping: in batch mode, since groups can spill and a set cannot,
//! and in streaming on request, since groups go to many workers and the set of a frequent key to one.
//!
//! `COUNT(DISTINCT x) ... GROUP BY k` first groups by `k, x`, and then counts the `x` of each `k`. For several sets
//! of arguments, each row is repeated with one set filled in and the others NULL, which the calls skip.

use flinkc_plan::aggregate::{AggregateCall, Nulls, TwoPhases};
use flinkc_plan::logical::identity;
use flinkc_plan::{Column, Expr, Plan, Relation};

use crate::rewrite::Rewriter;

pub fn apply(plan: &Plan, rewriter: &Rewriter) -> Option<Plan> {
    let Relation::Aggregate { keys, calls } = &plan.relation else { return None };
    let (distinct, plain): (Vec<_>, Vec<_>) = calls.iter().cloned().partition(|call| call.distinct);
    // A window's aggregation must stay one, to end with its window.
    let has_time = || plan.inputs[0].columns.iter().any(|column| column.name == "window_end");
    let is_wanted = rewriter.settings.batch || rewriter.settings.optimizer.splits_distinct && !has_time();
    if !is_wanted || distinct.is_empty() || !distinct.iter().all(can_split) {
        return None;
    }
    if plan.relation.expressions().iter().any(Expr::is_volatile) {
        return None;
    }
    let mut sets: Vec<Vec<Expr>> = Vec::new();
    for set in distinct.iter().map(arguments) {
        sets.extend((!sets.contains(&set)).then_some(set));
    }
    let (input, values, is_first_copy) = repeat(&plan.inputs[0], &sets);
    let plain: Vec<_> = plain.into_iter().map(|call| call.filtered(is_first_copy.clone())).collect();
    let TwoPhases { partial, mut combining, results, .. } = TwoPhases::of(&plain, keys.len() + values.len())?;
    let first = input.aggregate([&keys[..], &values].concat(), partial, plan.span);

    let mut results = results.iter().map(|result| result.renumber(|column| column - values.len()));
    let mut projection = identity(&first.columns[..keys.len()]);
    for call in calls {
        if !call.distinct {
            projection.extend(results.next());
            continue;
        }
        let own = arguments(call);
        let start = keys.len() + sets.iter().take_while(|set| **set != own).map(Vec::len).sum::<usize>();
        let arguments = (start..start + own.len()).map(|column| first.column(column)).collect();
        projection.push(Expr::column(keys.len() + combining.len(), call.ty.clone()));
        combining.push(AggregateCall { arguments, distinct: false, filter: Expr::boolean(true), ..call.clone() });
    }
    let second = first.aggregate(projection[..keys.len()].to_vec(), combining, plan.span);
    Some(plan.replace(Relation::Project(projection), vec![second]))
}

fn can_split(call: &AggregateCall) -> bool {
    let declared = call.function.declaration();
    declared.nulls == Nulls::Skipped && declared.constant.is_none() && !call.depends_on_arrival()
}

/// The arguments of a call, which are NULL in the rows that its filter leaves out.
fn arguments(call: &AggregateCall) -> Vec<Expr> {
    let filtered = |value: &Expr| match call.filter.as_boolean() {
        Some(true) => value.clone(),
        _ => Expr::case(vec![(call.filter.clone(), value.clone())], Expr::null(value.ty.kind.clone())),
    };
    call.arguments.iter().map(filtered).collect()
}

/// A copy of each row for each set, then over those rows the values of all sets, and the test for a first copy.
fn repeat(input: &Plan, sets: &[Vec<Expr>]) -> (Plan, Vec<Expr>, Expr) {
    if let [only] = sets {
        return (input.clone(), only.clone(), Expr::boolean(true));
    }
    let copy = |filled: usize| {
        let values = sets.iter().enumerate().flat_map(|(index, set)| {
            set.iter().map(move |value| if index == filled { value.clone() } else { Expr::null(value.ty.kind.clone()) })
        });
        identity(&input.columns).into_iter().chain([Expr::boolean(filled == 0)]).chain(values).collect()
    };
    let value = |(index, value): (usize, &Expr)| Column::new(format!("$value{index}"), value.ty.with_nullable(true));
    let mut columns = input.columns.clone();
    columns.push(Column::new("$first", Expr::boolean(true).ty));
    columns.extend(sets.iter().flatten().enumerate().map(value));
    let mut added = identity(&columns).split_off(input.columns.len());
    let is_first_copy = added.remove(0);
    let copies = Relation::Expand((0..sets.len()).map(copy).collect());
    (Plan::new(copies, vec![input.clone()], columns, input.span), added, is_first_copy)
}
