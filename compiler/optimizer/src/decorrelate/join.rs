//! Lifts the use of parameters through a join.

use std::collections::BTreeSet;

use flinkc_plan::logical::{Join, JoinHint, JoinKind, identity};
use flinkc_plan::{Expr, Plan};

use super::Correlation;
use super::domain::Key;
use super::lifted::{Lifted, compose, project, shifted};

impl Correlation {
    pub(super) fn join(&self, mut left: Lifted, right: Lifted, join: &Join) -> Lifted {
        match join.kind {
            JoinKind::Inner => self.inner_join(left, right, join),
            JoinKind::Right => self.right_join(left, right, join),
            JoinKind::Full => self.full_join(left, right, join),
            JoinKind::Left | JoinKind::Semi | JoinKind::Anti => {
                // Whether a row has a match is settled in the join, so the row must know the parameters by then.
                let right = if join.kind.pairs() { self.settle(right) } else { right };
                let needed = self.read_by(right.conditions.iter().chain([&pair_condition(&left, &right, join)]));
                let values = if needed.is_empty() { self.parameters() } else { self.ground(&mut left, needed) };
                self.join_dependent(left, &values, right, join)
            }
        }
    }

    /// A join that keeps no unmatched right row, where `values` are the parameters in each left row.
    pub(super) fn join_dependent(&self, left: Lifted, values: &[Expr], right: Lifted, join: &Join) -> Lifted {
        // An expression would turn the NULLs of a padded row into some other value.
        let right = if join.kind == JoinKind::Left { self.settle(right) } else { right };
        let width = left.plan.columns.len();
        let conditions = right.conditions.iter().map(|condition| shifted(condition, width));
        let condition = Expr::and(conditions.chain(pair_condition(&left, &right, join).conjuncts()));
        let plan = left.plan.join(&right.plan, join.with_condition(self.bind(&condition, values)), self.span);
        let (mut outputs, joined) = (left.outputs, identity(&plan.columns));
        if join.kind.pairs() {
            outputs.extend(right.outputs.iter().map(|output| self.bind(&compose(output, &joined[width..]), values)));
        }
        Lifted { plan, conditions: left.conditions, outputs }
    }

    fn inner_join(&self, left: Lifted, right: Lifted, join: &Join) -> Lifted {
        let width = left.plan.columns.len();
        let (waiting, mut own): (Vec<_>, Vec<_>) =
            pair_condition(&left, &right, join).conjuncts().into_iter().partition(|part| part.reads_outer(self.id));
        let mut conditions = left.conditions.clone();
        for condition in right.conditions.iter().map(|condition| shifted(condition, width)) {
            // Two values that must equal the same outer one must equal each other, which gives the join a key.
            let shared = self.as_key(&condition).and_then(|key| {
                let mut left_keys = left.conditions.iter().filter_map(|condition| self.as_key(condition));
                let other =
                    left_keys.find(|other| other.outer == key.outer && other.inner.ty.kind == key.inner.ty.kind)?;
                Some(Key { outer: other.inner, inner: key.inner.clone(), ..key }.on(key.inner))
            });
            match shared {
                Some(equality) => own.push(equality),
                None => conditions.push(condition),
            }
        }
        conditions.extend(waiting);
        let plan = left.plan.join(&right.plan, join.with_condition(Expr::and(own)), self.span);
        Lifted { plan, conditions, outputs: pair_outputs(&left, &right) }
    }

    fn right_join(&self, left: Lifted, right: Lifted, join: &Join) -> Lifted {
        let (left_width, right_width) = (left.outputs.len(), right.outputs.len());
        let condition = join.condition.renumber(|index| (index + right_width) % (left_width + right_width));
        let hint = join.hint.map(|hint| match hint {
            JoinHint::Broadcast(side) => JoinHint::Broadcast(side.other()),
            JoinHint::ShuffleHash(side) => JoinHint::ShuffleHash(side.other()),
            JoinHint::NestLoop(side) => JoinHint::NestLoop(side.other()),
            JoinHint::ShuffleMerge => hint,
        });
        let mut rows = self.join(right, left, &Join { kind: JoinKind::Left, condition, hint });
        rows.outputs.rotate_left(right_width);
        rows
    }

    /// Either side can be missing, so both must know all parameters.
    fn full_join(&self, left: Lifted, right: Lifted, join: &Join) -> Lifted {
        let parts = [&left, &right].into_iter().flat_map(|rows| rows.conditions.iter().chain(&rows.outputs));
        let needed = self.read_by(parts.chain([&join.condition]));
        let (left_width, right_width) = (left.outputs.len(), right.outputs.len());
        let [left, right] = [left, right].map(|rows| self.with_parameters(rows, &needed));
        let width = left.columns.len();
        let (mut values, mut same) = (self.parameters(), Vec::new());
        for (position, &parameter) in needed.iter().enumerate() {
            values[parameter] = left.column(left_width + position);
            same.push(values[parameter].clone().not_distinct(shifted(&right.column(right_width + position), width)));
        }
        let own = join.condition.renumber(|index| if index < left_width { index } else { index + needed.len() });
        same.extend(self.bind(&own, &values).conjuncts());
        let plan = left.join(&right, join.with_condition(Expr::and(same)), self.span);

        let outputs = (0..left_width).chain(width..width + right_width).map(|index| plan.column(index));
        let either = (0..needed.len()).map(|position| {
            Expr::coalesce(vec![plan.column(left_width + position), plan.column(width + right_width + position)])
        });
        self.keyed_by_parameters(project(&plan, outputs.chain(either)), left_width + right_width, &needed)
    }

    /// A plan that has the outputs, and then the value of each of these parameters.
    pub(super) fn with_parameters(&self, mut rows: Lifted, parameters: &BTreeSet<usize>) -> Plan {
        let values = self.ground(&mut rows, parameters.clone());
        project(&rows.plan, rows.outputs.into_iter().chain(parameters.iter().map(|&index| values[index].clone())))
    }

    /// The rows of a plan that has `width` outputs, and then the value of each of these parameters.
    pub(super) fn keyed_by_parameters(&self, plan: Plan, width: usize, parameters: &BTreeSet<usize>) -> Lifted {
        let (mut outputs, all) = (identity(&plan.columns), self.parameters());
        let values = outputs.split_off(width).into_iter().zip(parameters);
        Lifted {
            plan,
            conditions: values.map(|(value, &index)| value.not_distinct(all[index].clone())).collect(),
            outputs,
        }
    }
}

/// The outputs of both sides, over a row of the left plan followed by a row of the right.
fn pair_outputs(left: &Lifted, right: &Lifted) -> Vec<Expr> {
    let width = left.plan.columns.len();
    left.outputs.iter().cloned().chain(right.outputs.iter().map(|output| shifted(output, width))).collect()
}

fn pair_condition(left: &Lifted, right: &Lifted, join: &Join) -> Expr {
    compose(&join.condition, &pair_outputs(left, right))
}
