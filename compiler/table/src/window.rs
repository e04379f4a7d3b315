//! Group windows and over windows.

use crate::api::col;
use crate::expr::{Expr, list};
use flinkc_frontend::ast::WindowFunction;

/// Windows of time, or of a number of rows, that [`Tumble`], [`Slide`], [`Cumulate`] or [`Session`] start.
#[derive(Clone, Debug)]
#[must_use]
pub struct Window {
    pub(crate) function: WindowFunction,
    pub(crate) size: Expr,
    pub(crate) step: Option<Expr>,
    pub(crate) time: Option<Expr>,
    pub(crate) offset: Option<Expr>,
    pub(crate) partition: Vec<Expr>,
    pub(crate) name: Option<String>,
}

macro_rules! kinds {
    ($($(#[$doc:meta])* $Kind:ident::$start:ident($size:ident) $function:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        #[non_exhaustive]
        pub struct $Kind;

        impl $Kind {
            #[doc = concat!("Such windows with this ", stringify!($size), ".")]
            pub fn $start($size: impl Into<Expr>) -> Window {
                let (step, time, offset, partition, name) = Default::default();
                Window { function: WindowFunction::$function, size: $size.into(), step, time, offset, partition, name }
            }
        }
    )*};
}

kinds! {
    /// Windows that follow each other.
    Tumble::over(size) Tumble;
    /// Windows that start [`every`](Window::every) so often, and may overlap.
    Slide::over(size) Hop;
    /// Windows that share a start, and grow by [`every`](Window::every) up to their size.
    Cumulate::over(size) Cumulate;
    /// Windows that end once no row has come for a while.
    Session::with_gap(gap) Session;
}

impl Window {
    /// The step of [`Slide`] and [`Cumulate`].
    pub fn every(self, step: impl Into<Expr>) -> Self {
        Self { step: Some(step.into()), ..self }
    }

    /// The column whose time places a row.
    pub fn on(self, time: impl Into<Expr>) -> Self {
        Self { time: Some(time.into()), ..self }
    }

    /// The name by which `group_by` and `select` refer to it.
    pub fn alias(self, name: impl Into<String>) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// Moves the windows of [`Table::with_windows`](crate::api::Table::with_windows) by this much.
    pub fn offset(self, offset: impl Into<Expr>) -> Self {
        Self { offset: Some(offset.into()), ..self }
    }

    /// Gives each key its own sessions in [`Table::with_windows`](crate::api::Table::with_windows).
    pub fn partition_by(self, keys: impl IntoIterator<Item: Into<Expr>>) -> Self {
        Self { partition: list(keys), ..self }
    }
}

/// The rows that a function sees for each row. By default those are all up to it in their order, with its ties.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Over {
    pub(crate) partition: Vec<Expr>,
    pub(crate) order: Vec<Expr>,
    pub(crate) preceding: Option<Expr>,
    pub(crate) following: Option<Expr>,
    pub(crate) name: Option<String>,
    /// The column that names another window, which this one only stands for.
    pub(crate) reference: Option<Expr>,
}

impl Over {
    /// The window of all rows.
    pub fn new() -> Self {
        Self::default()
    }

    /// Only the rows that agree with the current one in these keys.
    pub fn partition_by(self, keys: impl IntoIterator<Item: Into<Expr>>) -> Self {
        Self { partition: list(keys), ..self }
    }

    /// The order of the rows.
    pub fn order_by(self, keys: impl IntoIterator<Item: Into<Expr>>) -> Self {
        Self { order: list(keys), ..self }
    }

    /// How far back the frame starts: `2.rows()`, `1.hours()` or `unbounded_row()`, say. Negated, it starts ahead.
    pub fn preceding(self, distance: impl Into<Expr>) -> Self {
        Self { preceding: Some(distance.into()), ..self }
    }

    /// How far ahead it ends, if not at the current row. Negated, it ends before that.
    pub fn following(self, distance: impl Into<Expr>) -> Self {
        Self { following: Some(distance.into()), ..self }
    }

    /// Its name in [`Table::over_window`](crate::api::Table::over_window).
    pub fn alias(self, name: impl Into<String>) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    pub(crate) fn expressions(&self) -> impl Iterator<Item = &Expr> {
        self.partition.iter().chain(&self.order).chain(&self.preceding).chain(&self.following).chain(&self.reference)
    }
}

impl From<&Self> for Over {
    fn from(window: &Self) -> Self {
        window.clone()
    }
}

/// The window that a column names.
impl From<Expr> for Over {
    fn from(name: Expr) -> Self {
        Self { reference: Some(name), ..Self::default() }
    }
}

/// The window of this name.
impl From<&str> for Over {
    #[track_caller]
    fn from(name: &str) -> Self {
        col(name).into()
    }
}
