//! Takes conditions apart.

use flinkc_core::Kind;
use flinkc_plan::expr::Comparison;
use flinkc_plan::logical::{Join, JoinKind, Side};
use flinkc_plan::physical::{EquiJoin, JoinKey, Selection};
use flinkc_plan::{Expr, Op};

/// The conditions that `OR` joins.
pub fn disjuncts(condition: &Expr) -> Vec<Expr> {
    match condition.as_call() {
        Some((Op::Or, parts)) => parts.iter().flat_map(disjuncts).collect(),
        _ => vec![condition.clone()],
    }
}

/// The two sides of `=`, if they are equal only when their bytes are, so that either can stand for the other.
pub fn as_equality(condition: &Expr) -> Option<[&Expr; 2]> {
    let (Op::Compare(Comparison::Eq), [a, b]) = condition.as_call()? else { return None };
    (encode_alike(&a.ty.kind, &b.ty.kind) && !a.ty.kind.contains(&Kind::is_float)).then_some([a, b])
}

fn encode_alike(a: &Kind, b: &Kind) -> bool {
    let scale = |kind: &Kind| kind.exact_digits().map(|(_, scale)| scale);
    a.repr() == b.repr() && scale(a) == scale(b)
}

/// A comparison with a literal, turned so that the literal is on the right.
pub fn as_bound(condition: &Expr) -> Option<(&Expr, Comparison, &Expr)> {
    use Comparison::*;
    match condition.as_call()? {
        (&Op::Compare(comparison), [value, bound]) if bound.is_literal() => Some((value, comparison, bound)),
        (&Op::Compare(comparison), [bound, value]) if bound.is_literal() => {
            Some((value, [Eq, Ne, Gt, Ge, Lt, Le][comparison as usize], bound))
        }
        _ => None,
    }
}

/// The one input of a join that `expr` reads, and the expression over that input alone.
pub fn side_of(expr: &Expr, left_width: usize) -> Option<(Side, Expr)> {
    let columns = expr.columns();
    match (columns.first().filter(|_| !expr.is_volatile())?, columns.last()?) {
        (_, &last) if last < left_width => Some((Side::Left, expr.clone())),
        (&first, _) if first >= left_width => Some((Side::Right, expr.renumber(|index| index - left_width))),
        _ => None,
    }
}

/// The key that a conjunct is, if it equates the two inputs of a join.
pub fn as_key(conjunct: &Expr, left_width: usize) -> Option<JoinKey> {
    let (op @ (Op::Compare(Comparison::Eq) | Op::NotDistinct), [a, b]) = conjunct.as_call()? else { return None };
    let sides = match (side_of(a, left_width)?, side_of(b, left_width)?) {
        ((Side::Left, left), (Side::Right, right)) | ((Side::Right, right), (Side::Left, left)) => [left, right],
        _ => return None,
    };
    encode_alike(&a.ty.kind, &b.ty.kind).then_some(JoinKey { sides, null_matches: *op == Op::NotDistinct })
}

/// Sets the equalities between a join's inputs apart as its key.
///
/// A key is computed for every row. One that can fail is therefore used only for want of any other, and only for
/// the rows that pass the conjuncts before it.
pub fn equi_join(join: &Join, left_width: usize, mut selection: Selection) -> EquiJoin {
    let conjuncts = join.condition.conjuncts();
    let candidates: Vec<_> = conjuncts.iter().map(|conjunct| as_key(conjunct, left_width)).collect();
    let has_safe_key = conjuncts.iter().zip(&candidates).any(|(conjunct, key)| key.is_some() && !conjunct.can_fail());
    let (mut keys, mut rest) = (Vec::new(), Vec::new());
    for (conjunct, key) in conjuncts.into_iter().zip(candidates) {
        match key {
            Some(key) if !conjunct.can_fail() => keys.push(key),
            Some(key) if !has_safe_key && keys.is_empty() => keys.push(guarded(key, &rest, left_width)),
            _ => rest.push(conjunct),
        }
    }
    if join.kind == JoinKind::Inner {
        selection.filter = Expr::and(rest.drain(..).chain(selection.filter.conjuncts()));
    }
    EquiJoin { kind: join.kind, keys, condition: Expr::and(rest), selection }
}

fn guarded(key: JoinKey, guards: &[Expr], left_width: usize) -> JoinKey {
    let sides = Side::BOTH.map(|side| {
        let value = key.sides[side as usize].clone();
        let own = guards.iter().filter_map(|guard| side_of(guard, left_width)).filter(|(of, _)| *of == side);
        let guard = Expr::and(own.map(|(_, guard)| guard));
        if guard.is_literal() || !value.can_fail() {
            return value;
        }
        let otherwise = Expr::null(value.ty.kind.clone());
        Expr::case(vec![(guard, value)], otherwise)
    });
    JoinKey { sides, ..key }
}

/// Tells which columns are NULL. Of the others nothing is known.
pub type Nulls<'a> = &'a dyn Fn(usize) -> bool;

/// Whether a condition cannot be true when these columns are NULL.
pub fn rejects(condition: &Expr, nulls: Nulls<'_>) -> bool {
    match condition.as_call() {
        Some((Op::And, parts)) => parts.iter().any(|part| rejects(part, nulls)),
        Some((Op::Or | Op::Coalesce, parts)) => parts.iter().all(|part| rejects(part, nulls)),
        Some((Op::Not, [test])) if let Some((Op::IsNull, [value])) = test.as_call() => is_null(value, nulls),
        _ => condition.as_boolean() == Some(false) || is_null(condition, nulls),
    }
}

/// Whether an expression must be NULL when these columns are.
pub fn is_null(expr: &Expr, nulls: Nulls<'_>) -> bool {
    let Some((op, arguments)) = expr.as_call().filter(|_| expr.ty.nullable) else {
        return expr.is_null_literal() || expr.as_column().is_some_and(nulls);
    };
    let is_null = |argument| is_null(argument, nulls);
    match op {
        Op::Not | Op::Compare(_) | Op::Arithmetic(_) | Op::Negate | Op::Cast | Op::TryCast | Op::Field(_) => {
            arguments.iter().any(is_null)
        }
        Op::And | Op::Or | Op::Coalesce => arguments.iter().all(is_null),
        Op::In => is_null(&arguments[0]),
        Op::Builtin(function) => {
            arguments.iter().enumerate().any(|(at, argument)| !function.abi.parameter(at).nullable && is_null(argument))
        }
        _ => false,
    }
}
