//! Tests a condition that is the same for all grouping sets before the rows are multiplied.

use flinkc_plan::{Plan, Relation};

use super::{as_filter, inline, push_conjuncts};
use crate::rewrite::Rewriter;

pub fn apply(plan: &Plan, _: &Rewriter) -> Option<Plan> {
    let (condition, expand) = as_filter(plan)?;
    let Relation::Expand(projections) = &expand.relation else { return None };
    push_conjuncts(condition, expand, |conjunct| {
        let mut forms = projections.iter().map(|projection| inline(conjunct, projection));
        let first = forms.next()?;
        forms.all(|other| other == first).then_some(first)?
    })
}
