//! Enters an aggregation, and in batch mode also its form in two phases.

use flinkc_plan::aggregate::{AggregateCall, TwoPhases};
use flinkc_plan::logical::identity;
use flinkc_plan::physical::Operator;
use flinkc_plan::tuning::Algorithm;
use flinkc_plan::{Expr, Plan};

use super::cost::{CACHE_BYTES, table_bytes};
use super::enter::Entry;
use super::memo::{Expression, GroupId, Logical};

impl Entry<'_> {
    pub fn aggregate(&mut self, input: GroupId, keys: &[Expr], calls: &[AggregateCall], plan: &Plan) -> GroupId {
        let group = self.one_phase(input, keys, calls, plan);
        let options = &self.settings.optimizer;
        let may_split = self.settings.batch && !options.is_off && !options.disabled.contains(&Algorithm::HashAgg);
        if may_split
            && options.two_phases != Some(false)
            && let Some(split) = self.two_phases(input, keys, calls, plan)
        {
            // Few groups would load few workers.
            let is_skewed = self.settings.expects_workers()
                && table_bytes(&self.memo[group].estimate) <= CACHE_BYTES
                && !calls.iter().any(AggregateCall::rounds_by_arrival);
            let expressions = &mut self.memo[group].expressions;
            if options.two_phases == Some(true) || is_skewed {
                expressions.clear();
            }
            expressions.push(split);
        }
        group
    }

    fn one_phase(&mut self, input: GroupId, keys: &[Expr], calls: &[AggregateCall], plan: &Plan) -> GroupId {
        let estimate = self.memo[input].estimate.aggregate(keys, &plan.columns[keys.len()..], self.memo.next_number());
        let logical = Logical::Aggregate { keys: keys.to_vec(), calls: calls.to_vec() };
        self.memo.add(logical.over([input]), &plan.columns, estimate, plan.span)
    }

    /// A first phase in a small table thins out the rows for a second that has to spill them.
    fn two_phases(
        &mut self,
        input: GroupId,
        keys: &[Expr],
        calls: &[AggregateCall],
        plan: &Plan,
    ) -> Option<Expression> {
        let phases = TwoPhases::of(calls, keys.len())?;
        let first = plan.inputs[0].aggregate(keys.to_vec(), phases.partial.clone(), plan.span);
        let copied_keys = identity(&first.columns[..keys.len()]);
        let second = first.aggregate(copied_keys.clone(), phases.combining.clone(), plan.span);

        let rows = &self.memo[input].estimate;
        let groups = rows.aggregate(keys, &first.columns[keys.len()..], self.memo.next_number());
        let parts = if table_bytes(&groups) <= CACHE_BYTES { groups.rows } else { rows.rows / rows.run_length(keys) };
        let estimate = groups.resized(parts.max(groups.rows));
        let partial = Operator::HashAggregate { keys: keys.to_vec(), calls: phases.partial, is_partial: true };
        let partial = self.memo.add(Logical::Fixed(partial).over([input]), &first.columns, estimate, plan.span);
        let combined = self.one_phase(partial, &copied_keys, &phases.combining, &second);
        Some(Logical::calc(Expr::boolean(true), vec![[copied_keys, phases.results].concat()]).over([combined]))
    }
}
