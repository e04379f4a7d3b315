//! The interpreter's values. Numbers are computed at their widest, and then converted to their type.

use std::cmp::Ordering;

use flinkc_core::Context;
use flinkc_core::row::Scalar;
use flinkc_functions::declaration::Register;

use crate::ir::{Binary, Comparison, Repr};

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Datum<'a> {
    /// Also a `Bool`.
    Integer(i128),
    Float(f64),
    Bytes(&'a [u8]),
}

impl From<bool> for Datum<'_> {
    fn from(value: bool) -> Self {
        Self::Integer(value.into())
    }
}

impl<'a> Datum<'a> {
    pub fn decode(repr: Repr, bytes: &'a [u8]) -> Self {
        match repr {
            Repr::Bytes => Self::Bytes(bytes),
            Repr::F32 => Self::Float(f32::read(bytes).into()),
            Repr::F64 => Self::Float(f64::read(bytes)),
            _ => Self::Integer(bytes[..repr.width()].iter().rfold(0, |high, &byte| high << 8 | i128::from(byte)))
                .convert(repr),
        }
    }

    pub fn encode(self, repr: Repr, cx: &'a Context) -> &'a [u8] {
        match self {
            Self::Bytes(bytes) => bytes,
            Self::Float(value) if repr == Repr::F32 => cx.encode(value as f32),
            Self::Float(value) => cx.encode(value),
            Self::Integer(value) => &cx.encode(value)[..repr.width()],
        }
    }

    pub fn from_register(register: Register<'a>, repr: Repr) -> Self {
        match repr {
            Repr::Bytes => Self::Bytes(register.get()),
            Repr::F32 => Self::Float(register.get::<f32>().into()),
            Repr::F64 => Self::Float(register.get()),
            _ => Self::Integer(register.get()).convert(repr),
        }
    }

    pub fn to_register(self, repr: Repr) -> Register<'a> {
        match self {
            Self::Bytes(bytes) => Register::new(bytes),
            Self::Float(value) if repr == Repr::F32 => Register::new(value as f32),
            Self::Float(value) => Register::new(value),
            Self::Integer(value) => Register::new(value),
        }
    }

    pub fn integer(self) -> i128 {
        let Self::Integer(value) = self else { unreachable!("the verifier checks types") };
        value
    }

    pub fn bytes(self) -> &'a [u8] {
        let Self::Bytes(bytes) = self else { unreachable!("the verifier checks types") };
        bytes
    }

    pub fn convert(self, repr: Repr) -> Self {
        match (self, repr) {
            (Self::Integer(value), Repr::F32) => Self::Float((value as f32).into()),
            (Self::Integer(value), Repr::F64) => Self::Float(value as f64),
            (Self::Integer(value), _) => {
                let unused_bits = 128 - 8 * repr.width();
                Self::Integer(value << unused_bits >> unused_bits)
            }
            (Self::Float(value), Repr::F32) => Self::Float((value as f32).into()),
            (Self::Float(value), Repr::I32) => Self::Integer((value as i32).into()),
            (Self::Float(value), Repr::I64) => Self::Integer((value as i64).into()),
            _ => self,
        }
    }

    pub fn negate(self) -> Self {
        if let Self::Float(value) = self { Self::Float(-value) } else { Self::Integer(self.integer().wrapping_neg()) }
    }

    /// For `F32` this rounds twice, which for these four operations gives the same result as rounding once.
    pub fn binary(self, op: Binary, other: Self) -> Self {
        if let (Self::Float(left), Self::Float(right)) = (self, other) {
            return Self::Float(match op {
                Binary::Add => left + right,
                Binary::Sub => left - right,
                Binary::Mul => left * right,
                _ => left / right,
            });
        }
        let (left, right) = (self.integer(), other.integer());
        Self::Integer(match op {
            Binary::Add => left.wrapping_add(right),
            Binary::Sub => left.wrapping_sub(right),
            Binary::Mul => left.wrapping_mul(right),
            Binary::Div => left.checked_div(right).unwrap_or(0),
            Binary::Rem => left.checked_rem(right).unwrap_or(0),
            Binary::ShiftLeft => left << right,
            Binary::ShiftRight => left >> right,
            Binary::And => left & right,
            Binary::Or => left | right,
        })
    }

    pub fn compare(self, comparison: Comparison, other: Self) -> bool {
        let order = self.partial_cmp(&other);
        match comparison {
            Comparison::Eq => order.is_some_and(Ordering::is_eq),
            Comparison::Ne => order.is_none_or(Ordering::is_ne),
            Comparison::Lt => order.is_some_and(Ordering::is_lt),
            Comparison::Le => order.is_some_and(Ordering::is_le),
            Comparison::Gt => order.is_some_and(Ordering::is_gt),
            Comparison::Ge => order.is_some_and(Ordering::is_ge),
        }
    }
}
