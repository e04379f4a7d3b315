//! Gives each call of a function that takes many rows at a time an operator of its own.
//!
//! That is a `Calc` which only appends the call's result. Every later pass treats it as any other, and lowering knows
//! it by its form. A call that is left elsewhere, as in the condition of an outer join, gets one row at a time.

use std::collections::BTreeMap;

use flinkc_plan::logical::identity;
use flinkc_plan::physical::{Operator, PhysicalNode, PhysicalPlan, Selection};
use flinkc_plan::{Column, Expr, Span};

/// Rewrites a plan whose time operators are still to be chosen.
pub fn isolate_calls(plan: &mut PhysicalPlan) {
    let mut moved = Vec::new();
    for mut node in std::mem::take(&mut plan.nodes) {
        node.inputs.iter_mut().for_each(|input| *input = moved[*input]);
        add(plan, node);
        moved.push(plan.nodes.len() - 1);
    }
}

fn is_batched(expr: &Expr) -> bool {
    expr.as_user_call().is_some_and(|(function, _)| function.batched().is_some())
}

fn has_call(expr: &Expr) -> bool {
    let mut found = false;
    expr.walk(&mut |part| found |= is_batched(part));
    found
}

fn add(plan: &mut PhysicalPlan, mut node: PhysicalNode) {
    let Some(&top) = node.inputs.first() else { return plan.nodes.push(node) };
    let width = plan.nodes[top].columns.len();
    let mut chain = Chain { plan, top, span: node.span, known: Vec::new() };
    match &mut node.operator {
        Operator::Calc { filter, projections } if has_call(filter) || projections.iter().flatten().any(has_call) => {
            // A row that another condition drops is never shown to a function.
            let (costly, mut pending): (Vec<_>, Vec<_>) = filter.conjuncts().into_iter().partition(has_call);
            for condition in costly {
                chain.filter(std::mem::take(&mut pending));
                pending.push(chain.compute(&condition));
            }
            if projections.iter().flatten().any(has_call) {
                chain.filter(std::mem::take(&mut pending));
            }
            projections.iter_mut().flatten().for_each(|expr| *expr = chain.compute(expr));
            *filter = Expr::and(pending);
        }
        Operator::GroupAggregate { keys, calls } | Operator::HashAggregate { keys, calls, .. } => {
            keys.iter_mut().for_each(|key| *key = chain.compute(key));
            calls.iter_mut().for_each(|call| *call = call.map_expressions(|expr| chain.compute(expr)));
        }
        Operator::Unnest(unnest, Selection { filter, projection }) if has_call(&unnest.collection) => {
            unnest.collection = chain.compute(&unnest.collection);
            let added = chain.columns().len() - width;
            for expr in projection.iter_mut().chain([filter]) {
                *expr = expr.renumber(|index| if index < width { index } else { index + added });
            }
        }
        _ => {}
    }
    node.inputs[0] = chain.top;
    match unfuse(&mut node, plan) {
        Some(mut above) => {
            above.inputs = vec![plan.nodes.len()];
            plan.nodes.push(node);
            add(plan, above);
        }
        None => plan.nodes.push(node),
    }
}

/// Takes the calls out of a node's selection, and returns the `Calc` that has them.
fn unfuse(node: &mut PhysicalNode, plan: &PhysicalPlan) -> Option<PhysicalNode> {
    let names = plan.input_columns(node);
    let Selection { filter, projection } = match &mut node.operator {
        Operator::Unnest(_, selection) => selection,
        Operator::StreamJoin(join) | Operator::MergeJoin(join) => &mut join.selection,
        Operator::HashJoin { join, .. } | Operator::NestedLoopJoin { join, .. } => &mut join.selection,
        _ => return None,
    };
    (has_call(filter) || projection.iter().any(has_call)).then_some(())?;
    let (costly, cheap): (Vec<_>, Vec<_>) = filter.conjuncts().into_iter().partition(has_call);
    let mut used = BTreeMap::new();
    for expr in costly.iter().chain(&*projection) {
        expr.walk(&mut |part| used.extend(part.as_column().map(|index| (index, part.clone()))));
    }
    let over_used = |expr: &Expr| expr.renumber(|index| used.range(..index).count());
    let above = Operator::Calc {
        filter: over_used(&Expr::and(costly)),
        projections: vec![projection.iter().map(over_used).collect()],
    };
    let columns = used.values().map(|column| Column::computed(column.display(&names).to_string(), column, &names));
    let columns = std::mem::replace(&mut node.columns, columns.collect());
    (*filter, *projection) = (Expr::and(cheap), used.into_values().collect());
    Some(PhysicalNode::new(above, Vec::new(), columns, node.span))
}

/// The operators that have been put between a node and its input.
struct Chain<'a> {
    plan: &'a mut PhysicalPlan,
    top: usize,
    span: Span,
    /// Each call that has been made, and the column with its result.
    known: Vec<(Expr, Expr)>,
}

impl Chain<'_> {
    fn columns(&self) -> &[Column] {
        &self.plan.nodes[self.top].columns
    }

    fn filter(&mut self, conditions: Vec<Expr>) {
        if conditions.iter().any(|condition| condition.as_boolean() != Some(true)) {
            self.push(Expr::and(conditions), None);
        }
    }

    /// The same expression, with a column in the place of each call.
    fn compute(&mut self, expr: &Expr) -> Expr {
        if !has_call(expr) {
            return expr.clone();
        }
        let expr = expr.map_arguments(|argument| self.compute(argument));
        if !is_batched(&expr) {
            return expr;
        }
        if let Some((_, column)) = self.known.iter().find(|(call, _)| *call == expr && !call.is_volatile()) {
            return column.clone();
        }
        let column = Expr::column(self.columns().len(), expr.ty.clone());
        self.push(Expr::boolean(true), Some(&expr));
        self.known.push_mut((expr, column)).1.clone()
    }

    fn push(&mut self, filter: Expr, call: Option<&Expr>) {
        let (mut columns, mut projection) = (self.columns().to_vec(), identity(self.columns()));
        columns.extend(call.map(|call| Column::new(call.display(self.columns()).to_string(), call.ty.clone())));
        projection.extend(call.cloned());
        let calc = Operator::Calc { filter, projections: vec![projection] };
        self.plan.nodes.push(PhysicalNode::new(calc, vec![self.top], columns, self.span));
        self.top = self.plan.nodes.len() - 1;
    }
}
