//! Computes what does not depend on the row, and drops the branches that constants rule out.

use flinkc_core::Kind;
use flinkc_kernel::interpret::evaluate;
use flinkc_plan::{Expr, Node, Op, Plan};

use crate::rewrite::Rewriter;

/// A larger value is computed by the job, so that it does not swell the generated code.
const LARGEST_CONSTANT: usize = 64 << 10;

pub fn apply(plan: &Plan, rewriter: &Rewriter) -> Option<Plan> {
    let relation = plan.relation.map_expressions(|expr| fold(expr, rewriter));
    (relation != plan.relation).then(|| plan.replace(relation, plan.inputs.clone()))
}

fn fold(expr: &Expr, rewriter: &Rewriter) -> Expr {
    let expr = expr.map_arguments(|argument| fold(argument, rewriter));
    let Some((op, arguments)) = expr.as_call() else { return expr };
    // The zone of the compiling machine is never folded.
    let knows_zone = rewriter.settings.zone.is_some();
    if arguments.iter().all(Expr::is_literal) && !expr.is_volatile() && (knows_zone || !uses_zone(&expr)) {
        // An error is left for the job to raise, if a row ever gets there.
        if let Ok(value) = evaluate(&expr, rewriter.cx)
            && value.as_ref().is_none_or(|value| value.len() <= LARGEST_CONSTANT)
        {
            return Expr { node: Node::Literal(value.map(Into::into)), ty: expr.ty };
        }
    }
    match op {
        Op::And | Op::Or => connective(op, arguments),
        Op::Case => case(arguments),
        Op::IsNull if !arguments[0].ty.nullable => Expr::boolean(false),
        Op::Coalesce if !arguments[0].ty.nullable => arguments[0].clone(),
        _ => expr,
    }
}

fn uses_zone(expr: &Expr) -> bool {
    let has_instant = |expr: &Expr| expr.ty.kind.contains(&|kind| matches!(kind, Kind::TimestampLtz(_)));
    matches!(expr.as_call(), Some((Op::Builtin(function), _)) if function.abi.uses_zone)
        || has_instant(expr)
        || expr.arguments().iter().any(has_instant)
}

fn connective(op: &Op, arguments: &[Expr]) -> Expr {
    let decisive = *op == Op::Or;
    if arguments.iter().any(|argument| argument.as_boolean() == Some(decisive)) {
        return Expr::boolean(decisive);
    }
    let open = arguments.iter().filter(|argument| argument.as_boolean().is_none()).cloned();
    if decisive { Expr::or(open) } else { Expr::and(open) }
}

fn case(arguments: &[Expr]) -> Expr {
    let (branches, otherwise) = arguments.as_chunks();
    let certain = branches.iter().position(|[condition, _]| condition.as_boolean() == Some(true));
    let otherwise = certain.map_or(&otherwise[0], |index| &branches[index][1]).clone();
    let open = branches[..certain.unwrap_or(branches.len())].iter().filter(|[condition, _]| !condition.is_literal());
    let open: Vec<_> = open.map(|branch| branch.clone().into()).collect();
    if open.is_empty() { otherwise } else { Expr::case(open, otherwise) }
}
