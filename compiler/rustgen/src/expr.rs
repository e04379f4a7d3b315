//! Expressions of the IR as Rust, with no more parentheses than they need.

use flinkc_kernel::ir::{Binary, Comparison, Constant, Expr, Repr};
use proc_macro2::{Ident, Literal, TokenStream};
use quote::{format_ident, quote};

use crate::literal::ToRust;

/// How tightly an expression holds together, loosest first.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Precedence {
    /// `if`, and `as`, which cannot stand before `<`.
    Loose,
    Or,
    And,
    Compare,
    Shift,
    Sum,
    Product,
    Prefix,
    Atom,
}

/// Writes the expressions of one kernel.
pub struct Expressions {
    /// The name of each variable.
    pub variables: Vec<Ident>,
}

impl Expressions {
    pub fn write(&self, expr: &Expr) -> TokenStream {
        self.ranked(expr).0
    }

    /// The expression in a form that a method can be called on.
    pub fn atom(&self, expr: &Expr) -> TokenStream {
        self.at_least(Precedence::Atom, expr)
    }

    fn at_least(&self, needed: Precedence, expr: &Expr) -> TokenStream {
        let (code, precedence) = self.ranked(expr);
        if precedence >= needed { code } else { quote!((#code)) }
    }

    fn ranked(&self, expr: &Expr) -> (TokenStream, Precedence) {
        use Precedence::*;
        let ty = scalar_type(expr.repr());
        match expr {
            Expr::Var(var) => (self.variables[var.0].to_rust(), Atom),
            Expr::Constant(value) => constant(value),
            Expr::Not(operand) => prefixed(quote!(!), self.at_least(Prefix, operand)),
            Expr::Negate(operand) if expr.repr().is_float() => prefixed(quote!(-), self.atom(operand)),
            Expr::Negate(operand) => method(self.atom(operand), quote!(wrapping_neg())),
            Expr::Binary(op, operands) => self.binary(*op, &operands[0], &operands[1]),
            Expr::Compare(comparison, operands) => {
                let [left, right] = operands.each_ref().map(|operand| self.at_least(Sum, operand));
                let symbol = comparison_symbol(*comparison);
                (quote!(#left #symbol #right), Compare)
            }
            Expr::Select(operands) => {
                let (condition, then, otherwise) =
                    (self.at_least(Or, &operands[0]), self.write(&operands[1]), self.write(&operands[2]));
                (quote!(if #condition { #then } else { #otherwise }), Loose)
            }
            Expr::Convert(_, operand) => {
                let operand = self.at_least(Prefix, operand);
                (quote!(#operand as #ty), Loose)
            }
            Expr::IsNull(row, index) => {
                let (row, index) = (&self.variables[row.0], index.to_rust());
                (quote!(row::is_null(#row, #index)), Atom)
            }
            Expr::Load(repr, row, offset) => {
                let (row, offset) = (&self.variables[row.0], offset.to_rust());
                (
                    if *repr == Repr::Bytes {
                        quote!(row::bytes(#row, #offset))
                    } else {
                        quote!(row::get::<#ty>(#row, #offset))
                    },
                    Atom,
                )
            }
            Expr::Slot(_, offset) => {
                let offset = offset.to_rust();
                (quote!(entry.get::<#ty>(#offset)), Atom)
            }
            Expr::Encode(operand) => {
                let operand = self.write(operand);
                (quote!(cx.encode(#operand)), Atom)
            }
        }
    }

    fn binary(&self, op: Binary, left: &Expr, right: &Expr) -> (TokenStream, Precedence) {
        use Precedence::*;
        let (symbol, precedence, tighter, name) = match op {
            Binary::Or => (quote!(||), Or, And, None),
            Binary::And => (quote!(&&), And, Compare, None),
            Binary::ShiftLeft => (quote!(<<), Shift, Sum, None),
            Binary::ShiftRight => (quote!(>>), Shift, Sum, None),
            Binary::Add => (quote!(+), Sum, Product, Some("add")),
            Binary::Sub => (quote!(-), Sum, Product, Some("sub")),
            Binary::Mul => (quote!(*), Product, Prefix, Some("mul")),
            Binary::Div => (quote!(/), Product, Prefix, Some("div")),
            Binary::Rem => (quote!(%), Product, Prefix, Some("rem")),
        };
        let Some(name) = name.filter(|_| left.repr().is_integer()) else {
            let (left, right) = (self.at_least(precedence, left), self.at_least(tighter, right));
            return (quote!(#left #symbol #right), precedence);
        };
        let (name, argument) = (format_ident!("wrapping_{name}"), self.write(right));
        let (wrapping, _) = method(self.atom(left), quote!(#name(#argument)));
        if matches!(op, Binary::Div | Binary::Rem) && right.as_integer().is_none_or(|divisor| divisor == 0) {
            let (divisor, zero) = (self.at_least(Sum, right), self.write(&Expr::zero(left.repr())));
            return (quote!(if #divisor == 0 { #zero } else { #wrapping }), Loose);
        }
        (wrapping, Atom)
    }
}

fn prefixed(symbol: TokenStream, operand: TokenStream) -> (TokenStream, Precedence) {
    (quote!(#symbol #operand), Precedence::Prefix)
}

fn method(receiver: TokenStream, call: TokenStream) -> (TokenStream, Precedence) {
    (quote!(#receiver.#call), Precedence::Atom)
}

fn comparison_symbol(comparison: Comparison) -> TokenStream {
    match comparison {
        Comparison::Eq => quote!(==),
        Comparison::Ne => quote!(!=),
        Comparison::Lt => quote!(<),
        Comparison::Le => quote!(<=),
        Comparison::Gt => quote!(>),
        Comparison::Ge => quote!(>=),
    }
}

fn scalar_type(repr: Repr) -> Ident {
    format_ident!("{}", format!("{repr:?}").to_lowercase())
}

fn constant(value: &Constant) -> (TokenStream, Precedence) {
    let ty = scalar_type(value.0);
    let (is_negative, magnitude) = match value.0 {
        Repr::Bool => return ((value.bits() != 0).to_rust(), Precedence::Atom),
        Repr::Bytes => return method(Literal::byte_string(&value.1).to_rust(), quote!(as_slice())),
        Repr::F32 | Repr::F64 if !value.float().is_finite() => {
            let bits =
                if value.0 == Repr::F32 { u64::from(value.bits() as u32) } else { value.bits() as u64 }.to_rust();
            return (quote!(#ty::from_bits(#bits)), Precedence::Atom);
        }
        Repr::F32 => (value.float().is_sign_negative(), format!("{:?}", value.float().abs() as f32)),
        Repr::F64 => (value.float().is_sign_negative(), format!("{:?}", value.float().abs())),
        _ => (value.bits() < 0, value.bits().unsigned_abs().to_string()),
    };
    let number = format!("{magnitude}_{ty}").parse::<Literal>().expect("a number is a literal").to_rust();
    if is_negative { prefixed(quote!(-), number) } else { (number, Precedence::Atom) }
}
