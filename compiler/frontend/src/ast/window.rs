//! Sort keys and `OVER` windows.

use flinkc_core::value::Direction;
use flinkc_plan::Span;

use super::{Expr, Name};

#[derive(Clone, Debug)]
pub struct SortKey {
    pub expr: Expr,
    pub direction: Direction,
}

#[derive(Clone, Debug)]
pub struct Window {
    /// The window of the `WINDOW` clause that this one adds to.
    pub base: Option<Name>,
    pub partition: Vec<Expr>,
    pub order: Vec<SortKey>,
    pub frame: Option<Frame>,
}

impl Window {
    /// The window of the `WINDOW` clause with this name.
    pub fn named(name: Name) -> Self {
        Self { base: Some(name), partition: Vec::new(), order: Vec::new(), frame: None }
    }
}

#[derive(Clone, Debug)]
pub struct Frame {
    /// Whether it is a `RANGE`, which measures the sort key, and not a number of `ROWS`.
    pub is_range: bool,
    pub start: Bound,
    pub end: Bound,
    pub span: Span,
}

/// Either end of a frame, with its distance unless that is `UNBOUNDED`.
#[derive(Clone, Debug)]
pub enum Bound {
    Preceding(Option<Expr>),
    CurrentRow,
    Following(Option<Expr>),
}
