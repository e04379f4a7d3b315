//! Calls of aggregate functions.

use std::fmt::{self, Display};

use flinkc_core::DataType;

use crate::{Column, Expr};

/// A built-in aggregate function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "named as in SQL")]
pub enum AggregateFunction {
    Count,
    Sum,
    Avg,
    Min,
    Max,
}

impl AggregateFunction {
    /// All of them.
    pub const ALL: [Self; 5] = [Self::Count, Self::Sum, Self::Avg, Self::Min, Self::Max];

    /// The name in SQL.
    pub fn name(self) -> &'static str {
        ["COUNT", "SUM", "AVG", "MIN", "MAX"][self as usize]
    }
}

/// An aggregate function applied to the rows of a group.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct AggregateCall {
    /// The function.
    pub function: AggregateFunction,
    /// Its arguments. A row in which any is NULL does not count. `COUNT(*)` has none.
    pub arguments: Vec<Expr>,
    /// Whether equal arguments count once.
    pub distinct: bool,
    /// The condition for a row to count.
    pub filter: Expr,
    /// The result's type.
    pub ty: DataType,
}

impl AggregateCall {
    /// Whether it counts every row, so that each change of the input changes its result.
    pub fn counts_every_row(&self) -> bool {
        let takes_all = self.filter.as_boolean() == Some(true) && self.arguments.iter().all(|value| !value.ty.nullable);
        self.function == AggregateFunction::Count && !self.distinct && takes_all
    }

    /// Its arguments and its filter.
    pub fn expressions(&self) -> impl Iterator<Item = &Expr> {
        self.arguments.iter().chain([&self.filter])
    }

    /// The same call with other expressions.
    #[must_use]
    pub fn map_expressions(&self, mut map: impl FnMut(&Expr) -> Expr) -> Self {
        Self { arguments: self.arguments.iter().map(&mut map).collect(), filter: map(&self.filter), ..self.clone() }
    }

    /// The call in SQL.
    pub fn display<'a>(&'a self, input: &'a [Column]) -> impl Display + 'a {
        fmt::from_fn(move |f| {
            let arguments: Vec<_> = self.arguments.iter().map(|argument| argument.display(input).to_string()).collect();
            let arguments = if arguments.is_empty() { "*".into() } else { arguments.join(", ") };
            write!(f, "{}({}{arguments})", self.function.name(), if self.distinct { "DISTINCT " } else { "" })?;
            match self.filter.as_boolean() {
                Some(true) => Ok(()),
                _ => write!(f, " FILTER (WHERE {})", self.filter.display(input)),
            }
        })
    }
}
