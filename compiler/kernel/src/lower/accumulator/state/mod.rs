//! What an entry keeps of the rows that it is fed. All states start as zeros.

mod best;
mod collections;
mod numbers;
mod user;

use std::any::Any;
use std::ops::Range;
use std::sync::Arc;

use flinkc_core::state::{Collection, StateLayout};
use flinkc_core::{DataType, Kind};
use flinkc_functions::declaration::Function;
use flinkc_plan::Expr as Sql;
use flinkc_plan::catalog::UserFunction;

pub use self::best::{Best, Keep};
pub use self::collections::{Bag, Sequence, Sorted};
pub use self::numbers::{Count, Moments, Sum};
pub use self::user::Object;
use super::feed::Feed;
use super::{OTHER, add_slot};
use crate::ir::{Expr, Operand, Repr};
use crate::lower::builder::Builder;
use crate::lower::call::Typed;

pub static BOOLEAN: DataType = Kind::Boolean.not_null();
pub static INT: DataType = Kind::Int.not_null();
pub static BIGINT: DataType = Kind::BigInt.not_null();
pub static BYTES: DataType = Kind::BYTES.not_null();

/// Whether a row is counted in or taken back.
#[derive(Clone, Copy, PartialEq)]
pub enum Change {
    Add,
    Remove,
}

/// Some slots of an entry, with the code that keeps them up to date.
pub trait State: Any {
    /// Applies the inputs of one row.
    fn update(&self, builder: &mut Builder<'_>, inputs: &[Operand], change: Change);

    /// Counts in the same slots of [`OTHER`], whose rows came later.
    fn merge(&self, builder: &mut Builder<'_>);
}

/// A feed with the states that it reaches.
pub struct Channel {
    pub feed: Feed,
    /// What variables are named after.
    name: String,
    states: Vec<Box<dyn State>>,
    /// The slots of each state.
    pub parts: Vec<Part>,
}

/// Some slots of an accumulator, with what tells them from all others in any version of the query.
#[derive(Clone)]
pub struct Part {
    /// The first call that needs them.
    pub call: String,
    /// What they keep of which values, then the same for any others that they are only right together with.
    pub contents: Vec<(String, Feed)>,
    pub slots: Range<usize>,
}

impl Channel {
    /// Applies the current row, whether or not it is distinct.
    pub fn update(&self, builder: &mut Builder<'_>, change: Change) {
        builder.subject.clone_from(&self.name);
        let passes = builder.lower(&self.feed.filter).value;
        builder.when(passes, |builder| {
            let inputs = self.feed.inputs.iter().map(|input| builder.lower(input)).collect();
            let (is_left_out, inputs) = self.feed.screen(inputs);
            builder.when(!is_left_out, |builder| self.fold(builder, &inputs, change));
        });
    }

    /// Applies inputs that are known to count.
    pub fn fold(&self, builder: &mut Builder<'_>, inputs: &[Operand], change: Change) {
        builder.subject.clone_from(&self.name);
        self.states.iter().for_each(|state| state.update(builder, inputs, change));
    }

    pub fn merge(&self, builder: &mut Builder<'_>) {
        builder.subject.clone_from(&self.name);
        self.states.iter().for_each(|state| state.merge(builder));
    }
}

/// The states that the calls of one aggregation have asked for so far.
pub struct States {
    /// Whether rows are ever taken back.
    pub retracts: bool,
    /// The name for new channels.
    pub subject: String,
    /// The call that asks for states now.
    pub call: String,
    channels: Vec<Channel>,
    layout: StateLayout,
    /// The aggregates whose code is given, and which so have no path to tell them apart.
    given: Vec<Arc<UserFunction>>,
}

impl States {
    pub fn new(retracts: bool) -> Self {
        let layout = StateLayout { size: 0, collections: Vec::new() };
        Self { retracts, subject: String::new(), call: String::new(), channels: Vec::new(), layout, given: Vec::new() }
    }

    pub fn finish(self) -> (Vec<Channel>, StateLayout) {
        (self.channels, self.layout)
    }

    /// The state of this kind behind `feed`, allocated now if there is none. Kinds are part of the stored format.
    fn share<S: State + Clone>(&mut self, feed: &Feed, kind: &str, allocate: impl FnOnce(&mut StateLayout) -> S) -> S {
        let position = self.channels.iter().position(|channel| channel.feed == *feed).unwrap_or_else(|| {
            self.channels.push(Channel {
                feed: feed.clone(),
                name: self.subject.clone(),
                states: Vec::new(),
                parts: Vec::new(),
            });
            self.channels.len() - 1
        });
        let Channel { states, parts, .. } = &mut self.channels[position];
        let known = parts.iter().position(|part| part.contents[0].0 == kind);
        known.and_then(|known| (&*states[known] as &dyn Any).downcast_ref::<S>()).cloned().unwrap_or_else(|| {
            let (start, state) = (self.layout.size, allocate(&mut self.layout));
            states.push(Box::new(state.clone()));
            let contents = vec![(kind.into(), feed.clone())];
            parts.push(Part { call: self.call.clone(), contents, slots: start..self.layout.size });
            state
        })
    }
}

/// Makes room for a collection's handle, and returns the offset.
pub fn add_collection(layout: &mut StateLayout, collection: Collection) -> usize {
    let at = add_slot(layout, size_of::<u32>());
    layout.collections.push((at, collection));
    at
}

/// A constant `I64`.
pub fn big(value: i128) -> Expr {
    Expr::integer(Repr::I64, value)
}

/// [`OTHER`] as an argument.
pub fn other_entry() -> Typed<'static> {
    (Operand::present(OTHER.into()), &BYTES)
}

/// The offset of a slot as an argument.
fn offset(at: usize) -> Typed<'static> {
    (Operand::present(Expr::integer(Repr::I32, at as i128)), &INT)
}

impl Builder<'_> {
    /// Calls a function that no expression of the query stands for.
    pub fn call_helper(
        &mut self,
        function: &'static Function,
        arguments: Vec<Typed<'_>>,
        result: &DataType,
    ) -> Operand {
        let first_site = self.sites.len();
        let result = self.call(function, arguments, result, &Sql::boolean(true));
        self.name_calls(first_site, &self.subject.clone());
        result
    }

    /// Calls a function of the slot `at`.
    pub fn call_state(
        &mut self,
        function: &'static Function,
        at: usize,
        arguments: Vec<Typed<'_>>,
        result: &DataType,
    ) -> Operand {
        self.call_helper(function, [offset(at)].into_iter().chain(arguments).collect(), result)
    }

    /// Calls a function of the slot `at` that has no result.
    fn change_state(&mut self, function: &'static Function, at: usize, arguments: Vec<Typed<'_>>) {
        self.call_state(function, at, arguments, &BOOLEAN);
    }

    /// Sets what an error names, for the calls from `first_site` on.
    pub fn name_calls(&mut self, first_site: usize, sql: &str) {
        self.sites[first_site..].iter_mut().filter(|site| site.abi().can_fail).for_each(|site| site.sql = sql.into());
    }
}
