//! Where rows and columns come from, as hashes that stay the same when a query gains a filter or a column.
//!
//! The text that goes into a hash is part of the stored format: a change here orphans the state in every snapshot.

use flinkc_core::{DataType, Kind};
use flinkc_plan::aggregate::{AggregateCall, AggregateFunction};
use flinkc_plan::logical::{Bound, OverCall, SortKey, Window, WindowShape, Windows};
use flinkc_plan::physical::Selection;
use flinkc_plan::{Expr, Node, Op};

use super::accumulator::Feed;

/// The hash of formatted text.
macro_rules! hash {
    ($($text:tt)*) => { xxhash_rust::xxh3::xxh3_64(format!($($text)*).as_bytes()) };
}
pub(super) use hash;

/// The rows of a node.
#[derive(Clone, Default)]
pub struct Lineage {
    /// The tables and the operators that they come from, less all filters and projections.
    pub relation: u64,
    /// The sum of the conditions that they have passed, wherever the optimizer put those.
    pub filters: u64,
    /// The operators that made or delayed their watermarks.
    pub clock: u64,
    /// How each column is computed. Names and types are no part of that.
    pub columns: Vec<u64>,
}

impl Lineage {
    pub fn expr(&self, expr: &Expr) -> u64 {
        let call = match &expr.node {
            Node::Column(index) => return self.columns[*index],
            Node::Literal(value) => return hash!("{} {value:?}", expr.ty.kind),
            Node::Call(call) => call,
        };
        let arguments = self.exprs(&call.arguments);
        match (&call.op, call.arguments.first().map(|argument| &argument.ty.kind)) {
            (Op::RequireNotNull(_), _) => arguments[0],
            // Unused fields are pruned, which moves the others.
            (Op::Field(index), Some(Kind::Row(row))) => hash!("{arguments:?}.{}", row.fields()[*index].name),
            (Op::Builtin(function), _) => hash!("{}{arguments:?}", function.name()),
            (Op::User(function), _) => hash!("user {}{arguments:?}", function.name),
            (op @ (Op::Cast | Op::TryCast), _) => hash!("{op:?}{arguments:?} {}", expr.ty.kind),
            (op, _) => hash!("{op:?}{arguments:?}"),
        }
    }

    pub fn exprs(&self, exprs: &[Expr]) -> Vec<u64> {
        exprs.iter().map(|expr| self.expr(expr)).collect()
    }

    /// Values that are stored, and so must keep their types too.
    pub fn typed(&self, exprs: &[Expr]) -> Vec<u64> {
        exprs.iter().map(|expr| hash!("{} {}", self.expr(expr), expr.ty.kind)).collect()
    }

    /// A column as it is stored.
    pub fn stored_column(&self, index: usize, ty: &DataType) -> u64 {
        hash!("{} {ty}", self.columns[index])
    }

    pub fn filtered(mut self, condition: &Expr) -> Self {
        self.filters = self.exprs(&condition.conjuncts()).into_iter().fold(self.filters, u64::wrapping_add);
        self
    }

    pub fn selected(self, selection: &Selection) -> Self {
        Self { columns: self.exprs(&selection.projection), ..self.filtered(&selection.filter) }
    }

    /// The rows that an operator makes of these. `what` is all that it does, apart from filters and added columns.
    pub fn through(&self, what: impl std::fmt::Display, columns: Vec<u64>) -> Self {
        Self { relation: hash!("{what} of {}", self.relation), columns, ..*self }
    }

    /// The same, for an operator that appends columns.
    pub fn extended(&self, what: impl std::fmt::Display, added: impl IntoIterator<Item = u64>) -> Self {
        let added = added.into_iter().map(|column| hash!("{column} of {what}"));
        self.through(&what, self.columns.iter().copied().chain(added).collect())
    }

    pub fn order(&self, keys: &[SortKey]) -> String {
        let key = |key: &SortKey| {
            (self.typed(std::slice::from_ref(&key.expr)), key.direction.descending, key.direction.nulls_first)
        };
        format!("{:?}", keys.iter().map(key).collect::<Vec<_>>())
    }

    pub fn window(&self, window: &Window) -> String {
        format!("{:?} {} {}", self.typed(&window.partition), self.order(&window.order), window.latest_first)
    }

    pub fn windows(&self, Windows { time, shape }: &Windows) -> String {
        match shape {
            WindowShape::Grid(grid) => {
                format!("grid {} {} {} {} on {}", grid.step, grid.size, grid.offset, grid.cumulates, self.expr(time))
            }
            WindowShape::Session(gap, keys) => format!("session {gap} {:?} on {}", self.typed(keys), self.expr(time)),
        }
    }

    pub fn call(&self, call: &AggregateCall) -> u64 {
        let AggregateCall { function, arguments, distinct, keeps_nulls, order, filter, .. } = call;
        let name = if let AggregateFunction::User(function) = function { &function.name } else { function.name() };
        hash!("{name}{:?} {distinct} {keeps_nulls} {} {}", self.exprs(arguments), self.order(order), self.expr(filter))
    }

    pub fn calls(&self, calls: &[AggregateCall]) -> Vec<u64> {
        calls.iter().map(|call| self.call(call)).collect()
    }

    pub fn over_call(&self, call: &OverCall) -> u64 {
        let bound = |bound: &Bound| if let Bound::Value(value) = bound { self.expr(value) } else { hash!("{bound:?}") };
        match call {
            OverCall::Shift { value, offset, default } => {
                hash!("shift {:?}", [value, offset, default].map(|it| self.expr(it)))
            }
            OverCall::Aggregate { call, start, end } => {
                hash!("{} from {} to {}", self.call(call), bound(start), bound(end))
            }
            plain => hash!("{plain:?}"),
        }
    }

    pub fn feed(&self, feed: &Feed) -> u64 {
        let types: Vec<_> = (0..feed.inputs.len()).map(|index| feed.input_type(index).to_string()).collect();
        hash!("{:?} {types:?} {} {}", self.exprs(&feed.inputs), feed.distinct, self.expr(&feed.filter))
    }
}
