//! From physical operators to the runtime's operators and their kernels.

mod accumulator;
mod builder;
mod call;
mod logic;
mod number;
mod scalar;

use std::sync::Arc;

use flinkc_connectors::console::ResultTable;
use flinkc_core::operator::{AggregateOptions, JoinOptions};
use flinkc_core::row::RowWriter;
use flinkc_plan::aggregate::AggregateCall;
use flinkc_plan::job::{Settings, Target};
use flinkc_plan::logical::layout;
use flinkc_plan::physical::{ChangelogMode, Operator, PhysicalNode, PhysicalPlan};
use flinkc_plan::{Column, Expr};

use self::builder::Builder;
use crate::ir::{KernelSet, Role, verify};
use crate::job::{JobDescription, KernelsId, Node, Work};

/// Lowers a plan, and verifies each of its kernels.
pub fn lower(plan: &PhysicalPlan, settings: &Settings) -> JobDescription {
    let job = JobDescription { zone: settings.zone.clone(), nodes: Vec::new(), kernels: Vec::new() };
    let mut lowering = Lowering { plan, job };
    for node in &plan.nodes {
        let name = lowering.name(node);
        let work = lowering.work(node, &name);
        lowering.job.nodes.push(Node { name, summary: plan.describe(node), inputs: node.inputs.clone(), work });
    }
    lowering.job
}

/// A transform that turns a row of no columns into the value of `expr`.
pub fn constant(expr: &Expr) -> KernelSet {
    transform("constant".into(), &[], |builder| builder.emit(std::slice::from_ref(expr), &[]))
}

struct Lowering<'a> {
    plan: &'a PhysicalPlan,
    job: JobDescription,
}

impl Lowering<'_> {
    fn name(&self, node: &PhysicalNode) -> String {
        let word = |column: &Column| column.name.split('(').next().unwrap_or_default().to_owned();
        let columns = node.columns.iter().take(2).map(word).collect::<Vec<_>>().join(" ");
        match &node.operator {
            Operator::Scan { source, .. } => source.table.name.clone(),
            Operator::Values(_) => "values".into(),
            Operator::Calc { .. } => format!("select {columns}"),
            Operator::GroupAggregate { .. } => format!("group {columns}"),
            Operator::HashJoin { .. } => format!("join {columns}"),
            Operator::Union => "union".into(),
            Operator::Sink(_) => "sink".into(),
        }
    }

    fn work(&mut self, node: &PhysicalNode, name: &str) -> Work {
        let input = self.plan.input_columns(node);
        match &node.operator {
            Operator::Scan { source, columns, filter } => {
                let filter = filter.as_ref().map(|filter| self.predicate(name, filter, &input));
                Work::Scan { source: source.clone(), columns: columns.clone(), filter }
            }
            Operator::Values(rows) => Work::Values(rows.iter().map(|row| pack(row, &node.columns)).collect()),
            Operator::Calc { filter, projections } => {
                let kernels = transform(name.into(), &input, |builder| {
                    builder.skip_unless(filter);
                    projections.iter().for_each(|projection| builder.emit(projection, &node.columns));
                });
                Work::Calc(self.add(kernels, 0))
            }
            Operator::GroupAggregate { keys, calls } => self.aggregate(node, name, keys, calls),
            Operator::HashJoin { keys, filter, projection } => self.join(node, name, keys, filter, projection),
            Operator::Union => Work::Union,
            Operator::Sink(Target::Table(sink)) => Work::Sink(sink.clone()),
            Operator::Sink(Target::Result) => Work::Result(ResultTable {
                fields: node.columns.iter().map(Column::field).collect(),
                type_names: node.columns.iter().map(Column::type_name).collect(),
                updating: node.changelog != ChangelogMode::Inserts,
                bounded: self.plan.is_bounded(),
            }),
        }
    }

    fn predicate(&mut self, name: &str, filter: &Expr, table: &[Column]) -> (KernelsId, Vec<usize>) {
        let used: Vec<usize> = filter.columns().into_iter().collect();
        let columns: Vec<Column> = used.iter().map(|&index| table[index].clone()).collect();
        let filter = filter.renumber(|index| used.partition_point(|&other| other < index));
        let mut set = empty_set(format!("filter {name}"), "Predicate");
        Builder::build(&mut set, Role::Holds, &[&columns], |builder| builder.skip_unless(&filter));
        (self.add(set, 0), used)
    }

    fn aggregate(&mut self, node: &PhysicalNode, name: &str, keys: &[Expr], calls: &[AggregateCall]) -> Work {
        let input = &self.plan.nodes[node.inputs[0]];
        let key = self.key(format!("{name} key"), keys, &input.columns);
        let mut set = empty_set(name.into(), "Accumulator");
        let retracts = input.changelog != ChangelogMode::Inserts;
        let mut layout = accumulator::lower(&mut set, calls, &input.columns, &node.columns[..keys.len()], retracts);
        let row_count = retracts.then(|| accumulator::add_slot(&mut layout, size_of::<i64>()));
        let accumulator = self.add(set, layout.size);
        let update_before = node.changelog == ChangelogMode::Retractions;
        let always_changes = calls.iter().any(AggregateCall::counts_every_row);
        Work::GroupAggregate {
            key,
            accumulator,
            options: AggregateOptions { layout, row_count, update_before, always_changes },
        }
    }

    fn join(
        &mut self,
        node: &PhysicalNode,
        name: &str,
        keys: &[Vec<Expr>; 2],
        filter: &Expr,
        projection: &[Expr],
    ) -> Work {
        let sides = [0, 1].map(|side| &self.plan.nodes[node.inputs[side]]);
        let mut set = empty_set(name.into(), "Combine");
        Builder::build(&mut set, Role::Combine, &sides.map(|side| &side.columns[..]), |builder| {
            builder.skip_unless(filter);
            builder.emit(projection, &node.columns);
        });
        let options = JoinOptions {
            updating: sides.map(|side| side.changelog != ChangelogMode::Inserts),
            nullable_keys: (0..keys[0].len()).filter(|&field| keys.iter().any(|key| key[field].ty.nullable)).collect(),
        };
        let keys = [(0, "left"), (1, "right")]
            .map(|(side, word)| self.key(format!("{name} {word} key"), &keys[side], &sides[side].columns));
        Work::HashJoin { keys, combine: self.add(set, 0), options }
    }

    fn key(&mut self, name: String, keys: &[Expr], input: &[Column]) -> KernelsId {
        self.add(transform(name, input, |builder| builder.emit_key(keys)), 0)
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
