//! Which columns of a stream tell time.

use flinkc_plan::job::Settings;
use flinkc_plan::logical::{Calendar, JoinKind, Side, TimeAttribute, WindowShape};
use flinkc_plan::physical::{EquiJoin, FrameEdge, Operator, PhysicalNode, TimeOperator};
use flinkc_plan::{Expr, Op, Span};

use super::column_of;
use crate::changelog;

/// What a column has to do with time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Attribute {
    None,
    /// The stream's watermarks are about this column.
    Event,
    /// It was read from the wall clock as its row went by.
    Processing,
    WindowStart,
    /// The watermarks tell when the window is over.
    WindowEnd(Calendar),
    /// An event time too.
    WindowTime,
    /// It comes from a time attribute, and stopped being one in this place and this way.
    Lost(Span, &'static str),
}

impl Attribute {
    pub fn is_event_time(self) -> bool {
        matches!(self, Self::Event | Self::WindowTime)
    }

    fn is_window(self) -> bool {
        matches!(self, Self::WindowStart | Self::WindowEnd(_) | Self::WindowTime)
    }

    fn lost(self, span: Span, how: &'static str) -> Self {
        if matches!(self, Self::None | Self::Lost(..)) { self } else { Self::Lost(span, how) }
    }
}

/// What is known of a node's rows.
pub struct Stream {
    pub attributes: Vec<Attribute>,
    /// The first clause on the way here that takes rows back.
    pub updates: Option<Span>,
    /// A table on the way here that never ends.
    pub endless: Option<Span>,
    /// Whether a table on the way here is fed by the host.
    pub is_fed: bool,
}

impl Stream {
    pub fn of(node: &PhysicalNode, streams: &[Stream], settings: &Settings) -> Self {
        let inputs: Vec<&Stream> = node.inputs.iter().map(|&input| &streams[input]).collect();
        let source = if let Operator::Scan { source, .. } = &node.operator { Some(source) } else { None };
        let inherited = changelog::passed_updates(&node.operator, inputs.iter().map(|input| input.updates));
        let updates = inherited.or(changelog::own_updates(&node.operator).map(|_| node.span));
        Self {
            attributes: attributes(node, &inputs),
            updates: updates.filter(|_| !settings.batch),
            endless: inputs
                .iter()
                .find_map(|input| input.endless)
                .or(source.filter(|source| !source.traits.bounded).map(|_| node.span)),
            is_fed: inputs.iter().any(|input| input.is_fed) || source.is_some_and(|source| source.is_host),
        }
    }
}

fn attributes(node: &PhysicalNode, inputs: &[&Stream]) -> Vec<Attribute> {
    let span = node.span;
    let mut input: Vec<Attribute> = inputs.iter().flat_map(|input| input.attributes.iter().copied()).collect();
    let lost = |input: &[Attribute], how| input.iter().map(|attribute| attribute.lost(span, how)).collect::<Vec<_>>();
    let mut attributes = match &node.operator {
        Operator::Calc { projections, .. } => {
            common(projections.iter().map(|projection| project(projection, &input, span)), span)
        }
        Operator::Union => common(inputs.iter().map(|input| input.attributes.clone()), span),
        Operator::Unnest(_, selection) => project(&selection.projection, &input, span),
        Operator::Limit { .. } | Operator::Normalize(_) => input,
        // The latest row of each key is a versioned table.
        Operator::TopN(rank)
            if rank.last == 1
                && rank.window.order.len() <= 1
                && rank.window.order.iter().all(|key| of(&key.expr, &input, span).is_event_time()) =>
        {
            input
        }
        Operator::GroupAggregate { keys, calls } => {
            let arguments = calls
                .iter()
                .map(|call| call.arguments.first().map_or(Attribute::None, |value| of(value, &input, span)));
            lost(
                &project(keys, &input, span).into_iter().chain(arguments).collect::<Vec<_>>(),
                "this aggregation emits it in no order of time",
            )
        }
        Operator::StreamJoin(join) => project(
            &join.selection.projection,
            &lost(&input, "this join has no bound on time, so it can emit a row of any age"),
            span,
        ),
        Operator::TopN(_) | Operator::Sort { .. } | Operator::Over(_) | Operator::StreamOver(_) => {
            lost(&input, "this emits its rows in another order")
        }
        Operator::Time(operator) => {
            let of_window = |attribute: Attribute| {
                if attribute.is_window() {
                    attribute
                } else {
                    attribute.lost(span, "after a window only `window_time` tells time")
                }
            };
            match operator {
                TimeOperator::AssignWatermarks { watermark, .. } => {
                    input[column_of(&watermark.time)] = Attribute::Event;
                    input
                }
                TimeOperator::ReplaceWatermarks { .. } => lost(&input, "from here on, time is that of another column"),
                TimeOperator::Windows(windows) => {
                    let holds_rows = matches!(windows.shape, WindowShape::Session(..));
                    let input =
                        input.into_iter().map(|attribute| if holds_rows { of_window(attribute) } else { attribute });
                    input
                        .chain([
                            Attribute::WindowStart,
                            Attribute::WindowEnd(windows.calendar()),
                            Attribute::WindowTime,
                        ])
                        .collect()
                }
                TimeOperator::WindowAggregate { firing, .. } if firing.late.is_some() && firing.lateness > 0 => {
                    Vec::new()
                }
                TimeOperator::WindowAggregate { window, .. } | TimeOperator::FusedAggregate { window, .. } => {
                    let mut attributes = vec![Attribute::None; node.columns.len()];
                    (attributes[window.start], attributes[window.end]) =
                        (Attribute::WindowStart, Attribute::WindowEnd(window.calendar));
                    window.time.inspect(|&time| attributes[time] = Attribute::WindowTime);
                    attributes
                }
                TimeOperator::WindowTopN(..) => input.into_iter().map(of_window).collect(),
                TimeOperator::WindowJoin(join, _) => joined(join, inputs, span, |_, _, attribute| of_window(attribute)),
                TimeOperator::IntervalJoin { join, times, .. } => {
                    joined(join, inputs, span, |side, column, attribute| {
                        if column == times[side as usize] {
                            Attribute::Event
                        } else {
                            attribute.lost(span, "this join bounds another time")
                        }
                    })
                }
                TimeOperator::TemporalJoin { join, .. } | TimeOperator::LookupJoin(join) => {
                    joined(join, inputs, span, |side, _, attribute| {
                        if side == Side::Left { attribute } else { attribute.lost(span, "a version can be of any age") }
                    })
                }
                TimeOperator::Frame(frame) if matches!(frame.end, FrameEdge::Rows(1..) | FrameEdge::Millis(1..)) => {
                    lost(&input, "here each row waits for later ones")
                }
                TimeOperator::SortByTime { .. } | TimeOperator::Frame(_) => input,
                TimeOperator::Match(_) | TimeOperator::Process(_) => (node.columns.iter())
                    .map(|column| match column.time {
                        Some(TimeAttribute::Event) => Attribute::Event,
                        Some(TimeAttribute::Processing) => Attribute::Processing,
                        None => Attribute::None,
                    })
                    .collect(),
            }
        }
        _ => Vec::new(),
    };
    attributes.resize(node.columns.len(), Attribute::None);
    attributes
}

fn joined(
    join: &EquiJoin,
    inputs: &[&Stream],
    span: Span,
    keep: impl Fn(Side, usize, Attribute) -> Attribute,
) -> Vec<Attribute> {
    let of_side = |side: Side| {
        let is_padded = join.kind != JoinKind::Anti && join.kind.keeps_unmatched(side.other());
        let attributes = inputs[side as usize]
            .attributes
            .iter()
            .enumerate()
            .map(|(column, &attribute)| keep(side, column, attribute));
        attributes
            .map(|attribute| if is_padded { attribute.lost(span, "this join can make it NULL") } else { attribute })
            .collect::<Vec<_>>()
    };
    project(&join.selection.projection, &Side::BOTH.map(of_side).concat(), span)
}

fn project(exprs: &[Expr], input: &[Attribute], span: Span) -> Vec<Attribute> {
    exprs.iter().map(|expr| of(expr, input, span)).collect()
}

fn of(expr: &Expr, input: &[Attribute], span: Span) -> Attribute {
    let of_column = |column: usize| input.get(column).copied().unwrap_or(Attribute::None);
    match (expr.as_column(), expr.as_call()) {
        (Some(column), _) => of_column(column),
        (_, Some((Op::ProcessingTime, _))) => Attribute::Processing,
        _ if !expr.ty.kind.is_timestamp() => Attribute::None,
        _ => (expr.columns().into_iter().map(of_column))
            .find(|&attribute| attribute != Attribute::None)
            .map_or(Attribute::None, |attribute| attribute.lost(span, "this computes a new value from it")),
    }
}

/// What several streams that flow together have in common.
fn common(streams: impl Iterator<Item = Vec<Attribute>>, span: Span) -> Vec<Attribute> {
    let either = |(a, b): (Attribute, Attribute)| match (a, b) {
        _ if a == b => a,
        _ if a.is_event_time() && b.is_event_time() => Attribute::Event,
        (Attribute::None, other) | (other, _) => other.lost(span, "here it is mixed with a column that is none"),
    };
    streams.reduce(|a, b| a.into_iter().zip(b).map(either).collect()).unwrap_or_default()
}
