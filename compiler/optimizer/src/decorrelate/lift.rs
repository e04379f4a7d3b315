//! Lifts the use of parameters through one operator.

use flinkc_plan::logical::{Rank, RankFunction, Sort, Window, identity};
use flinkc_plan::{Column, Expr, Plan, Relation};

use super::Correlation;
use super::lifted::{Lifted, column_for};

/// A larger output is computed by the plan, so that a chain of projections cannot multiply its size.
const LARGEST_OUTPUT: usize = 1000;

impl Correlation {
    pub(super) fn lift(&self, plan: &Plan) -> Lifted {
        if !plan.reads_outer(self.id) {
            return Lifted::of(plan);
        }
        let input = || self.lift(&plan.inputs[0]);
        match &plan.relation {
            Relation::Filter(condition) => self.filter(input(), condition),
            Relation::Project(exprs) => self.project(input(), exprs),
            Relation::Values(rows) => {
                let one_row = Plan::new(Relation::Values(vec![Vec::new()]), Vec::new(), Vec::new(), plan.span);
                self.union(rows.iter().map(|row| self.project(Lifted::of(&one_row), row)).collect())
            }
            Relation::Union => self.union(plan.inputs.iter().map(|input| self.lift(input)).collect()),
            Relation::Join(join) => self.join(input(), self.lift(&plan.inputs[1]), join),
            Relation::Aggregate { keys, .. } if keys.is_empty() => self.total_for_each_value(plan),
            Relation::Aggregate { .. } => self.aggregate(plan),
            Relation::Expand(_) => self.expand(plan),
            Relation::Unnest(_) | Relation::Timed(_) => self.spread(plan),
            Relation::Sort(Sort { offset: 0, limit: None, .. }) => input(),
            Relation::Sort(_) | Relation::Over(_) | Relation::Rank(_) => self.window(plan),
            Relation::Scan(..) | Relation::Correlate(..) => unreachable!("neither is left to read a parameter"),
        }
    }

    fn filter(&self, mut rows: Lifted, condition: &Expr) -> Lifted {
        let mut own = Vec::new();
        for conjunct in rows.compose(condition).conjuncts() {
            // One that can fail stays behind the conditions that may guard it.
            let waits = conjunct.reads_outer(self.id) || (conjunct.can_fail() && !rows.conditions.is_empty());
            if waits { &mut rows.conditions } else { &mut own }.push(conjunct);
        }
        Lifted { plan: rows.plan.filter(Expr::and(own)), ..rows }
    }

    fn project(&self, rows: Lifted, exprs: &[Expr]) -> Lifted {
        let rows = Lifted { outputs: exprs.iter().map(|expr| rows.compose(expr)).collect(), ..rows };
        let may_be_repeated = |output: &Expr| !output.is_volatile() && output.size() <= LARGEST_OUTPUT;
        if rows.outputs.iter().all(may_be_repeated) { rows } else { self.settle(rows) }
    }

    /// The same rows, with outputs that are plain columns.
    pub(super) fn settle(&self, mut rows: Lifted) -> Lifted {
        if self.is_read_by(&rows.outputs) {
            let needed = self.read_by(&rows.outputs);
            self.ground(&mut rows, needed);
        }
        rows.materialize()
    }

    fn union(&self, mut inputs: Vec<Lifted>) -> Lifted {
        if inputs.len() == 1 {
            return inputs.remove(0);
        }
        let needed = self.read_by(inputs.iter().flat_map(|rows| rows.conditions.iter().chain(&rows.outputs)));
        let width = inputs[0].outputs.len();
        let plan = Plan::union(inputs.into_iter().map(|rows| self.with_parameters(rows, &needed)).collect(), self.span);
        self.keyed_by_parameters(plan, width, &needed)
    }

    /// Lifts the input of an operator that must look at the rows for each left row separately, and restates the
    /// operator over it. Each condition on the rows is then a key, by which the operator can partition them.
    fn partitioned_input(&self, plan: &Plan) -> (Lifted, Relation, Vec<Expr>) {
        let mut rows = self.lift(&plan.inputs[0]);
        let mut relation = plan.relation.map_expressions(|expr| rows.compose(expr));
        let needed = self.read_by(&relation.expressions());
        let partitions = |condition: &Expr| condition.columns().is_empty() || self.as_key(condition).is_some();
        if !needed.is_empty() || !rows.conditions.iter().all(partitions) {
            let values = self.ground(&mut rows, needed);
            relation = relation.map_expressions(|expr| self.bind(expr, &values));
        }
        let keys = rows.conditions.iter().filter_map(|condition| Some(self.as_key(condition)?.inner)).collect();
        (rows, relation, keys)
    }

    /// The conditions of [`Correlation::partitioned_input`], over a plan that has their keys from column `first` on.
    fn moved(&self, conditions: Vec<Expr>, plan: &Plan, mut first: usize) -> Vec<Expr> {
        let restate = |condition: Expr| {
            let Some(key) = self.as_key(&condition) else { return condition };
            first += 1;
            key.on(plan.column(first - 1))
        };
        conditions.into_iter().map(restate).collect()
    }

    /// An aggregate that has no keys of its own has no row here for the left rows that have no input.
    pub(super) fn aggregate(&self, plan: &Plan) -> Lifted {
        let (rows, Relation::Aggregate { keys, calls }, partition) = self.partitioned_input(plan) else {
            unreachable!()
        };
        let (own, added) = (keys.len(), partition.len());
        let groups = rows.plan.aggregate([keys, partition].concat(), calls, plan.span);
        let mut outputs = identity(&groups.columns);
        outputs.drain(own..own + added);
        Lifted { conditions: self.moved(rows.conditions, &groups, own), outputs, plan: groups }
    }

    fn expand(&self, plan: &Plan) -> Lifted {
        let (rows, Relation::Expand(mut projections), partition) = self.partitioned_input(plan) else { unreachable!() };
        projections.iter_mut().for_each(|projection| projection.extend_from_slice(&partition));
        let columns =
            plan.columns.iter().cloned().chain(partition.iter().map(|key| column_for(key, &rows.plan))).collect();
        let expanded = Plan::new(Relation::Expand(projections), vec![rows.plan], columns, plan.span);
        let conditions = self.moved(rows.conditions, &expanded, plan.columns.len());
        Lifted { plan: expanded, conditions, outputs: identity(&plan.columns) }
    }

    /// Through an operator that turns each row by itself into several.
    fn spread(&self, plan: &Plan) -> Lifted {
        let mut rows = self.lift(&plan.inputs[0]);
        let mut relation = plan.relation.map_expressions(|expr| rows.compose(expr));
        let needed = self.read_by(&relation.expressions());
        if !needed.is_empty() {
            let values = self.ground(&mut rows, needed);
            relation = relation.map_expressions(|expr| self.bind(expr, &values));
        }
        append(rows, relation, plan)
    }

    fn window(&self, plan: &Plan) -> Lifted {
        let (rows, mut relation, partition) = self.partitioned_input(plan);
        match &mut relation {
            Relation::Over(over) => over.window.partition.extend(partition),
            Relation::Rank(rank) => rank.window.partition.extend(partition),
            Relation::Sort(Sort { order, offset, limit }) => {
                relation = Relation::Rank(Rank {
                    window: Window { partition, order: order.clone(), latest_first: false },
                    function: RankFunction::RowNumber,
                    first: offset.saturating_add(1),
                    last: limit.map_or(u64::MAX, |limit| offset.saturating_add(limit)),
                    numbered: false,
                });
            }
            _ => unreachable!("no other relation has a window"),
        }
        append(rows, relation, plan)
    }
}

/// Applies `relation`, which like that of `original` keeps the columns of its input and may add some.
pub fn append(mut rows: Lifted, relation: Relation, original: &Plan) -> Lifted {
    let added = &original.columns[original.inputs[0].columns.len()..];
    let columns: Vec<Column> = [&rows.plan.columns, added].concat();
    rows.outputs.extend(identity(&columns).split_off(rows.plan.columns.len()));
    Lifted { plan: Plan::new(relation, vec![rows.plan], columns, original.span), ..rows }
}
