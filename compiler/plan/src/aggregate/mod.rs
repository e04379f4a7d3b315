//! Calls of aggregate functions.

mod declaration;
mod function;
mod phases;

use std::fmt::{self, Display};

use flinkc_core::DataType;

pub use self::declaration::{Declaration, Nulls, SAMPLE_ROWS};
pub use self::function::AggregateFunction;
pub use self::phases::{TwoPhases, overflow};
use crate::logical::SortKey;
use crate::{Column, Expr};

/// An aggregate function applied to the rows of a group.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct AggregateCall {
    /// The function.
    pub function: AggregateFunction,
    /// Its arguments, defaults included. `COUNT(*)` has none.
    pub arguments: Vec<Expr>,
    /// Whether equal arguments count once.
    pub distinct: bool,
    /// Whether a row counts although its value is NULL.
    pub keeps_nulls: bool,
    /// The order in which the function sees the rows. Ties are in order of arrival.
    pub order: Vec<SortKey>,
    /// The condition for a row to count.
    pub filter: Expr,
    /// The result's type.
    pub ty: DataType,
}

impl AggregateCall {
    /// A call without any clause, for a group that may be empty. The arguments must fit a signature of the function.
    pub fn new(function: AggregateFunction, arguments: Vec<Expr>) -> Self {
        let (ty, keeps_nulls) = (function.result_type(&arguments), function.declaration().nulls.are_kept());
        Self { function, arguments, distinct: false, keeps_nulls, order: Vec::new(), filter: Expr::boolean(true), ty }
    }

    /// The same call, over only the rows that meet `condition` too.
    #[must_use]
    pub fn filtered(self, condition: Expr) -> Self {
        let filter = Expr::and(self.filter.conjuncts().into_iter().chain(condition.conjuncts()));
        Self { filter, ty: self.function.result_type(&self.arguments), ..self }
    }

    /// The same call for groups that have a row. Its type is NOT NULL if one row is enough for a value.
    #[must_use]
    pub fn over_some_rows(self) -> Self {
        let has_value = self.has_every_value() && !self.function.declaration().may_give_null;
        Self { ty: self.ty.with_nullable(self.ty.nullable && !has_value), ..self }
    }

    /// The result for an empty group.
    pub fn over_no_rows(&self) -> Expr {
        let kind = self.ty.kind.clone();
        match self.function.declaration().over_no_rows {
            Some(encode) => Expr::literal(kind.clone(), &encode(&kind)),
            None => Expr::null(kind),
        }
    }

    /// Whether it counts every row, so that each change of the input changes its result.
    pub fn counts_every_row(&self) -> bool {
        self.function == AggregateFunction::Count && !self.distinct && self.has_every_value()
    }

    /// Whether the same rows in another order can give another result, apart from the rounding of floats.
    pub fn depends_on_arrival(&self) -> bool {
        self.function.declaration().depends_on_order
    }

    /// Whether the order of the rows can change how its result is rounded.
    pub fn rounds_by_arrival(&self) -> bool {
        use AggregateFunction::*;
        let is_float = self.arguments.first().is_some_and(|value| value.ty.kind.is_float());
        is_float && matches!(self.function, Sum | Sum0 | Avg)
            || matches!(self.function, VarPop | VarSamp | StddevPop | StddevSamp)
    }

    fn has_every_value(&self) -> bool {
        self.filter.as_boolean() == Some(true) && self.arguments.iter().all(|value| !value.ty.nullable)
    }

    /// What it computes of each row: its arguments other than a constant one, its sort keys and its filter.
    pub fn expressions(&self) -> impl Iterator<Item = &Expr> {
        let arguments = self.arguments.iter().enumerate().filter(|&(index, _)| !self.is_constant(index));
        arguments.map(|(_, argument)| argument).chain(self.order.iter().map(|key| &key.expr)).chain([&self.filter])
    }

    /// The same call with other [`AggregateCall::expressions`].
    #[must_use]
    pub fn map_expressions(&self, mut map: impl FnMut(&Expr) -> Expr) -> Self {
        let mapped =
            |(index, argument): (usize, &Expr)| if self.is_constant(index) { argument.clone() } else { map(argument) };
        let arguments = self.arguments.iter().enumerate().map(mapped).collect();
        let order = self.order.iter().map(|key| SortKey { expr: map(&key.expr), ..*key }).collect();
        Self { arguments, order, filter: map(&self.filter), ..self.clone() }
    }

    /// Such an argument is computed with the result, when no row is at hand, so it must never become a column.
    fn is_constant(&self, argument: usize) -> bool {
        self.function.declaration().constant == Some(argument)
    }

    /// The call in SQL.
    pub fn display<'a>(&'a self, input: &'a [Column]) -> impl Display + 'a {
        fmt::from_fn(move |f| {
            let arguments: Vec<_> = self.arguments.iter().map(|argument| argument.display(input).to_string()).collect();
            let arguments = if arguments.is_empty() { "*".into() } else { arguments.join(", ") };
            write!(f, "{}({}{arguments}", self.function.name(), if self.distinct { "DISTINCT " } else { "" })?;
            if self.keeps_nulls != self.function.declaration().nulls.are_kept() {
                f.write_str(if self.keeps_nulls { " RESPECT NULLS" } else { " IGNORE NULLS" })?;
            }
            for (index, key) in self.order.iter().enumerate() {
                write!(
                    f,
                    "{} {}{}",
                    if index == 0 { " ORDER BY" } else { "," },
                    key.expr.display(input),
                    key.direction
                )?;
            }
            match self.filter.as_boolean() {
                Some(true) => f.write_str(")"),
                _ => write!(f, ") FILTER (WHERE {})", self.filter.display(input)),
            }
        })
    }
}
