//! Works out which kinds of change each operator emits.
//!
//! Whether a stream updates at all follows from the sources upward. Whether its updates need a `-U` follows from the
//! sinks downward.

use flinkc_connectors::Accepts;
use flinkc_plan::job::{Job, Sink, Target};
use flinkc_plan::physical::{ChangelogMode, Operator, PhysicalNode, PhysicalPlan};
use flinkc_plan::{Diagnostic, Result};

pub fn infer(plan: &mut PhysicalPlan, job: &Job) -> Result<()> {
    // For each node, the first one on the way to it that updates.
    let mut causes: Vec<Option<usize>> = Vec::new();
    for (index, node) in plan.nodes.iter().enumerate() {
        let inherited = node.inputs.iter().find_map(|&input| causes[input]);
        causes.push(inherited.or(updates_by_itself(node).then_some(index)));
        match (&node.operator, causes[index].map(|cause| &plan.nodes[cause])) {
            (_, Some(cause)) if job.settings.batch => {
                return Err(Diagnostic::unsupported(cause.span, "an updating query in batch mode"));
            }
            (Operator::Sink(Target::Table(sink)), Some(cause)) if sink.accepts == Accepts::Inserts => {
                return Err(append_only(sink, cause));
            }
            _ => {}
        }
    }
    let mut needs_before = vec![false; plan.nodes.len()];
    for (index, node) in plan.nodes.iter_mut().enumerate().rev() {
        let asks_for_before = match &node.operator {
            Operator::Sink(Target::Table(sink)) => sink.accepts == Accepts::Retractions,
            // A filter may drop the `+U` that would have replaced a row.
            Operator::Calc { filter, .. } => needs_before[index] || filter.as_boolean() != Some(true),
            Operator::Union => needs_before[index],
            _ => true,
        };
        node.inputs.iter().for_each(|&input| needs_before[input] |= asks_for_before);
        node.changelog = match (&node.operator, causes[index]) {
            (_, None) => ChangelogMode::Inserts,
            (Operator::GroupAggregate { .. }, _) if !needs_before[index] => ChangelogMode::Upserts,
            (Operator::GroupAggregate { .. } | Operator::Scan { .. }, _) => ChangelogMode::Retractions,
            _ => ChangelogMode::Upserts,
        };
    }
    // The other operators pass on the `-U` that they get.
    for index in 0..plan.nodes.len() {
        let node = &plan.nodes[index];
        if !matches!(node.operator, Operator::GroupAggregate { .. }) {
            plan.nodes[index].changelog =
                node.inputs.iter().map(|&input| plan.nodes[input].changelog).fold(node.changelog, Ord::max);
        }
    }
    Ok(())
}

fn updates_by_itself(node: &PhysicalNode) -> bool {
    match &node.operator {
        Operator::Scan { source, .. } => source.traits.updating,
        Operator::GroupAggregate { calls, .. } => !calls.is_empty(),
        _ => false,
    }
}

fn append_only(sink: &Sink, cause: &PhysicalNode) -> Diagnostic {
    let reason = match cause.operator {
        Operator::Scan { .. } => "this table has updates and deletes",
        _ => "this updates a group's row whenever the group changes",
    };
    Diagnostic::new(cause.span, format!("the query updates its result, and `{}` can only append", sink.table.name))
        .label(cause.span, reason)
        .label(sink.span, "this table takes only inserts")
        .help("write to a table that takes updates, such as one with 'format' = 'debezium-json'")
}
