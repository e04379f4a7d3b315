//! Aggregate calls, and the rule that all else in a grouped query derives from its keys.

use flinkc_plan::aggregate::{AggregateCall, AggregateFunction};
use flinkc_plan::{Diagnostic, Expr, Node, Plan, Result, Span};

use super::expr::Binder;
use crate::ast::Call;

/// The keys and calls of one `SELECT`.
///
/// Its list is bound over the input's columns followed by one column for each call. Only then is it known whether
/// the query is grouped at all, and if so [`Grouping::regroup`] moves each expression above the aggregation.
pub struct Grouping {
    input: Plan,
    keys: Vec<Expr>,
    calls: Vec<(AggregateCall, Span)>,
    /// Each use of a column outside a call, to point at one that is not grouped.
    uses: Vec<(usize, Span)>,
}

impl Grouping {
    pub fn new(input: &Plan, keys: Vec<Expr>) -> Self {
        Self { input: input.clone(), keys, calls: Vec::new(), uses: Vec::new() }
    }

    pub fn first_call(&self) -> Option<Span> {
        self.calls.first().map(|(_, span)| *span)
    }

    pub fn note_use(&mut self, expr: &Expr, span: Span) {
        self.uses.extend(expr.columns().into_iter().map(|column| (column, span)));
    }

    pub fn plan(&self, span: Span) -> Plan {
        self.input.aggregate(self.keys.clone(), self.calls.iter().map(|(call, _)| call.clone()).collect(), span)
    }

    /// The expression that was written at `span`, over the keys and results of [`Grouping::plan`].
    pub fn regroup(&self, expr: &Expr, span: Span) -> Result<Expr> {
        if let Some(key) = self.keys.iter().position(|key| key == expr) {
            return Ok(Expr::column(key, expr.ty.clone()));
        }
        match &expr.node {
            Node::Literal(_) => Ok(expr.clone()),
            Node::Call(call) => {
                let arguments =
                    call.arguments.iter().map(|argument| self.regroup(argument, span)).collect::<Result<_>>()?;
                Ok(Expr::call(call.op.clone(), arguments, expr.ty.clone()))
            }
            Node::Column(index) => match index.checked_sub(self.input.columns.len()) {
                Some(call) => Ok(Expr::column(self.keys.len() + call, expr.ty.clone())),
                None => Err(self.not_grouped(*index, span)),
            },
        }
    }

    fn not_grouped(&self, column: usize, within: Span) -> Diagnostic {
        let name = &self.input.columns[column].name;
        let place = self.uses.iter().find(|(used, span)| *used == column && within.to(*span) == within);
        Diagnostic::new(place.map_or(within, |(_, span)| *span), format!("`{name}` has no single value in a group"))
            .help(format!("add it to GROUP BY, or use an aggregate such as MAX({name})"))
    }

    fn add(&mut self, call: AggregateCall, span: Span) -> Expr {
        let ty = call.ty.clone();
        let position = self.calls.iter().position(|(other, _)| *other == call).unwrap_or_else(|| {
            self.calls.push((call, span));
            self.calls.len() - 1
        });
        Expr::column(self.input.columns.len() + position, ty)
    }
}

impl Binder<'_, '_> {
    pub(super) fn aggregate(&mut self, function: AggregateFunction, call: &Call, span: Span) -> Result<Expr> {
        let name = &call.name.text;
        let Some(grouping) = self.grouping.as_deref_mut() else {
            let error = Diagnostic::new(span, format!("the aggregate {name} cannot be used in {}", self.clause));
            let advice = if self.clause == "WHERE" { "filter groups with HAVING" } else { "compute it in a subquery" };
            return Err(error.help(advice));
        };
        let mut inner = Binder::new(self.validator, self.scope, "another aggregate");
        let call = inner.aggregate_call(function, call, grouping.keys.is_empty(), span)?;
        Ok(grouping.add(call, span))
    }
}
