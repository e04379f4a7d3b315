//! From physical operators to the runtime's operators and their kernels.

mod accumulator;
mod batch;
mod bounds;
mod builder;
mod call;
mod identity;
mod join;
mod lineage;
mod logic;
mod number;
mod outline;
mod over;
mod placement;
mod scalar;
mod streaming;
mod time;
mod user;

use std::sync::Arc;

use flinkc_connectors::console::ResultTable;
use flinkc_core::checkpoint::StateOptions;
use flinkc_core::row::RowWriter;
use flinkc_core::state::StateLayout;
use flinkc_core::value::Collation;
use flinkc_plan::aggregate::AggregateCall;
use flinkc_plan::job::{Settings, Target, TimeSettings};
use flinkc_plan::logical::{SortKey, layout};
use flinkc_plan::physical::{Operator, PhysicalNode, PhysicalPlan};
use flinkc_plan::{Column, Expr};

use self::builder::Builder;
use crate::ir::{KernelSet, Role, verify};
use crate::job::{JobDescription, KernelsId, Node, Work};
use crate::operators::Blueprint;

/// Lowers a plan, and verifies each of its kernels.
pub fn lower(plan: &PhysicalPlan, settings: &Settings, state: StateOptions) -> JobDescription {
    let job = JobDescription {
        zone: settings.zone.clone(),
        memory: settings.memory.clone(),
        state,
        identities: Vec::new(),
        placements: Vec::new(),
        routers: Vec::new(),
        outline: Default::default(),
        nodes: Vec::new(),
        kernels: Vec::new(),
    };
    let mut lowering = Lowering { plan, time: settings.time, job, accumulator_parts: Vec::new() };
    let mut accumulators = Vec::new();
    for node in &plan.nodes {
        let summary = plan.describe(node);
        let name = Lowering::name(node, &summary);
        let work = lowering.work(node, &name);
        lowering.job.nodes.push(Node { name, summary, inputs: node.inputs.clone(), work });
        accumulators.push(std::mem::take(&mut lowering.accumulator_parts));
    }
    lowering.place();
    lowering.job.outline = outline::of(&lowering.job, plan, settings);
    if !settings.batch {
        lowering.job.identities = identity::identify(plan, &lowering.job.nodes, &accumulators);
    }
    lowering.job
}

/// A transform that turns a row of no columns into the value of `expr`.
pub fn constant(expr: &Expr) -> KernelSet {
    transform("constant".into(), &[], |builder| builder.emit(std::slice::from_ref(expr), &[]))
}

/// A transform that emits an empty row for each row with these columns that passes a condition.
pub fn filter(condition: &Expr, input: &[Column]) -> KernelSet {
    transform("filter".into(), input, |builder| {
        builder.skip_unless(condition);
        builder.emit(&[], &[]);
    })
}

struct Lowering<'a> {
    plan: &'a PhysicalPlan,
    time: TimeSettings,
    job: JobDescription,
    /// Those of the node that is being lowered.
    accumulator_parts: Vec<accumulator::Part>,
}

impl<'a> Lowering<'a> {
    fn name(node: &PhysicalNode, summary: &str) -> String {
        let word = |column: &Column| column.name.split('(').next().unwrap_or_default().to_owned();
        let columns = node.columns.iter().take(2).map(word).collect::<Vec<_>>().join(" ");
        match &node.operator {
            Operator::Scan { source, .. } => source.table.name.clone(),
            Operator::Values(_) => "values".into(),
            Operator::Calc { .. } => format!("select {columns}"),
            Operator::Sink(_) => "sink".into(),
            _ => format!("{} {columns}", summary.split(' ').next().unwrap_or_default()),
        }
    }

    fn work(&mut self, node: &PhysicalNode, name: &str) -> Work {
        match &node.operator {
            Operator::Scan { source, .. } if source.is_looked_up => Work::Values(Vec::new()),
            Operator::Scan { source, columns, filter } => {
                let wanted = filter.iter().filter(|_| source.traits.takes_bounds);
                let bounds = wanted.flat_map(|filter| bounds::of(filter, &source.table)).collect();
                let filter = filter.as_ref().map(|filter| self.predicate(name, filter, &self.plan.input_columns(node)));
                Work::Scan { source: source.clone(), columns: columns.clone(), filter, bounds }
            }
            Operator::Values(rows) => Work::Values(rows.iter().map(|row| pack(row, &node.columns)).collect()),
            Operator::Sink(Target::Table(sink)) => Work::Sink(sink.clone()),
            Operator::Sink(Target::Result) => Work::Result(ResultTable {
                fields: node.columns.iter().map(Column::field).collect(),
                type_names: node.columns.iter().map(Column::type_name).collect(),
                updating: node.updates(),
                bounded: self.plan.is_bounded(),
            }),
            _ => Work::Operator(self.operator(node, name)),
        }
    }

    fn operator(&mut self, node: &PhysicalNode, name: &str) -> Blueprint {
        match &node.operator {
            _ if let Some(blueprint) = self.call_in_batches(node, name) => blueprint,
            Operator::Calc { filter, projections } => {
                let kernels = transform(name.into(), &self.input(node, 0).columns, |builder| {
                    builder.skip_unless(filter);
                    projections.iter().for_each(|projection| builder.emit(projection, &node.columns));
                });
                Blueprint::Calc { transform: self.add(kernels, 0) }
            }
            Operator::Union => Blueprint::Union {},
            Operator::Limit { offset, count } => Blueprint::Limit { offset: *offset, count: count.unwrap_or(u64::MAX) },
            Operator::Unnest(unnest, selection) => self.unnest(node, name, unnest, selection),
            Operator::GroupAggregate { keys, calls } => self.group_aggregate(node, name, keys, calls),
            Operator::StreamJoin(join) => self.stream_join(node, name, join),
            Operator::TopN(rank) => self.top_n(node, name, rank),
            Operator::StreamOver(over) => self.over(node, name, over),
            Operator::Normalize(key) => self.normalize(node, name, key),
            Operator::MaterializeUpserts(key) => {
                Blueprint::MaterializeUpserts { key: self.key_columns(node, name, key), ttl: node.ttls[0] }
            }
            Operator::Time(operator) => self.time_operator(node, name, operator),
            Operator::Coalesce(hold) => self.coalesce(node, name, *hold),
            _ => self.batch_operator(node, name),
        }
    }

    fn input(&self, node: &PhysicalNode, port: usize) -> &'a PhysicalNode {
        &self.plan.nodes[node.inputs[port]]
    }

    fn predicate(&mut self, name: &str, filter: &Expr, table: &[Column]) -> (KernelsId, Vec<usize>) {
        let used: Vec<usize> = filter.columns().into_iter().collect();
        let columns: Vec<Column> = used.iter().map(|&index| table[index].clone()).collect();
        let filter = filter.renumber(|index| used.partition_point(|&other| other < index));
        let mut set = empty_set(format!("filter {name}"), "Predicate");
        Builder::build(&mut set, Role::Holds, &[&columns], |builder| builder.skip_unless(&filter));
        (self.add(set, 0), used)
    }

    /// A transform that computes the sort keys of each row, and the order of its results.
    fn sort_keys(&mut self, name: &str, order: &[SortKey], input: &[Column]) -> (KernelsId, Collation) {
        let exprs: Vec<Expr> = order.iter().map(|key| key.expr.clone()).collect();
        let kernels = transform(format!("{name} order"), input, |builder| builder.emit(&exprs, &[]));
        (self.add(kernels, 0), Collation::new(order.iter().map(|key| (key.expr.ty.clone(), key.direction)).collect()))
    }

    fn key(&mut self, name: String, keys: &[Expr], input: &[Column]) -> KernelsId {
        self.add(transform(name, input, |builder| builder.emit_key(keys)), 0)
    }

    /// The kernels for the key and the accumulator of an aggregation.
    fn accumulate(
        &mut self,
        node: &PhysicalNode,
        name: &str,
        keys: &[Expr],
        calls: &[AggregateCall],
    ) -> ([KernelsId; 2], StateLayout) {
        let input = self.input(node, 0);
        let key = self.key(format!("{name} key"), keys, &input.columns);
        let (accumulator, layout) =
            self.accumulator(name, calls, &input.columns, &node.columns[..keys.len()], input.updates());
        ([key, accumulator], layout)
    }

    fn accumulator(
        &mut self,
        name: &str,
        calls: &[AggregateCall],
        input: &[Column],
        keys: &[Column],
        retracts: bool,
    ) -> (KernelsId, StateLayout) {
        let mut set = empty_set(name.into(), "Accumulator");
        let layout;
        (layout, self.accumulator_parts) = accumulator::lower(&mut set, calls, input, keys, retracts);
        (self.add(set, layout.size), layout)
    }

    fn add(&mut self, set: KernelSet, entry_size: usize) -> KernelsId {
        if let Err(fault) = verify(&set, entry_size) {
            panic!("the compiler made a malformed kernel: {fault}\n{set}");
        }
        self.job.kernels.push(Arc::new(set));
        KernelsId(self.job.kernels.len() - 1)
    }
}

fn empty_set(name: String, interface: &'static str) -> KernelSet {
    KernelSet { name, interface, kernels: Vec::new(), sites: Vec::new() }
}

fn transform(name: String, input: &[Column], each_row: impl FnOnce(&mut Builder<'_>)) -> KernelSet {
    let mut set = empty_set(name, "Transform");
    Builder::build(&mut set, Role::Apply, &[], |builder| builder.for_each_row(input, each_row));
    set
}

fn pack(literals: &[Expr], columns: &[Column]) -> Vec<u8> {
    let (layout, mut row) = (layout(columns), Vec::new());
    let mut writer = RowWriter::new(&mut row, layout.fixed_size());
    for (&slot, literal) in layout.slots().iter().zip(literals) {
        writer.set_field(slot, literal.as_value().map(|value| value.bytes));
    }
    row
}
