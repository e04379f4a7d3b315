//! Queries.

use flinkc_plan::expr::Comparison;
use flinkc_plan::logical::JoinKind;
use flinkc_plan::{Plan, Span};

use super::{Call, Expr, MatchRecognize, Name, Path, Process, Properties, SortKey, Table, Window, Windowing};

#[derive(Clone, Debug)]
pub struct Query {
    pub kind: QueryKind,
    /// The keyword that starts it or its last clause, or for a set operation the first operator.
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum QueryKind {
    Select(Box<Select>),
    Values(Vec<Vec<Expr>>),
    /// Of two inputs, or for `UNION` of any number.
    SetOperation {
        operator: SetOperator,
        distinct: bool,
        inputs: Vec<Query>,
    },
    With(Vec<(Alias, Query)>, Box<Query>),
    Ordered(Box<Query>, Ordering),
    /// A table of the Table API, which is valid already.
    Planned(Plan),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SetOperator {
    Union,
    Intersect,
    Except,
}

impl std::fmt::Display for SetOperator {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(["UNION", "INTERSECT", "EXCEPT"][*self as usize])
    }
}

/// `ORDER BY`, `OFFSET` and `LIMIT`, any of which may be absent.
#[derive(Clone, Debug, Default)]
pub struct Ordering {
    pub keys: Vec<SortKey>,
    pub offset: u64,
    pub limit: Option<u64>,
    pub span: Span,
}

#[derive(Clone, Debug, Default)]
pub struct Select {
    pub join_hints: Vec<JoinHint>,
    /// The word `DISTINCT`.
    pub distinct: Option<Span>,
    pub items: Vec<SelectItem>,
    pub from: Option<TableRef>,
    pub filter: Option<Expr>,
    pub group_by: Option<GroupBy>,
    pub having: Option<Expr>,
    pub windows: Vec<(Name, Window)>,
    pub qualify: Option<Expr>,
}

#[derive(Clone, Debug)]
pub struct JoinHint {
    /// One of [`JoinHint::NAMES`], or [`JoinHint::STATE_TTL`].
    pub name: Name,
    pub tables: Vec<Name>,
    /// For `STATE_TTL`, the milliseconds of each table.
    pub ttls: Vec<u64>,
}

impl JoinHint {
    pub const STATE_TTL: &str = "STATE_TTL";
    pub const NAMES: [&str; 4] = ["BROADCAST", "NEST_LOOP", "SHUFFLE_HASH", "SHUFFLE_MERGE"];
}

#[derive(Clone, Debug)]
pub enum SelectItem {
    Expr(Expr, Option<Name>),
    /// `*`, or `path.*` for a table or a `ROW`.
    Star(Option<Path>, Span),
}

#[derive(Clone, Debug)]
pub struct GroupBy {
    /// Each key as it is written, repeats included.
    pub keys: Vec<Expr>,
    /// The sets of keys that `ROLLUP` and its like spell out, by position. A plain clause has one.
    pub sets: Vec<Vec<usize>>,
    /// Whether equal sets count once.
    pub distinct: bool,
    pub span: Span,
}

/// What an expression asks about the rows of a subquery.
#[derive(Clone, Debug)]
pub enum Question {
    /// The value of the only one.
    Value,
    Exists,
    /// `value = ANY (...)` and its like. `IN` and `ALL` are stated in these terms.
    Any(Box<Expr>, Comparison),
}

#[derive(Clone, Debug)]
pub struct Alias {
    pub name: Name,
    /// New names for all columns, or none.
    pub columns: Vec<Name>,
}

#[derive(Clone, Debug)]
pub struct TableRef {
    pub kind: TableKind,
    pub alias: Option<Alias>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum TableKind {
    /// With the options of its hint.
    Named(Path, Properties),
    File(File),
    /// A table that no catalog has, with what messages call it.
    Anonymous(Name, Box<Table>),
    Subquery(Box<Query>),
    /// A subquery that can read the tables before it.
    Lateral(Box<Query>),
    /// The rows that an expression gives, and whether `WITH ORDINALITY` numbers them.
    Spread(Spread, bool),
    Join(Box<Join>),
    Windows(Box<Windowing>),
    /// `FOR SYSTEM_TIME AS OF`.
    AsOf(Box<TableRef>, Box<Expr>),
    Match(Box<MatchRecognize>),
    Process(Box<Process>),
}

/// Files whose columns are inferred.
#[derive(Clone, Debug)]
pub struct File {
    pub path: Name,
    /// Those of its hint.
    pub options: Properties,
}

#[derive(Clone, Debug)]
pub enum Spread {
    Unnest(Box<Expr>),
    Function(Box<Call>),
    /// The array of rows that a table aggregate has given.
    Emitted(Box<Expr>),
}

#[derive(Clone, Debug)]
pub struct Join {
    pub kind: JoinKind,
    pub left: TableRef,
    pub right: TableRef,
    pub condition: JoinCondition,
}

#[derive(Clone, Debug)]
pub enum JoinCondition {
    None,
    On(Expr),
    Using(Vec<Name>),
    Natural,
}
