//! Normalizes the tables whose changes do not name the rows that they take back.

use flinkc_plan::job::Settings;
use flinkc_plan::logical::{Source, identity};
use flinkc_plan::physical::{Operator, PhysicalNode, PhysicalPlan};
use flinkc_plan::{Column, Diagnostic, Expr, Result};

/// Puts a `Normalize` right above each such scan, which then also reads the key. No filter may move below that.
pub fn normalize_sources(plan: &mut PhysicalPlan, settings: &Settings) -> Result<()> {
    let mut moved = Vec::new();
    for mut node in std::mem::take(&mut plan.nodes) {
        node.inputs.iter_mut().for_each(|input| *input = moved[*input]);
        match node.operator.clone() {
            Operator::Scan { source, .. } if !needs_normalizing(&source, settings) => plan.nodes.push(node),
            Operator::Scan { source, .. } if source.table.primary_key.is_empty() => {
                let message = "'table.exec.source.cdc-events-duplicate' needs a primary key to tell repeated events";
                return Err(
                    Diagnostic::new(node.span, message).help("add PRIMARY KEY (...) NOT ENFORCED to this table")
                );
            }
            Operator::Scan { .. } => normalize(plan, node),
            _ => plan.nodes.push(node),
        }
        moved.push(plan.nodes.len() - 1);
    }
    Ok(())
}

fn needs_normalizing(source: &Source, settings: &Settings) -> bool {
    source.traits.upserts || source.traits.updating && settings.changelog.events_repeat
}

fn normalize(plan: &mut PhysicalPlan, mut scan: PhysicalNode) {
    let (wanted, span) = (scan.columns.clone(), scan.span);
    let Operator::Scan { source, columns, .. } = &mut scan.operator else { return };
    let mut position = |&column: &usize| {
        columns.iter().position(|&read| read == column).unwrap_or_else(|| {
            let stored = &source.table.columns[column];
            scan.columns.push(Column::new(&stored.name, stored.ty.clone()));
            columns.push(column);
            columns.len() - 1
        })
    };
    let key = source.table.primary_key.iter().map(&mut position).collect();
    let read = scan.columns.clone();
    plan.nodes.push(scan);
    let mut then =
        |operator, columns| plan.nodes.push(PhysicalNode::new(operator, vec![plan.nodes.len() - 1], columns, span));
    then(Operator::Normalize(key), read.clone());
    if read.len() > wanted.len() {
        then(Operator::Calc { filter: Expr::boolean(true), projections: vec![identity(&wanted)] }, wanted);
    }
}
