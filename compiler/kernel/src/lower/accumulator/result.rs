//! Each aggregate function, as a reading of states.

use flinkc_core::{DataType, Kind};
use flinkc_functions::accumulator::{bag, moments, sequence, sorted};
use flinkc_functions::collection::{construct, key};
use flinkc_functions::declaration::Function;
use flinkc_functions::{cast, decimal};
use flinkc_plan::aggregate::{AggregateCall, AggregateFunction, overflow};
use flinkc_plan::logical::{Direction, SortKey};
use flinkc_plan::{Column, Expr as Sql, Op};

use super::feed::Feed;
use super::state::{BIGINT, BOOLEAN, Bag, Best, Count, Keep, Moments, Object, Sequence, Sorted, States, Sum, big};
use crate::ir::{Binary, Comparison, Expr, Failure, Operand, Repr};
use crate::lower::builder::Builder;

/// Computes a call's result, from states that are allocated now unless another call has them.
pub fn lower(builder: &mut Builder<'_>, states: &mut States, call: &AggregateCall, input: &[Column]) -> Operand {
    builder.subject = call.function.name().into();
    states.subject.clone_from(&builder.subject);
    states.call = call.display(input).to_string();
    let first_site = builder.sites.len();
    let result = Reading { builder, states, call }.result();
    builder.name_calls(first_site, &states.call);
    let result = builder.bind(result);
    if call.ty.nullable {
        return result;
    }
    // A built-in function has a value wherever its type says so, unless a decimal overflowed.
    if let AggregateFunction::User(function) = &call.function {
        builder.fail_if(result.null, |_| Failure {
            message: format!("`{}` gave NULL, and is declared to return {}", function.name, call.ty),
            help: "remove NOT NULL from its declaration".into(),
        });
    } else if matches!(call.ty.kind, Kind::Decimal(..)) && !picks_a_value(&call.function) {
        builder.fail_if(result.null, |_| overflow(&call.ty));
    }
    Operand::present(result.value)
}

fn picks_a_value(function: &AggregateFunction) -> bool {
    use AggregateFunction::*;
    matches!(function, Min | Max | FirstValue | LastValue | MinBy | MaxBy | AnyValue)
}

struct Reading<'a, 'b> {
    builder: &'a mut Builder<'b>,
    states: &'a mut States,
    call: &'a AggregateCall,
}

/// Either end of an order.
#[derive(Clone, Copy, PartialEq)]
enum End {
    First,
    Last,
}

impl Reading<'_, '_> {
    fn result(&mut self) -> Operand {
        use AggregateFunction::*;
        let call = self.call;
        match &call.function {
            Count => self.count(&Feed::of(call, &call.arguments)),
            ApproxCountDistinct => self.count(&Feed { distinct: true, ..self.values() }),
            Sum | Sum0 => self.sum(),
            Avg => self.average(),
            Min | BoolAnd => self.extreme(End::First),
            Max | BoolOr => self.extreme(End::Last),
            VarPop | VarSamp => self.spread(&moments::variance::DECLARATION, call.function == VarSamp),
            StddevPop | StddevSamp => self.spread(&moments::deviation::DECLARATION, call.function == StddevSamp),
            Percentile => self.percentile(),
            FirstValue => self.end_of(&self.values().sorted_by(&call.order), End::First),
            LastValue => self.end_of(&self.values().sorted_by(&call.order), End::Last),
            MinBy => self.first_by_key(Direction::ASCENDING),
            MaxBy => self.first_by_key(Direction::DESCENDING),
            AnyValue => self.any_value(),
            SingleValue => self.single_value(),
            ListAgg => self.gathered(&sequence::joined::DECLARATION),
            ArrayAgg => self.gathered(&sequence::array::DECLARATION),
            JsonArrayAgg => self.gathered(&sequence::json_array::DECLARATION),
            Collect => self.collect(),
            JsonObjectAgg => self.json_object(),
            User(function) => {
                let object = Object::of(self.states, &Feed::of(call, &call.arguments), function);
                object.get(self.builder)
            }
        }
    }

    /// The first argument of the rows that count.
    fn values(&self) -> Feed {
        Feed::of(self.call, &self.call.arguments[..1])
    }

    fn read(&mut self, function: &'static Function, at: usize) -> Operand {
        self.builder.call_state(function, at, Vec::new(), &self.call.ty)
    }

    fn count(&mut self, feed: &Feed) -> Operand {
        Operand::present(Count::of(self.states, feed).get())
    }

    /// The sum in a register of the type `repr`. It is NULL for no values only if the call's type can be.
    fn total(&mut self, repr: Repr) -> Operand {
        let (values, is_average) = (self.values(), self.call.function == AggregateFunction::Avg);
        let sum = Sum::of(self.states, &values, repr, is_average);
        let count = if is_average { Count::of_average } else { Count::of };
        let is_empty = if self.call.ty.nullable { count(self.states, &values).is_zero() } else { Expr::boolean(false) };
        self.builder.bind(Operand { value: sum.get(), null: is_empty.or(sum.overflows()) })
    }

    /// Integers are added in 64 bits. The low bits wrap as a narrow one would.
    fn sum(&mut self) -> Operand {
        let ty = &self.call.ty;
        let sum = self.total(if ty.kind.is_integer() { Repr::I64 } else { ty.repr() });
        Operand::masked(sum.value.convert(ty.repr()), sum.null)
    }

    fn average(&mut self) -> Operand {
        let (ty, values) = (&self.call.ty, self.values());
        // A group that is older than the call has no rows in it, even if its type cannot say so.
        let count = Count::of_average(self.states, &values);
        let count = Operand::present(count.is_zero().select(big(1), count.get()));
        if let Kind::Decimal(_, scale) = self.call.arguments[0].ty.kind {
            let sum_type = Kind::Decimal(flinkc_core::types::MAX_PRECISION, scale).nullable();
            let arguments = vec![(self.total(Repr::I128), &sum_type), (count, &BIGINT)];
            return self.builder.call_helper(&decimal::divide::DECLARATION, arguments, ty);
        }
        let repr = if ty.kind.is_float() { Repr::F64 } else { Repr::I64 };
        let sum = self.total(repr);
        Operand::masked(sum.value.binary(Binary::Div, count.value.convert(repr)).convert(ty.repr()), sum.null)
    }

    fn spread(&mut self, function: &'static Function, is_sample: bool) -> Operand {
        static DOUBLE: DataType = Kind::Double.nullable();
        let (ty, values) = (&self.call.ty, self.values());
        let is_sample = (Operand::present(Expr::boolean(is_sample)), &BOOLEAN);
        let mut spread =
            self.builder.call_state(function, Moments::of(self.states, &values).at, vec![is_sample], &DOUBLE);
        if ty.kind.is_float() {
            return spread.map(|value| value.convert(ty.repr()));
        }
        if ty.kind.is_integer() {
            spread = self.builder.call_helper(&moments::snap_to_integer::DECLARATION, vec![(spread, &DOUBLE)], &DOUBLE);
        }
        self.builder.call_helper(&cast::cast::DECLARATION, vec![(spread, &DOUBLE)], ty)
    }

    fn percentile(&mut self) -> Operand {
        let [value, fraction, frequency] = &self.call.arguments[..] else { unreachable!("defaults are filled in") };
        let is_plain = frequency.as_value().is_some_and(|frequency| frequency.integer() == 1);
        let feed = if is_plain { self.values() } else { Feed::of(self.call, &[value.clone(), frequency.clone()]) };
        let Sorted { at, ty } = Sorted::of(self.states, &feed);
        let function = match fraction.ty.kind {
            Kind::Array(_) => &sorted::percentiles::DECLARATION,
            _ => &sorted::percentile::DECLARATION,
        };
        let sample = Sql::null(ty.kind);
        let arguments = vec![self.builder.lower_typed(&sample), self.builder.lower_typed(fraction)];
        self.builder.call_state(function, at, arguments, &self.call.ty)
    }

    fn extreme(&mut self, end: End) -> Operand {
        let (value, values) = (&self.call.arguments[0], self.values());
        if self.states.retracts {
            let function = if end == End::First { &sorted::least::DECLARATION } else { &sorted::greatest::DECLARATION };
            let at = Sorted::of(self.states, &values).at;
            return self.read(function, at);
        }
        let order = value.ty.kind.is_nested().then(|| SortKey { expr: value.clone(), direction: Direction::ASCENDING });
        let keep = if end == End::First { Keep::FirstLeast } else { Keep::FirstGreatest };
        Best::of(self.states, &values.sorted_by(order.as_slice()), keep).get(self.builder)
    }

    /// The first or last value, by the feed's sort key if it has one and then by arrival.
    fn end_of(&mut self, feed: &Feed, end: End) -> Operand {
        if self.states.retracts {
            let function = if end == End::First { &sequence::first::DECLARATION } else { &sequence::last::DECLARATION };
            let at = Sequence::of(self.states, feed).at;
            return self.read(function, at);
        }
        let keep = match (end, feed.inputs.len() > 1) {
            (End::First, false) => Keep::First,
            (End::Last, false) => Keep::Last,
            (End::First, true) => Keep::FirstLeast,
            (End::Last, true) => Keep::LastGreatest,
        };
        Best::of(self.states, feed, keep).get(self.builder)
    }

    /// The call's own `ORDER BY` settles ties.
    fn first_by_key(&mut self, direction: Direction) -> Operand {
        let key = &self.call.arguments[1];
        let order = [&[SortKey { expr: key.clone(), direction }][..], &self.call.order].concat();
        self.end_of(&self.values().requiring(key).sorted_by(&order), End::First)
    }

    fn any_value(&mut self) -> Operand {
        let feed = Feed { skips_nulls: self.call.arguments[0].ty.nullable, ..self.values() };
        if !self.states.retracts {
            return Best::of(self.states, &feed, Keep::First).get(self.builder);
        }
        let at = Bag::of(self.states, &feed).at;
        self.read(&bag::oldest::DECLARATION, at)
    }

    fn single_value(&mut self) -> Operand {
        let rows = self.count(&self.values()).value;
        self.builder.fail_if(rows.compare(Comparison::Gt, big(1)), |_| Failure {
            message: "a subquery or SINGLE_VALUE that stands for one value has more than one row".into(),
            help: "pick one with an aggregate such as MAX, or with ORDER BY and LIMIT 1".into(),
        });
        self.any_value()
    }

    fn gathered(&mut self, function: &'static Function) -> Operand {
        let feed = self.values().sorted_by(&self.call.order);
        let separator = self.call.arguments.get(1).map(|separator| self.builder.lower_typed(separator));
        Sequence::of(self.states, &feed).gather(self.builder, function, separator, &self.call.ty)
    }

    fn collect(&mut self) -> Operand {
        let mut value = self.call.arguments[0].clone();
        if value.ty.kind.is_float() || value.ty.kind.is_nested() {
            value = Sql::call(Op::Builtin(&key::normalized::DECLARATION), vec![value.clone()], value.ty);
        }
        let at = Bag::of(self.states, &Feed::of(self.call, &[value])).at;
        self.read(&bag::multiset::DECLARATION, at)
    }

    fn json_object(&mut self) -> Operand {
        let row = Op::Builtin(&construct::row::DECLARATION);
        let member = Sql::call(row, self.call.arguments.clone(), bag::json_member());
        let at = Bag::of(self.states, &Feed::of(self.call, &[member])).at;
        self.read(&bag::json_object::DECLARATION, at)
    }
}
