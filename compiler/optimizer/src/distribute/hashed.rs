//! Follows the key that rows were exchanged by through the operators above, so that they need no exchange of their own.

use flinkc_plan::Expr;
use flinkc_plan::logical::Side;
use flinkc_plan::physical::{EquiJoin, Operator, PhysicalNode, PhysicalPlan, TimeOperator};

/// For each field of the key that has decided a row's worker, the expressions over the row that give it.
#[derive(Clone)]
pub struct Hashed(pub Vec<Vec<Expr>>);

impl Hashed {
    pub fn by(key: &[Expr]) -> Self {
        Self(key.iter().map(|field| vec![field.clone()]).collect())
    }

    /// The position of each field among the `usable` ones of `key`, if it has all. Its rows are then together already.
    pub fn within(&self, key: &[Expr], usable: &[usize]) -> Option<Vec<usize>> {
        self.0.iter().map(|field| usable.iter().copied().find(|&at| gives(field, &key[at]))).collect()
    }

    /// Whether it is this very key.
    pub fn is(&self, key: &[Expr]) -> bool {
        self.0.len() == key.len() && self.0.iter().zip(key).all(|(field, expr)| gives(field, expr))
    }

    /// Whether rows that agree in these columns are on one worker.
    pub fn follows_from(&self, columns: &[usize]) -> bool {
        self.0.iter().all(|field| field.iter().filter_map(Expr::as_column).any(|column| columns.contains(&column)))
    }

    /// That of a node's result, given that of each input after any exchange.
    pub fn after(plan: &PhysicalPlan, node: &PhysicalNode, inputs: &[Option<Self>]) -> Option<Self> {
        if let Some(join) = node.operator.join() {
            let width = plan.nodes[node.inputs[0]].columns.len();
            return Self::joined(join, inputs, width)?.projected(&join.selection.projection);
        }
        let input = inputs.first()?.as_ref()?;
        match &node.operator {
            Operator::Calc { projections, .. } if let [projection] = &projections[..] => input.projected(projection),
            Operator::Unnest(_, selection) => input.projected(&selection.projection),
            Operator::GroupAggregate { keys, .. }
            | Operator::HashAggregate { keys, .. }
            | Operator::SortAggregate { keys, .. }
            | Operator::Time(TimeOperator::WindowAggregate { keys, .. } | TimeOperator::FusedAggregate { keys, .. }) => {
                input.projected(keys)
            }
            // After a restore, the leader has whatever a mini-batch held.
            Operator::Calc { .. }
            | Operator::Union
            | Operator::Coalesce(_)
            | Operator::Time(TimeOperator::Match(_) | TimeOperator::Process(_)) => None,
            // The others start their rows with those of their input.
            _ => Some(input.clone()),
        }
    }

    /// Padding says nothing of where its row is.
    fn joined(join: &EquiJoin, inputs: &[Option<Self>], width: usize) -> Option<Self> {
        let is_shown =
            |side: Side| !join.kind.keeps_unmatched(side.other()) && (side == Side::Left || join.kind.pairs());
        let shifted = |side: Side| {
            let shift =
                |field: &Vec<Expr>| field.iter().map(|expr| expr.renumber(|at| at + width * side as usize)).collect();
            Some(inputs[side as usize].as_ref()?.0.iter().map(shift).collect::<Vec<Vec<Expr>>>())
        };
        let sides = Side::BOTH.into_iter().filter(|&side| is_shown(side)).filter_map(shifted);
        sides
            .reduce(|left, right| left.into_iter().zip(right).map(|(left, right)| [left, right].concat()).collect())
            .map(Self)
    }

    fn projected(&self, projection: &[Expr]) -> Option<Self> {
        let copies = |field: &Vec<Expr>| {
            let copies = projection.iter().enumerate().filter(|(_, expr)| gives(field, expr));
            let columns: Vec<Expr> = copies.map(|(at, expr)| Expr::column(at, expr.ty.clone())).collect();
            (!columns.is_empty()).then_some(columns)
        };
        self.0.iter().map(copies).collect::<Option<_>>().map(Self)
    }
}

fn gives(field: &[Expr], expr: &Expr) -> bool {
    field.iter().any(|other| other == expr || other.as_column().is_some_and(|column| expr.as_column() == Some(column)))
}
