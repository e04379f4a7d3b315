//! Aggregations, rankings and joins by the columns of a window.

use flinkc_plan::aggregate::{AggregateCall, AggregateFunction};
use flinkc_plan::logical::{Rank, Side, WindowShape, Windows};
use flinkc_plan::physical::{EquiJoin, Firing, Operator, PhysicalNode, TimeOperator, WindowKey};
use flinkc_plan::{Diagnostic, Expr, Result, Span};

use super::Planner;
use super::attributes::Attribute;

impl Planner<'_> {
    pub(super) fn window_aggregate(
        &mut self,
        node: &PhysicalNode,
        keys: &[Expr],
        calls: &[AggregateCall],
    ) -> Result<Option<usize>> {
        let input = node.inputs[0];
        let Some(window) = window_key(keys.iter().map(|key| self.attribute(input, key))) else { return Ok(None) };
        let (firing, calls, below) = (self.firing(node.span)?, calls.to_vec(), &self.plan.nodes[input]);
        if let Operator::Time(TimeOperator::Windows(windows)) = &below.operator
            && !firing.updates()
            && self.streams[input].updates.is_none()
            && let Some(keys) =
                fused_keys(keys, &calls, window, windows, self.plan.nodes[below.inputs[0]].columns.len())
        {
            let fused = TimeOperator::FusedAggregate { keys, calls, window, windows: windows.clone() };
            return Ok(Some(self.replace(&PhysicalNode { inputs: below.inputs.clone(), ..node.clone() }, fused)));
        }
        Ok(Some(self.replace(node, TimeOperator::WindowAggregate { keys: keys.to_vec(), calls, window, firing })))
    }

    pub(super) fn window_top_n(&mut self, node: &PhysicalNode, rank: &Rank) -> Option<usize> {
        let input = Some(node.inputs[0]).filter(|&input| self.streams[input].updates.is_none())?;
        let window = window_key(rank.window.partition.iter().map(|key| self.attribute(input, key)))?;
        Some(self.replace(node, TimeOperator::WindowTopN(rank.clone(), window)))
    }

    pub(super) fn window_join(&mut self, node: &PhysicalNode, join: &EquiJoin) -> Option<usize> {
        let shared = join.keys.iter().map(|key| {
            let [left, right] =
                Side::BOTH.map(|side| self.attribute(node.inputs[side as usize], &key.sides[side as usize]));
            if left == right { left } else { Attribute::None }
        });
        let window =
            window_key(shared).filter(|_| node.inputs.iter().all(|&input| self.streams[input].updates.is_none()))?;
        Some(self.replace(node, TimeOperator::WindowJoin(join.clone(), window)))
    }

    fn firing(&self, span: Span) -> Result<Firing> {
        let time = self.settings.time;
        let delay = |(is_enabled, delay): (bool, Option<u64>), option: &str| match (is_enabled, delay) {
            (true, None) => Err(Diagnostic::new(span, format!("'table.exec.emit.{option}.enabled' needs a delay"))
                .help(format!("SET 'table.exec.emit.{option}.delay' = '1 s', or '0 s' to show every change"))),
            _ => Ok(delay.filter(|_| is_enabled)),
        };
        Ok(Firing {
            early: delay(time.early_fire, "early-fire")?,
            late: delay(time.late_fire, "late-fire")?,
            lateness: time.lateness,
        })
    }
}

/// Where keys with these attributes have a window, if they have both of its bounds.
fn window_key(attributes: impl Iterator<Item = Attribute>) -> Option<WindowKey> {
    let attributes: Vec<Attribute> = attributes.collect();
    let position = |wanted: Attribute| attributes.iter().position(|&attribute| attribute == wanted);
    let calendar = attributes
        .iter()
        .find_map(|attribute| if let Attribute::WindowEnd(calendar) = attribute { Some(*calendar) } else { None })?;
    let (start, end) = (position(Attribute::WindowStart)?, position(Attribute::WindowEnd(calendar))?);
    Some(WindowKey { start, end, time: position(Attribute::WindowTime), calendar })
}

/// The keys over the input of the table function, which has `width` columns, if nothing else reads the window.
fn fused_keys(
    keys: &[Expr],
    calls: &[AggregateCall],
    window: WindowKey,
    windows: &Windows,
    width: usize,
) -> Option<Vec<Expr>> {
    let parts = [Some(window.start), Some(window.end), window.time];
    let are_own =
        parts.iter().zip(width..).all(|(part, column)| part.is_none_or(|part| keys[part].as_column() == Some(column)));
    let others =
        || keys.iter().enumerate().filter(|(position, _)| !parts.contains(&Some(*position))).map(|(_, key)| key);
    let reads_window = |expr: &Expr| expr.columns().last().is_some_and(|&last| last >= width);
    let fits_shape = match &windows.shape {
        WindowShape::Grid(grid) => grid.size % grid.step == 0,
        WindowShape::Session(_, partition) => {
            others().all(|key| partition.contains(key)) && partition.iter().all(|key| keys.contains(key))
        }
    };
    let merges = |call: &AggregateCall| !matches!(&call.function, AggregateFunction::User(it) if !it.merges());
    let is_fusable = are_own
        && fits_shape
        && calls.iter().all(merges)
        && !others().chain(calls.iter().flat_map(AggregateCall::expressions)).any(reads_window);
    is_fusable.then(|| {
        keys.iter()
            .map(|key| if reads_window(key) { Expr::scalar(key.ty.kind.clone(), 0i64) } else { key.clone() })
            .collect()
    })
}
