//! SQL expressions as IR: the dispatch, rows and their fields, and comparisons.

use flinkc_core::row::Slot;
use flinkc_core::{DataType, Kind};
use flinkc_functions::declaration::Function;
use flinkc_functions::{collection, decimal, temporal, user};
use flinkc_plan::{Column, Expr as Sql, Node, Op};

use super::builder::Builder;
use super::call::Typed;
use crate::ir::{Binary, Comparison, Constant, Expr, Failure, Operand, Repr, Statement, Var};

/// An expression of more nodes than this gets a variable, which keeps generated code flat and readable.
const LARGEST_INLINE: usize = 5;

impl Builder<'_> {
    /// Emits a row of these expressions, whose variables are named after `columns`.
    pub fn emit(&mut self, exprs: &[Sql], columns: &[Column]) {
        let field = |(index, expr)| {
            self.subject = columns.get(index).map_or("value".into(), |column: &Column| column.name.clone());
            self.lower(expr)
        };
        let fields = exprs.iter().enumerate().map(field).collect();
        self.push(Statement::Emit(fields));
    }

    /// Emits a row whose bytes are equal whenever the values are.
    pub fn emit_key(&mut self, exprs: &[Sql]) {
        self.subject = "key".into();
        let fields = exprs.iter().map(|expr| self.lower_as_key(expr)).collect();
        self.push(Statement::Emit(fields));
    }

    pub fn lower_as_key(&mut self, sql: &Sql) -> Operand {
        let operand = self.lower(sql);
        if sql.ty.kind.is_float() {
            let (operand, repr) = (self.bind(operand), sql.ty.repr());
            let is_nan = operand.value.clone().compare(Comparison::Ne, operand.value.clone());
            operand.map(|value| is_nan.select(Expr::float(repr, f64::NAN), value.binary(Binary::Add, Expr::zero(repr))))
        } else if sql.ty.kind.contains(&|kind| kind.is_float() || matches!(kind, Kind::Map(..) | Kind::Multiset(_))) {
            self.call(&collection::key::normalized::DECLARATION, vec![(operand, &sql.ty)], &sql.ty, sql)
        } else {
            operand
        }
    }

    /// Computes an expression, unless that is already done on every path to here.
    pub fn lower(&mut self, sql: &Sql) -> Operand {
        let operand = match &sql.node {
            Node::Literal(None) => return Operand { value: Expr::zero(sql.ty.repr()), null: Expr::boolean(true) },
            Node::Literal(Some(bytes)) => {
                return Operand::present(Expr::Constant(Constant(sql.ty.repr(), bytes.clone())));
            }
            _ if let Some(known) = self.recall(sql) => return known,
            Node::Column(index) => {
                let (row, slot) = self.places[*index];
                let outer = std::mem::replace(&mut self.subject, self.columns[*index].name.clone());
                let column = self.bind(load(row, slot, sql.ty.nullable));
                self.subject = outer;
                column
            }
            Node::Call(call) => {
                let operand = self.operation(sql, &call.op, &call.arguments);
                let operand = self.bind_if_larger(operand, LARGEST_INLINE);
                self.enforce_not_null(operand, sql)
            }
        };
        if !sql.is_volatile() {
            self.remember(sql, &operand);
        }
        operand
    }

    pub fn lower_typed<'s>(&mut self, sql: &'s Sql) -> Typed<'s> {
        (self.lower(sql), &sql.ty)
    }

    fn operation(&mut self, sql: &Sql, op: &Op, arguments: &[Sql]) -> Operand {
        match op {
            Op::And | Op::Or => self.connective(*op == Op::Or, arguments),
            Op::Not => {
                let operand = self.lower(&arguments[0]);
                Operand::masked(!operand.value, operand.null)
            }
            Op::IsNull => Operand::present(self.lower(&arguments[0]).null),
            Op::Compare(comparison) => {
                let (left, right) = (self.lower_typed(&arguments[0]), self.lower_typed(&arguments[1]));
                self.compare(*comparison, left, right, sql)
            }
            Op::NotDistinct => {
                let (left, right) = (self.lower_typed(&arguments[0]), self.lower_typed(&arguments[1]));
                let both_null = left.0.null.clone().and(right.0.null.clone());
                Operand::present(both_null.or(self.compare(Comparison::Eq, left, right, sql).value))
            }
            Op::Outer(..) => unreachable!("the optimizer decorrelates every plan"),
            Op::Arithmetic(op) => self.arithmetic(*op, &arguments[0], &arguments[1], sql),
            Op::Negate => {
                let operand = self.lower(&arguments[0]);
                Operand::masked(Expr::Negate(Box::new(operand.value)), operand.null)
            }
            Op::Case => self.case(arguments, &sql.ty),
            Op::Coalesce => self.coalesce(arguments, &sql.ty),
            Op::In => self.in_list(&arguments[0], &arguments[1..], sql),
            Op::Cast | Op::TryCast => self.cast(&arguments[0], *op == Op::TryCast, sql),
            Op::Field(index) => self.field(&arguments[0], *index),
            Op::RequireNotNull(failure) => {
                let operand = self.lower(&arguments[0]);
                self.fail_if(operand.null, |_| Failure::clone(failure));
                Operand::present(operand.value)
            }
            Op::ProcessingTime => self.call(&temporal::clock::now::DECLARATION, Vec::new(), &sql.ty, sql),
            Op::Builtin(function)
                if sql.ty.repr() == Repr::I64
                    && let Some(op) = shift_of_time(function) =>
            {
                let (time, span) = (self.lower(&arguments[0]), self.lower(&arguments[1]));
                Operand::masked(time.value.binary(op, span.value), time.null.or(span.null))
            }
            Op::Builtin(function) => {
                let arguments = arguments.iter().map(|argument| self.lower_typed(argument)).collect();
                self.call(function, arguments, &sql.ty, sql)
            }
            Op::User(function) => {
                let arguments = arguments.iter().map(|argument| self.lower_typed(argument)).collect();
                self.call_user(&user::call::DECLARATION, function, arguments, &sql.ty, sql)
            }
        }
    }

    /// A `DECIMAL` that overflows is NULL, which a NOT NULL type cannot hold.
    fn enforce_not_null(&mut self, operand: Operand, sql: &Sql) -> Operand {
        if sql.ty.nullable {
            return operand;
        }
        self.fail_if(operand.null, |builder| Failure {
            message: format!("a result computed from `{}` does not fit {}", sql.display(&builder.columns), sql.ty),
            help: "CAST the operands to DOUBLE, or to a DECIMAL with fewer digits after the point".into(),
        });
        Operand::present(operand.value)
    }

    fn field(&mut self, row: &Sql, index: usize) -> Operand {
        let Kind::Row(ty) = &row.ty.kind else { unreachable!("only a ROW has fields") };
        let (row, slot) = (self.lower(row), ty.layout().slot(index));
        self.unless_null(row.null, slot.repr, |builder| {
            load(builder.define("nested", row.value), slot, ty.fields()[index].ty.nullable)
        })
    }

    pub fn compare(&mut self, comparison: Comparison, left: Typed<'_>, right: Typed<'_>, sql: &Sql) -> Operand {
        if left.1.kind.is_nested() {
            let bytes = Kind::BYTES.nullable();
            let [left, right] =
                [left, right].map(|side| self.call(&collection::key::sort_key::DECLARATION, vec![side], &bytes, sql));
            return self.compare(comparison, (left, &bytes), (right, &bytes), sql);
        }
        let scale = |ty: &DataType| ty.kind.exact_digits().map(|(_, scale)| scale);
        if scale(left.1) != scale(right.1) || left.1.repr() != right.1.repr() {
            let order = self.call(&decimal::compare::DECLARATION, vec![left, right], &Kind::Int.nullable(), sql);
            return Operand::masked(order.value.compare(comparison, Expr::zero(Repr::I32)), order.null);
        }
        Operand::masked(left.0.value.compare(comparison, right.0.value), left.0.null.or(right.0.null))
    }
}

/// Every watermark adds an interval to a time, which in milliseconds is one instruction.
fn shift_of_time(function: &Function) -> Option<Binary> {
    use temporal::operators::{timestamp_minus_millis, timestamp_plus_millis};
    let shifts =
        [(&timestamp_plus_millis::DECLARATION, Binary::Add), (&timestamp_minus_millis::DECLARATION, Binary::Sub)];
    shifts.into_iter().find_map(|(shift, op)| (shift == function).then_some(op))
}

/// A field of a packed row.
pub fn load(row: Var, slot: Slot, nullable: bool) -> Operand {
    let null = if nullable { Expr::IsNull(row, slot.index) } else { Expr::boolean(false) };
    Operand { value: Expr::Load(slot.repr, row, slot.offset), null }
}
