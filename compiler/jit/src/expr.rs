//! Expressions of the IR as Cranelift instructions.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{F32, F64, I8, I16, I32, I64, I128};
use cranelift_codegen::ir::{InstBuilder, MemFlagsData, Type, Value};
use flinkc_kernel::ir::{Binary, Comparison, Constant, Expr, Repr, Var};

use crate::frame;
use crate::translate::{MEMORY, Translator};

/// The Cranelift values that hold one value of the IR.
#[derive(Clone, Copy)]
pub enum Words {
    Scalar(Value),
    /// An address and a length.
    Slice(Value, Value),
}

impl Words {
    pub fn iter(self) -> impl Iterator<Item = Value> {
        match self {
            Self::Scalar(value) => [Some(value), None],
            Self::Slice(address, length) => [Some(address), Some(length)],
        }
        .into_iter()
        .flatten()
    }
}

impl From<&[Value]> for Words {
    fn from(words: &[Value]) -> Self {
        if let &[address, length] = words { Self::Slice(address, length) } else { Self::Scalar(words[0]) }
    }
}

pub fn word_types(repr: Repr) -> &'static [Type] {
    match repr {
        Repr::Bool | Repr::I8 => &[I8],
        Repr::I16 => &[I16],
        Repr::I32 => &[I32],
        Repr::I64 => &[I64],
        Repr::I128 => &[I128],
        Repr::F32 => &[F32],
        Repr::F64 => &[F64],
        Repr::Bytes => &[I64, I64],
    }
}

impl Translator<'_> {
    pub fn expr(&mut self, expr: &Expr) -> Words {
        let ty = word_types(expr.repr())[0];
        Words::Scalar(match expr {
            Expr::Var(var) => return self.var(*var),
            Expr::Constant(Constant(Repr::Bytes, bytes)) => {
                return Words::Slice(self.word(bytes.as_ptr().expose_provenance()), self.word(bytes.len()));
            }
            Expr::Constant(constant) => self.constant(ty, constant.bits()),
            Expr::Not(operand) => {
                let operand = self.scalar(operand);
                self.builder.ins().bxor_imm_u(operand, 1)
            }
            Expr::Negate(operand) => {
                let operand = self.scalar(operand);
                if ty.is_float() { self.builder.ins().fneg(operand) } else { self.builder.ins().ineg(operand) }
            }
            Expr::Binary(op, operands) => self.binary(*op, ty, &operands[0], &operands[1]),
            Expr::Compare(comparison, operands) => self.compare(*comparison, &operands[0], &operands[1]),
            Expr::Select(operands) => {
                let (condition, then, otherwise) =
                    (self.scalar(&operands[0]), self.expr(&operands[1]), self.expr(&operands[2]));
                let words: Vec<_> = then
                    .iter()
                    .zip(otherwise.iter())
                    .map(|(then, otherwise)| self.select(ty, condition, then, otherwise))
                    .collect();
                return words[..].into();
            }
            Expr::Convert(_, operand) => self.convert(operand, ty),
            Expr::IsNull(row, index) => {
                let row = self.address(*row);
                let byte = self.builder.ins().load(I8, MEMORY, row, (index / 8) as i32);
                let shifted = self.builder.ins().ushr_imm_u(byte, (index % 8) as i64);
                self.builder.ins().band_imm_u(shifted, 1)
            }
            Expr::Load(Repr::Bytes, row, offset) => {
                let row = self.address(*row);
                let [start, length] =
                    [0, 4].map(|part| self.builder.ins().uload32(MEMORY, row, (offset + part) as i32));
                return Words::Slice(self.builder.ins().iadd(row, start), length);
            }
            Expr::Load(_, row, offset) => {
                let row = self.address(*row);
                self.builder.ins().load(ty, MEMORY, row, *offset as i32)
            }
            Expr::Slot(_, at) => {
                let slots = self.slots();
                self.builder.ins().load(ty, MEMORY, slots, *at as i32)
            }
            Expr::Encode(operand) => {
                let width = operand.repr().width();
                let (value, memory) = (self.scalar(operand), self.stack_memory(width));
                self.builder.ins().store(MEMORY, value, memory, 0);
                return Words::Slice(memory, self.word(width));
            }
        })
    }

    pub fn scalar(&mut self, expr: &Expr) -> Value {
        let (Words::Scalar(value) | Words::Slice(value, _)) = self.expr(expr);
        value
    }

    /// The low and high word of a register that holds the value.
    pub fn register_words(&mut self, expr: &Expr) -> (Value, Value) {
        let ty = word_types(expr.repr())[0];
        match self.expr(expr) {
            Words::Slice(address, length) => (address, length),
            Words::Scalar(value) if ty == I128 => self.builder.ins().isplit(value),
            Words::Scalar(value) => {
                let bits = if ty.is_float() {
                    self.builder.ins().bitcast(ty.as_int(), MemFlagsData::new(), value)
                } else {
                    value
                };
                (if ty.bits() < 64 { self.builder.ins().uextend(I64, bits) } else { bits }, self.word(0))
            }
        }
    }

    fn address(&mut self, row: Var) -> Value {
        let (Words::Slice(address, _) | Words::Scalar(address)) = self.var(row);
        address
    }

    fn constant(&mut self, ty: Type, bits: i128) -> Value {
        match ty {
            F32 => self.builder.ins().f32const(f32::from_bits(bits as u32)),
            F64 => self.builder.ins().f64const(f64::from_bits(bits as u64)),
            I128 => {
                let (low, high) = (self.word(bits as usize), self.word((bits >> 64) as usize));
                self.builder.ins().iconcat(low, high)
            }
            _ => self.builder.ins().iconst(ty, bits as i64),
        }
    }

    /// Cranelift rewrites a `select` of two `i128` to a `smin` that it cannot compile, so the halves are chosen apart.
    fn select(&mut self, ty: Type, condition: Value, then: Value, otherwise: Value) -> Value {
        if ty != I128 {
            return self.builder.ins().select(condition, then, otherwise);
        }
        let (then, otherwise) = (self.builder.ins().isplit(then), self.builder.ins().isplit(otherwise));
        let low = self.builder.ins().select(condition, then.0, otherwise.0);
        let high = self.builder.ins().select(condition, then.1, otherwise.1);
        self.builder.ins().iconcat(low, high)
    }

    fn binary(&mut self, op: Binary, ty: Type, left: &Expr, right: &Expr) -> Value {
        let (constant, left, right) = (right.as_integer(), self.scalar(left), self.scalar(right));
        let instruction = self.builder.ins();
        match (op, ty.is_float()) {
            (Binary::Add, true) => instruction.fadd(left, right),
            (Binary::Sub, true) => instruction.fsub(left, right),
            (Binary::Mul, true) => instruction.fmul(left, right),
            (Binary::Div, true) => instruction.fdiv(left, right),
            (Binary::Add, _) => instruction.iadd(left, right),
            (Binary::Sub, _) => instruction.isub(left, right),
            (Binary::Mul, _) => instruction.imul(left, right),
            (Binary::Div, _) if constant > Some(0) => instruction.sdiv(left, right),
            (Binary::Rem, _) if constant > Some(0) => instruction.srem(left, right),
            (Binary::Div | Binary::Rem, _) => self.divide(op, ty, left, right),
            (Binary::ShiftLeft | Binary::ShiftRight, _) => {
                let bits = self.word(constant.unwrap_or(0) as usize);
                if op == Binary::ShiftLeft {
                    self.builder.ins().ishl(left, bits)
                } else {
                    self.builder.ins().sshr(left, bits)
                }
            }
            (Binary::And, _) => instruction.band(left, right),
            (Binary::Or, _) => instruction.bor(left, right),
        }
    }

    /// The processor traps on a divisor of 0 or -1. For both, the quotient is the product and the remainder is 0.
    fn divide(&mut self, op: Binary, ty: Type, left: Value, right: Value) -> Value {
        let (successor, one) = (self.builder.ins().iadd_imm_u(right, 1), self.constant(ty, 1));
        let would_trap = self.builder.ins().icmp(IntCC::UnsignedLessThanOrEqual, successor, one);
        let divisor = self.builder.ins().select(would_trap, one, right);
        if op == Binary::Rem {
            return self.builder.ins().srem(left, divisor);
        }
        let (product, quotient) = (self.builder.ins().imul(left, right), self.builder.ins().sdiv(left, divisor));
        self.builder.ins().select(would_trap, product, quotient)
    }

    fn compare(&mut self, comparison: Comparison, left: &Expr, right: &Expr) -> Value {
        let (integer, float) = match comparison {
            Comparison::Eq => (IntCC::Equal, FloatCC::Equal),
            Comparison::Ne => (IntCC::NotEqual, FloatCC::NotEqual),
            Comparison::Lt => (IntCC::SignedLessThan, FloatCC::LessThan),
            Comparison::Le => (IntCC::SignedLessThanOrEqual, FloatCC::LessThanOrEqual),
            Comparison::Gt => (IntCC::SignedGreaterThan, FloatCC::GreaterThan),
            Comparison::Ge => (IntCC::SignedGreaterThanOrEqual, FloatCC::GreaterThanOrEqual),
        };
        let words: Vec<Value> = self.expr(left).iter().chain(self.expr(right).iter()).collect();
        match words[..] {
            [a, b] if left.repr().is_float() => self.builder.ins().fcmp(float, a, b),
            [a, b] => self.builder.ins().icmp(integer, a, b),
            _ => {
                let order = self.order_of_slices(&words, matches!(comparison, Comparison::Eq | Comparison::Ne));
                self.builder.ins().icmp_imm_s(integer, order, 0)
            }
        }
    }

    /// If only equality matters, slices of different lengths need no call.
    fn order_of_slices(&mut self, words: &[Value], only_equality: bool) -> Value {
        if !only_equality {
            return self.callback(frame::compare as *const (), words);
        }
        let (order, unequal, after) = (self.builder.declare_var(I64), self.word(1), self.builder.create_block());
        self.builder.def_var(order, unequal);
        let same_length = self.builder.ins().icmp(IntCC::Equal, words[1], words[3]);
        self.go_on_if(same_length, after);
        let compared = self.callback(frame::compare as *const (), words);
        self.builder.def_var(order, compared);
        self.enter(after);
        self.builder.use_var(order)
    }

    fn convert(&mut self, operand: &Expr, to: Type) -> Value {
        let (from, value) = (word_types(operand.repr())[0], self.scalar(operand));
        let instruction = self.builder.ins();
        match (from.is_float(), to.is_float(), from.bits() < to.bits()) {
            _ if from == to => value,
            (false, false, true) => instruction.sextend(to, value),
            (false, false, false) => instruction.ireduce(to, value),
            (false, true, _) => instruction.fcvt_from_sint(to, value),
            (true, false, _) => instruction.fcvt_to_sint_sat(to, value),
            (true, true, true) => instruction.fpromote(to, value),
            (true, true, false) => instruction.fdemote(to, value),
        }
    }
}
