//! Programs as they were written: names are not resolved and types are not checked. Every node knows its place.

mod query;
mod statement;
mod table;

use flinkc_core::DataType;
use flinkc_plan::Span;
pub use query::*;
pub use statement::*;
pub use table::*;

#[derive(Clone, Debug)]
pub struct Name {
    pub text: String,
    pub span: Span,
}

/// One or more names with dots between them.
#[derive(Clone, Debug)]
pub struct Path(pub Vec<Name>);

impl Path {
    pub fn last(&self) -> &Name {
        self.0.last().expect("a path has a name")
    }

    pub fn span(&self) -> Span {
        self.0[0].span.to(self.last().span)
    }
}

impl std::fmt::Display for Path {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0.iter().map(|name| name.text.as_str()).collect::<Vec<_>>().join("."))
    }
}

#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum ExprKind {
    /// A column, perhaps with its table before it and fields after it.
    Column(Path),
    Literal(flinkc_plan::Expr),
    /// A function, an operator, or a special form whose keywords became arguments.
    Call(Box<Call>),
    Field(Box<Expr>, Name),
    Cast {
        value: Box<Expr>,
        to: DataType,
        or_null: bool,
    },
    /// Pairs of a condition and a result, and the `ELSE`.
    Case(Vec<(Expr, Expr)>, Option<Box<Expr>>),
}

#[derive(Clone, Debug)]
pub struct Call {
    /// In upper case, since the names of functions are not case-sensitive.
    pub name: Name,
    pub arguments: Vec<Expr>,
    /// Whether the argument is `*`.
    pub star: bool,
    pub distinct: bool,
    pub filter: Option<Expr>,
}

impl Expr {
    pub fn literal(value: flinkc_plan::Expr, span: Span) -> Self {
        Self { kind: ExprKind::Literal(value), span }
    }

    pub fn call(name: &str, arguments: Vec<Self>, span: Span) -> Self {
        let name = Name { text: name.into(), span };
        let call = Call { name, arguments, star: false, distinct: false, filter: None };
        Self { kind: ExprKind::Call(Box::new(call)), span }
    }

    /// `NOT self` if `negated`.
    pub fn negated_if(self, negated: bool) -> Self {
        let span = self.span;
        if negated { Self::call("NOT", vec![self], span) } else { self }
    }
}
