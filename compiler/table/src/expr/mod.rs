//! Expressions, as a program builds them. Nothing is checked until a table uses one.

pub mod constructors;
mod display;
pub mod literal;
pub mod methods;

use std::ops;
use std::sync::Arc;

use flinkc_core::value::Direction;
use flinkc_plan::catalog::UserFunction;
use flinkc_plan::limits::{MAX_EXPRESSION_DEPTH, MAX_EXPRESSION_SIZE};
use flinkc_plan::{Diagnostic, Span};

use crate::api::{DataType, Over, Table};
use crate::sources::Origin;

/// An expression over the columns of a table. It is cheap to clone.
///
/// It has `+ - * / %`, and `& | !` for `AND`, `OR` and `NOT`. Rust's comparisons must give a `bool`, so these are the
/// methods [`eq`](Expr::eq), [`lt`](Expr::lt) and so on. Numbers, text and tuples convert to literals and rows.
#[derive(Clone)]
#[must_use]
pub struct Expr(pub(crate) Arc<Node>);

#[derive(Clone)]
pub(crate) struct Node {
    pub form: Form,
    pub operands: Vec<Expr>,
    pub origin: Origin,
    depth: usize,
    size: usize,
}

/// What an expression does with its operands.
#[derive(Clone)]
pub(crate) enum Form {
    Column(String),
    Literal(flinkc_plan::Expr),
    Null(DataType),
    Sql(String),
    /// A mistake, which is reported when a table meets it.
    Invalid(Box<Diagnostic>),
    /// A function or operator, by its name in upper case.
    Call(String),
    Given(Arc<UserFunction>),
    /// A condition, a result and another result.
    Choice,
    Cast(DataType, bool),
    Field(String),
    FieldAt(u64),
    /// Its operand as JSON text.
    Json,
    In(Table),
    Distinct,
    /// An aggregate, and the condition for a row to count.
    Filtered,
    Over(Box<Over>),
    /// `start`, `end` or `rowtime` of a group window.
    WindowProperty(&'static str),
    /// A number of rows, as a window's size or a frame's end. Without an operand it has no bound.
    Rows,
    /// A frame's end in a range that has no bound, or else is the current row's.
    RangeEnd(bool),
    Alias(Vec<String>),
    Sorted(Direction),

    // These stand for several expressions.
    Flatten,
    ColumnRange,
    /// The columns that the operands name, or all others.
    Columns(bool),
}

impl Expr {
    #[track_caller]
    pub(crate) fn new(form: Form, operands: impl IntoIterator<Item = Self>) -> Self {
        let operands = Vec::from_iter(operands);
        let inner = if let Form::Over(over) = &form { Vec::from_iter(over.expressions()) } else { Vec::new() };
        let parts = || operands.iter().chain(inner.iter().copied());
        let depth = parts().map(|part| part.0.depth).max().unwrap_or(0) + 1;
        let size = parts().map(|part| part.0.size).sum::<usize>() + 1;
        if depth > MAX_EXPRESSION_DEPTH || size > MAX_EXPRESSION_SIZE {
            let limits = format!("{MAX_EXPRESSION_DEPTH} operations in a chain, or {MAX_EXPRESSION_SIZE} in all");
            return Self::invalid(
                format!("this expression is over the limit of {limits}"),
                "compute a part of it in a column",
            );
        }
        Self(Arc::new(Node { form, operands, origin: Origin::here(), depth, size }))
    }

    #[track_caller]
    pub(crate) fn invalid(message: String, help: &str) -> Self {
        Self::new(Form::Invalid(Diagnostic::new(Span::default(), message).help(help).into()), [])
    }

    #[track_caller]
    pub(crate) fn call(name: &str, operands: impl IntoIterator<Item = Self>) -> Self {
        let (name, mut operands) = (name.to_uppercase(), Vec::from_iter(operands));
        // A long chain of either counts as one operation, as it does in SQL.
        if let ("AND" | "OR", Some(first)) = (&*name, operands.first().cloned())
            && first.is_call(&name)
        {
            operands.splice(..1, first.0.operands.iter().cloned());
        }
        Self::new(Form::Call(name), operands)
    }

    #[track_caller]
    fn wrap(&self, form: Form) -> Self {
        Self::new(form, [self.clone()])
    }

    pub(crate) fn is_call(&self, name: &str) -> bool {
        matches!(&self.0.form, Form::Call(own) if own == name)
    }

    pub(crate) fn as_column(&self) -> Option<&str> {
        if let Form::Column(name) = &self.0.form { Some(name) } else { None }
    }

    /// Its value, if it is a literal of an integer type.
    pub(crate) fn as_integer(&self) -> Option<i64> {
        let Form::Literal(literal) = &self.0.form else { return None };
        literal.as_value().filter(|value| value.ty.kind.is_integer()).map(|value| value.integer() as i64)
    }

    /// The expression under any alias, and the names of that.
    pub(crate) fn unaliased(&self) -> (&Self, &[String]) {
        if let Form::Alias(names) = &self.0.form { (self.0.operands[0].unaliased().0, names) } else { (self, &[]) }
    }

    /// The same expression, written at another place.
    pub(crate) fn written_at(mut self, origin: Origin) -> Self {
        Arc::make_mut(&mut self.0).origin = origin;
        self
    }
}

pub(crate) fn list(items: impl IntoIterator<Item: Into<Expr>>) -> Vec<Expr> {
    items.into_iter().map(Into::into).collect()
}

pub(crate) fn names(items: impl IntoIterator<Item: Into<String>>) -> Vec<String> {
    items.into_iter().map(Into::into).collect()
}

impl From<&Self> for Expr {
    fn from(expr: &Self) -> Self {
        expr.clone()
    }
}

macro_rules! operators {
    ($($Operator:ident $method:ident $name:literal)*) => {$(
        operators!(@right $Operator $method $name: Expr, &Expr);
        operators!(@left $Operator $method $name: i32, i64, f64);
    )*};
    (@right $Operator:ident $method:ident $name:literal: $($Left:ty),*) => {$(
        impl<T: Into<Expr>> ops::$Operator<T> for $Left {
            type Output = Expr;

            #[track_caller]
            fn $method(self, other: T) -> Expr {
                Expr::call($name, [self.clone(), other.into()])
            }
        }
    )*};
    (@left $Operator:ident $method:ident $name:literal: $($Left:ty),*) => {$(
        impl ops::$Operator<Expr> for $Left {
            type Output = Expr;

            #[track_caller]
            fn $method(self, other: Expr) -> Expr {
                Expr::call($name, [self.into(), other])
            }
        }
    )*};
    (@unary $Operator:ident $method:ident $name:literal: $($Operand:ty),*) => {$(
        impl ops::$Operator for $Operand {
            type Output = Expr;

            #[track_caller]
            fn $method(self) -> Expr {
                Expr::call($name, [self.clone()])
            }
        }
    )*};
}
operators!(Add add "+" Sub sub "-" Mul mul "*" Div div "/" Rem rem "%");
operators!(@right BitAnd bitand "AND": Expr, &Expr);
operators!(@right BitOr bitor "OR": Expr, &Expr);
operators!(@unary Neg neg "-": Expr, &Expr);
operators!(@unary Not not "NOT": Expr, &Expr);
