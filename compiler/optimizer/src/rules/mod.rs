//! The rewrite rules, one to a module. Each looks at the top of a plan, and returns an equivalent plan or `None`.

mod filter_into_join;
mod filter_into_rank;
mod filter_past_aggregate;
mod filter_past_project;
mod filter_past_union;
mod fold_constants;
mod inline_project;
mod join_condition_to_inputs;
mod merge_filters;
mod remove_no_op;

use flinkc_plan::{Expr, Plan, Relation};

use crate::rewrite::Rewriter;

type Rule = fn(&Plan, &Rewriter) -> Option<Plan>;

macro_rules! rules {
    ($($rule:ident),*) => { &[$((stringify!($rule), $rule::apply)),*] };
}

pub const RULES: &[(&str, Rule)] = rules![
    fold_constants,
    remove_no_op,
    merge_filters,
    inline_project,
    filter_past_project,
    filter_past_union,
    filter_past_aggregate,
    filter_into_rank,
    filter_into_join,
    join_condition_to_inputs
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
    let (mut pushed, mut kept) = (Vec::new(), Vec::new());
    for conjunct in condition.conjuncts() {
        match translate(&conjunct).filter(|below| may_move(below, &kept)) {
            Some(below) => pushed.push(below),
            None => kept.push(conjunct),
        }
    }
    let below = (!pushed.is_empty()).then(|| Expr::and(pushed))?;
    let inputs = operator.inputs.iter().map(|input| input.filter(below.clone())).collect();
    Some(operator.replace(operator.relation.clone(), inputs).filter(Expr::and(kept)))
}

fn may_move(conjunct: &Expr, past: &[Expr]) -> bool {
    !conjunct.is_volatile() && (past.is_empty() || !conjunct.can_fail())
}
