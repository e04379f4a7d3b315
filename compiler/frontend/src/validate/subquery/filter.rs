//! Conditions with subqueries. Only TRUE keeps a row, which lets most of them be semi or anti joins.

use flinkc_plan::logical::JoinKind;
use flinkc_plan::{Expr, Op, Plan, Result};

use crate::validate::pending::{Pending, has_pending};
use crate::validate::{Validator, check_size};

impl Validator<'_> {
    /// The rows of `plan` for which `condition` is true.
    pub(in crate::validate) fn filter(&self, plan: &Plan, condition: &Expr) -> Result<Plan> {
        if !has_pending(condition) {
            return Ok(plan.filter(condition.clone()));
        }
        let (pending, plain): (Vec<_>, Vec<_>) =
            test_for(condition, true).conjuncts().into_iter().partition(has_pending);
        let kept =
            pending.into_iter().try_fold(plan.filter(Expr::and(plain)), |plan, next| self.conjunct(plan, next))?;
        Ok(if kept.columns.len() == plan.columns.len() { kept } else { kept.select(0..plan.columns.len()) })
    }

    fn conjunct(&self, plan: Plan, conjunct: Expr) -> Result<Plan> {
        let (question, kind) = match conjunct.as_call() {
            Some((Op::Not, [question])) => (question, JoinKind::Anti),
            _ => (&conjunct, JoinKind::Semi),
        };
        match self.as_pending(question) {
            Some((Pending::Subquery(subquery), span)) if subquery.is_exists => {
                let mut arguments = question.arguments().to_vec();
                let mut plan = self.compute(plan, &mut arguments)?;
                subquery.restrict(&mut plan, &arguments, kind);
                check_size(&plan, span).map(|()| plan)
            }
            _ => {
                let mut condition = [conjunct];
                Ok(self.compute(plan, &mut condition)?.filter(Expr::and(condition)))
            }
        }
    }
}

/// A condition that is true exactly when `condition` has the `wanted` value.
/// It need not tell the other value from NULL, so the subqueries that only serve for that fall away.
fn test_for(condition: &Expr, wanted: bool) -> Expr {
    match condition.as_call() {
        _ if condition.is_null_literal() => Expr::boolean(false),
        Some((Op::Not, [operand])) => test_for(operand, !wanted),
        Some((op @ (Op::And | Op::Or), operands)) if has_pending(condition) => {
            let needs_all = (*op == Op::And) == wanted;
            let mut tests: Vec<_> = operands.iter().map(|operand| test_for(operand, wanted)).collect();
            tests.retain(|test| test.as_boolean() != Some(needs_all));
            match tests.iter().find(|test| test.as_boolean().is_some()) {
                Some(decisive) => decisive.clone(),
                None if needs_all => Expr::and(tests),
                None => Expr::or(tests),
            }
        }
        _ if wanted => condition.clone(),
        _ => condition.clone().negated(),
    }
}
