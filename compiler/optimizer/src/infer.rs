//! Adds the conditions that a join implies for its tables, for the rules to push down.
//!
//! It runs once and is no rule, since a condition that has been pushed down can no longer be recognized.

use std::collections::BTreeSet;
use std::ops::Range;

use flinkc_core::Kind;
use flinkc_plan::logical::{Join, JoinKind, Side};
use flinkc_plan::{Expr, Op, Plan, Relation};

use crate::condition::{as_equality, disjuncts};

/// The same plan with more conditions.
pub fn predicates(plan: &Plan) -> Plan {
    infer(plan).0
}

/// The new plan, and facts that hold for each of its rows: equalities of columns, and tests of one column.
fn infer(plan: &Plan) -> (Plan, Vec<Expr>) {
    let (inputs, mut facts): (Vec<Plan>, Vec<Vec<Expr>>) = plan.inputs.iter().map(infer).unzip();
    let facts = match &plan.relation {
        Relation::Join(join) => return infer_join(plan, join, inputs, &facts),
        Relation::Filter(condition) => [facts.remove(0), facts_in(condition)].concat(),
        Relation::Project(exprs) | Relation::Aggregate { keys: exprs, .. } => {
            let copy_of = |column| exprs.iter().position(|expr| expr.as_column() == Some(column));
            let kept = facts[0].iter().filter(|fact| fact.columns().into_iter().all(|at| copy_of(at).is_some()));
            kept.map(|fact| fact.renumber(|column| copy_of(column).unwrap_or(column))).collect()
        }
        Relation::Sort(_) | Relation::Rank(_) | Relation::Over(_) | Relation::Unnest(_) => facts.remove(0),
        _ => Vec::new(),
    };
    (plan.replace(plan.relation.clone(), inputs), facts)
}

fn infer_join(plan: &Plan, join: &Join, inputs: Vec<Plan>, facts: &[Vec<Expr>]) -> (Plan, Vec<Expr>) {
    let (input, left_width) = (plan.input_columns(), inputs[0].columns.len());
    let right: Vec<Expr> = facts[1].iter().map(|fact| fact.renumber(|column| left_width + column)).collect();
    // A row that has no match is kept by an outer join, and must not be filtered out.
    let takes_filter = |column| !join.kind.keeps_unmatched(if column < left_width { Side::Left } else { Side::Right });

    let mut implied = Vec::new();
    for table in tables(&inputs, 0).into_iter().filter(|table| takes_filter(table.start)) {
        implied.extend(join.condition.conjuncts().iter().filter_map(|conjunct| weaken(conjunct, &table)));
    }
    let mut of_pairs = [facts[0].clone(), right.clone(), facts_in(&join.condition)].concat();
    let equalities: Vec<[usize; 2]> = of_pairs.iter().filter_map(equated_columns).collect();
    for test in of_pairs.clone() {
        let Some(tested) = tested_column(&test) else { continue };
        for column in equal_to(tested, &equalities).into_iter().filter(|&column| takes_filter(column)) {
            let copy = applied_to(&test, &Expr::column(column, input[column].ty.clone()));
            if column != tested && !of_pairs.contains(&copy) {
                of_pairs.push(copy.clone());
                implied.push(copy);
            }
        }
    }
    let facts = match join.kind {
        JoinKind::Inner => of_pairs,
        JoinKind::Left | JoinKind::Semi | JoinKind::Anti => facts[0].clone(),
        JoinKind::Right => right,
        JoinKind::Full => Vec::new(),
    };
    let condition = Expr::and([join.condition.conjuncts(), implied].concat());
    (plan.replace(Relation::Join(join.with_condition(condition)), inputs), facts)
}

/// The columns of each table within the inputs of a join.
fn tables(inputs: &[Plan], mut start: usize) -> Vec<Range<usize>> {
    let of_input = |input: &Plan| {
        let own = start..start + input.columns.len();
        start = own.end;
        match &input.relation {
            Relation::Join(join) if join.kind == JoinKind::Inner => tables(&input.inputs, own.start),
            _ => vec![own],
        }
    };
    inputs.iter().flat_map(of_input).collect()
}

/// What an `OR` over several tables demands of one: `(a AND b) OR (c AND d)` needs `a OR c`.
fn weaken(condition: &Expr, table: &Range<usize>) -> Option<Expr> {
    let is_local = |expr: &Expr| expr.columns().iter().all(|column| table.contains(column));
    if is_local(condition) {
        return None;
    }
    let local_part = |branch: &Expr| {
        let mut parts = branch.conjuncts();
        parts.retain(|part| is_local(part) && !part.can_fail() && !part.is_volatile());
        (!parts.is_empty()).then(|| Expr::and(parts))
    };
    Some(Expr::or(disjuncts(condition).iter().map(local_part).collect::<Option<Vec<_>>>()?))
}

fn facts_in(condition: &Expr) -> Vec<Expr> {
    let mut conjuncts = condition.conjuncts();
    conjuncts.retain(|conjunct| equated_columns(conjunct).is_some() || tested_column(conjunct).is_some());
    conjuncts
}

fn equated_columns(fact: &Expr) -> Option<[usize; 2]> {
    let [a, b] = as_equality(fact)?;
    Some([a.as_column()?, b.as_column()?])
}

/// The column that a condition compares with literals, if that is all it does. Only such a test is cheap to repeat.
fn tested_column(condition: &Expr) -> Option<usize> {
    let mut is_plain = true;
    condition.walk(&mut |expr| {
        is_plain &= matches!(expr.as_call(), None | Some((Op::And | Op::Or | Op::Not | Op::Compare(_) | Op::In, _)));
    });
    let columns = condition.columns();
    columns.first().copied().filter(|_| is_plain && columns.len() == 1)
}

/// The same test of another column, which may differ in admitting NULL.
fn applied_to(test: &Expr, column: &Expr) -> Expr {
    match test.as_call() {
        Some((op, arguments)) => {
            let arguments = arguments.iter().map(|argument| applied_to(argument, column));
            Expr::strict(op.clone(), arguments.collect(), Kind::Boolean)
        }
        None if test.is_literal() => test.clone(),
        None => column.clone(),
    }
}

fn equal_to(column: usize, equalities: &[[usize; 2]]) -> BTreeSet<usize> {
    let (mut class, mut open) = (BTreeSet::from([column]), vec![column]);
    while let Some(member) = open.pop() {
        let neighbours = equalities.iter().filter(|pair| pair.contains(&member)).flatten();
        open.extend(neighbours.filter(|&&other| class.insert(other)));
    }
    class
}
