//! Aggregate calls as slots in an entry, with the kernels that update, merge and read them.
//!
//! Each call's result is read from one or more states, such as a count and a sum. A state is fed certain values of
//! certain rows, and all calls that need the same state share it: `MIN(x)` and `MAX(x)` sort `x` once.

mod distinct;
mod feed;
mod result;
mod state;

use flinkc_core::state::StateLayout;
use flinkc_plan::Column;
use flinkc_plan::aggregate::AggregateCall;
use flinkc_plan::logical::identity;

use self::distinct::DistinctSet;
pub use self::feed::Feed;
pub use self::state::Part;
use self::state::{Change, Channel, States};
use super::builder::Builder;
use crate::ir::{KernelSet, Repr, Role, Statement, Var};

/// The parameter of a merge kernel that holds the exported entry.
const OTHER: Var = Var(0, Repr::Bytes);

/// Adds the kernels of an `Accumulator` to `set`, and returns the layout of its entry with the parts of that in order.
pub fn lower(
    set: &mut KernelSet,
    calls: &[AggregateCall],
    input: &[Column],
    keys: &[Column],
    retracts: bool,
) -> (StateLayout, Vec<Part>) {
    // The results come first, since they decide which states there are.
    let mut states = States::new(retracts);
    Builder::build(set, Role::Result, &[keys], |builder| {
        let mut fields: Vec<_> = identity(keys).iter().map(|key| builder.lower(key)).collect();
        fields.extend(calls.iter().map(|call| result::lower(builder, &mut states, call, input)));
        builder.push(Statement::Emit(fields));
    });

    let (channels, mut layout) = states.finish();
    let (distinct, plain): (Vec<Channel>, Vec<Channel>) =
        channels.into_iter().partition(|channel| channel.feed.distinct);
    // Taking rows back needs a count for each filter, and merging in order needs the order of each.
    let may_share = !retracts && !calls.iter().any(|call| call.distinct && call.depends_on_arrival());
    let sets = DistinctSet::allocate(distinct, may_share, &mut layout);
    let update = |builder: &mut Builder<'_>, change| {
        plain.iter().for_each(|channel| channel.update(builder, change));
        sets.iter().for_each(|set| set.update(builder, change));
    };
    Builder::build(set, Role::Accumulate, &[input], |builder| update(builder, Change::Add));
    if sets.iter().any(DistinctSet::holds_a_column) {
        Builder::build(set, Role::Anticipate, &[input], |builder| {
            sets.iter().filter(|set| set.holds_a_column()).for_each(|set| set.anticipate(builder));
        });
    }
    Builder::build(set, Role::Retract, &[input], |builder| {
        if retracts {
            update(builder, Change::Remove);
        }
    });
    Builder::build(set, Role::Merge, &[&[]], |builder| {
        plain.iter().for_each(|channel| channel.merge(builder));
        sets.iter().for_each(|set| set.merge(builder));
    });
    let mut parts: Vec<_> = plain.into_iter().flat_map(|channel| channel.parts).collect();
    parts.extend(sets.iter().flat_map(DistinctSet::parts));
    parts.sort_by_key(|part| part.slots.start);
    (layout, parts)
}

/// Makes room in an entry, and returns the offset.
pub fn add_slot(layout: &mut StateLayout, width: usize) -> usize {
    layout.size += width;
    layout.size - width
}
