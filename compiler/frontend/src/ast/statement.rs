//! Statements.

use flinkc_core::DataType;
use flinkc_plan::Span;
use flinkc_plan::catalog::{TableOption, UserFunction};

use super::{Expr, Name, Path, Query};

#[derive(Clone, Debug)]
pub struct Statement {
    pub kind: StatementKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum StatementKind {
    Query(Query),
    Insert(Insert),
    CreateTable(Box<CreateTable>),
    CreateView(CreateView),
    CreateFunction(UserFunction),
    Set(TableOption),
}

#[derive(Clone, Debug)]
pub struct Insert {
    pub table: Path,
    pub query: Query,
}

#[derive(Clone, Debug)]
pub struct CreateTable {
    pub name: Path,
    pub columns: Vec<(Name, ColumnKind)>,
    pub watermark: Option<(Name, Expr)>,
    pub options: Vec<TableOption>,
    /// The query of `CREATE TABLE AS`.
    pub query: Option<Query>,
}

#[derive(Clone, Debug)]
pub enum ColumnKind {
    Physical(DataType),
    Computed(Expr),
}

#[derive(Clone, Debug)]
pub struct CreateView {
    pub name: Path,
    pub columns: Vec<Name>,
    pub query: Query,
}
