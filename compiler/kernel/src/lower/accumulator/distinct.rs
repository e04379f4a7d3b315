//! `DISTINCT`: a set of the inputs seen, which lets only the first copy of each through to the states behind it.

use flinkc_core::row::Layout;
use flinkc_core::state::{Collection, StateLayout};
use flinkc_functions::accumulator::distinct;
use flinkc_functions::declaration::Function;
use flinkc_plan::Expr as Sql;

use super::OTHER;
use super::feed::{Feed, row_of};
use super::state::{BIGINT, BOOLEAN, BYTES, Change, Channel, INT, Part, add_collection, big, other_entry};
use crate::ir::{Binary, Comparison, Expr, Operand, Repr, Statement};
use crate::lower::builder::Builder;
use crate::lower::scalar::load;

/// The filters that share a set are the bits of an `I64`.
const MOST_FILTERS: usize = i64::BITS as usize;

/// One set, with channels that differ only in their filters.
pub struct DistinctSet {
    at: usize,
    channels: Vec<Channel>,
}

impl DistinctSet {
    /// The sets for these channels.
    pub fn allocate(channels: Vec<Channel>, may_share: bool, layout: &mut StateLayout) -> Vec<Self> {
        let mut groups: Vec<Vec<Channel>> = Vec::new();
        for channel in channels {
            let takes_it = |group: &&mut Vec<Channel>| {
                let unfiltered = Feed { filter: channel.feed.filter.clone(), ..group[0].feed.clone() };
                may_share && group.len() < MOST_FILTERS && unfiltered == channel.feed
            };
            match groups.iter_mut().find(takes_it) {
                Some(group) => group.push(channel),
                None => groups.push(vec![channel]),
            }
        }
        let allocate = |channels: Vec<Channel>| {
            let collection = if channels.len() == 1 { Collection::Multiset } else { Collection::TalliedMultiset };
            Self { at: add_collection(layout, collection), channels }
        };
        groups.into_iter().map(allocate).collect()
    }

    /// Its slot, and those of the states behind it. A state that an upgrade added would miss the values seen so far.
    pub fn parts(&self) -> Vec<Part> {
        let behind = || self.channels.iter().flat_map(|channel| &channel.parts);
        let all: Vec<_> = behind().flat_map(|part| part.contents.clone()).collect();
        let with_all = |part: &Part| Part { contents: [&part.contents[..], &all].concat(), ..part.clone() };
        let contents = vec![("distinct".into(), self.feed().clone())];
        let own =
            Part { call: self.channels[0].parts[0].call.clone(), contents, slots: self.at..self.at + size_of::<u32>() };
        behind().chain([&own]).map(with_all).collect()
    }

    pub fn update(&self, builder: &mut Builder<'_>, change: Change) {
        builder.subject = "passes".into();
        let passes: Vec<Expr> = self.channels.iter().map(|channel| builder.lower(&channel.feed.filter).value).collect();
        let amount = if self.is_shared() { builder.define("filters", bits(&passes)).into() } else { big(1) };
        builder.when(passes.into_iter().fold(Expr::boolean(false), Expr::or), |builder| {
            builder.subject = "key".into();
            let key = builder.lower_as_key(&self.key());
            let key = builder.bind(key);
            self.offer(builder, key, amount, change);
        });
    }

    /// Whether its key costs nothing to compute once more.
    pub fn holds_a_column(&self) -> bool {
        self.key().as_column().is_some()
    }

    pub fn anticipate(&self, builder: &mut Builder<'_>) {
        let (key, ty) = (builder.lower_as_key(&self.key()), self.key().ty.with_nullable(false));
        builder.call_state(
            &distinct::prefetch::DECLARATION,
            self.at,
            vec![(Operand::present(key.value), &ty)],
            &BOOLEAN,
        );
    }

    /// Offers each value of the other entry's set. Its states cannot be merged, since a value may be in both.
    pub fn merge(&self, builder: &mut Builder<'_>) {
        let position = builder.define_mutable("position", Expr::Load(Repr::I32, OTHER, self.at));
        let read = |builder: &mut Builder<'_>, name: &str, function: &'static Function, ty| {
            builder.subject = name.into();
            builder.call_helper(function, vec![other_entry(), (Operand::present(position.into()), &INT)], ty)
        };
        builder.repeat_while(Expr::from(position).compare(Comparison::Ne, Expr::zero(Repr::I32)), |builder| {
            let ty = self.key().ty.with_nullable(false);
            let encoded = read(builder, "key", &distinct::exported_value::DECLARATION, &BYTES).value;
            let key = match ty.repr() {
                Repr::Bytes => encoded,
                scalar => Expr::Load(scalar, builder.define("key", encoded), 0),
            };
            let amount = match self.is_shared() {
                true => read(builder, "filters", &distinct::exported_filters::DECLARATION, &BIGINT),
                false => read(builder, "copies", &distinct::exported_copies::DECLARATION, &BIGINT),
            };
            self.offer(builder, Operand::present(key), amount.value, Change::Add);
            let next = read(builder, "next", &distinct::exported_next::DECLARATION, &INT);
            builder.push(Statement::Assign(position, next.value));
        });
    }

    /// Changes the set, and the states of each channel to which that is news. `amount` is the bits of the filters
    /// passed if the set is shared, and otherwise a number of copies.
    fn offer(&self, builder: &mut Builder<'_>, key: Operand, amount: Expr, change: Change) {
        let (is_left_out, inputs) = self.feed().screen(self.unpack(builder, key.clone()));
        builder.when(!is_left_out, |builder| {
            builder.subject = "is news".into();
            let ty = self.key().ty.with_nullable(false);
            let (key, amount) = ((Operand::present(key.value), &ty), (Operand::present(amount), &BIGINT));
            let (function, arguments, result) = match change {
                _ if self.is_shared() => (&distinct::mark::DECLARATION, vec![key, amount], &BIGINT),
                Change::Add => (&distinct::add::DECLARATION, vec![key, amount], &BOOLEAN),
                Change::Remove => (&distinct::remove::DECLARATION, vec![key], &BOOLEAN),
            };
            let news = builder.call_state(function, self.at, arguments, result).value;
            for (index, channel) in self.channels.iter().enumerate() {
                let is_news = if self.is_shared() { has_bit(news.clone(), index) } else { news.clone() };
                builder.when(is_news, |builder| channel.fold(builder, &inputs, change));
            }
        });
    }

    /// What the set holds of a row.
    fn key(&self) -> Sql {
        if self.holds_rows() { row_of(&self.feed().inputs) } else { self.feed().inputs[0].clone() }
    }

    /// The inputs in a key. States get them from there, so that they take back the very bytes that they were given.
    fn unpack(&self, builder: &mut Builder<'_>, key: Operand) -> Vec<Operand> {
        if !self.holds_rows() {
            return vec![key];
        }
        let (row, inputs) = (builder.define("key", key.value), &self.feed().inputs);
        let layout = Layout::new(inputs.iter().map(|input| input.ty.repr()));
        layout.slots().iter().zip(inputs).map(|(&slot, input)| load(row, slot, input.ty.nullable)).collect()
    }

    /// Whether it holds rows of inputs, and not one input that is never NULL.
    fn holds_rows(&self) -> bool {
        self.feed().inputs.len() != 1 || self.feed().input_type(0).nullable
    }

    fn is_shared(&self) -> bool {
        self.channels.len() > 1
    }

    fn feed(&self) -> &Feed {
        &self.channels[0].feed
    }
}

/// A number with a bit for each condition.
fn bits(conditions: &[Expr]) -> Expr {
    let bit = |(index, holds): (usize, &Expr)| holds.clone().select(big(1 << index), big(0));
    conditions.iter().enumerate().map(bit).reduce(|sum, bit| sum.binary(Binary::Add, bit)).unwrap_or(big(0))
}

fn has_bit(bits: Expr, index: usize) -> Expr {
    bits.binary(Binary::ShiftLeft, big((MOST_FILTERS - 1 - index) as i128)).compare(Comparison::Lt, big(0))
}
