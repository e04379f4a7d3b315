//! Typed scalar expressions. Every coercion is an explicit cast.

mod build;
mod display;

use std::collections::BTreeSet;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use flinkc_core::{DataType, Kind, Value};
use flinkc_functions::declaration::Function;

use crate::catalog::UserFunction;

/// An expression over the columns of one row. It is cheap to clone.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Expr {
    /// The type of its value.
    pub ty: DataType,
    /// How the value comes about.
    pub node: Node,
}

/// The top of an expression.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    /// A column of the input, by position. A join's input is its left row followed by its right row.
    Column(usize),
    /// A constant in its encoded form, or NULL.
    Literal(Option<Arc<[u8]>>),
    /// An operation on other expressions.
    Call(Arc<Call>),
}

/// An operation with its arguments.
#[derive(Debug, PartialEq, Eq)]
pub struct Call {
    /// The hash of the rest, so that hashing or telling apart deep expressions takes one step.
    digest: u64,
    /// The operation.
    pub op: Op,
    /// Its arguments.
    pub arguments: Vec<Expr>,
    size: usize,
    volatile: bool,
}

impl Hash for Call {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.digest);
    }
}

/// What a call does. The variants are those that steer evaluation or compile to instructions.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// Three-valued, over any number of arguments, from left to right.
    And,
    /// Like `And`.
    Or,
    /// Three-valued.
    Not,
    /// Never NULL itself.
    IsNull,
    /// Of two values that are stored alike, or of two decimals.
    Compare(Comparison),
    /// `IS NOT DISTINCT FROM`, of what `Compare` takes. Never NULL itself.
    NotDistinct,
    /// Of two numbers of the result's type, or of two decimals.
    Arithmetic(Arithmetic),
    /// Of a number.
    Negate,
    /// Pairs of a condition and a result, then the result if none holds.
    Case,
    /// The first argument that is not NULL.
    Coalesce,
    /// Whether the first argument equals any of the others, which are stored as it is. Rows go field by field.
    In,
    /// To the expression's type.
    Cast,
    /// Like `Cast`, with NULL in place of an error.
    TryCast,
    /// A field of a `ROW`, by position.
    Field(usize),
    /// The argument, or this error if it is NULL.
    RequireNotNull(Arc<Failure>),
    /// `PROCTIME()`.
    ProcessingTime,
    /// The number of an enclosing [`crate::Relation::Correlate`], and a column of its left row.
    Outer(usize, usize),
    /// A declared function.
    Builtin(&'static Function),
    /// A scalar or table function that the user wrote.
    User(Arc<UserFunction>),
}

/// The text of an error that a kernel raises.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Failure {
    /// What went wrong.
    pub message: String,
    /// What to do about it.
    pub help: String,
}

impl Failure {
    /// The error to raise.
    pub fn to_error(&self) -> flinkc_core::Error {
        flinkc_core::Error::new(&self.message).with_help(&self.help)
    }
}

/// `=`, `<>`, `<`, `<=`, `>` or `>=`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "named as in Rust")]
pub enum Comparison {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

/// `+`, `-`, `*`, `/` or `%`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "named as in Rust")]
pub enum Arithmetic {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
}

impl Expr {
    /// The operation and arguments, if this is a call.
    pub fn as_call(&self) -> Option<(&Op, &[Expr])> {
        if let Node::Call(call) = &self.node { Some((&call.op, &call.arguments)) } else { None }
    }

    /// The function and its arguments, if it is a call of a user's function.
    pub fn as_user_call(&self) -> Option<(&Arc<UserFunction>, &[Expr])> {
        if let (Op::User(function), arguments) = self.as_call()? { Some((function, arguments)) } else { None }
    }

    /// The position, if this is a column.
    pub fn as_column(&self) -> Option<usize> {
        if let Node::Column(index) = self.node { Some(index) } else { None }
    }

    /// The position, if this is a column, or a cast of one that changes no value.
    pub fn widened_column(&self) -> Option<usize> {
        let Some((Op::Cast, [operand])) = self.as_call() else { return self.as_column() };
        let is_wider = match (&operand.ty.kind, &self.ty.kind) {
            (Kind::Varchar(from), Kind::Varchar(to)) => from <= to,
            (Kind::Timestamp(from), Kind::Timestamp(to)) | (Kind::TimestampLtz(from), Kind::TimestampLtz(to)) => {
                from <= to
            }
            (from, to) if from.is_integer() && to.is_integer() => from.repr().width() <= to.repr().width(),
            (from, to @ Kind::Decimal(..)) => from
                .exact_digits()
                .zip(to.exact_digits())
                .is_some_and(|(from, to)| from.1 <= to.1 && from.0 - from.1 <= to.0 - to.1),
            _ => false,
        };
        operand.widened_column().filter(|_| is_wider)
    }

    /// The value, if this is a literal other than NULL.
    pub fn as_value(&self) -> Option<Value<'_>> {
        if let Node::Literal(Some(bytes)) = &self.node { Some(Value::new(&self.ty, bytes)) } else { None }
    }

    /// The value, if this is `TRUE` or `FALSE`.
    pub fn as_boolean(&self) -> Option<bool> {
        self.as_value().filter(|value| value.ty.kind == flinkc_core::Kind::Boolean).map(Value::boolean)
    }

    /// Whether this is a literal, NULL included.
    pub fn is_literal(&self) -> bool {
        matches!(self.node, Node::Literal(_))
    }

    /// Whether this is the literal NULL, of any type.
    pub fn is_null_literal(&self) -> bool {
        matches!(self.node, Node::Literal(None))
    }

    /// The arguments of a call, and otherwise nothing.
    pub fn arguments(&self) -> &[Expr] {
        self.as_call().map_or(&[], |(_, arguments)| arguments)
    }

    /// The number of nodes, counting a shared one at each use.
    pub fn size(&self) -> usize {
        if let Node::Call(call) = &self.node { call.size } else { 1 }
    }

    /// Whether two evaluations on one row can differ. Such an expression is never moved, copied or shared.
    pub fn is_volatile(&self) -> bool {
        matches!(&self.node, Node::Call(call) if call.volatile)
    }

    /// Whether some row could make it raise an error. When in doubt, it could.
    pub fn can_fail(&self) -> bool {
        let Some((op, arguments)) = self.as_call() else { return false };
        let fails_itself = match op {
            Op::Arithmetic(Arithmetic::Div | Arithmetic::Rem) => {
                !self.ty.kind.is_float() && arguments[1].as_value().is_none_or(|divisor| divisor.integer() == 0)
            }
            Op::Cast => !self.ty.kind.is_text() && arguments[0].ty.kind.contains(&flinkc_core::Kind::is_text),
            Op::RequireNotNull(_) | Op::User(_) => true,
            Op::Builtin(function) => function.abi.can_fail_with(|at| arguments.get(at).is_none_or(Self::is_literal)),
            _ => false,
        };
        fails_itself || arguments.iter().any(Self::can_fail)
    }

    /// Calls `visit` on this expression and everything in it, parents first.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        visit(self);
        self.arguments().iter().for_each(|argument| argument.walk(visit));
    }

    /// The input columns that it reads.
    pub fn columns(&self) -> BTreeSet<usize> {
        let mut columns = BTreeSet::new();
        self.walk(&mut |expr| columns.extend(expr.as_column()));
        columns
    }

    /// The same operation on other arguments.
    #[must_use]
    pub fn map_arguments(&self, map: impl FnMut(&Expr) -> Expr) -> Self {
        match self.as_call() {
            Some((op, arguments)) => Self::call(op.clone(), arguments.iter().map(map).collect(), self.ty.clone()),
            None => self.clone(),
        }
    }

    /// Replaces each column with an expression.
    #[must_use]
    pub fn substitute(&self, replace: &impl Fn(usize, &DataType) -> Expr) -> Self {
        match self.node {
            Node::Column(index) => replace(index, &self.ty),
            _ => self.map_arguments(|argument| argument.substitute(replace)),
        }
    }

    /// The same expression over an input whose columns have moved.
    #[must_use]
    pub fn renumber(&self, position: impl Fn(usize) -> usize) -> Self {
        self.substitute(&|index, ty| Self::column(position(index), ty.clone()))
    }

    /// The conditions that `AND` joins. `TRUE` has none.
    pub fn conjuncts(&self) -> Vec<Expr> {
        match self.as_call() {
            Some((Op::And, arguments)) => arguments.iter().flat_map(Self::conjuncts).collect(),
            _ if self.as_boolean() == Some(true) => Vec::new(),
            _ => vec![self.clone()],
        }
    }
}
