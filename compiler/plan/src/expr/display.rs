//! Expressions as SQL, for plans and error messages.

use std::fmt::{self, Display};

use flinkc_core::Kind;
use flinkc_core::error::quoted;
use flinkc_core::types::Zone;
use flinkc_core::value::BytesAs;

use super::{Arithmetic, Comparison, Expr, Node, Op};
use crate::Column;

impl Comparison {
    /// The operator in SQL.
    pub fn symbol(self) -> &'static str {
        ["=", "<>", "<", "<=", ">", ">="][self as usize]
    }
}

impl Arithmetic {
    /// The operator in SQL.
    pub fn symbol(self) -> &'static str {
        ["+", "-", "*", "/", "%"][self as usize]
    }
}

impl Expr {
    /// The expression in SQL, with the names of its input's columns. What is very long or deep is cut short.
    pub fn display<'a>(&'a self, input: &'a [Column]) -> impl Display + 'a {
        Sql { expr: self, input, depth: 0 }
    }
}

#[derive(Clone, Copy)]
struct Sql<'a> {
    expr: &'a Expr,
    input: &'a [Column],
    depth: usize,
}

const DEEPEST: usize = 8;
const LONGEST_LIST: usize = 20;

impl<'a> Sql<'a> {
    fn argument(self, index: usize) -> Self {
        Self { expr: &self.expr.arguments()[index], depth: self.depth + 1, ..self }
    }

    /// An argument, in parentheses if it is written with an operator.
    fn operand(self, index: usize) -> impl Display + 'a {
        let operand = self.argument(index);
        let is_loose =
            operand.infix().is_some() || matches!(operand.expr.as_call(), Some((Op::Not | Op::IsNull | Op::In, _)));
        let is_loose =
            is_loose && !matches!(self.infix(), Some("AND" | "OR")) || matches!(operand.infix(), Some("AND" | "OR"));
        fmt::from_fn(move |f| if is_loose { write!(f, "({operand})") } else { operand.fmt(f) })
    }

    fn infix(self) -> Option<&'static str> {
        match self.expr.as_call()? {
            (Op::And, _) => Some("AND"),
            (Op::Or, _) => Some("OR"),
            (Op::NotDistinct, _) => Some("IS NOT DISTINCT FROM"),
            (Op::Compare(comparison), _) => Some(comparison.symbol()),
            (Op::Arithmetic(arithmetic), _) => Some(arithmetic.symbol()),
            (Op::Builtin(function), [_, _]) => {
                Some(function.name()).filter(|name| !name.starts_with(char::is_alphabetic))
            }
            _ => None,
        }
    }

    fn list<D: Display>(self, from: usize, separator: String, item: impl Fn(usize) -> D + 'a) -> impl Display + 'a {
        let count = self.expr.arguments().len();
        fmt::from_fn(move |f| {
            for index in from..count.min(LONGEST_LIST) {
                write!(f, "{}{}", if index > from { &separator } else { "" }, item(index))?;
            }
            if count > LONGEST_LIST { write!(f, "{separator}...") } else { Ok(()) }
        })
    }

    fn arguments(self, from: usize) -> impl Display + 'a {
        self.list(from, ", ".into(), move |index| self.argument(index))
    }

    fn call(self, f: &mut fmt::Formatter<'_>, op: &Op) -> fmt::Result {
        if let Some(symbol) = self.infix() {
            return self.list(0, format!(" {symbol} "), move |index| self.operand(index)).fmt(f);
        }
        match op {
            Op::Not => write!(f, "NOT {}", self.operand(0)),
            Op::Negate => write!(f, "-{}", self.operand(0)),
            Op::IsNull => write!(f, "{} IS NULL", self.operand(0)),
            Op::In => write!(f, "{} IN ({})", self.operand(0), self.arguments(1)),
            Op::Cast => write!(f, "CAST({} AS {})", self.argument(0), self.expr.ty.kind),
            Op::TryCast => write!(f, "TRY_CAST({} AS {})", self.argument(0), self.expr.ty.kind),
            Op::Field(index) => match &self.expr.arguments()[0].ty.kind {
                Kind::Row(row) => write!(f, "{}.{}", self.operand(0), row.fields()[*index].name),
                _ => write!(f, "{}.{index}", self.operand(0)),
            },
            Op::Case => {
                let last = self.expr.arguments().len() - 1;
                let word = move |index| if index == last { "ELSE" } else { ["WHEN", "THEN"][index % 2] };
                let part = move |index| format!("{} {}", word(index), self.argument(index));
                write!(f, "CASE {} END", self.list(0, " ".into(), part))
            }
            Op::User(function) => write!(f, "{}({})", function.name, self.arguments(0)),
            Op::Coalesce => write!(f, "COALESCE({})", self.arguments(0)),
            Op::RequireNotNull(_) => write!(f, "REQUIRE_NOT_NULL({})", self.arguments(0)),
            Op::ProcessingTime => f.write_str("PROCTIME()"),
            Op::Builtin(function) => write!(f, "{}({})", function.name(), self.arguments(0)),
            Op::Outer(id, column) => write!(f, "$outer{id}.{column}"),
            Op::And | Op::Or | Op::NotDistinct | Op::Compare(_) | Op::Arithmetic(_) => {
                unreachable!("written above, as infix")
            }
        }
    }
}

impl Display for Sql<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.expr.node, self.expr.as_value()) {
            (Node::Column(index), _) => f.write_str(&self.input[*index].name),
            (Node::Call(_), _) if self.depth >= DEEPEST => f.write_str("..."),
            (Node::Call(call), _) => self.call(f, &call.op),
            (Node::Literal(_), None) => f.write_str("NULL"),
            (Node::Literal(_), Some(value)) => {
                let (zone, kind) = (Zone::UTC, &value.ty.kind);
                let text = value.display(&zone, BytesAs::Hex).to_string();
                let is_bare = kind.is_numeric() || kind.is_binary() || *kind == Kind::Boolean;
                f.write_str(&if is_bare { text } else { quoted(text) })
            }
        }
    }
}
