//! The memo: many equivalent plans, stored as groups of expressions that give the same rows.

use std::ops::{Index, IndexMut};
use std::sync::Arc;

use flinkc_plan::aggregate::AggregateCall;
use flinkc_plan::logical::{JoinHint, Source};
use flinkc_plan::physical::{EquiJoin, Operator};
use flinkc_plan::{Column, Expr, Span};

use super::order::Order;
use crate::estimate::Estimate;

#[derive(Default)]
pub struct Memo {
    groups: Vec<Group>,
    sources: Vec<Arc<Source>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct GroupId(usize);

/// The known ways to compute one relation.
pub struct Group {
    /// Of two that cost the same, the earlier is chosen.
    pub expressions: Vec<Expression>,
    pub columns: Vec<Column>,
    pub estimate: Estimate,
    pub span: Span,
    /// A bit for each table that it reads. Past 64 tables, some share a bit.
    pub sources: u64,
    /// Whether several operators read it. They must then agree on its plan, whatever order each wants.
    pub is_shared: bool,
}

/// An operator over groups.
pub struct Expression {
    pub logical: Logical,
    pub inputs: Vec<GroupId>,
}

/// An operator whose algorithm may be open.
pub enum Logical {
    /// One that leaves no choice.
    Fixed(Operator),
    Join(EquiJoin, Option<JoinHint>),
    Aggregate {
        keys: Vec<Expr>,
        calls: Vec<AggregateCall>,
    },
    /// The rows in an order, or only so many of the first.
    Sort(Order, Option<u64>),
}

impl Logical {
    pub fn over(self, inputs: impl Into<Vec<GroupId>>) -> Expression {
        Expression { logical: self, inputs: inputs.into() }
    }

    pub fn calc(filter: Expr, projections: Vec<Vec<Expr>>) -> Self {
        Self::Fixed(Operator::Calc { filter, projections })
    }
}

impl Memo {
    /// Starts a group.
    pub fn add(&mut self, expression: Expression, columns: &[Column], estimate: Estimate, span: Span) -> GroupId {
        let sources = match &expression.logical {
            Logical::Fixed(Operator::Scan { source, .. }) => self.bit_of(source),
            _ => expression.inputs.iter().fold(0, |sources, &input| sources | self[input].sources),
        };
        let (expressions, columns) = (vec![expression], columns.to_vec());
        self.groups.push(Group { expressions, columns, estimate, span, sources, is_shared: false });
        GroupId(self.groups.len() - 1)
    }

    fn bit_of(&mut self, source: &Arc<Source>) -> u64 {
        let number = self.sources.iter().position(|known| known == source).unwrap_or_else(|| {
            self.sources.push(source.clone());
            self.sources.len() - 1
        });
        1 << (number % 64)
    }

    /// A number that no group has yet.
    pub fn next_number(&self) -> usize {
        self.groups.len()
    }
}

impl Index<GroupId> for Memo {
    type Output = Group;

    fn index(&self, id: GroupId) -> &Group {
        &self.groups[id.0]
    }
}

impl IndexMut<GroupId> for Memo {
    fn index_mut(&mut self, id: GroupId) -> &mut Group {
        &mut self.groups[id.0]
    }
}
