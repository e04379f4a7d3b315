//! What the state of each node means, so that a snapshot fits a changed query wherever that is sound.
//!
//! A node's meaning is its relation with whatever else decides how its state is laid out. Filters are no part of it.
//! The columns of its rows and the parts of its accumulator are listed beside it, since a restore can rearrange those.

use flinkc_core::checkpoint::{AccumulatorPart, Identity, KeptColumn};
use flinkc_plan::Expr;
use flinkc_plan::aggregate::AggregateCall;
use flinkc_plan::job::Target;
use flinkc_plan::logical::{Match, Process, Rank, RowPattern, Side, WindowShape};
use flinkc_plan::physical::{EquiJoin, Frame, Operator, PhysicalNode, PhysicalPlan, TimeOperator};

use super::accumulator::Part;
use super::lineage::{Lineage, hash};
use crate::job::Node;

/// What an operator makes of its inputs, and what it keeps.
struct Description {
    rows: Lineage,
    /// What it is, apart from the relation that it gives.
    role: String,
    keeps: Keeps,
}

#[derive(Clone, Copy, PartialEq)]
enum Keeps {
    Nothing,
    /// Only its place in time, which a restore can do without.
    Watermarks,
    /// A position, or accumulators.
    NoRows,
    /// Rows of its inputs, which can gain and lose columns unless a later change must find them again.
    Rows,
    /// The same, and no change is compared with them.
    Versions,
    /// Rows of its inputs that must keep their columns.
    ExactRows,
}

/// The identity of each node, given its line and the parts of its accumulator.
pub fn identify(plan: &PhysicalPlan, nodes: &[Node], accumulators: &[Vec<Part>]) -> Vec<Identity> {
    let (mut lineages, mut identities) = (Vec::<Lineage>::new(), Vec::new());
    for ((node, lowered), parts) in plan.nodes.iter().zip(nodes).zip(accumulators) {
        let inputs: Vec<_> = node.inputs.iter().map(|&input| (&plan.nodes[input], &lineages[input])).collect();
        let Description { mut rows, role, keeps } = describe(node, &inputs);
        let clocks: Vec<u64> = inputs.iter().map(|(_, lineage)| lineage.clock).collect();
        if clocks.len() != 1 || matches!(node.operator, Operator::Time(_) | Operator::Coalesce(_)) {
            rows.clock = hash!("{role} {} {clocks:?}", rows.relation);
        }
        let (mut fixed, mut kept) = (Vec::new(), Vec::new());
        for (port, (input, lineage)) in
            inputs.iter().enumerate().filter(|_| matches!(keeps, Keeps::Rows | Keeps::Versions | Keeps::ExactRows))
        {
            let columns = kept.push_mut(kept_columns(input, lineage));
            if keeps == Keeps::ExactRows || keeps == Keeps::Rows && input.updates() {
                fixed.push((port, columns.drain(..).map(|column| column.meaning).collect::<Vec<_>>()));
            }
        }
        let is_source = node.inputs.is_empty();
        let is_matcher = matches!(node.operator, Operator::Time(TimeOperator::Match(_)));
        identities.push(Identity {
            label: lowered.summary.clone(),
            meaning: match &node.operator {
                Operator::Sink(_) => hash!("{role}"),
                _ if keeps == Keeps::Nothing => hash!("{role} {} {}", rows.relation, rows.clock),
                _ => hash!("{role} {} {fixed:?}", rows.relation),
            },
            variant: if is_source { 0 } else { hash!("{} {} {:?}", rows.relation, rows.filters, rows.columns) },
            sinks: Vec::new(),
            keeps_state: !matches!(keeps, Keeps::Nothing | Keeps::Watermarks),
            inputs: kept,
            // A pattern's accumulator lives only while one match is measured.
            accumulator: parts.iter().filter(|_| !is_matcher).map(|part| accumulator_part(part, inputs[0].1)).collect(),
            retracts: match &node.operator {
                Operator::Time(TimeOperator::Frame(frame)) => frame.start.is_some(),
                _ => inputs.iter().any(|(input, _)| input.updates()),
            },
        });
        lineages.push(rows);
    }
    for (index, node) in plan.nodes.iter().enumerate().rev() {
        let identity = &mut identities[index];
        identity.sinks.extend(matches!(node.operator, Operator::Sink(_)).then_some(identity.meaning));
        identity.sinks.sort_unstable();
        identity.sinks.dedup();
        let sinks = identity.sinks.clone();
        node.inputs.iter().for_each(|&input| identities[input].sinks.extend(&sinks));
    }
    identities
}

fn kept_columns(input: &PhysicalNode, lineage: &Lineage) -> Vec<KeptColumn> {
    let columns = input.columns.iter().enumerate().map(|(index, column)| KeptColumn {
        name: column.name.clone(),
        meaning: lineage.stored_column(index, &column.ty),
        repr: column.ty.repr(),
        is_nullable: column.ty.nullable,
    });
    columns.collect()
}

fn accumulator_part(part: &Part, input: &Lineage) -> AccumulatorPart {
    let contents: Vec<_> = part.contents.iter().map(|(kind, feed)| (kind, input.feed(feed))).collect();
    AccumulatorPart { name: part.call.clone(), meaning: hash!("{contents:?}"), width: part.slots.len() }
}

fn described(rows: Lineage, role: impl Into<String>, keeps: Keeps) -> Description {
    Description { rows, role: role.into(), keeps }
}

type Inputs<'a> = [(&'a PhysicalNode, &'a Lineage)];

fn describe(node: &PhysicalNode, inputs: &Inputs<'_>) -> Description {
    let input = inputs.first().map(|&(_, lineage)| lineage.clone()).unwrap_or_default();
    let key_of = |key: &[usize]| key.iter().map(|&column| input.columns[column]).collect::<Vec<_>>();
    match &node.operator {
        Operator::Scan { source, columns, filter } => {
            let (table, relation) = (&source.table, hash!("table {}", source.table.name));
            let all = table.columns.iter().map(|column| hash!("{relation}.{}", column.name)).collect();
            let all = filter.iter().fold(Lineage { relation, columns: all, ..Lineage::default() }, Lineage::filtered);
            let rows = Lineage { columns: columns.iter().map(|&column| all.columns[column]).collect(), ..all };
            let role = format!("scan {:?}", ["connector", "path"].map(|key| table.option(key)));
            described(rows, role, if source.is_host { Keeps::Watermarks } else { Keeps::NoRows })
        }
        Operator::Values(rows) => {
            let values = input.through(format_args!("values {}", rows.len()), Vec::new());
            let column =
                |index: usize| hash!("{:?}", rows.iter().map(|row| input.expr(&row[index])).collect::<Vec<_>>());
            described(
                Lineage { columns: (0..node.columns.len()).map(column).collect(), ..values },
                "values",
                Keeps::NoRows,
            )
        }
        Operator::Calc { filter, projections } => {
            let (input, mut computed) =
                (input.clone().filtered(filter), projections.iter().map(|it| input.exprs(it)).collect::<Vec<_>>());
            let rows = match computed.len() {
                1 => Lineage { columns: computed.remove(0), ..input },
                count => input.through(format_args!("expand {count}"), side_by_side(&computed, node)),
            };
            described(rows, "calc", Keeps::Nothing)
        }
        Operator::Unnest(unnest, selection) => {
            let what = format!("unnest {} {}", input.expr(&unnest.collection), unnest.is_outer);
            described(
                input.extended(what, 0..unnest.columns().len() as u64).selected(selection),
                "unnest",
                Keeps::Nothing,
            )
        }
        Operator::Union => {
            let columns: Vec<_> = inputs.iter().map(|(_, lineage)| lineage.columns.clone()).collect();
            described(
                Lineage { columns: side_by_side(&columns, node), ..together("union", inputs) },
                "union",
                Keeps::Nothing,
            )
        }
        Operator::Limit { offset, count } => {
            described(input.extended(format_args!("limit {offset} {count:?}"), []), "limit", Keeps::NoRows)
        }
        Operator::Sink(Target::Result) => described(input, "result", Keeps::Nothing),
        Operator::Sink(Target::Table(sink)) => {
            let place = ["connector", "path"].map(|key| sink.table.option(key));
            let keeps = if place[1].is_some() { Keeps::NoRows } else { Keeps::Nothing };
            described(input, format!("sink {} {place:?}", sink.table.name), keeps)
        }
        Operator::GroupAggregate { keys, calls } => described(
            aggregated(&input, "", keys, calls),
            format!("aggregate {}", inputs[0].0.updates()),
            Keeps::NoRows,
        ),
        Operator::StreamJoin(join) => {
            described(joined(join, "", inputs), format!("join {}", node.ttls != [None; 2]), Keeps::Rows)
        }
        Operator::TopN(rank) => described(ranked(&input, rank), "top n", Keeps::Rows),
        Operator::StreamOver(over) | Operator::Over(over) => {
            let calls: Vec<_> = over.calls.iter().map(|call| input.over_call(call)).collect();
            let rows = input.extended(format_args!("over {}", input.window(&over.window)), calls.clone());
            match node.operator.is_batch() {
                true => described(rows, "over at the end", Keeps::Rows),
                false => described(rows, format!("over {calls:?}"), Keeps::ExactRows),
            }
        }
        Operator::Sort { order, .. } => described(input.clone(), format!("sort {}", input.order(order)), Keeps::Rows),
        Operator::Normalize(key) => described(input.clone(), format!("normalize {:?}", key_of(key)), Keeps::ExactRows),
        Operator::MaterializeUpserts(key) => {
            described(input.clone(), format!("upserts {:?}", key_of(key)), Keeps::ExactRows)
        }
        Operator::Coalesce(_) => {
            let key = node.keys.first().map(|key| key_of(key));
            described(input.clone(), format!("coalesce {key:?}"), Keeps::ExactRows)
        }
        Operator::Time(operator) => describe_timed(operator, input, inputs),
        _ => unreachable!("only batch mode has the other operators"),
    }
}

fn describe_timed(operator: &TimeOperator, input: Lineage, inputs: &Inputs<'_>) -> Description {
    let times = |times: &[usize; 2]| [0, 1].map(|port| inputs[port].1.columns[times[port]]);
    match operator {
        TimeOperator::AssignWatermarks { watermark, .. } => {
            described(input.clone(), format!("watermarks {}", input.expr(&watermark.time)), Keeps::Watermarks)
        }
        TimeOperator::ReplaceWatermarks { follows_clock } => {
            described(input, format!("clock {follows_clock}"), Keeps::Nothing)
        }
        TimeOperator::Windows(windows) => {
            let keeps = if let WindowShape::Grid(_) = windows.shape { Keeps::Nothing } else { Keeps::Rows };
            described(input.extended(input.windows(windows), 0..3), "windows", keeps)
        }
        TimeOperator::WindowAggregate { keys, calls, firing, .. } => {
            // It keeps the results that it has shown, if it can replace them.
            let shown = firing.updates().then(|| (input.calls(calls), firing.late.is_some() && firing.lateness > 0));
            described(aggregated(&input, "", keys, calls), format!("window aggregate {shown:?}"), Keeps::NoRows)
        }
        TimeOperator::FusedAggregate { keys, calls, window, windows } => {
            let what = format!("{} {:?}", input.windows(windows), (window.start, window.end, window.time));
            let mut rows = aggregated(&input, &what, keys, calls);
            for (bound, key) in [Some(window.start), Some(window.end), window.time].into_iter().enumerate() {
                key.inspect(|&key| rows.columns[key] = hash!("{bound} of {}", input.windows(windows)));
            }
            described(rows, "fused aggregate", Keeps::NoRows)
        }
        TimeOperator::WindowTopN(rank, _) => described(ranked(&input, rank), "window top n", Keeps::Rows),
        TimeOperator::WindowJoin(join, _) => described(joined(join, "", inputs), "window join", Keeps::Rows),
        TimeOperator::IntervalJoin { join, times: columns, reach } => described(
            joined(join, &format!("within {reach:?} of {:?}", times(columns)), inputs),
            "interval join",
            Keeps::Rows,
        ),
        TimeOperator::TemporalJoin { join, times: columns } => {
            described(joined(join, &format!("as of {:?}", times(columns)), inputs), "temporal join", Keeps::Versions)
        }
        TimeOperator::LookupJoin(join) => described(joined(join, "as of now", inputs), "lookup join", Keeps::Versions),
        TimeOperator::SortByTime { time, order, .. } => described(
            input.clone(),
            format!("sort by time {} {}", input.columns[*time], input.order(order)),
            Keeps::Rows,
        ),
        TimeOperator::Frame(Frame { partition, time, start, end, calls, .. }) => {
            let time = time.map(|time| input.columns[time]);
            let what = format!("frame {:?} {time:?} {start:?} {end:?}", input.typed(partition));
            described(input.extended(what, input.calls(calls)), "frame", Keeps::Rows)
        }
        TimeOperator::Match(found) => matched(&input, found),
        TimeOperator::Process(process) => processed(process, inputs),
    }
}

/// The state of a process function goes by its name, its key and its declarations, whatever its inputs are.
fn processed(process: &Process, inputs: &Inputs<'_>) -> Description {
    let (function, key) = (&process.function, process.key(0));
    let key = Vec::from_iter(key.iter().map(|field| field.ty.kind.to_string()));
    let relation = hash!("process {} {key:?}", function.name);
    let columns = (0..key.len() + function.outputs.len() + process.times.len().min(1))
        .map(|column| hash!("{column} of {relation}"));
    let states = function.states.iter().map(|state| format!("{} {:?} {}", state.name, state.collection, state.ty));
    let rows = Lineage { relation, columns: columns.collect(), ..together("", inputs) };
    described(rows, format!("process {:?}", Vec::from_iter(states)), Keeps::NoRows)
}

/// For each column of a node, what it is in each of several alternatives.
fn side_by_side(alternatives: &[Vec<u64>], node: &PhysicalNode) -> Vec<u64> {
    let column = |index: usize| hash!("{:?}", alternatives.iter().map(|columns| columns[index]).collect::<Vec<_>>());
    (0..node.columns.len()).map(column).collect()
}

/// Rows that come of several inputs, without their columns.
fn together(what: &str, inputs: &Inputs<'_>) -> Lineage {
    let each = |part: fn(&Lineage) -> u64| inputs.iter().map(|(_, lineage)| part(lineage)).collect::<Vec<_>>();
    let filters = each(|lineage| lineage.filters).into_iter().fold(0, u64::wrapping_add);
    Lineage { relation: hash!("{what} {:?}", each(|lineage| lineage.relation)), filters, ..Lineage::default() }
}

fn aggregated(input: &Lineage, windows: &str, keys: &[Expr], calls: &[AggregateCall]) -> Lineage {
    input.through(
        format_args!("group {:?} {windows}", input.typed(keys)),
        [input.exprs(keys), input.calls(calls)].concat(),
    )
}

fn ranked(input: &Lineage, &Rank { ref window, function, first, last, numbered }: &Rank) -> Lineage {
    input.extended(format_args!("{function:?} {first} to {last} {}", input.window(window)), numbered.then_some(0))
}

fn joined(join: &EquiJoin, timing: &str, inputs: &Inputs<'_>) -> Lineage {
    let lineage = |side: Side| inputs[side as usize].1;
    let columns = Side::BOTH
        .into_iter()
        .flat_map(|side| lineage(side).columns.iter().map(move |column| hash!("{side} {column}")));
    let pair = Lineage { columns: columns.collect(), ..Lineage::default() };
    let keys = Side::BOTH.map(|side| lineage(side).typed(&join.key_of(side)));
    let null_matches: Vec<_> = join.keys.iter().map(|key| key.null_matches).collect();
    let what = format!("{} join {keys:?} {null_matches:?} {} {timing}", join.kind, pair.expr(&join.condition));
    Lineage { columns: pair.columns, ..together(&what, inputs) }.selected(&join.selection)
}

/// Threads hold steps and registers by their positions, so nothing that they depend on can change.
fn matched(input: &Lineage, Match { pattern, .. }: &Match) -> Description {
    let with_registers = |rest: &[u64]| {
        let registers = (0..pattern.registers.len() as u64).chain(rest.iter().copied());
        Lineage { columns: registers.collect(), ..Lineage::default() }
    };
    let (defining, program) = (with_registers(&input.columns), &pattern.program);
    let keys = &input.columns[RowPattern::PARTITION..][..pattern.partition_keys];
    let measures = with_registers(&[keys, &input.calls(&pattern.calls)].concat()).exprs(&pattern.measures);
    let what = format!(
        "match {:?} {:?} {:?} {keys:?} {}",
        program.steps,
        program.skip,
        program.within,
        defining.expr(&pattern.takes)
    );
    let role = format!("match {:?} {}", defining.typed(&pattern.updates), pattern.calls.is_empty());
    described(input.through(what, measures), role, Keeps::ExactRows)
}
