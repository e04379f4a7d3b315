//! Expressions of the IR, with constructors that leave out what is plainly constant.

use std::sync::Arc;

use flinkc_core::row::Scalar;
use flinkc_core::value::Fixed;

use super::{Comparison, Repr, Var};

/// A pure computation that cannot fail.
#[derive(Clone, Debug, PartialEq)]
pub enum Expr {
    /// A variable.
    Var(Var),
    /// A constant.
    Constant(Constant),
    /// The opposite of a `Bool`.
    Not(Box<Expr>),
    /// The negative of a number. Integers wrap.
    Negate(Box<Expr>),
    /// An operation on two values of one type.
    Binary(Binary, Box<[Expr; 2]>),
    /// Compares two values of one type: floats as IEEE 754 does, and slices byte by byte.
    Compare(Comparison, Box<[Expr; 2]>),
    /// A condition, the value if it holds, and the value if not.
    Select(Box<[Expr; 3]>),
    /// Rust's `as` between numbers. Floats convert only to and from `I32`, `I64` and each other.
    Convert(Repr, Box<Expr>),
    /// Whether the field at this position of a packed row is NULL.
    IsNull(Var, usize),
    /// The slot at this offset of a packed row. At offset 0 of an encoded scalar, that scalar.
    Load(Repr, Var, usize),
    /// The scalar in the entry's slot at this offset.
    Slot(Repr, usize),
    /// The encoded form of a scalar.
    Encode(Box<Expr>),
}

/// The operations of [`Expr::Binary`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binary {
    /// Of numbers. Integers wrap.
    Add,
    /// Of numbers. Integers wrap.
    Sub,
    /// Of numbers. Integers wrap.
    Mul,
    /// Of numbers other than `I128`. Integers wrap, and give 0 for a divisor of 0.
    Div,
    /// Of integers other than `I128`. It is 0 for a divisor of 0.
    Rem,
    /// Of integers, by a constant below their width.
    ShiftLeft,
    /// Of integers, by a constant below their width, keeping the sign.
    ShiftRight,
    /// Of `Bool`s.
    And,
    /// Of `Bool`s.
    Or,
}

/// A value in its encoded form, with its type.
#[derive(Clone, Debug, PartialEq)]
pub struct Constant(pub Repr, pub Arc<[u8]>);

impl Constant {
    /// The value of an integer or a `Bool`, or the bits of a float.
    pub fn bits(&self) -> i128 {
        let mut bytes = [if self.1.last().is_some_and(|byte| byte >> 7 == 1) { u8::MAX } else { 0 }; 16];
        bytes[..self.1.len()].copy_from_slice(&self.1);
        i128::from_le_bytes(bytes)
    }

    /// The value of a float.
    pub fn float(&self) -> f64 {
        if self.0 == Repr::F32 { f32::read(&self.1).into() } else { f64::read(&self.1) }
    }
}

impl Expr {
    /// `true` or `false`.
    pub fn boolean(value: bool) -> Self {
        Self::integer(Repr::Bool, value.into())
    }

    /// The low bits of `value`.
    pub fn integer(repr: Repr, value: i128) -> Self {
        Self::Constant(Constant(repr, value.to_le_bytes()[..repr.width()].into()))
    }

    /// The nearest float.
    pub fn float(repr: Repr, value: f64) -> Self {
        let encoded = if repr == Repr::F32 { Fixed::new(value as f32) } else { Fixed::new(value) };
        Self::Constant(Constant(repr, (*encoded).into()))
    }

    /// Zero, `false` or the empty slice.
    pub fn zero(repr: Repr) -> Self {
        if repr == Repr::Bytes { Self::Constant(Constant(repr, Arc::default())) } else { Self::integer(repr, 0) }
    }

    /// Its type.
    pub fn repr(&self) -> Repr {
        match self {
            Self::Var(Var(_, repr)) | Self::Constant(Constant(repr, _)) => *repr,
            Self::Convert(repr, _) | Self::Load(repr, ..) | Self::Slot(repr, _) => *repr,
            Self::Not(_) | Self::Compare(..) | Self::IsNull(..) => Repr::Bool,
            Self::Negate(operand) => operand.repr(),
            Self::Binary(_, operands) => operands[0].repr(),
            Self::Select(operands) => operands[1].repr(),
            Self::Encode(_) => Repr::Bytes,
        }
    }

    /// The expressions directly inside it.
    pub fn operands(&self) -> &[Self] {
        match self {
            Self::Var(_) | Self::Constant(_) | Self::IsNull(..) | Self::Load(..) | Self::Slot(..) => &[],
            Self::Not(one) | Self::Negate(one) | Self::Convert(_, one) | Self::Encode(one) => std::slice::from_ref(one),
            Self::Binary(_, two) | Self::Compare(_, two) => &two[..],
            Self::Select(three) => &three[..],
        }
    }

    /// The number of its nodes.
    pub fn size(&self) -> usize {
        1 + self.operands().iter().map(Self::size).sum::<usize>()
    }

    /// Its value, if it is a constant integer or `Bool`.
    pub fn as_integer(&self) -> Option<i128> {
        match self {
            Self::Constant(constant) if constant.0.is_integer() || constant.0 == Repr::Bool => Some(constant.bits()),
            _ => None,
        }
    }

    /// Whether it is the constant `false`.
    pub fn is_false(&self) -> bool {
        self.as_integer() == Some(0)
    }

    /// `self op other`.
    #[must_use]
    pub fn binary(self, op: Binary, other: Self) -> Self {
        match (op, self.as_integer(), other.as_integer()) {
            (Binary::And | Binary::Mul, _, Some(1)) | (Binary::Or, _, Some(0)) => self,
            (Binary::And, Some(0), _) | (Binary::Or, Some(1), _) => self,
            (Binary::And | Binary::Or, Some(_), _) | (Binary::And | Binary::Or, _, Some(_)) => other,
            (Binary::And | Binary::Or, ..) if self == other => self,
            _ => Self::Binary(op, Box::new([self, other])),
        }
    }

    /// `self && other`.
    #[must_use]
    pub fn and(self, other: Self) -> Self {
        self.binary(Binary::And, other)
    }

    /// `self || other`.
    #[must_use]
    pub fn or(self, other: Self) -> Self {
        self.binary(Binary::Or, other)
    }

    /// `self comparison other`.
    #[must_use]
    pub fn compare(self, comparison: Comparison, other: Self) -> Self {
        match (comparison, self.as_integer(), other.as_integer()) {
            (Comparison::Eq, Some(left), Some(right)) => Self::boolean(left == right),
            _ => Self::Compare(comparison, Box::new([self, other])),
        }
    }

    /// `if self { then } else { otherwise }`.
    #[must_use]
    pub fn select(self, then: Self, otherwise: Self) -> Self {
        match self.as_integer() {
            Some(0) => otherwise,
            Some(_) => then,
            None if then.repr() == Repr::Bool && then.is_false() => (!self).and(otherwise),
            None => Self::Select(Box::new([self, then, otherwise])),
        }
    }

    /// `self as repr`.
    #[must_use]
    pub fn convert(self, repr: Repr) -> Self {
        match self.as_integer() {
            _ if self.repr() == repr => self,
            Some(value) if repr.is_integer() => Self::integer(repr, value),
            _ => Self::Convert(repr, Box::new(self)),
        }
    }

    /// The encoded form of any value.
    #[must_use]
    pub fn encode(self) -> Self {
        match self {
            Self::Constant(Constant(_, bytes)) => Self::Constant(Constant(Repr::Bytes, bytes)),
            _ if self.repr() == Repr::Bytes => self,
            _ => Self::Encode(Box::new(self)),
        }
    }
}

impl std::ops::Not for Expr {
    type Output = Self;

    fn not(self) -> Self {
        match (self.as_integer(), self) {
            (Some(value), _) => Self::boolean(value == 0),
            (_, Self::Not(operand)) => *operand,
            (_, other) => Self::Not(Box::new(other)),
        }
    }
}

impl From<Var> for Expr {
    fn from(var: Var) -> Self {
        Self::Var(var)
    }
}
