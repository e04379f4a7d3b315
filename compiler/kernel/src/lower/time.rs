//! The operators that follow a clock.

use flinkc_connectors::LookupTable;
use flinkc_core::operator::{
    Closing, FrameOptions, IntervalOptions, LatePolicy, MatchOptions, WatermarkOptions, WindowAggregateOptions,
    WindowSlots,
};
use flinkc_core::row::{Layout, Slot};
use flinkc_plan::logical::{RowPattern, Side, WindowShape, Windows, identity, layout};
use flinkc_plan::physical::{Frame, Operator, PhysicalNode, Selection, TimeOperator, WindowKey};
use flinkc_plan::{Column, Expr};

use super::join::JoinParts;
use super::streaming::emits_update_before;
use super::{Lowering, pack, transform};
use crate::operators::Blueprint;

impl Lowering<'_> {
    pub(super) fn time_operator(&mut self, node: &PhysicalNode, name: &str, operator: &TimeOperator) -> Blueprint {
        let input = self.input(node, 0);
        match operator {
            &TimeOperator::AssignWatermarks { ref watermark, interval, is_live, is_observed } => {
                let exprs = [watermark.time.clone(), watermark.watermark.clone()];
                let times = self.add(transform(name.into(), &input.columns, |builder| builder.emit(&exprs, &[])), 0);
                let own_timeout =
                    std::iter::successors(Some(input), |node| Some(&self.plan.nodes[*node.inputs.first()?])).find_map(
                        |node| {
                            if let Operator::Scan { source, .. } = &node.operator {
                                source.table.idle_timeout()
                            } else {
                                None
                            }
                        },
                    );
                let (table, idle_timeout) = (watermark.table.clone(), own_timeout.or(self.time.idle_timeout));
                Blueprint::AssignWatermarks {
                    times,
                    options: WatermarkOptions { table, interval, idle_timeout, is_live, is_observed },
                }
            }
            &TimeOperator::ReplaceWatermarks { follows_clock } => Blueprint::ReplaceWatermarks { follows_clock },
            TimeOperator::Process(process) => self.process(node, name, process),
            TimeOperator::Windows(windows) => self.windows(node, name, windows),
            TimeOperator::WindowAggregate { keys, calls, window, firing } => {
                let ([key, accumulator], layout) = self.accumulate(node, name, keys, calls);
                let closing = self.closing("a window's aggregation", keys, window);
                let options = WindowAggregateOptions {
                    layout,
                    closing,
                    firing: *firing,
                    update_before: emits_update_before(node),
                };
                Blueprint::WindowAggregate { key, accumulator, options }
            }
            TimeOperator::FusedAggregate { keys, calls, window, windows } => {
                let ([key, accumulator], layout) = self.accumulate(node, name, keys, calls);
                let (time, closing) =
                    (slot_of(input, &windows.time), self.closing("a window's aggregation", keys, window));
                match windows.shape {
                    WindowShape::Grid(grid) => {
                        Blueprint::SliceAggregate { key, accumulator, layout, time, grid, closing }
                    }
                    WindowShape::Session(gap, _) => {
                        Blueprint::SessionAggregate { key, accumulator, layout, time, gap, closing }
                    }
                }
            }
            TimeOperator::WindowTopN(rank, window) => {
                let ([partition, order, number], options) = self.rank_parts(node, name, rank);
                let closing = self.closing("a window's ranking", &rank.window.partition, window);
                Blueprint::WindowTopN { partition, order, number, options, closing }
            }
            TimeOperator::WindowJoin(join, window) => {
                let JoinParts { left_key, right_key, combine, shape } = self.join_parts(node, name, join);
                let closing = self.closing("a window join", &join.key_of(Side::Left), window);
                Blueprint::WindowJoin { left_key, right_key, combine, shape, closing }
            }
            TimeOperator::IntervalJoin { join, times, reach } => {
                let JoinParts { left_key, right_key, combine, shape } = self.join_parts(node, name, join);
                let options = IntervalOptions {
                    times: self.slots(node, *times),
                    reach: *reach,
                    late: self.late("an interval join"),
                };
                Blueprint::IntervalJoin { left_key, right_key, combine, shape, options }
            }
            TimeOperator::TemporalJoin { join, times } => {
                let JoinParts { left_key, right_key, combine, shape } = self.join_parts(node, name, join);
                let (times, late) = (self.slots(node, *times), self.late("a temporal join"));
                Blueprint::TemporalJoin { left_key, right_key, combine, shape, times, late }
            }
            TimeOperator::LookupJoin(join) => {
                let JoinParts { left_key, right_key, combine, shape } = self.join_parts(node, name, join);
                let Some(fetch) = self.plan.fetch_of(node) else {
                    return Blueprint::LookupJoin { left_key, right_key, combine, shape };
                };
                let kernels = transform(format!("{name} fetched"), &fetch.columns, |builder| {
                    builder.skip_unless(&fetch.filter);
                    builder.emit(&fetch.projection, &self.input(node, 1).columns);
                });
                let keys = join.key_of(Side::Left).into_iter().map(|key| key.ty).zip(fetch.key_columns(join)).collect();
                let table = LookupTable { table: fetch.source.table.clone(), columns: fetch.read, keys };
                Blueprint::RemoteJoin { left_key, right_key, combine, prepare: self.add(kernels, 0), shape, table }
            }
            TimeOperator::SortByTime { time, order, late_from } => {
                let (order, collation) = self.sort_keys(name, order, &input.columns);
                let late = late_from.map(|lag| (lag, self.late(&format!("ORDER BY {}", input.columns[*time].name))));
                Blueprint::SortByTime { order, collation, time: layout(&input.columns).slot(*time), late }
            }
            TimeOperator::Frame(frame) => self.frame(node, name, frame),
            TimeOperator::Match(found) => self.pattern(node, name, &found.pattern),
        }
    }

    fn windows(&mut self, node: &PhysicalNode, name: &str, windows: &Windows) -> Blueprint {
        let input = self.input(node, 0);
        let (combine, time, calendar) =
            (self.append(node, name, input.columns.len()), slot_of(input, &windows.time), windows.calendar());
        match windows.shape {
            WindowShape::Grid(grid) => Blueprint::AssignWindows { combine, time, grid, calendar },
            WindowShape::Session(gap, ref partition) => {
                let partition = self.key(format!("{name} partition"), partition, &input.columns);
                Blueprint::AssignSessions { partition, combine, time, gap, calendar, late: self.late("SESSION") }
            }
        }
    }

    fn frame(&mut self, node: &PhysicalNode, name: &str, frame: &Frame) -> Blueprint {
        let (&Frame { start, end, .. }, input) = (frame, &self.input(node, 0).columns);
        let key = self.key(format!("{name} partition"), &frame.partition, input);
        let (accumulator, state) = self.accumulator(name, &frame.calls, input, &[], start.is_some());
        let (time, late) =
            (frame.time.map(|time| layout(input).slot(time)), frame.drops_late.then(|| self.late("OVER")));
        let combine = self.append(node, &format!("{name} row"), input.len());
        Blueprint::FrameAggregate {
            key,
            accumulator,
            combine,
            options: FrameOptions { layout: state, start, end, time, late, ttl: node.ttls[0] },
        }
    }

    fn pattern(&mut self, node: &PhysicalNode, name: &str, pattern: &RowPattern) -> Blueprint {
        let (row, always) = (&self.input(node, 0).columns, Expr::boolean(true));
        let partition = RowPattern::PARTITION..RowPattern::PARTITION + pattern.partition_keys;
        let key = self.key(format!("{name} partition"), &identity(row)[partition.clone()], row);
        let registers: Vec<_> =
            pattern.updates.iter().map(|update| Column::new("register", update.ty.clone())).collect();
        let takes = Selection { filter: pattern.takes.clone(), projection: pattern.updates.clone() };
        let of_registers = PhysicalNode { columns: registers.clone(), ..node.clone() };
        let define = self.combine(&of_registers, &format!("{name} define"), [&registers, row], &always, &takes);

        let (accumulator, state) = self.accumulator(name, &pattern.calls, row, &row[partition.clone()], false);
        let results = pattern.calls.iter().map(|call| Column::new(call.function.name(), call.ty.clone()));
        let results: Vec<_> = row[partition].iter().cloned().chain(results).collect();
        let measures = Selection { filter: always.clone(), projection: pattern.measures.clone() };
        let measures = self.combine(node, &format!("{name} measures"), [&registers, &results], &always, &measures);

        let mut program = pattern.program.clone();
        program.most_threads = self.time.most_partial_matches.unwrap_or(program.most_threads);
        let (time, variable_at) = (layout(row).slot(RowPattern::TIME), layout(row).slot(RowPattern::VARIABLE).offset);
        let options =
            MatchOptions { program, time, variable_at, registers: pack(&pattern.registers, &registers), layout: state };
        Blueprint::MatchRecognize { key, define, accumulator, measures, options }
    }

    fn closing(&self, clause: &str, keys: &[Expr], window: &WindowKey) -> Closing {
        let layout = Layout::new(keys.iter().map(|key| key.ty.repr()));
        let offset = |position: usize| layout.slot(position).offset;
        let slots = WindowSlots { start: offset(window.start), end: offset(window.end), time: window.time.map(offset) };
        Closing { slots, calendar: window.calendar, late: self.late(clause) }
    }

    fn late(&self, clause: &str) -> LatePolicy {
        LatePolicy { clause: clause.into(), is_error: self.time.late_is_error }
    }

    fn slots(&self, node: &PhysicalNode, times: [usize; 2]) -> [Slot; 2] {
        [0, 1].map(|port| layout(&self.input(node, port).columns).slot(times[port]))
    }
}

fn slot_of(input: &PhysicalNode, time: &Expr) -> Slot {
    layout(&input.columns).slot(time.as_column().expect("a time is a column"))
}
