//! Constructors that work out the type and nullability of what they build.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;

use flinkc_core::row::Scalar;
use flinkc_core::value::Fixed;
use flinkc_core::{DataType, Kind};
use flinkc_functions::cast::can_give_null;

use super::{Call, Comparison, Expr, Node, Op};

impl Expr {
    /// A column of the input.
    pub fn column(index: usize, ty: DataType) -> Self {
        Self { ty, node: Node::Column(index) }
    }

    /// A constant, from its encoded form.
    pub fn literal(kind: Kind, encoded: &[u8]) -> Self {
        Self { ty: kind.not_null(), node: Node::Literal(Some(encoded.into())) }
    }

    /// A constant of fixed width.
    pub fn scalar(kind: Kind, value: impl Scalar) -> Self {
        Self::literal(kind, &Fixed::new(value))
    }

    /// NULL of a type.
    pub fn null(kind: Kind) -> Self {
        Self { ty: kind.nullable(), node: Node::Literal(None) }
    }

    /// `TRUE` or `FALSE`.
    pub fn boolean(value: bool) -> Self {
        Self::scalar(Kind::Boolean, value)
    }

    /// A string literal, whose type is `CHAR` of its length.
    pub fn text(text: &str) -> Self {
        Self::literal(Kind::Char(text.chars().count() as u32), text.as_bytes())
    }

    /// A call with a known type.
    pub fn call(op: Op, arguments: Vec<Self>, ty: DataType) -> Self {
        let size = arguments.iter().fold(1, |size, argument| argument.size().saturating_add(size));
        let volatile = match &op {
            Op::Builtin(function) => function.volatile,
            Op::User(function) => !function.is_deterministic,
            op => *op == Op::ProcessingTime,
        };
        let volatile = volatile || arguments.iter().any(Self::is_volatile);
        let digest = BuildHasherDefault::<DefaultHasher>::new().hash_one((&op, &arguments));
        Self { ty, node: Node::Call(Arc::new(Call { digest, op, arguments, size, volatile })) }
    }

    /// A call that is NULL only if an argument is.
    pub fn strict(op: Op, arguments: Vec<Self>, kind: Kind) -> Self {
        let nullable = arguments.iter().any(|argument| argument.ty.nullable);
        Self::call(op, arguments, kind.with_nullable(nullable))
    }

    /// `AND` of any number of conditions.
    pub fn and(conditions: impl IntoIterator<Item = Self>) -> Self {
        Self::connect(Op::And, conditions.into_iter().collect())
    }

    /// `OR` of any number of conditions.
    pub fn or(conditions: impl IntoIterator<Item = Self>) -> Self {
        Self::connect(Op::Or, conditions.into_iter().collect())
    }

    fn connect(op: Op, mut conditions: Vec<Self>) -> Self {
        match conditions.len() {
            0 => Self::boolean(op == Op::And),
            1 => conditions.remove(0),
            _ => Self::strict(op, conditions, Kind::Boolean),
        }
    }

    /// `NOT self`.
    #[must_use]
    pub fn negated(self) -> Self {
        Self::strict(Op::Not, vec![self], Kind::Boolean)
    }

    /// `self IS NULL`.
    #[must_use]
    pub fn is_null(self) -> Self {
        Self::call(Op::IsNull, vec![self], Kind::Boolean.not_null())
    }

    /// `self IS TRUE`.
    #[must_use]
    pub fn is_true(self) -> Self {
        Self::coalesce(vec![self, Self::boolean(false)])
    }

    /// A comparison of two operands that are already comparable.
    #[must_use]
    pub fn compare(self, comparison: Comparison, other: Self) -> Self {
        Self::strict(Op::Compare(comparison), vec![self, other], Kind::Boolean)
    }

    /// `self IS NOT DISTINCT FROM other`, of two operands that are already comparable.
    #[must_use]
    pub fn not_distinct(self, other: Self) -> Self {
        Self::call(Op::NotDistinct, vec![self, other], Kind::Boolean.not_null())
    }

    /// `COALESCE` of one or more values of one type.
    pub fn coalesce(values: Vec<Self>) -> Self {
        let ty = values[0].ty.with_nullable(values.iter().all(|value| value.ty.nullable));
        Self::call(Op::Coalesce, values, ty)
    }

    /// A searched `CASE` whose results have one type.
    pub fn case(branches: Vec<(Self, Self)>, otherwise: Self) -> Self {
        let ty = otherwise.ty.with_nullable(otherwise.ty.nullable || branches.iter().any(|(_, then)| then.ty.nullable));
        Self::call(Op::Case, branches.into_iter().flat_map(<[Self; 2]>::from).chain([otherwise]).collect(), ty)
    }

    /// The value as another type, to which it must be castable.
    #[must_use]
    pub fn cast(self, kind: &Kind) -> Self {
        if self.ty.kind == *kind {
            self
        } else if self.is_null_literal() || self.ty.kind == Kind::Null {
            Self::null(kind.clone())
        } else {
            let nullable = self.ty.nullable || can_give_null(&self.ty.kind, kind);
            Self::call(Op::Cast, vec![self], kind.clone().with_nullable(nullable))
        }
    }
}
