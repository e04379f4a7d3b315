//! Keeps syntax trees within their limits while they are built, since all that follows recurses through them.

use std::cell::Cell;

use flinkc_plan::limits::{MAX_EXPRESSION_DEPTH, MAX_EXPRESSION_SIZE};
use flinkc_plan::{Diagnostic, Result, Span};

/// Special forms and subqueries are converted apart from the expression around them, and still count as part of it.
#[derive(Debug, Default)]
pub struct Gauge {
    /// The depth of the node that is being converted.
    depth: Cell<usize>,
    /// The greatest depth since [`Gauge::measure`] started.
    deepest: Cell<usize>,
    /// The nodes so far, copies included.
    nodes: Cell<usize>,
    /// The nodes that the statement has copied.
    copied: Cell<usize>,
}

impl Gauge {
    pub fn depth(&self) -> usize {
        self.depth.get()
    }

    /// Builds a node at this depth.
    pub fn at<T>(&self, depth: usize, place: Span, build: impl FnOnce() -> Result<T>) -> Result<T> {
        if depth > MAX_EXPRESSION_DEPTH {
            let message = format!("this expression is deeper than the limit of {MAX_EXPRESSION_DEPTH} operations");
            return Err(Diagnostic::new(place, message).help("compute a part of it in a subquery or view"));
        }
        self.deepest.update(|deepest| deepest.max(depth));
        self.nodes.update(|nodes| nodes + 1);
        let outer = self.depth.replace(depth);
        let built = build();
        self.depth.set(outer);
        built
    }

    /// Builds a tree, and tells how deep it is and how many nodes it has.
    pub fn measure<T>(&self, build: impl FnOnce() -> T) -> (T, Extent) {
        let (outer, before) = (self.deepest.replace(0), self.nodes.get());
        let built = build();
        let depth = self.deepest.get();
        self.deepest.set(outer.max(depth));
        (built, Extent { depth, nodes: self.nodes.get() - before })
    }

    /// Counts one more copy of a tree.
    pub fn copy(&self, extent: Extent, place: Span) -> Result<()> {
        self.nodes.update(|nodes| nodes + extent.nodes);
        self.copied.update(|copied| copied + extent.nodes);
        if self.copied.get() > MAX_EXPRESSION_SIZE { Err(too_large(place)) } else { Ok(()) }
    }

    pub fn start_statement(&self) {
        self.copied.set(0);
    }
}

/// The size of a tree.
#[derive(Clone, Copy, Debug)]
pub struct Extent {
    pub depth: usize,
    pub nodes: usize,
}

pub fn too_large(place: Span) -> Diagnostic {
    Diagnostic::new(place, format!("this expression is over the limit of {MAX_EXPRESSION_SIZE} operations"))
        .help("compute a part of it in a subquery or view")
}
