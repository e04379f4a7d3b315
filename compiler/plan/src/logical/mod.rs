//! Logical plans: what a query computes, and not how.

mod column;
mod correlation;
mod join;
mod order;
mod relation;
mod time;

use std::sync::Arc;

pub use column::*;
pub use join::*;
pub use order::*;
pub use relation::*;
pub use time::*;

use crate::aggregate::{AggregateCall, AggregateFunction};
use crate::catalog::UserFunction;
use crate::types::common_type;
use crate::{Expr, Span};

/// A tree of relational operators. It is immutable and cheap to clone.
#[derive(Clone, Debug)]
pub struct Plan(Arc<PlanNode>);

/// The top of a plan.
#[derive(Debug)]
pub struct PlanNode {
    /// The operator.
    pub relation: Relation,
    /// What it reads.
    pub inputs: Vec<Plan>,
    /// What it produces.
    pub columns: Vec<Column>,
    /// The clause that it comes from.
    pub span: Span,
    /// The number of operators, counting a shared one at each use.
    pub size: usize,
}

impl std::ops::Deref for Plan {
    type Target = PlanNode;

    fn deref(&self) -> &PlanNode {
        &self.0
    }
}

impl Plan {
    /// An operator whose columns the caller knows.
    pub fn new(relation: Relation, inputs: Vec<Plan>, columns: Vec<Column>, span: Span) -> Self {
        let size = inputs.iter().fold(1, |size, input| input.size.saturating_add(size));
        Self(Arc::new(PlanNode { relation, inputs, columns, span, size }))
    }

    /// This operator's place and columns, for an equivalent one.
    #[must_use]
    pub fn replace(&self, relation: Relation, inputs: Vec<Plan>) -> Self {
        Self::new(relation, inputs, self.columns.clone(), self.span)
    }

    /// The rows for which `condition` is true.
    #[must_use]
    pub fn filter(&self, condition: Expr) -> Self {
        if condition.as_boolean() == Some(true) {
            return self.clone();
        }
        self.replace(Relation::Filter(condition), vec![self.clone()])
    }

    /// Named expressions over each row.
    #[must_use]
    pub fn project(&self, items: impl IntoIterator<Item = (String, Expr)>) -> Self {
        let item = |(name, expr): (String, Expr)| (Column::computed(name, &expr, &self.columns), expr);
        let (columns, exprs) = items.into_iter().map(item).unzip();
        Self::new(Relation::Project(exprs), vec![self.clone()], columns, self.span)
    }

    /// The columns at these positions.
    #[must_use]
    pub fn select(&self, positions: impl IntoIterator<Item = usize>) -> Self {
        self.project(positions.into_iter().map(|index| (self.columns[index].name.clone(), self.column(index))))
    }

    /// Groups the rows. Each new column is named after its expression.
    #[must_use]
    pub fn aggregate(&self, keys: Vec<Expr>, calls: Vec<AggregateCall>, span: Span) -> Self {
        let key_columns = keys.iter().map(|key| Column::new(key.display(&self.columns).to_string(), key.ty.clone()));
        let results = calls.iter().map(|call| Column::new(call.display(&self.columns).to_string(), call.ty.clone()));
        let columns = key_columns.chain(results).collect();
        Self::new(Relation::Aggregate { keys, calls }, vec![self.clone()], columns, span)
    }

    /// The join with `right`.
    #[must_use]
    pub fn join(&self, right: &Self, join: Join, span: Span) -> Self {
        let columns = joined_columns(join.kind, &self.columns, &right.columns);
        Self::new(Relation::Join(join), vec![self.clone(), right.clone()], columns, span)
    }

    /// Each row with each element of a collection.
    #[must_use]
    pub fn unnest(&self, unnest: Unnest, span: Span) -> Self {
        let columns = [self.columns.clone(), unnest.columns()].concat();
        Self::new(Relation::Unnest(unnest), vec![self.clone()], columns, span)
    }

    /// The rows of one or more plans whose columns have the same types, under the names of the first.
    pub fn union(inputs: Vec<Self>, span: Span) -> Self {
        let mut columns = inputs[0].columns.clone();
        for (index, column) in columns.iter_mut().enumerate() {
            for other in inputs.iter().map(|input| &input.columns[index]) {
                column.ty = common_type(&column.ty, &other.ty).expect("the inputs of a union have the same types");
                column.time = column.time.filter(|_| column.time == other.time);
            }
        }
        Self::new(Relation::Union, inputs, columns, span)
    }

    /// An expression for one of its columns.
    pub fn column(&self, index: usize) -> Expr {
        Expr::column(index, self.columns[index].ty.clone())
    }

    /// Each call of a user's function in it.
    pub fn user_functions(&self) -> Vec<Arc<UserFunction>> {
        let mut found = Vec::from_iter(self.inputs.iter().flat_map(Self::user_functions));
        let (mut exprs, mut calls) = (self.relation.expressions(), Vec::new());
        match &self.relation {
            Relation::Aggregate { calls: own, .. } => calls.extend(own),
            Relation::Over(over) => calls.extend(over.calls.iter().filter_map(|call| match call {
                OverCall::Aggregate { call, .. } => Some(call),
                _ => None,
            })),
            Relation::Timed(Timed::Match(Match { pattern, .. })) => {
                calls.extend(&pattern.calls);
                exprs.extend([&pattern.takes].into_iter().chain(&pattern.updates).chain(&pattern.measures).cloned());
            }
            _ => {}
        }
        for call in calls {
            found.extend(if let AggregateFunction::User(function) = &call.function {
                Some(function.clone())
            } else {
                None
            });
        }
        for expr in exprs {
            expr.walk(&mut |part| found.extend(part.as_user_call().map(|(function, _)| function.clone())));
        }
        found
    }

    /// The columns that its expressions refer to: those of its inputs, joined.
    pub fn input_columns(&self) -> Vec<Column> {
        self.inputs.iter().flat_map(|input| input.columns.iter().cloned()).collect()
    }
}
