//! Enters sorts, ranks and `OVER` windows. Whether each waits for the end of its input shows in the changes that it
//! emits, so the mode decides that, and never a cost.

use flinkc_core::Kind;
use flinkc_plan::expr::Comparison;
use flinkc_plan::logical::{Over, OverCall, Rank, RankFunction, Sort, TemporalJoin, Timed, Window, identity};
use flinkc_plan::physical::Operator;
use flinkc_plan::{Column, Expr, Plan, Relation, Span};

use super::enter::Entry;
use super::memo::{GroupId, Logical};
use super::order::Order;
use crate::properties::can_wait;

impl Entry<'_> {
    pub fn sort(&mut self, mut input: GroupId, Sort { order, offset, limit }: &Sort, node: usize) -> GroupId {
        let (plan, last) = (&self.dag.nodes[node].plan, limit.map(|limit| limit.saturating_add(*offset)));
        if !order.is_empty() {
            let waits = self.settings.batch || can_wait(plan) && (last.is_none() || self.ends_query(node));
            if !waits && let Some(last) = last {
                let window = Window { order: order.clone(), ..Window::default() };
                let (function, first) = (RankFunction::RowNumber, offset.saturating_add(1));
                return self.top_n(
                    input,
                    Rank { window, function, first, last, numbered: false },
                    &plan.columns,
                    plan.span,
                );
            }
            input = self.sorted(input, Order::by(order.clone()), last, plan.span);
        }
        if *offset == 0 && (limit.is_none() || !order.is_empty()) {
            return input;
        }
        let rows = &self.memo[input].estimate;
        let estimate = rows.resized((rows.rows - *offset as f64).min(limit.unwrap_or(u64::MAX) as f64));
        let limit = Logical::Fixed(Operator::Limit { offset: *offset, count: *limit });
        self.memo.add(limit.over([input]), &plan.columns, estimate, plan.span)
    }

    pub fn over(&mut self, input: GroupId, over: &Over, plan: &Plan) -> GroupId {
        let as_rank = |call: &OverCall| if let OverCall::Rank(function) = call { Some(*function) } else { None };
        match over.calls.iter().map(as_rank).collect::<Option<Vec<_>>>() {
            Some(functions) if !self.settings.batch && !can_wait(plan) => {
                functions.into_iter().fold(input, |input, function| {
                    let rank = Rank { window: over.window.clone(), function, first: 1, last: u64::MAX, numbered: true };
                    self.top_n(input, rank, &plan.columns[..=self.memo[input].columns.len()], plan.span)
                })
            }
            _ => self.extend(input, Operator::Over(over.clone()), &plan.columns, plan.span),
        }
    }

    pub fn rank(&mut self, mut input: GroupId, rank: &Rank, node: usize) -> GroupId {
        let plan = &self.dag.nodes[node].plan;
        if !self.settings.batch || self.gives_versions(node) {
            return self.top_n(input, rank.clone(), &plan.columns, plan.span);
        }
        let (window, call, estimate) =
            (&rank.window, OverCall::Rank(rank.function), self.memo[input].estimate.rank(rank));
        if window.partition.is_empty() && !window.order.is_empty() && rank.function == RankFunction::RowNumber {
            input = self.sorted(input, Order::of_window(window), Some(rank.last), plan.span);
        }
        let columns = [&self.memo[input].columns[..], &[Column::new(rank.function.name(), call.ty())]].concat();
        let over = Operator::Over(Over { window: window.clone(), calls: vec![call] });
        let numbered = self.extend(input, over, &columns, plan.span);

        let bound = |comparison, bound: u64| {
            let bound = Expr::scalar(Kind::BigInt, i64::try_from(bound).ok()?);
            Some(Expr::column(columns.len() - 1, Kind::BigInt.not_null()).compare(comparison, bound))
        };
        let bounds = [bound(Comparison::Ge, rank.first).filter(|_| rank.first > 1), bound(Comparison::Le, rank.last)];
        let calc = Logical::calc(Expr::and(bounds.into_iter().flatten()), vec![identity(&plan.columns)]);
        let estimate = estimate.extended(&plan.columns[columns.len() - 1..], self.memo.next_number());
        self.memo.add(calc.over([numbered]), &plan.columns, estimate, plan.span)
    }

    fn sorted(&mut self, input: GroupId, order: Order, limit: Option<u64>, span: Span) -> GroupId {
        let (columns, rows) = (self.memo[input].columns.clone(), &self.memo[input].estimate);
        let estimate = rows.resized(rows.rows.min(limit.unwrap_or(u64::MAX) as f64));
        self.memo.add(Logical::Sort(order, limit).over([input]), &columns, estimate, span)
    }

    fn top_n(&mut self, input: GroupId, rank: Rank, columns: &[Column], span: Span) -> GroupId {
        let number = &columns[self.memo[input].columns.len()..];
        let estimate = self.memo[input].estimate.rank(&rank).extended(number, self.memo.next_number());
        self.memo.add(Logical::Fixed(Operator::TopN(rank)).over([input]), columns, estimate, span)
    }

    /// An operator that adds columns to each row.
    fn extend(&mut self, input: GroupId, operator: Operator, columns: &[Column], span: Span) -> GroupId {
        let added = &columns[self.memo[input].columns.len()..];
        let estimate = self.memo[input].estimate.extended(added, self.memo.next_number());
        self.memo.add(Logical::Fixed(operator).over([input]), columns, estimate, span)
    }

    /// Whether the order of a node's rows is that of a query's result.
    fn ends_query(&self, node: usize) -> bool {
        self.dag.roots.iter().any(|&root| self.shows(root, node))
    }

    /// Whether a temporal join needs each change of a node, and not only its final rows.
    fn gives_versions(&self, node: usize) -> bool {
        self.dag.nodes.iter().any(|join| {
            matches!(join.plan.relation, Relation::Timed(Timed::Join(TemporalJoin { times: Some(_), .. })))
                && self.shows(join.inputs[1], node)
        })
    }

    /// Whether at most filters and projections lie between `node` and `top`.
    fn shows(&self, top: usize, node: usize) -> bool {
        let below = |&above: &usize| match &self.dag.nodes[above].plan.relation {
            Relation::Project(_) | Relation::Filter(_) => Some(self.dag.nodes[above].inputs[0]),
            _ => None,
        };
        std::iter::successors(Some(top), below).any(|above| above == node)
    }
}
