//! Programs as they were written: names are not resolved and types are not checked. Every node knows its place.

mod query;
mod statement;
mod table;
mod time;
mod window;

use std::sync::Arc;

use flinkc_core::DataType;
use flinkc_plan::catalog::UserFunction;
use flinkc_plan::{Diagnostic, Result, Span};
pub use query::*;
pub use statement::*;
pub use table::*;
pub use time::*;
pub use window::*;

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
    Subquery(Question, Box<Query>),
}

#[derive(Clone, Debug)]
pub struct Call {
    /// In upper case, since the names of functions are not case-sensitive.
    pub name: Name,
    /// The function itself, if a program calls one that no catalog has.
    pub function: Option<Arc<UserFunction>>,
    pub arguments: Vec<Expr>,
    /// Whether the argument is `*`.
    pub star: bool,
    pub distinct: bool,
    /// The `ORDER BY` after the arguments.
    pub order: Vec<SortKey>,
    /// The `ORDER BY` of `WITHIN GROUP`.
    pub within_group: Vec<SortKey>,
    /// True for `IGNORE NULLS`, and false for `RESPECT NULLS`.
    pub ignore_nulls: Option<bool>,
    pub filter: Option<Expr>,
    pub over: Option<Window>,
}

impl Call {
    /// The `+` of the Table API, which also joins text. No name in SQL has lower case here.
    pub const PLUS: &str = "plus";
    /// Its `ROW`, whose fields are `f0`, `f1` and so on.
    pub const TUPLE: &str = "row";

    /// A call with nothing but its arguments.
    pub fn new(name: Name, arguments: Vec<Expr>) -> Self {
        Self {
            name,
            function: None,
            arguments,
            star: false,
            distinct: false,
            order: Vec::new(),
            within_group: Vec::new(),
            ignore_nulls: None,
            filter: None,
            over: None,
        }
    }

    /// Refuses a part that only an aggregate can have. The message calls the function by `name`.
    pub fn check_is_plain(&self, name: &str, span: Span) -> Result<()> {
        let parts = [
            (self.star, "`*`"),
            (self.distinct, "DISTINCT"),
            (!self.order.is_empty(), "ORDER BY"),
            (!self.within_group.is_empty(), "WITHIN GROUP"),
            (self.ignore_nulls == Some(true), "IGNORE NULLS"),
            (self.filter.is_some(), "FILTER"),
        ];
        let Some((_, part)) = parts.into_iter().find(|(is_given, _)| *is_given) else { return Ok(()) };
        Err(Diagnostic::new(span, format!("{name} is not an aggregate, so it takes no {part}")))
    }
}

impl Expr {
    pub fn literal(value: flinkc_plan::Expr, span: Span) -> Self {
        Self { kind: ExprKind::Literal(value), span }
    }

    pub fn call(name: &str, arguments: Vec<Self>, span: Span) -> Self {
        let call = Call::new(Name { text: name.into(), span }, arguments);
        Self { kind: ExprKind::Call(Box::new(call)), span }
    }

    /// The fields of a row that is written out, or else the one value.
    pub fn into_fields(self) -> Vec<Self> {
        match self.kind {
            ExprKind::Call(call) if matches!(&*call.name.text, "ROW" | Call::TUPLE) => call.arguments,
            _ => vec![self],
        }
    }

    /// `NOT self` if `negated`.
    pub fn negated_if(self, negated: bool) -> Self {
        let span = self.span;
        if negated { Self::call("NOT", vec![self], span) } else { self }
    }
}
