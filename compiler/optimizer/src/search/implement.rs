//! The physical operators that could compute a group, each with what it asks of its inputs.

use flinkc_plan::Expr;
use flinkc_plan::aggregate::AggregateCall;
use flinkc_plan::job::Settings;
use flinkc_plan::logical::{JoinHint, JoinKind, Side, SortKey};
use flinkc_plan::physical::{EquiJoin, Operator};
use flinkc_plan::tuning::Algorithm;

use super::Goal;
use super::cost::{Cost, Model};
use super::memo::{Expression, GroupId, Logical, Memo};
use super::order::Order;
use crate::estimate::{Estimate, matching_pairs};

/// One way to reach a goal.
pub struct Candidate {
    /// `None` if its input already is the goal.
    pub operator: Option<Operator>,
    pub inputs: Vec<Goal>,
    pub cost: Cost,
}

pub fn candidates(memo: &Memo, (id, required): &Goal, settings: &Settings) -> Vec<Candidate> {
    let (group, model, mut found) = (&memo[*id], Model::new(settings), Vec::new());
    if *required != Order::ANY {
        let cost = Cost::of(model.sort(&group.estimate, None));
        found.push(Candidate { operator: Some(required.sort(None)), inputs: vec![(*id, Order::ANY)], cost });
        if group.is_shared || !settings.batch || settings.optimizer.is_off {
            return found;
        }
    }
    for Expression { logical, inputs } in &group.expressions {
        let mut of =
            Implementer { memo, settings, model, required, inputs, output: &group.estimate, found: &mut found };
        match logical {
            Logical::Fixed(operator) => of.fixed(operator),
            Logical::Join(join, hint) => of.join(join, *hint),
            Logical::Aggregate { keys, calls } => of.aggregate(keys, calls),
            Logical::Sort(order, limit) => of.sort(order, *limit),
        }
    }
    found
}

/// Finds the candidates of one expression.
struct Implementer<'a> {
    memo: &'a Memo,
    settings: &'a Settings,
    model: Model,
    required: &'a Order,
    inputs: &'a [GroupId],
    output: &'a Estimate,
    found: &'a mut Vec<Candidate>,
}

impl<'a> Implementer<'a> {
    fn fixed(&mut self, operator: &Operator) {
        let cost = Cost::of(self.model.emit(self.output));
        match operator {
            Operator::Calc { projections, .. } if let [projection] = &projections[..] => {
                if let Some(order) = self.required.below(projection) {
                    self.offer(operator.clone(), [order], cost);
                }
            }
            Operator::Over(over) => {
                let order = Order::of_window(&over.window);
                if order.satisfies(self.required) {
                    self.offer(operator.clone(), [order], cost);
                }
            }
            Operator::HashAggregate { .. } => {
                let hashing = Cost::of(self.model.passing_aggregate(self.input(0)));
                self.offer_unordered(|| operator.clone(), cost + hashing);
            }
            _ => self.offer_unordered(|| operator.clone(), cost),
        }
    }

    fn sort(&mut self, order: &Order, limit: Option<u64>) {
        if !order.satisfies(self.required) {
            return;
        }
        if limit.is_some() {
            self.offer(order.sort(limit), [Order::ANY], Cost::of(self.model.sort(self.input(0), limit)));
        }
        let operator = limit.map(|count| Operator::Limit { offset: 0, count: Some(count) });
        self.found.push(Candidate { operator, inputs: vec![(self.inputs[0], order.clone())], cost: Cost::of(0.0) });
    }

    fn aggregate(&mut self, keys: &[Expr], calls: &[AggregateCall]) {
        let (input, keys, calls) = (self.input(0), keys.to_vec(), calls.to_vec());
        let hashing = Cost::of(self.model.hash_aggregate(input, input.run_length(&keys), self.output));
        if !self.settings.batch {
            return self.offer_unordered(|| Operator::GroupAggregate { keys, calls }, hashing);
        }
        let hashed = || Operator::HashAggregate { keys: keys.clone(), calls: calls.clone(), is_partial: false };
        self.offer_unordered(hashed, hashing.breaching(self.is_disabled(Algorithm::HashAgg) && !keys.is_empty()));

        // The groups may come in any order of the keys, and so in the required one.
        let of_key = |key: &SortKey| Some(SortKey { expr: keys.get(key.expr.as_column()?)?.clone(), ..*key });
        let first: Option<Vec<SortKey>> = self.required.keys.iter().map(of_key).collect();
        let can_sort = !keys.is_empty() && !keys.iter().any(Expr::is_volatile) && !self.required.latest_first;
        if let Some(first) = first.filter(|_| can_sort) {
            let rest: Vec<&Expr> = keys.iter().filter(|key| first.iter().all(|sorted| sorted.expr != **key)).collect();
            let order = Order::by(first).then_by(rest);
            let cost = Cost::of(self.model.passing_aggregate(input)).breaching(self.is_disabled(Algorithm::SortAgg));
            self.offer(Operator::SortAggregate { keys, calls }, [order], cost);
        }
    }

    fn join(&mut self, join: &EquiJoin, hint: Option<JoinHint>) {
        let (model, inputs) = (self.model, [self.input(0), self.input(1)]);
        let pairs = matching_pairs(join, inputs);
        if !self.settings.batch {
            let cost = Cost::of(model.stream_join(inputs, pairs, self.output));
            return self.offer_unordered(|| Operator::StreamJoin(join.clone()), cost);
        }
        // As in Flink, a hint overrides the disabled operators.
        let (emitting, disabled) = (model.emit(self.output), &self.settings.optimizer.disabled);
        let price = |work: f64, is_hinted: JoinHint, algorithm: Algorithm| {
            Cost::of(work + emitting).breaching(hint.map_or(disabled.contains(&algorithm), |hint| hint != is_hinted))
        };
        // A scan that feeds both inputs has delivered all probe rows by the time that the build side is complete.
        let shares_scan = self.memo[self.inputs[0]].sources & self.memo[self.inputs[1]].sources != 0;
        for build in [Side::Right, Side::Left] {
            let (table, probe) = (inputs[build as usize], inputs[build.other() as usize]);
            let waiting = if shares_scan { model.buffer(probe.size()) } else { 0.0 };
            if join.keys.is_empty() {
                let as_hinted =
                    if hint == Some(JoinHint::Broadcast(build)) { JoinHint::Broadcast } else { JoinHint::NestLoop };
                let cost =
                    price(model.nested_loop_join(table, probe) + waiting, as_hinted(build), Algorithm::NestedLoopJoin);
                self.offer_unordered(|| Operator::NestedLoopJoin { join: join.clone(), build }, cost);
                continue;
            }
            let (work, hashed) = (model.hash_join(table, probe, pairs) + waiting, |broadcast| Operator::HashJoin {
                join: join.clone(),
                build,
                broadcast,
            });
            // No worker could tell by itself that a row which all of them hold has no match.
            let is_small = table.bytes() <= self.settings.optimizer.broadcast_bytes as f64;
            if !join.kind.tracks(build) && (is_small || hint == Some(JoinHint::Broadcast(build))) {
                self.offer_unordered(
                    || hashed(true),
                    price(work, JoinHint::Broadcast(build), Algorithm::BroadcastHashJoin),
                );
            }
            self.offer_unordered(
                || hashed(false),
                price(work, JoinHint::ShuffleHash(build), Algorithm::ShuffleHashJoin),
            );
        }
        if !join.keys.is_empty() && self.merging_has_order(join) {
            let cost = price(model.merge_join(inputs, pairs), JoinHint::ShuffleMerge, Algorithm::SortMergeJoin);
            let orders = Side::BOTH.map(|side| Order::ascending(&join.key_of(side)));
            self.offer(Operator::MergeJoin(join.clone()), orders, cost);
        }
    }

    fn merging_has_order(&self, join: &EquiJoin) -> bool {
        let Some(required) = self.required.below(&join.selection.projection) else { return false };
        let left_width = self.memo[self.inputs[0]].columns.len();
        let right: Vec<Expr> = join.key_of(Side::Right).iter().map(|key| key.renumber(|at| left_width + at)).collect();
        required == Order::ANY
            || matches!(join.kind, JoinKind::Inner | JoinKind::Semi)
                && [join.key_of(Side::Left), right].iter().any(|key| Order::ascending(key).satisfies(&required))
    }

    fn is_disabled(&self, algorithm: Algorithm) -> bool {
        self.settings.optimizer.disabled.contains(&algorithm)
    }

    fn input(&self, port: usize) -> &'a Estimate {
        &self.memo[self.inputs[port]].estimate
    }

    /// Offers an operator that has the required order if its inputs have these.
    fn offer(&mut self, operator: Operator, orders: impl IntoIterator<Item = Order>, cost: Cost) {
        let inputs = self.inputs.iter().copied().zip(orders).collect();
        self.found.push(Candidate { operator: Some(operator), inputs, cost });
    }

    /// Offers an operator that neither needs nor has an order.
    fn offer_unordered(&mut self, operator: impl FnOnce() -> Operator, cost: Cost) {
        if *self.required == Order::ANY {
            self.offer(operator(), std::iter::repeat(Order::ANY), cost);
        }
    }
}
