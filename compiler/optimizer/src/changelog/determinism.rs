//! Finds the values that a retraction cannot repeat.
//!
//! An operator takes a row back by computing it again. If that involves `NOW()` or `RAND()`, the retraction names a
//! row that was never emitted. A value computed on a stream that only inserts is safe: it is stored, and never
//! computed again.

use flinkc_plan::aggregate::AggregateCall;
use flinkc_plan::logical::Rank;
use flinkc_plan::physical::{EquiJoin, Operator, PhysicalNode, PhysicalPlan, Selection, TimeOperator};
use flinkc_plan::{Diagnostic, Expr, Result, Span};

/// A column whose value differs between a row and its retraction.
#[derive(Clone)]
pub struct Unstable {
    pub column: usize,
    /// The column that first had such a value, or else the expression.
    name: String,
    /// The call at fault.
    call: String,
    span: Span,
}

impl Unstable {
    /// The error for the clause at `span`, which needs retractions that match.
    pub fn error(&self, span: Span) -> Diagnostic {
        let Self { name, call, .. } = self;
        let error =
            Diagnostic::new(span, format!("`{name}` is not deterministic, so an updated row could not be taken back"));
        error
            .label(self.span, format!("{call} is computed here again for each retraction, and gives another value"))
            .help("compute it before the first clause that updates, or last of all in a query that keeps its key")
    }
}

/// The unstable columns of a node, given those of its inputs. It refuses a node that cannot work with them.
pub fn trace(plan: &PhysicalPlan, node: &PhysicalNode, inherited: Vec<Unstable>) -> Result<Vec<Unstable>> {
    let updating_input = |port: usize| plan.nodes[node.inputs[port]].updates();
    let tracer = Tracer { plan, node, inherited };
    match &node.operator {
        Operator::Normalize(_) => Ok(Vec::new()),
        Operator::Union | Operator::Sink(_) => Ok(tracer.inherited),
        Operator::Time(TimeOperator::AssignWatermarks { .. } | TimeOperator::ReplaceWatermarks { .. }) => {
            Ok(tracer.inherited)
        }
        Operator::Time(TimeOperator::WindowAggregate { .. } | TimeOperator::Process(_))
            if let Some(stored) = tracer.inherited.first() =>
        {
            Err(stored.error(node.span))
        }
        _ if !node.updates() => Ok(Vec::new()),
        Operator::Calc { filter, projections } => {
            tracer.require_stable([filter])?;
            Ok(projections.iter().flat_map(|projection| tracer.project(projection)).collect())
        }
        Operator::Unnest(unnest, selection) => {
            tracer.require_stable([&unnest.collection]).and_then(|()| tracer.select(selection))
        }
        _ if let Some(stored) = tracer.inherited.first() => Err(stored.error(node.span)),
        Operator::GroupAggregate { keys, calls } if updating_input(0) => tracer
            .require_stable(keys.iter().chain(calls.iter().flat_map(AggregateCall::expressions)))
            .map(|()| Vec::new()),
        Operator::TopN(Rank { window, .. }) if updating_input(0) => {
            let order = window.order.iter().map(|key| &key.expr);
            tracer.require_stable(window.partition.iter().chain(order)).map(|()| Vec::new())
        }
        Operator::StreamJoin(EquiJoin { condition, selection, .. }) => {
            tracer.require_stable([condition]).and_then(|()| tracer.select(selection))
        }
        _ => Ok(Vec::new()),
    }
}

struct Tracer<'a> {
    plan: &'a PhysicalPlan,
    node: &'a PhysicalNode,
    inherited: Vec<Unstable>,
}

impl Tracer<'_> {
    fn select(&self, selection: &Selection) -> Result<Vec<Unstable>> {
        self.require_stable([&selection.filter]).map(|()| self.project(&selection.projection))
    }

    fn project(&self, projection: &[Expr]) -> Vec<Unstable> {
        let traced =
            |(column, expr)| Some(Unstable { column, ..self.fault(expr, Some(&self.node.columns[column].name))? });
        projection.iter().enumerate().filter_map(traced).collect()
    }

    fn require_stable<'e>(&self, exprs: impl IntoIterator<Item = &'e Expr>) -> Result<()> {
        exprs
            .into_iter()
            .find_map(|expr| self.fault(expr, None))
            .map_or(Ok(()), |fault| Err(fault.error(self.node.span)))
    }

    fn fault(&self, expr: &Expr, name: Option<&String>) -> Option<Unstable> {
        if !expr.is_volatile() {
            return self.inherited.iter().find(|unstable| expr.columns().contains(&unstable.column)).cloned();
        }
        let innermost =
            std::iter::successors(Some(expr), |expr| expr.arguments().iter().find(|argument| argument.is_volatile()));
        let input = self.plan.input_columns(self.node);
        let name = name.cloned().unwrap_or_else(|| expr.display(&input).to_string());
        Some(Unstable { column: 0, name, call: innermost.last()?.display(&input).to_string(), span: self.node.span })
    }
}
