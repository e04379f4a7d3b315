//! Brings a condition into the form that other rules look for: `NOT` innermost, no `IS TRUE`, nothing tested twice.

use std::collections::{HashMap, HashSet};

use flinkc_plan::expr::Comparison;
use flinkc_plan::{Expr, Op, Plan};

use super::map_condition;
use crate::condition::{as_equality, disjuncts};
use crate::rewrite::Rewriter;

pub fn apply(plan: &Plan, _: &Rewriter) -> Option<Plan> {
    map_condition(plan, simplify)
}

fn simplify(condition: &Expr) -> Expr {
    match condition.as_call() {
        Some((Op::And, _)) => Expr::and(with_known_values(distinct(condition.conjuncts().iter().map(simplify)))),
        Some((Op::Or, _)) => Expr::or(distinct(disjuncts(condition).iter().map(simplify))),
        Some((Op::Not, [negated])) => negate(negated),
        Some((Op::Coalesce, [test, otherwise])) if otherwise.as_boolean() == Some(false) => simplify(test),
        Some((Op::Compare(_), operands)) if operands.iter().any(Expr::is_null_literal) => Expr::boolean(false),
        _ if condition.is_null_literal() => Expr::boolean(false),
        _ => condition.clone(),
    }
}

fn negate(condition: &Expr) -> Expr {
    use Comparison::*;
    match condition.as_call() {
        Some((Op::Not, [twice])) => twice.clone(),
        Some((Op::And, parts)) => Expr::or(parts.iter().map(negate)),
        Some((Op::Or, parts)) => Expr::and(parts.iter().map(negate)),
        // NaN is neither less than a number nor at least that number.
        Some((&Op::Compare(comparison), [a, b])) if !a.ty.kind.is_float() && !a.ty.kind.is_nested() => {
            a.clone().compare([Ne, Eq, Ge, Gt, Le, Lt][comparison as usize], b.clone())
        }
        _ => condition.clone().negated(),
    }
}

fn distinct(parts: impl Iterator<Item = Expr>) -> Vec<Expr> {
    let mut seen = HashSet::new();
    parts.filter(|part| part.is_volatile() || seen.insert(part.clone())).collect()
}

/// After `a = 5`, a test of `a` alone is a constant.
fn with_known_values(mut conjuncts: Vec<Expr>) -> Vec<Expr> {
    let mut known: HashMap<usize, Expr> = HashMap::new();
    for conjunct in &mut conjuncts {
        let columns = conjunct.columns();
        let Some(&column) = columns.first().filter(|_| columns.len() == 1) else { continue };
        if let Some(value) = known.get(&column) {
            *conjunct = conjunct.substitute(&|_, ty| Expr { ty: ty.with_nullable(false), node: value.node.clone() });
        } else if let Some([a, b]) = as_equality(conjunct) {
            let is_value = |[tested, value]: &[&Expr; 2]| tested.as_column().is_some() && value.as_value().is_some();
            known.extend([[a, b], [b, a]].into_iter().find(is_value).map(|[_, value]| (column, value.clone())));
        }
    }
    conjuncts
}
