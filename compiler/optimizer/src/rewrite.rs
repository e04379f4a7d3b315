//! Applies the rules until none applies, as Calcite's HepPlanner does.

use flinkc_core::Context;
use flinkc_plan::{Column, Plan};

use crate::rules::RULES;

/// What rules may use besides the plan.
pub struct Rewriter {
    /// Where constants are evaluated.
    pub cx: Context,
    /// Whether the script sets the time zone. The zone of the compiling machine is never folded.
    pub knows_zone: bool,
}

impl Rewriter {
    pub fn to_fixpoint(&self, plan: &Plan) -> Plan {
        std::iter::successors(Some(plan.clone()), |plan| self.pass(plan)).last().unwrap_or_else(|| plan.clone())
    }

    /// One pass from the top down, or `None` if it changes nothing.
    fn pass(&self, plan: &Plan) -> Option<Plan> {
        let rewritten = std::iter::successors(self.first_rule(plan), |plan| self.first_rule(plan)).last();
        let plan = rewritten.as_ref().unwrap_or(plan);
        let inputs: Vec<_> = plan.inputs.iter().map(|input| self.pass(input)).collect();
        if inputs.iter().all(Option::is_none) {
            return rewritten;
        }
        let inputs = inputs.into_iter().zip(&plan.inputs).map(|(new, old)| new.unwrap_or_else(|| old.clone()));
        Some(plan.replace(plan.relation.clone(), inputs.collect()))
    }

    fn first_rule(&self, plan: &Plan) -> Option<Plan> {
        RULES.iter().find_map(|(name, rule)| {
            let rewritten = rule(plan, self)?;
            assert!(keeps_columns(&plan.columns, &rewritten.columns), "the rule {name} changed the columns of a plan");
            assert!(reads_its_inputs(&rewritten), "the rule {name} left an expression that does not fit its input");
            Some(rewritten)
        })
    }
}

fn keeps_columns(before: &[Column], after: &[Column]) -> bool {
    before.len() == after.len() && before.iter().zip(after).all(|(before, after)| before.ty.kind == after.ty.kind)
}

fn reads_its_inputs(plan: &Plan) -> bool {
    let (input, mut fits) = (plan.inputs.iter().flat_map(|input| &input.columns).collect::<Vec<_>>(), true);
    for expr in plan.relation.expressions() {
        expr.walk(&mut |expr| {
            fits &= expr
                .as_column()
                .is_none_or(|index| input.get(index).is_some_and(|column| column.ty.kind == expr.ty.kind))
        });
    }
    fits
}
