//! The states that keep the first input of every row.

use flinkc_core::state::{Collection, StateLayout};
use flinkc_core::{DataType, Kind};
use flinkc_functions::accumulator::{bag, sequence, sorted};
use flinkc_functions::declaration::Function;

use super::numbers::Total;
use super::{BIGINT, BOOLEAN, BYTES, Change, Feed, State, States, add_collection, big, offset, other_entry};
use crate::ir::{Expr, Operand, Repr};
use crate::lower::builder::Builder;
use crate::lower::call::Typed;

/// The values with their counts, by hash.
#[derive(Clone)]
pub struct Bag {
    pub at: usize,
    ty: DataType,
}

impl Bag {
    pub fn of(states: &mut States, feed: &Feed) -> Self {
        let ty = feed.input_type(0);
        states.share(feed, "bag", |layout| Self { at: add_collection(layout, Collection::Multiset), ty })
    }
}

impl State for Bag {
    fn update(&self, builder: &mut Builder<'_>, inputs: &[Operand], change: Change) {
        let function = if change == Change::Add { &bag::add::DECLARATION } else { &bag::remove::DECLARATION };
        builder.change_state(function, self.at, vec![(inputs[0].clone(), &self.ty)]);
    }

    fn merge(&self, builder: &mut Builder<'_>) {
        builder.change_state(&bag::merge::DECLARATION, self.at, vec![other_entry()]);
    }
}

/// The values with their counts, in rising order. A second input says how many copies a row stands for.
#[derive(Clone)]
pub struct Sorted {
    pub at: usize,
    pub ty: DataType,
}

impl Sorted {
    pub fn of(states: &mut States, feed: &Feed) -> Self {
        let ty = feed.input_type(0);
        states.share(feed, "sorted", |layout| Self { at: add_collection(layout, Collection::OrderedMap), ty })
    }
}

impl State for Sorted {
    fn update(&self, builder: &mut Builder<'_>, inputs: &[Operand], change: Change) {
        let function = if change == Change::Add { &sorted::add::DECLARATION } else { &sorted::remove::DECLARATION };
        let copies = Operand::present(inputs.get(1).map_or(big(1), |copies| copies.value.clone().convert(Repr::I64)));
        builder.change_state(function, self.at, vec![(inputs[0].clone(), &self.ty), (copies, &BIGINT)]);
    }

    fn merge(&self, builder: &mut Builder<'_>) {
        builder.change_state(&sorted::merge::DECLARATION, self.at, vec![other_entry()]);
    }
}

/// The values in the order of a second input if there is one, and then of their arrival.
#[derive(Clone)]
pub struct Sequence {
    pub at: usize,
    ty: DataType,
    /// The number of values that ever arrived. A plain list does without.
    arrivals: Option<Total>,
    /// What finds a value that is taken back.
    index: Option<usize>,
}

impl Sequence {
    pub fn of(states: &mut States, feed: &Feed) -> Self {
        let retracts = states.retracts;
        let is_list = !retracts && feed.inputs.len() == 1;
        let allocate = |layout: &mut StateLayout| Self {
            at: add_collection(layout, if is_list { Collection::List } else { Collection::OrderedMap }),
            ty: feed.input_type(0),
            arrivals: (!is_list).then(|| Total::allocate(layout, Repr::I64)),
            index: retracts.then(|| add_collection(layout, Collection::OrderedMap)),
        };
        states.share(feed, "sequence", allocate)
    }

    /// Calls a function that makes one value of them all.
    pub fn gather(
        &self,
        builder: &mut Builder<'_>,
        function: &'static Function,
        separator: Option<Typed<'_>>,
        result: &DataType,
    ) -> Operand {
        let is_list = (Operand::present(Expr::boolean(self.arrivals.is_none())), &BOOLEAN);
        builder.call_state(function, self.at, [is_list].into_iter().chain(separator).collect(), result)
    }

    fn index(&self) -> Typed<'static> {
        static OPTIONAL: DataType = Kind::Int.nullable();
        self.index.map_or((Operand { value: Expr::zero(Repr::I32), null: Expr::boolean(true) }, &OPTIONAL), offset)
    }
}

impl State for Sequence {
    fn update(&self, builder: &mut Builder<'_>, inputs: &[Operand], change: Change) {
        let value = (inputs[0].clone(), &self.ty);
        let order = (inputs.get(1).cloned().unwrap_or(Operand::present(Expr::zero(Repr::Bytes))), &BYTES);
        match (self.arrivals, change) {
            (None, _) => builder.change_state(&sequence::append::DECLARATION, self.at, vec![value]),
            (Some(arrivals), Change::Add) => {
                arrivals.change(builder, big(1), Change::Add);
                let arrival = (Operand::present(builder.define("arrival", arrivals.get()).into()), &BIGINT);
                builder.change_state(
                    &sequence::insert::DECLARATION,
                    self.at,
                    vec![self.index(), value, order, arrival],
                );
            }
            (Some(_), Change::Remove) => {
                builder.change_state(&sequence::remove::DECLARATION, self.at, vec![self.index(), value, order]);
            }
        }
    }

    fn merge(&self, builder: &mut Builder<'_>) {
        let Some(arrivals) = self.arrivals else {
            return builder.change_state(&sequence::append_all::DECLARATION, self.at, vec![other_entry()]);
        };
        let before = (Operand::present(builder.define("arrivals", arrivals.get()).into()), &BIGINT);
        builder.change_state(&sequence::insert_all::DECLARATION, self.at, vec![self.index(), before, other_entry()]);
        arrivals.merge(builder);
    }
}
