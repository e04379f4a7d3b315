//! Tables and views.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use flinkc_plan::{Column, Expr, Plan};

use super::{Identifier, Namespace};
use crate::ast::{self, Name, Noun};

/// Something that a query can read.
#[derive(Clone)]
pub enum Object {
    Table(Arc<Table>),
    View(Arc<View>),
}

/// A table whose definition has been checked. Its options are checked at each use, since a hint can change them.
#[derive(Clone)]
pub struct Table {
    pub name: Name,
    /// What the statements said, which `LIKE` and `ALTER TABLE` start from.
    pub declared: ast::Table,
    pub columns: Vec<Column>,
    /// Each column as an expression over those that are not computed.
    pub values: Vec<Expr>,
    /// An expression over `columns`.
    pub watermark: Option<Expr>,
    /// Whether `ANALYZE TABLE` has named it since it was last defined.
    pub is_analyzed: bool,
}

/// A view. As in Flink, its columns are fixed, and the names in its query mean what they mean when it is read.
pub struct View {
    pub declared: ast::View,
    /// Where its names are looked up.
    pub namespace: Namespace,
    pub columns: Vec<Column>,
    /// The names that its query gave those columns.
    pub query_columns: Vec<String>,
    /// The tables and views that its query names.
    pub reads: Vec<Identifier>,
    /// Its plan, and the version of the catalog and the runtime mode for which that holds.
    pub plan: Mutex<(Plan, (u64, bool))>,
}

impl View {
    pub fn kept_plan(&self) -> MutexGuard<'_, (Plan, (u64, bool))> {
        self.plan.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Object {
    pub fn noun(&self) -> Noun {
        match self {
            Self::Table(_) => Noun::Table,
            Self::View(_) => Noun::View,
        }
    }
}
