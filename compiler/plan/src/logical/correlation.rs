//! Plans that read the row of an enclosing query.

use flinkc_core::DataType;

use super::{Join, Plan, Relation, joined_columns};
use crate::{Expr, Op, Span};

impl Expr {
    /// A column of the left row of the enclosing [`Relation::Correlate`] with this number.
    pub fn outer(id: usize, column: usize, ty: DataType) -> Self {
        Self::call(Op::Outer(id, column), Vec::new(), ty)
    }

    /// The position, if this is a column of that row.
    pub fn as_outer(&self, id: usize) -> Option<usize> {
        match self.as_call()? {
            (&Op::Outer(owner, column), _) if owner == id => Some(column),
            _ => None,
        }
    }

    /// Whether it reads that row.
    pub fn reads_outer(&self, id: usize) -> bool {
        self.as_outer(id).is_some() || self.arguments().iter().any(|argument| argument.reads_outer(id))
    }

    /// Replaces each column of that row with an expression.
    #[must_use]
    pub fn replace_outer(&self, id: usize, value: &impl Fn(usize) -> Expr) -> Self {
        self.replace_parts(&mut |part| part.as_outer(id).map(value))
    }

    /// Replaces the outermost parts for which `replacement` has an expression.
    /// Where that may be NULL and the part could not, so may what is computed from it.
    #[must_use]
    pub fn replace_parts(&self, replacement: &mut impl FnMut(&Expr) -> Option<Expr>) -> Self {
        if let Some(replaced) = replacement(self) {
            return replaced;
        }
        let mut expr = self.map_arguments(|argument| argument.replace_parts(replacement));
        let gains_null =
            self.arguments().iter().zip(expr.arguments()).any(|(old, new)| new.ty.nullable && !old.ty.nullable);
        expr.ty.nullable |= gains_null && !matches!(expr.as_call(), Some((Op::IsNull | Op::NotDistinct, _)));
        expr
    }
}

impl Plan {
    /// The join with `right`, which may read this plan's row through each [`Op::Outer`] with the number `id`.
    #[must_use]
    pub fn correlate(&self, right: &Self, id: usize, join: Join, span: Span) -> Self {
        if !right.reads_outer(id) {
            return self.join(right, join, span);
        }
        let columns = joined_columns(join.kind, &self.columns, &right.columns);
        Self::new(Relation::Correlate(id, join), vec![self.clone(), right.clone()], columns, span)
    }

    /// Whether it reads the left row of an enclosing [`Relation::Correlate`] with this number.
    pub fn reads_outer(&self, id: usize) -> bool {
        self.relation.expressions().iter().any(|expr| expr.reads_outer(id))
            || self.inputs.iter().take(self.inputs_in_reach(id)).any(|input| input.reads_outer(id))
    }

    /// Replaces each column of that row with an expression.
    #[must_use]
    pub fn replace_outer(&self, id: usize, value: &impl Fn(usize) -> Expr) -> Self {
        let mut inputs = self.inputs.clone();
        inputs.iter_mut().take(self.inputs_in_reach(id)).for_each(|input| *input = input.replace_outer(id, value));
        self.replace(self.relation.map_expressions(|expr| expr.replace_outer(id, value)), inputs)
    }

    /// A view numbers its correlations by itself, so an inner one can hide an outer one from its right input.
    fn inputs_in_reach(&self, id: usize) -> usize {
        if matches!(self.relation, Relation::Correlate(own, _) if own == id) { 1 } else { self.inputs.len() }
    }
}
