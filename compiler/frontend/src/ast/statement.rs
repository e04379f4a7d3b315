//! Statements.

use flinkc_plan::Span;
use flinkc_plan::catalog::UserFunction;

use super::{Alteration, Expr, Like, Name, Path, Properties, Property, Query, Table};

#[derive(Clone, Debug)]
pub struct Statement {
    pub kind: StatementKind,
    /// Whether it follows `EXPLAIN`.
    pub explain: bool,
    /// The names of its hints, apart from `OPTIONS`, in upper case.
    pub hints: Vec<Name>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum StatementKind {
    Query(Query),
    /// One `INSERT`, or those of a statement set.
    Inserts(Vec<Insert>),
    Show(Show),
    Create(Create, Box<Definition>),
    Alter(Existing, Box<Alteration>),
    Drop(Existing, Drop),
    /// `ANALYZE TABLE`, with the columns that it lists.
    Analyze(Path, Vec<Name>),
    /// A statement after `EXPLAIN ANALYZE`.
    ExplainAnalyze(Box<StatementKind>),
    UseCatalog(Name),
    UseDatabase(Path),
    Set(Property),
    /// Of one option, or of all.
    Reset(Option<Name>),
}

#[derive(Clone, Debug)]
pub struct Insert {
    pub table: Path,
    /// The table itself, if no catalog has it. Without physical columns it has those of the query.
    pub definition: Option<Box<Table>>,
    pub overwrite: bool,
    /// Those of an `OPTIONS` hint.
    pub options: Properties,
    /// The columns of `PARTITION`, each with its value if it is static.
    pub partition: Vec<(Name, Option<Expr>)>,
    /// The columns that the query fills, or none for all.
    pub columns: Vec<Name>,
    pub query: Query,
}

/// The kinds of thing that have a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Noun {
    Catalog,
    Database,
    Table,
    View,
    Function,
}

impl std::fmt::Display for Noun {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(["catalog", "database", "table", "view", "function"][*self as usize])
    }
}

/// The start of every `CREATE`.
#[derive(Clone, Debug)]
pub struct Create {
    pub name: Path,
    pub temporary: bool,
    pub if_taken: IfTaken,
}

/// What becomes of the object that already has the name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IfTaken {
    Fail,
    /// `IF NOT EXISTS`.
    Keep,
    /// `CREATE OR REPLACE`.
    Replace,
    /// `REPLACE`, for which there must be one.
    MustReplace,
}

#[derive(Clone, Debug)]
pub enum Definition {
    Catalog(Properties),
    Database,
    Table(Table, Option<Like>),
    /// The table's own parts, the order of the query's columns if it is given, and the query.
    TableAs(Table, Vec<Name>, Query),
    View(View),
    Function(UserFunction),
}

#[derive(Clone, Debug)]
pub struct View {
    /// New names for all columns, or none.
    pub columns: Vec<Name>,
    pub comment: Option<String>,
    pub query: Query,
    /// The query as it was written, without its secrets.
    pub text: String,
}

/// What `ALTER` or `DROP` is about.
#[derive(Clone, Debug)]
pub struct Existing {
    pub noun: Noun,
    pub name: Path,
    pub if_exists: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Drop {
    pub temporary: bool,
    pub cascade: bool,
}

/// `SHOW`, `DESCRIBE` and a bare `SET`.
#[derive(Clone, Debug)]
pub struct Show {
    pub subject: Subject,
    pub filter: Option<NameFilter>,
}

/// A path after `FROM` or `IN` stands in for the current catalog or database.
#[derive(Clone, Debug)]
pub enum Subject {
    Catalogs,
    CurrentCatalog,
    Databases(Option<Name>),
    CurrentDatabase,
    Tables(Option<Path>),
    Views(Option<Path>),
    Columns(Path),
    /// The `CREATE TABLE` that reads it.
    File(super::File),
    Functions {
        built_in: bool,
    },
    Create(Noun, Path),
    Options,
}

/// `[NOT] LIKE` or `[NOT] ILIKE`, and a pattern.
#[derive(Clone, Debug)]
pub struct NameFilter {
    pub negated: bool,
    pub operator: &'static str,
    pub pattern: Expr,
}
