//! The right input of a lookup join, seen as a request to its table.

use std::sync::Arc;

use super::{EquiJoin, Operator, PhysicalNode, PhysicalPlan, TimeOperator};
use crate::logical::{Side, Source, identity};
use crate::{Column, Expr};

/// A scan with nothing but filters and projections above it.
pub struct Fetch {
    /// The table.
    pub source: Arc<Source>,
    /// The columns that are read of it, by position.
    pub read: Vec<usize>,
    /// The same as the input of the expressions.
    pub columns: Vec<Column>,
    /// All of the filters.
    pub filter: Expr,
    /// All of the projections.
    pub projection: Vec<Expr>,
}

impl Fetch {
    /// For each key of a join, the table's column that it is, if any.
    pub fn key_columns(&self, join: &EquiJoin) -> Vec<Option<usize>> {
        let column = |key: &Expr| key.substitute(&|index, _| self.projection[index].clone()).widened_column();
        let keys = join.keys.iter().filter(|key| !key.null_matches).map(|key| column(&key.sides[Side::Right as usize]));
        if keys.clone().count() < join.keys.len() {
            return vec![None; join.keys.len()];
        }
        keys.map(|column| column.map(|index| self.read[index])).collect()
    }
}

impl PhysicalPlan {
    /// What a node computes of one table, if it does no more than that.
    pub fn as_fetch(&self, index: usize) -> Option<Fetch> {
        let node = &self.nodes[index];
        match &node.operator {
            Operator::Scan { source, columns: read, filter: None } => Some(Fetch {
                source: source.clone(),
                read: read.clone(),
                columns: node.columns.clone(),
                filter: Expr::boolean(true),
                projection: identity(&node.columns),
            }),
            Operator::Calc { filter, projections } if projections.len() == 1 => {
                let below = self.as_fetch(node.inputs[0])?;
                let compose = |expr: &Expr| expr.substitute(&|index, _| below.projection[index].clone());
                let (filter, projection) = (compose(filter), projections[0].iter().map(compose).collect());
                Some(Fetch { filter: Expr::and([below.filter, filter]), projection, ..below })
            }
            _ => None,
        }
    }

    /// The request that a node makes, if it is a lookup join that asks its table for keys.
    pub fn fetch_of(&self, node: &PhysicalNode) -> Option<Fetch> {
        matches!(node.operator, Operator::Time(TimeOperator::LookupJoin(_))).then_some(())?;
        self.as_fetch(node.inputs[1]).filter(|fetch| fetch.source.is_looked_up)
    }
}
