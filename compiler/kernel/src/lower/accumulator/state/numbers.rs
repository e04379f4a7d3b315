//! Counts, sums and variances: the states of fixed size from which any row can be taken back.

use flinkc_core::DataType;
use flinkc_core::state::StateLayout;
use flinkc_core::types::{MAX_PRECISION, power_of_ten};
use flinkc_functions::accumulator::moments;
use flinkc_plan::types::sum_can_overflow;

use super::{BIGINT, Change, Feed, OTHER, State, States, add_slot, big, other_entry};
use crate::ir::{Binary, Comparison, Expr, Operand, Repr, Statement};
use crate::lower::builder::Builder;

/// A slot that numbers are added to.
#[derive(Clone, Copy)]
pub(super) struct Total(Repr, usize);

impl Total {
    pub fn allocate(layout: &mut StateLayout, repr: Repr) -> Self {
        Self(repr, add_slot(layout, repr.width()))
    }

    pub fn get(self) -> Expr {
        Expr::Slot(self.0, self.1)
    }

    pub fn change(self, builder: &mut Builder<'_>, amount: Expr, change: Change) {
        let op = if change == Change::Add { Binary::Add } else { Binary::Sub };
        builder.push(Statement::Store(self.1, self.get().binary(op, amount)));
    }

    pub fn merge(self, builder: &mut Builder<'_>) {
        self.change(builder, self.of_other(), Change::Add);
    }

    fn of_other(self) -> Expr {
        Expr::Load(self.0, OTHER, self.1)
    }

    fn is_zero(self) -> Expr {
        self.get().compare(Comparison::Eq, Expr::zero(self.0))
    }
}

/// The number of rows.
#[derive(Clone)]
pub struct Count(Total);

impl Count {
    pub fn of(states: &mut States, feed: &Feed) -> Self {
        states.share(&feed.for_counting(), "count", |layout| Self(Total::allocate(layout, Repr::I64)))
    }

    /// An average shares neither its count nor its sum, so that both start together when an upgrade adds it.
    pub fn of_average(states: &mut States, feed: &Feed) -> Self {
        states.share(feed, "count of an average", |layout| Self(Total::allocate(layout, Repr::I64)))
    }

    pub fn get(&self) -> Expr {
        self.0.get()
    }

    pub fn is_zero(&self) -> Expr {
        self.0.is_zero()
    }
}

impl State for Count {
    fn update(&self, builder: &mut Builder<'_>, _: &[Operand], change: Change) {
        self.0.change(builder, big(1), change);
    }

    fn merge(&self, builder: &mut Builder<'_>) {
        self.0.merge(builder);
    }
}

/// The sum of the first input. A value that is taken back leaves no trace, apart from the rounding of floats.
#[derive(Clone)]
pub struct Sum {
    total: Total,
    guard: Guard,
}

/// What a sum keeps to recover from values that its total cannot hold.
#[derive(Clone, Copy)]
enum Guard {
    None,
    /// How many times a decimal total has wrapped around upwards, less the times downwards.
    Wraps(Total),
    /// The total has only the finite floats. NaN counts as an infinity of each sign.
    Floats {
        finite: Total,
        above: Total,
        below: Total,
    },
}

impl Sum {
    /// A sum in a register of the type `repr`.
    pub fn of(states: &mut States, feed: &Feed, repr: Repr, is_of_average: bool) -> Self {
        let retracts = states.retracts;
        let allocate = |layout: &mut StateLayout| {
            let mut counter = || Total::allocate(layout, Repr::I64);
            let guard = if repr.is_float() && retracts {
                Guard::Floats { finite: counter(), above: counter(), below: counter() }
            } else if sum_can_overflow(&feed.inputs[0].ty.kind) {
                Guard::Wraps(counter())
            } else {
                Guard::None
            };
            Self { total: Total::allocate(layout, repr), guard }
        };
        states.share(feed, &format!("sum in {repr:?}{}", if is_of_average { " of an average" } else { "" }), allocate)
    }

    /// The sum, which means nothing if it [`Sum::overflows`].
    pub fn get(&self) -> Expr {
        let Guard::Floats { above, below, .. } = self.guard else { return self.total.get() };
        let float = |value| Expr::float(self.total.0, value);
        let without_above = below.is_zero().select(self.total.get(), float(f64::NEG_INFINITY));
        above.is_zero().select(without_above, below.is_zero().select(float(f64::INFINITY), float(f64::NAN)))
    }

    /// Whether a decimal sum has over 38 digits.
    pub fn overflows(&self) -> Expr {
        let Guard::Wraps(wraps) = self.guard else { return Expr::boolean(false) };
        let limit = |sign: i128| Expr::integer(Repr::I128, sign * power_of_ten(MAX_PRECISION));
        let beyond = |comparison, sign| self.total.get().compare(comparison, limit(sign));
        (!wraps.is_zero()).or(beyond(Comparison::Ge, 1)).or(beyond(Comparison::Le, -1))
    }

    fn add_wrapping(&self, builder: &mut Builder<'_>, amount: Expr, wraps: Total) {
        let (amount, before) = (builder.define("amount", amount), builder.define("before", self.total.get()));
        self.total.change(builder, amount.into(), Change::Add);
        let is_negative = Expr::from(amount).compare(Comparison::Lt, Expr::zero(Repr::I128));
        let has_fallen = self.total.get().compare(Comparison::Lt, before.into());
        builder.when(has_fallen.compare(Comparison::Ne, is_negative.clone()), |builder| {
            wraps.change(builder, is_negative.select(big(-1), big(1)), Change::Add);
        });
    }
}

impl State for Sum {
    fn update(&self, builder: &mut Builder<'_>, inputs: &[Operand], change: Change) {
        let value = inputs[0].value.clone().convert(self.total.0);
        match self.guard {
            Guard::None => self.total.change(builder, value, change),
            Guard::Wraps(wraps) if change == Change::Add => self.add_wrapping(builder, value, wraps),
            Guard::Wraps(wraps) => self.add_wrapping(builder, Expr::Negate(Box::new(value)), wraps),
            Guard::Floats { finite, above, below } => {
                let value = Expr::from(builder.define("value", value));
                let within = |comparison, limit| value.clone().compare(comparison, Expr::float(self.total.0, limit));
                let (under, over) = (within(Comparison::Lt, f64::INFINITY), within(Comparison::Gt, f64::NEG_INFINITY));
                builder.when(!under.clone(), |builder| above.change(builder, big(1), change));
                builder.when(!over.clone(), |builder| below.change(builder, big(1), change));
                builder.when(under.and(over), |builder| {
                    finite.change(builder, big(1), change);
                    self.total.change(builder, value, change);
                    let forget_rounding = Statement::Store(self.total.1, Expr::zero(self.total.0));
                    builder.when(finite.is_zero(), |builder| builder.push(forget_rounding));
                });
            }
        }
    }

    fn merge(&self, builder: &mut Builder<'_>) {
        match self.guard {
            Guard::None => self.total.merge(builder),
            Guard::Wraps(wraps) => {
                wraps.merge(builder);
                self.add_wrapping(builder, self.total.of_other(), wraps);
            }
            Guard::Floats { finite, above, below } => {
                [self.total, finite, above, below].iter().for_each(|total| total.merge(builder));
            }
        }
    }
}

/// What the variance of the first input derives from.
#[derive(Clone)]
pub struct Moments {
    pub at: usize,
    ty: DataType,
}

impl Moments {
    pub fn of(states: &mut States, feed: &Feed) -> Self {
        states.share(feed, "moments", |layout| Self { at: add_slot(layout, moments::SIZE), ty: feed.input_type(0) })
    }
}

impl State for Moments {
    fn update(&self, builder: &mut Builder<'_>, inputs: &[Operand], change: Change) {
        let sign = Operand::present(big(if change == Change::Add { 1 } else { -1 }));
        builder.change_state(
            &moments::update::DECLARATION,
            self.at,
            vec![(inputs[0].clone(), &self.ty), (sign, &BIGINT)],
        );
    }

    fn merge(&self, builder: &mut Builder<'_>) {
        builder.change_state(&moments::merge::DECLARATION, self.at, vec![other_entry()]);
    }
}
