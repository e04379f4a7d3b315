//! Arithmetic and casts. Those that are a few instructions are inline, and the rest call a function.

use flinkc_core::Kind;
use flinkc_core::types::power_of_ten;
use flinkc_functions::{cast, decimal, operator};
use flinkc_plan::Expr as Sql;
use flinkc_plan::expr::Arithmetic;
use flinkc_plan::types::{arithmetic_type, stores_alike};

use super::builder::Builder;
use super::call::resize;
use crate::ir::{Binary, Comparison, Expr, Failure, Operand, Repr};

impl Builder<'_> {
    pub fn arithmetic(&mut self, op: Arithmetic, left: &Sql, right: &Sql, sql: &Sql) -> Operand {
        let (repr, operands) = (sql.ty.repr(), [self.lower_typed(left), self.lower_typed(right)]);
        let binary = [Binary::Add, Binary::Sub, Binary::Mul, Binary::Div, Binary::Rem][op as usize];
        let divides = matches!(op, Arithmetic::Div | Arithmetic::Rem);
        let [left, mut right] = match sql.ty.kind {
            Kind::Decimal(_, scale) => {
                if divides
                    || arithmetic_type(op, &left.ty.kind, &right.ty.kind).is_none_or(|(_, can_overflow)| can_overflow)
                {
                    use decimal::{add, divide, multiply, remainder, subtract};
                    let functions = [
                        &add::DECLARATION,
                        &subtract::DECLARATION,
                        &multiply::DECLARATION,
                        &divide::DECLARATION,
                        &remainder::DECLARATION,
                    ];
                    return self.call(functions[op as usize], operands.into(), &sql.ty, sql);
                }
                // The scales of factors add up to the result's by themselves.
                let align = |value: Expr, kind| {
                    if op == Arithmetic::Mul { value.convert(repr) } else { rescale(value, kind, repr, scale) }
                };
                operands.map(|(operand, ty)| operand.map(|value| align(value, &ty.kind)))
            }
            Kind::Float | Kind::Double if op == Arithmetic::Rem => {
                return self.call(&operator::float_remainder::DECLARATION, operands.into(), &sql.ty, sql);
            }
            _ => operands.map(|(operand, _)| operand),
        };
        let null = left.null.or(right.null.clone());
        if divides && repr.is_integer() {
            right = self.bind(right);
            self.fail_if(
                (!null.clone()).and(right.value.clone().compare(Comparison::Eq, Expr::zero(repr))),
                |builder| {
                    let error = decimal::division_by_zero().within(&sql.display(&builder.columns).to_string());
                    Failure { message: error.message().into(), help: error.help().unwrap_or_default().into() }
                },
            );
        }
        Operand::masked(left.value.binary(binary, right.value), null)
    }

    pub fn cast(&mut self, value: &Sql, or_null: bool, sql: &Sql) -> Operand {
        let operand = self.lower(value);
        match inline_cast(operand.value.clone(), &value.ty.kind, &sql.ty.kind) {
            Some(value) => Operand { value, ..operand },
            None if let (Some((_, own_scale)), &Kind::Decimal(precision, scale)) =
                (value.ty.kind.exact_digits(), &sql.ty.kind)
                && own_scale <= scale
                && sql.ty.nullable =>
            {
                // Nothing is rounded, and a number with too many digits gives NULL.
                let (Operand { value: number, null }, repr) = (self.bind(operand), value.ty.repr());
                let limit = power_of_ten(precision - scale + own_scale);
                let passes = |comparison, bound| number.clone().compare(comparison, Expr::integer(repr, bound));
                let null = null.or(passes(Comparison::Ge, limit)).or(passes(Comparison::Le, -limit));
                Operand::masked(rescale(number, &value.ty.kind, sql.ty.repr(), scale), null)
            }
            None if or_null => self.call(&cast::try_cast::DECLARATION, vec![(operand, &value.ty)], &sql.ty, sql),
            None => self.call(&cast::cast::DECLARATION, vec![(operand, &value.ty)], &sql.ty, sql),
        }
    }
}

fn inline_cast(value: Expr, from: &Kind, to: &Kind) -> Option<Expr> {
    let at_least_32_bits = |repr: Repr| if repr.width() < 4 { Repr::I32 } else { repr };
    let is_binary_number = |kind: &Kind| kind.is_integer() || kind.is_float();
    match (from, to) {
        _ if stores_alike(from, to) => Some(value),
        _ if from.is_integer() && to.is_integer() => Some(value.convert(to.repr())),
        _ if is_binary_number(from) && is_binary_number(to) => {
            Some(value.convert(at_least_32_bits(from.repr())).convert(at_least_32_bits(to.repr())).convert(to.repr()))
        }
        (_, &Kind::Decimal(precision, scale)) => {
            let is_lossless = |&(p, s): &(u8, u8)| s <= scale && p - s <= precision - scale;
            from.exact_digits().filter(is_lossless).map(|_| rescale(value, from, to.repr(), scale))
        }
        (Kind::Timestamp(p), Kind::Timestamp(q)) | (Kind::TimestampLtz(p), Kind::TimestampLtz(q))
            if p <= q || *q == 3 =>
        {
            Some(resize(value, from, to.repr()))
        }
        _ => None,
    }
}

/// The digits of an exact number at a scale that is no smaller than its own.
fn rescale(value: Expr, from: &Kind, repr: Repr, scale: u8) -> Expr {
    let own_scale = from.exact_digits().map_or(0, |(_, scale)| scale);
    value.convert(repr).binary(Binary::Mul, Expr::integer(repr, power_of_ten(scale - own_scale)))
}
