//! Queries.

use flinkc_plan::Span;

use super::{Expr, Name, Path, Properties};

#[derive(Clone, Debug)]
pub struct Query {
    pub kind: QueryKind,
    /// The keyword that starts it, or for a union the first `UNION`.
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum QueryKind {
    Select(Box<Select>),
    Values(Vec<Vec<Expr>>),
    Union { inputs: Vec<Query>, distinct: bool },
    With(Vec<(Alias, Query)>, Box<Query>),
}

#[derive(Clone, Debug)]
pub struct Select {
    /// The word `DISTINCT`.
    pub distinct: Option<Span>,
    pub items: Vec<SelectItem>,
    pub from: Option<TableRef>,
    pub filter: Option<Expr>,
    /// The whole clause, and its keys.
    pub group_by: Option<(Span, Vec<Expr>)>,
    pub having: Option<Expr>,
}

#[derive(Clone, Debug)]
pub enum SelectItem {
    Expr(Expr, Option<Name>),
    /// `*`, or `path.*` for a table or a `ROW`.
    Star(Option<Path>, Span),
}

#[derive(Clone, Debug)]
pub struct Alias {
    pub name: Name,
    /// New names for all columns, or none.
    pub columns: Vec<Name>,
}

#[derive(Clone, Debug)]
pub enum TableRef {
    /// With the options of its hint.
    Named(Path, Properties, Option<Alias>),
    Subquery(Box<Query>, Option<Alias>),
    Join(Box<Join>),
}

#[derive(Clone, Debug)]
pub struct Join {
    pub left: TableRef,
    pub right: TableRef,
    pub condition: JoinCondition,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum JoinCondition {
    None,
    On(Expr),
    Using(Vec<Name>),
    Natural,
}
