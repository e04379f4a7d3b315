//! The order that an operator requires of its input.

use flinkc_plan::Expr;
use flinkc_plan::logical::{Direction, SortKey, Window};
use flinkc_plan::physical::Operator;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Order {
    pub keys: Vec<SortKey>,
    /// Whether of two rows that tie the later must come first.
    pub latest_first: bool,
}

impl Order {
    pub const ANY: Self = Self::by(Vec::new());

    pub const fn by(keys: Vec<SortKey>) -> Self {
        Self { keys, latest_first: false }
    }

    pub fn ascending(exprs: &[Expr]) -> Self {
        Self::ANY.then_by(exprs)
    }

    /// Partition by partition, and within each in the window's order.
    pub fn of_window(window: &Window) -> Self {
        let keys = [Self::ascending(&window.partition).keys, window.order.clone()].concat();
        Self { keys, latest_first: window.latest_first }
    }

    /// Settles its ties by more expressions.
    pub fn then_by<'e>(mut self, exprs: impl IntoIterator<Item = &'e Expr>) -> Self {
        self.keys.extend(exprs.into_iter().map(|expr| SortKey { expr: expr.clone(), direction: Direction::ASCENDING }));
        self
    }

    /// Whether rows in this order are also in the `required` one.
    pub fn satisfies(&self, required: &Self) -> bool {
        if required.latest_first { self == required } else { self.keys.starts_with(&required.keys) }
    }

    /// The same order of an operator's input, given the `definitions` of its first columns, if its keys are copies.
    pub fn below(&self, definitions: &[Expr]) -> Option<Self> {
        let key = |key: &SortKey| {
            let definition = definitions.get(key.expr.as_column()?).filter(|expr| expr.as_column().is_some())?;
            Some(SortKey { expr: definition.clone(), direction: key.direction })
        };
        self.keys.iter().map(key).collect::<Option<_>>().filter(|_| !self.latest_first).map(Self::by)
    }

    /// The operator that enforces it.
    pub fn sort(&self, limit: Option<u64>) -> Operator {
        Operator::Sort { order: self.keys.clone(), latest_first: self.latest_first, limit }
    }
}
