//! What a job is told of itself for those who watch it.

use flinkc_core::error::printable;
use flinkc_core::watch::{Outline, Role};
use flinkc_plan::job::Settings;
use flinkc_plan::physical::PhysicalPlan;

use crate::job::{JobDescription, Node, Work};

/// Names end up in metrics and logs, so a node's has none of its expressions, whose literals may be secrets.
pub fn of(job: &JobDescription, plan: &PhysicalPlan, settings: &Settings) -> Outline {
    let label = |node: &Node| {
        let kind = node.summary.split(' ').next().unwrap_or_default();
        match &node.work {
            Work::Scan { source, .. } => (Role::Scan, format!("{kind} {}", printable(&source.table.name))),
            Work::Sink(sink) => (Role::Sink, format!("{kind} {}", printable(&sink.table.name))),
            Work::Result(_) => (Role::Sink, kind.into()),
            Work::Values(_) | Work::Operator(_) => (Role::Operator, kind.into()),
        }
    };
    let written = |node: &Node| if let Work::Sink(sink) = &node.work { Some(sink.table.name.clone()) } else { None };
    // Flink's names for a job.
    let by_default = || match Vec::from_iter(job.nodes.iter().filter_map(written)) {
        tables if tables.is_empty() => "collect".into(),
        tables => format!("insert-into_{}", tables.join(",")),
    };
    Outline {
        name: printable(&settings.name.clone().unwrap_or_else(by_default)).into(),
        nodes: job.nodes.iter().map(label).collect(),
        has_connector: job.tables().next().is_some(),
        is_bounded: plan.is_bounded(),
        analysis: None,
    }
}
