//! Aggregate calls as slots in an entry, with kernels that update and read them.

use flinkc_core::state::{Collection, StateLayout};
use flinkc_core::types::{MAX_PRECISION, power_of_ten};
use flinkc_core::{DataType, Kind};
use flinkc_functions::declaration::Function;
use flinkc_functions::{accumulator as state, decimal};
use flinkc_plan::aggregate::{AggregateCall, AggregateFunction};
use flinkc_plan::logical::identity;
use flinkc_plan::types::sum_type;
use flinkc_plan::{Column, Expr as Sql, Op};

use super::builder::Builder;
use super::call::Typed;
use crate::ir::{Binary, Comparison, Expr, KernelSet, Operand, Repr, Role, Statement};

/// Adds the kernels of an `Accumulator` to `set`, and returns the layout of its entry.
pub fn lower(
    set: &mut KernelSet,
    calls: &[AggregateCall],
    input: &[Column],
    keys: &[Column],
    retracts: bool,
) -> StateLayout {
    let mut layout = StateLayout { size: 0, collections: Vec::new() };
    let parts: Vec<_> = calls.iter().map(|call| Part::allocate(call, input, retracts, &mut layout)).collect();
    Builder::build(set, Role::Accumulate, &[input], |builder| parts.iter().for_each(|part| part.update(builder, true)));
    Builder::build(set, Role::Retract, &[input], |builder| {
        parts.iter().filter(|_| retracts).for_each(|part| part.update(builder, false));
    });
    Builder::build(set, Role::Result, &[keys], |builder| {
        let mut fields: Vec<_> = identity(keys).iter().map(|key| builder.lower(key)).collect();
        fields.extend(parts.iter().map(|part| part.result(builder)));
        builder.push(Statement::Emit(fields));
    });
    layout
}

/// Makes room in an entry, and returns the offset.
pub fn add_slot(layout: &mut StateLayout, width: usize) -> usize {
    layout.size += width;
    layout.size - width
}

fn add_collection(layout: &mut StateLayout, collection: Collection) -> usize {
    let at = add_slot(layout, size_of::<u32>());
    layout.collections.push((at, collection));
    at
}

/// The part of an entry that belongs to one call. Numbers are the offsets of slots.
struct Part<'a> {
    call: &'a AggregateCall,
    /// The call as a constant, which is all that an error needs of it.
    label: Sql,
    /// The multiset of the arguments seen, for `DISTINCT`.
    seen: Option<usize>,
    slots: Slots,
}

enum Slots {
    Count(usize),
    /// For `SUM` and `AVG`. `overflowed` is set for good once a decimal sum has over 38 digits.
    Sum {
        count: usize,
        sum: usize,
        ty: DataType,
        overflowed: Option<usize>,
    },
    /// `MIN` or `MAX` of scalars that are never taken back.
    Extreme {
        is_set: usize,
        value: usize,
    },
    /// The same for values of any length.
    LongExtreme(usize),
    /// `MIN` or `MAX` when any value may become the extreme again.
    Ordered(usize),
}

impl<'a> Part<'a> {
    fn allocate(call: &'a AggregateCall, input: &[Column], retracts: bool, layout: &mut StateLayout) -> Self {
        let slots = match call.function {
            AggregateFunction::Count => Slots::Count(add_slot(layout, 8)),
            AggregateFunction::Sum | AggregateFunction::Avg => {
                let argument = &call.arguments[0].ty.kind;
                let ty = match call.function {
                    AggregateFunction::Avg if argument.is_integer() => Kind::BigInt,
                    AggregateFunction::Avg if argument.is_float() => Kind::Double,
                    _ => sum_type(argument),
                };
                // Even 2^63 values of 19 digits add up to less than 38 digits.
                let overflowed = matches!(argument, Kind::Decimal(20.., _)).then(|| add_slot(layout, 1));
                Slots::Sum {
                    count: add_slot(layout, 8),
                    sum: add_slot(layout, ty.repr().width()),
                    ty: ty.not_null(),
                    overflowed,
                }
            }
            _ if retracts => Slots::Ordered(add_collection(layout, Collection::OrderedMap)),
            _ if call.ty.repr() == Repr::Bytes => Slots::LongExtreme(add_collection(layout, Collection::Value)),
            _ => Slots::Extreme { is_set: add_slot(layout, 1), value: add_slot(layout, call.ty.repr().width()) },
        };
        let seen = call.distinct.then(|| add_collection(layout, Collection::Multiset));
        Self { call, label: Sql::text(&call.display(input).to_string()), seen, slots }
    }

    fn update(&self, builder: &mut Builder<'_>, adds: bool) {
        builder.subject = self.call.function.name().into();
        let passes = builder.lower(&self.call.filter).value;
        builder.when(passes, |builder| {
            let arguments: Vec<_> = self.call.arguments.iter().map(|argument| builder.lower(argument)).collect();
            let any_null = arguments.iter().fold(Expr::boolean(false), |any, argument| any.or(argument.null.clone()));
            builder.when(!any_null, |builder| {
                let counts =
                    self.seen.map_or(Expr::boolean(true), |seen| self.changes_distinct_values(builder, seen, adds));
                let value = arguments.into_iter().next().map_or(Expr::boolean(false), |argument| argument.value);
                builder.when(counts, |builder| self.fold(builder, value, adds));
            });
        });
    }

    fn changes_distinct_values(&self, builder: &mut Builder<'_>, seen: usize, adds: bool) -> Expr {
        let value = match &self.call.arguments[..] {
            [value] => value.clone(),
            several => {
                let fields = several.iter().map(|field| flinkc_core::Field::new("", field.ty.clone())).collect();
                let row = &flinkc_functions::collection::construct::row::DECLARATION;
                Sql::call(Op::Builtin(row), several.to_vec(), Kind::row(fields).not_null())
            }
        };
        let key = Operand::present(builder.lower_as_key(&value).value);
        let function = if adds { &state::distinct_add::DECLARATION } else { &state::distinct_remove::DECLARATION };
        self.call_state(builder, function, seen, Some((key, &value.ty)), &BOOLEAN).value
    }

    fn fold(&self, builder: &mut Builder<'_>, value: Expr, adds: bool) {
        let ty = &self.call.ty;
        let add = |at: usize, amount: Expr| {
            Statement::Store(
                at,
                Expr::Slot(amount.repr(), at).binary(if adds { Binary::Add } else { Binary::Sub }, amount),
            )
        };
        let one = Expr::integer(Repr::I64, 1);
        match &self.slots {
            Slots::Count(count) => builder.push(add(*count, one)),
            Slots::Sum { count, sum, ty, overflowed } => {
                builder.push(add(*count, one));
                builder.push(add(*sum, value.convert(ty.repr())));
                let limit = |sign: i128| Expr::integer(Repr::I128, sign * power_of_ten(MAX_PRECISION));
                let beyond = |comparison, sign| Expr::Slot(Repr::I128, *sum).compare(comparison, limit(sign));
                if let Some(at) = *overflowed {
                    let flag = Expr::Slot(Repr::Bool, at).or(beyond(Comparison::Ge, 1)).or(beyond(Comparison::Le, -1));
                    builder.push(Statement::Store(at, flag));
                }
            }
            Slots::Extreme { is_set, value: at } => {
                let current = Operand { value: Expr::Slot(ty.repr(), *at), null: !Expr::Slot(Repr::Bool, *is_set) };
                let improves = self.improves(builder, &value, current);
                builder.when(improves, |builder| {
                    builder.push(Statement::Store(*at, value));
                    builder.push(Statement::Store(*is_set, Expr::boolean(true)));
                });
            }
            Slots::LongExtreme(at) => {
                let current = self.call_state(builder, &state::value_get::DECLARATION, *at, None, ty);
                let improves = self.improves(builder, &value, current);
                builder.when(improves, |builder| {
                    self.call_state(
                        builder,
                        &state::value_set::DECLARATION,
                        *at,
                        Some((Operand::present(value), ty)),
                        &BOOLEAN,
                    );
                });
            }
            Slots::Ordered(at) => {
                let function =
                    if adds { &state::ordered_add::DECLARATION } else { &state::ordered_remove::DECLARATION };
                self.call_state(builder, function, *at, Some((Operand::present(value), ty)), &BOOLEAN);
            }
        }
    }

    fn improves(&self, builder: &mut Builder<'_>, value: &Expr, current: Operand) -> Expr {
        let comparison = if self.call.function == AggregateFunction::Min { Comparison::Lt } else { Comparison::Gt };
        let (ty, is_first) = (&self.call.ty, current.null.clone());
        is_first
            .or(builder.compare(comparison, (Operand::present(value.clone()), ty), (current, ty), &self.label).value)
    }

    fn result(&self, builder: &mut Builder<'_>) -> Operand {
        let ty = &self.call.ty;
        builder.subject = self.call.function.name().into();
        let result = match &self.slots {
            Slots::Count(count) => Operand::present(Expr::Slot(Repr::I64, *count)),
            Slots::Sum { count, sum, ty: sum_type, overflowed } => {
                let count = Expr::Slot(Repr::I64, *count);
                let is_empty = if ty.nullable {
                    count.clone().compare(Comparison::Eq, Expr::zero(Repr::I64))
                } else {
                    Expr::boolean(false)
                };
                let null = is_empty.or(overflowed.map_or(Expr::boolean(false), |at| Expr::Slot(Repr::Bool, at)));
                let sum = Operand { value: Expr::Slot(sum_type.repr(), *sum), null };
                match self.call.function {
                    AggregateFunction::Sum => Operand::masked(sum.value, sum.null),
                    _ => self.average(builder, (sum, sum_type), count),
                }
            }
            Slots::Extreme { is_set, value } => {
                let null = if ty.nullable { !Expr::Slot(Repr::Bool, *is_set) } else { Expr::boolean(false) };
                Operand { value: Expr::Slot(ty.repr(), *value), null }
            }
            Slots::LongExtreme(at) => self.call_state(builder, &state::value_get::DECLARATION, *at, None, ty),
            Slots::Ordered(at) => {
                let is_min = self.call.function == AggregateFunction::Min;
                let function =
                    if is_min { &state::ordered_first::DECLARATION } else { &state::ordered_last::DECLARATION };
                self.call_state(builder, function, *at, None, ty)
            }
        };
        let result = builder.bind(result);
        builder.enforce_not_null(result, ty, &self.label)
    }

    fn average(&self, builder: &mut Builder<'_>, (sum, sum_type): Typed<'_>, count: Expr) -> Operand {
        if let Kind::Decimal(..) = sum_type.kind {
            let arguments = vec![(sum, sum_type), (Operand::present(count), &BIGINT)];
            return builder.call(&decimal::divide::DECLARATION, arguments, &self.call.ty, &self.label);
        }
        let quotient = sum.value.binary(Binary::Div, count.convert(sum_type.repr()));
        Operand::masked(quotient.convert(self.call.ty.repr()), sum.null)
    }

    fn call_state(
        &self,
        builder: &mut Builder<'_>,
        function: &'static Function,
        at: usize,
        value: Option<Typed<'_>>,
        result: &DataType,
    ) -> Operand {
        let at = (Operand::present(Expr::integer(Repr::I64, at as i128)), &BIGINT);
        builder.call(function, [at].into_iter().chain(value).collect(), result, &self.label)
    }
}

static BOOLEAN: DataType = Kind::Boolean.not_null();
static BIGINT: DataType = Kind::BigInt.not_null();
