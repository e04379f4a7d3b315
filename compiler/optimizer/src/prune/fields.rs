//! Narrows the `ROW` columns of a table to the fields that are used, at any depth, so that no other is decoded.
//!
//! What is needed of each column is traced from the sinks down to the tables. The narrower types are then carried up
//! again, as far as the expressions that take the fields out.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use flinkc_core::{DataType, Field, Kind};
use flinkc_plan::logical::Source;
use flinkc_plan::{Expr, Op, Plan, Relation};

use super::columns::copied_columns;
use crate::dag::Dag;

/// The same plans over tables without unused fields.
pub fn fields(plans: Vec<Plan>) -> Vec<Plan> {
    let dag = Dag::new(&plans);
    let narrowed = |(source, needs): (&Arc<Source>, Vec<Need>)| Some((source.clone(), narrow(source, &needs)?));
    let sources: HashMap<_, _> = trace(&dag).into_iter().filter_map(narrowed).collect();
    if sources.is_empty() {
        return plans;
    }
    dag.rebuild(|id, inputs| retype(&dag.nodes[id].plan, inputs, &sources))
}

/// What is used of a value.
#[derive(Clone, Default)]
struct Need {
    is_whole: bool,
    fields: BTreeMap<usize, Need>,
}

impl Need {
    const WHOLE: Self = Self { is_whole: true, fields: BTreeMap::new() };

    fn add(&mut self, other: &Self) {
        self.is_whole |= other.is_whole;
        other.fields.iter().for_each(|(&field, need)| self.fields.entry(field).or_default().add(need));
    }

    /// Adds what it takes of the `input` columns to have this much of `expr`.
    fn trace(&self, expr: &Expr, input: &mut [Need]) {
        match (expr.as_column(), expr.as_call()) {
            (Some(column), _) => input[column].add(self),
            (_, Some((&Op::Field(field), [row]))) => {
                Self { is_whole: false, fields: [(field, self.clone())].into() }.trace(row, input);
            }
            _ => expr.arguments().iter().for_each(|argument| Self::WHOLE.trace(argument, input)),
        }
    }

    fn narrow(&self, ty: &DataType) -> DataType {
        let (Kind::Row(row), false) = (&ty.kind, self.is_whole || self.fields.is_empty()) else { return ty.clone() };
        let field = |(&index, need): (&usize, &Need)| {
            let Field { name, ty } = &row.fields()[index];
            Field::new(name, need.narrow(ty))
        };
        Kind::row(self.fields.iter().map(field).collect()).with_nullable(ty.nullable)
    }
}

/// What is needed of each column of each table.
fn trace(dag: &Dag) -> HashMap<&Arc<Source>, Vec<Need>> {
    let mut needs: Vec<_> = dag.nodes.iter().map(|node| vec![Need::default(); node.plan.columns.len()]).collect();
    dag.roots.iter().for_each(|&root| needs[root].fill(Need::WHOLE));
    let mut tables = HashMap::new();
    for (id, node) in dag.nodes.iter().enumerate().rev() {
        let (plan, own) = (&node.plan, std::mem::take(&mut needs[id]));
        let mut below = vec![Need::default(); plan.inputs.iter().map(|input| input.columns.len()).sum()];
        match &plan.relation {
            Relation::Scan(source, columns) if source.traits.prunes_fields => {
                let table = tables.entry(source).or_insert_with(|| vec![Need::default(); source.table.columns.len()]);
                columns.iter().zip(&own).for_each(|(&column, need)| table[column].add(need));
            }
            Relation::Project(exprs) => exprs.iter().zip(&own).for_each(|(expr, need)| need.trace(expr, &mut below)),
            // Its inputs must keep the same types.
            Relation::Union => below.fill(Need::WHOLE),
            other => {
                below.iter_mut().zip(&own[..copied_columns(plan)]).for_each(|(below, need)| below.add(need));
                other.expressions().iter().for_each(|expr| Need::WHOLE.trace(expr, &mut below));
            }
        }
        let mut below = below.iter();
        for &input in &node.inputs {
            needs[input].iter_mut().zip(&mut below).for_each(|(need, more)| need.add(more));
        }
    }
    tables
}

fn narrow(source: &Source, needs: &[Need]) -> Option<Arc<Source>> {
    let mut table = source.table.clone();
    for (index, (column, need)) in table.columns.iter_mut().zip(needs).enumerate() {
        if column.metadata.is_none() && !source.table.primary_key.contains(&index) {
            column.ty = need.narrow(&column.ty);
        }
    }
    (table != source.table).then(|| Arc::new(Source { table, ..source.clone() }))
}

fn retype(plan: &Plan, inputs: Vec<Plan>, sources: &HashMap<Arc<Source>, Arc<Source>>) -> Plan {
    let input: Vec<&Kind> = inputs.iter().flat_map(|input| &input.columns).map(|column| &column.ty.kind).collect();
    let relation = match &plan.relation {
        Relation::Scan(source, read) => Relation::Scan(sources.get(source).unwrap_or(source).clone(), read.clone()),
        other => other.map_expressions(|expr| retype_expr(expr, &input)),
    };
    let kinds: Vec<&Kind> = match &relation {
        Relation::Scan(source, read) => read.iter().map(|&column| &source.table.columns[column].ty.kind).collect(),
        Relation::Project(exprs) => exprs.iter().map(|expr| &expr.ty.kind).collect(),
        _ => input[..copied_columns(plan)].to_vec(),
    };
    let mut columns = plan.columns.clone();
    columns.iter_mut().zip(kinds).for_each(|(column, kind)| column.ty.kind = kind.clone());
    Plan::new(relation, inputs, columns, plan.span)
}

fn retype_expr(expr: &Expr, input: &[&Kind]) -> Expr {
    if let Some(column) = expr.as_column() {
        return Expr::column(column, input[column].clone().with_nullable(expr.ty.nullable));
    }
    let retyped = expr.map_arguments(|argument| retype_expr(argument, input));
    if let Some((&Op::Field(index), [row])) = retyped.as_call()
        && let (Kind::Row(before), Kind::Row(after)) = (&expr.arguments()[0].ty.kind, &row.ty.kind)
        && before != after
        && let Some(index) = after.fields().iter().position(|field| field.name == before.fields()[index].name)
    {
        let ty = after.fields()[index].ty.with_nullable(expr.ty.nullable);
        return Expr::call(Op::Field(index), vec![row.clone()], ty);
    }
    retyped
}
