//! Enters the orders of a graph of joins into the memo, with a group for each set of tables.
//!
//! All bushy orders without a cross join are entered if they are within the budget. While they are not, the two
//! parts with the smallest join are joined for good, which leaves fewer to order.

use std::collections::{BTreeSet, HashMap, HashSet};

use flinkc_plan::expr::Comparison;
use flinkc_plan::logical::{Join, JoinKind};
use flinkc_plan::physical::Selection;
use flinkc_plan::{Column, Expr, Span};

use super::enter::Entry;
use super::join_graph::{JoinGraph, Predicate, Tables, contains};
use super::memo::{GroupId, Logical};
use crate::condition::equi_join;
use crate::estimate::Estimate;

/// The most joins of an exhaustive search. That covers a chain of 18 tables, a star of 9, or any 7.
const MOST_JOINS: usize = 1100;

/// Returns the group that joins all tables, and has these `columns`.
pub fn enter(entry: &mut Entry<'_>, graph: &JoinGraph, columns: &[Column], span: Span) -> GroupId {
    let mut orders = Orders { entry, graph, columns, span, parts: HashMap::new(), entered: HashSet::new() };
    let mut units: Vec<Tables> = (0..graph.tables.len()).map(|table| 1 << table).collect();
    for (&unit, table) in units.iter().zip(&graph.tables) {
        let group = orders.entry.group(table.node);
        orders.parts.insert(unit, Part { group, columns: table.columns.clone().collect() });
    }
    let is_free = !orders.entry.keeps_order;
    graph.written.iter().filter(|_| is_free).for_each(|&inputs| _ = orders.join(inputs));
    while units.len() > 1 {
        let joins = is_free.then(|| all_joins(graph, &units)).flatten().filter(|joins| !joins.is_empty());
        let joins = joins.unwrap_or_else(|| vec![orders.best_join(&units)]);
        joins.iter().for_each(|&inputs| _ = orders.join(inputs));
        let largest = joins.last().map_or(0, |[left, right]| left | right);
        units.retain(|unit| unit & largest == 0);
        units.push(largest);
    }
    orders.parts[&graph.all()].group
}

/// Whether the written order has no cross join.
pub fn is_linked_as_written(graph: &JoinGraph) -> bool {
    graph.written.iter().all(|&inputs| are_linked(graph, inputs))
}

/// Each join of two sets of units that a condition links, from the smallest up, unless there are too many.
fn all_joins(graph: &JoinGraph, units: &[Tables]) -> Option<Vec<[Tables; 2]>> {
    let (mut by_size, mut joins) = (vec![Vec::new(), units.to_vec()], Vec::new());
    for size in 2..=units.len() {
        let mut sets = BTreeSet::new();
        for smaller in 1..=size / 2 {
            for (index, &a) in by_size[smaller].iter().enumerate() {
                let partners = &by_size[size - smaller][if 2 * smaller == size { index + 1 } else { 0 }..];
                let possible = partners.iter().filter(|&b| a & b == 0).filter_map(|&b| arrange(graph, a, b));
                for inputs in possible.filter(|&inputs| are_linked(graph, inputs)) {
                    sets.insert(inputs[0] | inputs[1]);
                    joins.push(inputs);
                }
                if joins.len() > MOST_JOINS {
                    return None;
                }
            }
        }
        by_size.push(sets.into_iter().collect());
    }
    Some(joins)
}

/// Two sets as the left and right input of a join, if they may be joined.
fn arrange(graph: &JoinGraph, a: Tables, b: Tables) -> Option<[Tables; 2]> {
    match (graph.dependence(a), graph.dependence(b)) {
        (None, None) => Some(if a.trailing_zeros() < b.trailing_zeros() { [a, b] } else { [b, a] }),
        (None, Some((_, condition))) => contains(a, condition.needs).then_some([a, b]),
        (Some(_), None) => arrange(graph, b, a),
        (Some(_), Some(_)) => None,
    }
}

fn are_linked(graph: &JoinGraph, [left, right]: [Tables; 2]) -> bool {
    let spans = |needs: Tables| needs & left != 0 && needs & right != 0 && contains(left | right, needs);
    graph.dependence(right).is_some()
        || graph.classes.iter().any(|class| member(class, left).is_some() && member(class, right).is_some())
        || graph.predicates.iter().any(|predicate| spans(predicate.needs))
}

/// The expression that stands for a class within a set of tables.
fn member(class: &[Predicate], tables: Tables) -> Option<&Expr> {
    class.iter().find(|member| contains(tables, member.needs)).map(|member| &member.expr)
}

/// Whether the rows of a set have passed a predicate. Only a join tests one.
fn has_tested(tables: Tables, predicate: &Predicate) -> bool {
    contains(tables, predicate.needs) && !tables.is_power_of_two()
}

struct Orders<'a, 'e> {
    entry: &'a mut Entry<'e>,
    graph: &'a JoinGraph,
    columns: &'a [Column],
    span: Span,
    parts: HashMap<Tables, Part>,
    entered: HashSet<[Tables; 2]>,
}

/// The join of a set of tables.
struct Part {
    group: GroupId,
    /// Which columns of the graph it has.
    columns: Vec<usize>,
}

impl Orders<'_, '_> {
    /// The smallest join of two units, or the one that is written first if the order must not depend on estimates.
    fn best_join(&mut self, units: &[Tables]) -> [Tables; 2] {
        let graph = self.graph;
        let pairs = units.iter().enumerate().flat_map(|(index, &a)| units[..index].iter().map(move |&b| (a, b)));
        let (linked, crossed): (Vec<_>, Vec<_>) =
            pairs.filter_map(|(a, b)| arrange(graph, a, b)).partition(|&inputs| are_linked(graph, inputs));
        let sized = if linked.is_empty() { crossed } else { linked }.into_iter().map(|inputs| {
            if self.entry.keeps_order {
                return (f64::from(Tables::BITS * inputs[0].trailing_zeros() + inputs[1].trailing_zeros()), inputs);
            }
            let group = self.join(inputs);
            (self.entry.memo[group].estimate.changes(), inputs)
        });
        sized.min_by(|a, b| a.0.total_cmp(&b.0)).expect("the written order is always possible").1
    }

    /// Enters one join of two parts.
    fn join(&mut self, inputs: [Tables; 2]) -> GroupId {
        let (graph, tables) = (self.graph, inputs[0] | inputs[1]);
        if !self.entered.insert(inputs) {
            return self.parts[&tables].group;
        }
        let [left, right] = inputs.map(|input| &self.parts[&input]);
        let mut positions = vec![usize::MAX; graph.columns.len()];
        left.columns.iter().chain(&right.columns).enumerate().for_each(|(at, &column)| positions[column] = at);
        let local = |expr: &Expr| expr.renumber(|column| positions[column]);

        let kept = self.parts.get(&tables).map_or_else(|| self.needed_above(tables), |part| part.columns.clone());
        let (kind, condition, mut filter) = self.conditions(inputs);
        let projection = if tables == graph.all() {
            filter.extend(graph.selection.filter.conjuncts());
            graph.selection.projection.iter().map(local).collect()
        } else {
            kept.iter().map(|&column| Expr::column(positions[column], graph.columns[column].ty.clone())).collect()
        };
        let selection = Selection { filter: local(&Expr::and(filter)), projection };
        let join = equi_join(&Join::new(kind, local(&condition)), left.columns.len(), selection);

        let (memo, inputs) = (&mut self.entry.memo, [left.group, right.group]);
        let estimate = Estimate::join(&join, inputs.map(|input| &memo[input].estimate), self.entry.cx);
        let expression = Logical::Join(join, None).over(inputs);
        if let Some(&Part { group, .. }) = self.parts.get(&tables) {
            memo[group].expressions.push(expression);
            // The most cautious estimate counts, and not the one that happens to be written first.
            if estimate.rows > memo[group].estimate.rows {
                memo[group].estimate = estimate;
            }
            return group;
        }
        let columns: Vec<Column> = kept.iter().map(|&column| graph.columns[column].clone()).collect();
        let group =
            memo.add(expression, if tables == graph.all() { self.columns } else { &columns }, estimate, self.span);
        self.parts.insert(tables, Part { group, columns: kept });
        group
    }

    /// The kind of a join, its condition, and the conjuncts that filter its result.
    fn conditions(&self, [left, right]: [Tables; 2]) -> (JoinKind, Expr, Vec<Expr>) {
        let is_due =
            |due: &&Predicate| has_tested(left | right, due) && !has_tested(left, due) && !has_tested(right, due);
        let due = self.graph.predicates.iter().filter(is_due).map(|predicate| predicate.expr.clone());
        if let Some((kind, condition)) = self.graph.dependence(right) {
            return (*kind, condition.expr.clone(), due.collect());
        }
        let equalities = self.graph.classes.iter().filter_map(|class| {
            Some(member(class, left)?.clone().compare(Comparison::Eq, member(class, right)?.clone()))
        });
        (JoinKind::Inner, Expr::and(equalities.chain(due)), Vec::new())
    }

    /// The columns of a set of tables that later joins or the result read.
    fn needed_above(&self, tables: Tables) -> Vec<usize> {
        let JoinGraph { predicates, classes, selection, .. } = self.graph;
        let dependent = self.graph.tables.iter().enumerate().filter(|(table, _)| !contains(tables, 1 << table));
        let conditions = dependent.filter_map(|(_, table)| Some(&table.dependence.as_ref()?.1.expr));
        let untested = predicates.iter().filter(|predicate| !has_tested(tables, predicate)).map(|it| &it.expr);
        let keys = classes.iter().filter(|class| member(class, !tables).is_some()).filter_map(|it| member(it, tables));
        let read = conditions.chain(untested).chain(keys).chain(&selection.projection).chain([&selection.filter]);
        let own = read.flat_map(Expr::columns).filter(|&column| contains(tables, self.graph.table_of(column)));
        own.collect::<BTreeSet<_>>().into_iter().collect()
    }
}
