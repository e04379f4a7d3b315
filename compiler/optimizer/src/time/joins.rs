//! Joins whose condition bounds the distance between two times.

use std::collections::BTreeMap;

use flinkc_plan::expr::Comparison;
use flinkc_plan::logical::JoinKind;
use flinkc_plan::physical::{EquiJoin, PhysicalNode, TimeOperator};
use flinkc_plan::{Expr, Op};

use super::attributes::Attribute;
use super::{Planner, as_offset};

impl Planner<'_> {
    pub(super) fn interval_join(&mut self, node: &PhysicalNode, join: &EquiJoin) -> Option<usize> {
        let [left, right] = [0, 1].map(|port| &self.streams[node.inputs[port]]);
        let share_clock = |[on_left, on_right]: [usize; 2]| match (left.attributes[on_left], right.attributes[on_right])
        {
            (Attribute::Processing, Attribute::Processing) => true,
            (left, right) => left.is_event_time() && right.is_event_time(),
        };
        let mut bounded = reaches(join, left.attributes.len()).into_iter().filter(|&(times, _)| share_clock(times));
        let (times, reach) = bounded.find_map(|(times, [left, right])| Some((times, [left?, right?])))?;
        if left.updates.or(right.updates).is_some() {
            return None;
        }
        let inputs =
            node.inputs.iter().zip(times).map(|(&input, time)| self.clocked(input, time, "a join", node.span).ok());
        let node = PhysicalNode { inputs: inputs.collect::<Option<_>>()?, ..node.clone() };
        Some(self.replace(&node, TimeOperator::IntervalJoin { join: join.clone(), times, reach }))
    }
}

/// For pairs of a left and a right column: how much later than a left row its partner can be, and than a right row.
fn reaches(join: &EquiJoin, left_width: usize) -> BTreeMap<[usize; 2], [Option<i64>; 2]> {
    let mut reaches = BTreeMap::<_, [Option<i64>; 2]>::new();
    // Notes that `early <= late`, or with a gap of 1 that `early < late`.
    let mut note = |early: &Expr, late: &Expr, gap: i64| {
        let ((early, early_offset), (late, late_offset)) = (as_offset(early)?, as_offset(late)?);
        let (side, columns) = match (early.checked_sub(left_width), late.checked_sub(left_width)) {
            (Some(right), None) => (0, [late, right]),
            (None, Some(right)) => (1, [early, right]),
            _ => return None,
        };
        let (reach, known) =
            (late_offset.checked_sub(early_offset)?.checked_sub(gap)?, &mut reaches.entry(columns).or_default()[side]);
        known.replace(reach.min(known.unwrap_or(reach)))
    };
    let equalities =
        join.keys.iter().filter(|key| !key.null_matches).map(|key| {
            key.sides[0].clone().compare(Comparison::Eq, key.sides[1].renumber(|column| left_width + column))
        });
    let condition = if join.kind == JoinKind::Inner { &join.selection.filter } else { &join.condition };
    for conjunct in condition.conjuncts().into_iter().chain(equalities) {
        let Some((Op::Compare(comparison), [a, b])) = conjunct.as_call() else { continue };
        _ = match comparison {
            Comparison::Lt => note(a, b, 1),
            Comparison::Le => note(a, b, 0),
            Comparison::Gt => note(b, a, 1),
            Comparison::Ge => note(b, a, 0),
            Comparison::Eq => note(a, b, 0).or(note(b, a, 0)),
            Comparison::Ne => None,
        };
    }
    reaches
}
