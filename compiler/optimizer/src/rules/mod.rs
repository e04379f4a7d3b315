//! The rewrite rules, one to a module. Each looks at the top of a plan, and returns an equivalent plan or `None`.

mod factor_disjunction;
mod filter_into_join;
mod filter_into_rank;
mod filter_into_temporal_join;
mod filter_past_aggregate;
mod filter_past_expand;
mod filter_past_join;
mod filter_past_project;
mod filter_past_union;
mod filter_past_unnest;
mod filter_past_window;
mod filter_past_windowing;
pub mod fold_constants;
mod inline_project;
mod join_condition_to_inputs;
mod merge_filters;
mod merge_unions;
mod propagate_empty;
mod remove_distinct;
mod remove_join;
mod remove_no_op;
mod remove_sort;
mod share_aggregate_calls;
mod simplify_condition;
mod simplify_outer_join;
mod split_distinct;

use flinkc_plan::logical::{Join, Side, identity};
use flinkc_plan::{Expr, Plan, Relation};

use crate::rewrite::Rewriter;

type Rule = fn(&Plan, &Rewriter) -> Option<Plan>;

macro_rules! rules {
    ($($rule:ident),*) => { &[$((stringify!($rule), $rule::apply)),*] };
}

/// The rules without which a Top-N or the key of a temporal join would not be recognized.
pub const REQUIRED: &[(&str, Rule)] = rules![
    fold_constants,
    remove_no_op,
    merge_filters,
    inline_project,
    filter_past_project,
    filter_into_rank,
    filter_into_temporal_join
];

/// The rules that only make a plan cheaper.
pub const OPTIONAL: &[(&str, Rule)] = rules![
    simplify_condition,
    factor_disjunction,
    propagate_empty,
    merge_unions,
    simplify_outer_join,
    filter_into_join,
    filter_past_join,
    join_condition_to_inputs,
    filter_past_union,
    filter_past_aggregate,
    filter_past_expand,
    filter_past_unnest,
    filter_past_window,
    filter_past_windowing,
    remove_distinct,
    remove_join,
    remove_sort,
    share_aggregate_calls,
    split_distinct
];

/// The condition and the input of a filter.
fn as_filter(plan: &Plan) -> Option<(&Expr, &Plan)> {
    if let Relation::Filter(condition) = &plan.relation { Some((condition, &plan.inputs[0])) } else { None }
}

/// `expr` over the input of the `definitions` of its columns, unless that repeats a volatile expression or gets huge.
fn inline(expr: &Expr, definitions: &[Expr]) -> Option<Expr> {
    const LARGEST_INLINED: usize = 1000;
    let (mut growth, mut is_volatile) = (0, false);
    expr.walk(&mut |expr| {
        if let Some(index) = expr.as_column() {
            growth += definitions[index].size() - 1;
            is_volatile |= definitions[index].is_volatile();
        }
    });
    let stays_small = growth == 0 || expr.size() == 1 || expr.size() + growth <= LARGEST_INLINED;
    (stays_small && !is_volatile).then(|| expr.substitute(&|index, _| definitions[index].clone()))
}

/// Moves the conjuncts of a filter below the operator under it, as far as `translate` can state them there.
///
/// A conjunct that can fail stays behind the ones before it, since those may be what guards it.
fn push_conjuncts(condition: &Expr, operator: &Plan, translate: impl Fn(&Expr) -> Option<Expr>) -> Option<Plan> {
    let (pushed, kept) = split(condition, translate)?;
    let inputs = operator.inputs.iter().map(|input| input.filter(pushed.clone())).collect();
    Some(operator.replace(operator.relation.clone(), inputs).filter(kept))
}

/// The conjuncts that can move, translated, and those that stay. It is `None` if all stay.
fn split(condition: &Expr, translate: impl Fn(&Expr) -> Option<Expr>) -> Option<(Expr, Expr)> {
    let (mut pushed, mut kept) = (Vec::new(), Vec::new());
    for conjunct in condition.conjuncts() {
        match translate(&conjunct).filter(|below| !below.is_volatile() && (kept.is_empty() || !below.can_fail())) {
            Some(below) => pushed.push(below),
            None => kept.push(conjunct),
        }
    }
    (!pushed.is_empty()).then(|| (Expr::and(pushed), Expr::and(kept)))
}

/// Rewrites the condition of a filter or a join, for which NULL is as good as `FALSE`.
fn map_condition(plan: &Plan, rewrite: impl Fn(&Expr) -> Expr) -> Option<Plan> {
    let (Relation::Filter(before) | Relation::Join(Join { condition: before, .. })) = &plan.relation else {
        return None;
    };
    let after = rewrite(before);
    (after != *before).then(|| plan.replace(plan.relation.map_expressions(|_| after.clone()), plan.inputs.clone()))
}

/// A relation with the columns of `plan` and no rows.
fn empty(plan: &Plan) -> Plan {
    plan.replace(Relation::Values(Vec::new()), Vec::new())
}

/// The columns of a join, from the rows of one input and these `values` in place of the other's.
fn one_sided(join: &Plan, side: Side, values: Vec<Expr>) -> Plan {
    let input = &join.inputs[side as usize];
    let mut halves = [identity(&input.columns), values];
    halves.rotate_left(side as usize);
    join.replace(Relation::Project(halves.concat()), vec![input.clone()])
}

/// The columns of a join, from the rows of one input padded with NULL.
fn padded(join: &Plan, side: Side) -> Plan {
    let other = &join.inputs[side.other() as usize].columns;
    one_sided(join, side, other.iter().map(|column| Expr::null(column.ty.kind.clone())).collect())
}
