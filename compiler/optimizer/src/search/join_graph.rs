//! A tree of joins as a graph of tables and conditions, which leaves their order open.
//!
//! Expressions here refer to the columns of all tables side by side. A table is any sub-plan that is no part of the
//! tree. Inner joins combine freely. The right input of a left, semi or anti join is a *dependent* table: it joins,
//! by itself, any set of tables that holds those which its condition reads.

use std::ops::Range;

use flinkc_plan::logical::{Join, JoinKind};
use flinkc_plan::physical::Selection;
use flinkc_plan::{Column, Expr, Relation};

use crate::condition::as_equality;
use crate::dag::Dag;

/// A set of tables, a bit for each.
pub type Tables = u128;

pub struct JoinGraph {
    pub tables: Vec<Table>,
    pub columns: Vec<Column>,
    /// Conditions, in the order in which the query tests them.
    pub predicates: Vec<Predicate>,
    /// Expressions that are all equal, each over another table. Any two of them can be the key of a join.
    pub classes: Vec<Vec<Predicate>>,
    /// The inputs of each join as it was written, from the bottom up.
    pub written: Vec<[Tables; 2]>,
    /// What is made of the join of all tables.
    pub selection: Selection,
}

pub struct Table {
    pub node: usize,
    pub columns: Range<usize>,
    /// For a dependent table, the kind of its join and the condition, which needs the other tables.
    pub dependence: Option<(JoinKind, Predicate)>,
}

/// An expression, and the tables that must be joined before it is computed.
#[derive(Clone)]
pub struct Predicate {
    pub expr: Expr,
    pub needs: Tables,
}

pub fn contains(tables: Tables, part: Tables) -> bool {
    tables & part == part
}

impl JoinGraph {
    /// The graph of the joins at and below a node, if they have more than one order.
    pub fn around(dag: &Dag, node: usize, selection: &Selection) -> Option<Self> {
        let (tables, columns, predicates, classes, written) = Default::default();
        let mut graph = Self { tables, columns, predicates, classes, written, selection: selection.clone() };
        let (output, _) = graph.add_operator(dag, node, &mut (Tables::BITS - 1))?;
        let renumber = |expr: &Expr| expr.renumber(|column| output[column]);
        graph.selection = Selection {
            filter: renumber(&selection.filter),
            projection: selection.projection.iter().map(renumber).collect(),
        };
        (graph.tables.len() > 2).then_some(graph)
    }

    pub fn all(&self) -> Tables {
        Tables::MAX >> (Tables::BITS as usize - self.tables.len())
    }

    /// The table that a column belongs to.
    pub fn table_of(&self, column: usize) -> Tables {
        1 << self.tables.partition_point(|table| table.columns.end <= column)
    }

    /// How a set is joined, if it is one dependent table.
    pub fn dependence(&self, tables: Tables) -> Option<&(JoinKind, Predicate)> {
        self.tables[tables.trailing_zeros() as usize].dependence.as_ref().filter(|_| tables.is_power_of_two())
    }

    /// Adds a sub-plan, and returns its columns and its tables. `room` is for so many more joins.
    fn add(&mut self, dag: &Dag, node: usize, room: &mut u32) -> (Vec<usize>, Tables) {
        let opened = if dag.nodes[node].uses == 1 { self.add_operator(dag, node, room) } else { None };
        opened.unwrap_or_else(|| self.add_table(dag, node))
    }

    fn add_operator(&mut self, dag: &Dag, node: usize, room: &mut u32) -> Option<(Vec<usize>, Tables)> {
        let inputs = &dag.nodes[node].inputs;
        match &dag.nodes[node].plan.relation {
            _ if *room == 0 || !opens(dag, node) => None,
            Relation::Project(exprs) => {
                let (columns, tables) = self.add_operator(dag, inputs[0], room)?;
                Some((exprs.iter().filter_map(|expr| Some(columns[expr.as_column()?])).collect(), tables))
            }
            Relation::Filter(condition) => {
                let (columns, tables) = self.add_operator(dag, inputs[0], room)?;
                self.add_condition(&condition.renumber(|column| columns[column]), tables);
                Some((columns, tables))
            }
            Relation::Join(Join { kind, condition, .. }) => {
                *room -= 1;
                let (left_columns, left) = self.add(dag, inputs[0], room);
                let (right_columns, right) = if *kind == JoinKind::Inner {
                    self.add(dag, inputs[1], room)
                } else {
                    self.add_table(dag, inputs[1])
                };
                let both = [&left_columns[..], &right_columns].concat();
                let condition = condition.renumber(|column| both[column]);
                if *kind == JoinKind::Inner {
                    self.add_condition(&condition, left | right);
                } else {
                    self.make_dependent(*kind, condition, left);
                }
                self.written.push([left, right]);
                Some((if kind.pairs() { both } else { left_columns }, left | right))
            }
            _ => None,
        }
    }

    fn add_table(&mut self, dag: &Dag, node: usize) -> (Vec<usize>, Tables) {
        let (start, columns) = (self.columns.len(), &dag.nodes[node].plan.columns);
        self.columns.extend(columns.iter().map(|column| Column { time: None, ..column.clone() }));
        self.tables.push(Table { node, columns: start..self.columns.len(), dependence: None });
        ((start..self.columns.len()).collect(), 1 << (self.tables.len() - 1))
    }

    /// Makes the last table depend on some of the `left` ones.
    fn make_dependent(&mut self, kind: JoinKind, expr: Expr, left: Tables) {
        let needs = Some(self.read_by(&expr) & left).filter(|&read| read != 0 && !expr.can_fail()).unwrap_or(left);
        let table = self.tables.last_mut().expect("a join has tables");
        self.columns[table.columns.clone()].iter_mut().for_each(|column| *column = column.padded());
        table.dependence = Some((kind, Predicate { expr, needs }));
    }

    /// Adds a condition that the query tests on the join of these tables.
    fn add_condition(&mut self, condition: &Expr, within: Tables) {
        for expr in condition.conjuncts() {
            let sides = as_equality(&expr).map(|sides| sides.map(|side| (side, self.read_by(side))));
            let sides = sides.filter(|[(_, a), (_, b)]| *a != 0 && *b != 0 && a & b == 0);
            if !expr.can_fail() && sides.is_some_and(|sides| self.equate(sides)) {
                continue;
            }
            // What can fail waits for the joins that guard it, unless it is what joins its tables.
            let is_free = sides.is_some() || !expr.can_fail();
            let needs = Some(self.read_by(&expr)).filter(|&read| read != 0 && is_free).unwrap_or(within);
            self.predicates.push(Predicate { expr, needs });
        }
    }

    /// Puts two expressions into one class, and tells whether that was possible.
    fn equate(&mut self, sides: [(&Expr, Tables); 2]) -> bool {
        if sides.iter().any(|&(_, read)| !read.is_power_of_two() || self.dependence(read).is_some()) {
            return false;
        }
        let [a, b] = sides.map(|(expr, needs)| {
            let known = self.classes.iter().position(|class| class.iter().any(|member| member.expr == *expr));
            known.unwrap_or_else(|| {
                self.classes.push(vec![Predicate { expr: expr.clone(), needs }]);
                self.classes.len() - 1
            })
        });
        let tables = |class: usize| self.classes[class].iter().fold(0, |tables, member| tables | member.needs);
        if a != b && tables(a) & tables(b) != 0 {
            return false;
        }
        let moved = std::mem::take(&mut self.classes[b]);
        self.classes[a].extend(moved);
        self.classes.retain(|class| !class.is_empty());
        true
    }

    fn read_by(&self, expr: &Expr) -> Tables {
        expr.columns().into_iter().fold(0, |tables, column| tables | self.table_of(column))
    }
}

/// Whether an operator can be a part of the graph. A join with a hint stays as it is written.
fn opens(dag: &Dag, node: usize) -> bool {
    let reads_alone = || dag.nodes[dag.nodes[node].inputs[0]].uses == 1;
    match &dag.nodes[node].plan.relation {
        Relation::Project(exprs) => exprs.iter().all(|expr| expr.as_column().is_some()) && reads_alone(),
        Relation::Filter(condition) => !condition.is_volatile() && reads_alone(),
        Relation::Join(Join { kind, condition, hint }) => {
            hint.is_none() && !condition.is_volatile() && !matches!(kind, JoinKind::Right | JoinKind::Full)
        }
        _ => false,
    }
}
