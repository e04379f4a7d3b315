//! From the values of the API to the frontend's tree, in which each node has a span of its own.

mod columns;
mod expr;
mod window;

use flinkc_frontend::ast::{self, Alias, Definition, Name, Path, Query, QueryKind, Select, SelectItem, Statement};
use flinkc_frontend::ast::{StatementKind, TableKind, TableRef};
use flinkc_frontend::sql;
use flinkc_plan::{Column, Diagnostic, Result, Span};

pub(crate) use self::window::GroupWindow;
use crate::api::{DataType, Table, TableDescriptor, TableEnvironment};
use crate::descriptor::Spelling;
use crate::environment::State;
use crate::sources::Origin;

/// Translates what one call of the API is given.
pub(crate) struct Translator<'a> {
    environment: &'a TableEnvironment,
    pub state: &'a mut State,
    /// The place of the call, or of the expression that is being translated.
    origin: Origin,
    /// What expressions can name.
    pub columns: Vec<Column>,
    /// The window that the rows are grouped by.
    pub window: Option<GroupWindow>,
}

impl<'a> Translator<'a> {
    pub fn new(environment: &'a TableEnvironment, state: &'a mut State, origin: Origin) -> Self {
        Self { environment, state, origin, columns: Vec::new(), window: None }
    }

    /// Rust's callers mean nothing to a program that is not in Rust, or is only read.
    fn place(&self, origin: &Origin) -> Origin {
        let is_foreign = matches!(origin, Origin::Caller(_)) && !matches!(self.origin, Origin::Caller(_));
        if is_foreign { self.origin.clone() } else { origin.clone() }
    }

    pub fn span(&mut self) -> Span {
        self.state.sources.call(self.origin.clone())
    }

    pub fn span_at(&mut self, origin: &Origin) -> Span {
        let origin = self.place(origin);
        self.state.sources.call(origin)
    }

    pub fn name(&mut self, text: &str) -> Name {
        Name { text: text.into(), span: self.span() }
    }

    pub fn name_at(&mut self, text: &str, origin: &Origin) -> Name {
        Name { text: text.into(), span: self.span_at(origin) }
    }

    pub fn anonymous(&mut self, descriptor: &TableDescriptor) -> Name {
        self.state.anonymous += 1;
        self.name(&format!("{}${}", descriptor.sort(), self.state.anonymous))
    }

    fn parse<T>(&mut self, text: &str, origin: &Origin, grammar: fn(&str, Span) -> Result<T>) -> Result<T> {
        let origin = self.place(origin);
        let part = self.state.sources.sql(text, origin);
        grammar(&self.state.sources.text, part)
    }

    pub fn path(&mut self, text: &str) -> Result<Path> {
        let path = self.parse(text, &self.origin.clone(), sql::parse_path);
        let path = path.map_err(|error| error.help("put a name with other characters than letters in `backticks`"))?;
        Ok(Path(path.0.iter().map(|name| self.name(&name.text)).collect()))
    }

    pub fn data_type(&mut self, ty: &DataType, origin: &Origin) -> Result<flinkc_core::DataType> {
        match &ty.0 {
            Spelling::Sql(text) => self.parse(text, origin, sql::parse_type),
            Spelling::Resolved(ty) => Ok(ty.clone()),
        }
    }

    pub fn statements(&mut self, text: &str) -> Result<Vec<Statement>> {
        self.parse(text, &self.origin.clone(), sql::parse)
    }

    pub fn statement(&mut self, text: &str) -> Result<Statement> {
        match <[_; 1]>::try_from(self.statements(text)?) {
            Ok([only]) => Ok(only),
            Err(all) => {
                Err(Diagnostic::new(self.span(), format!("one statement is needed here, and this is {}", all.len())))
            }
        }
    }

    pub fn statement_of(&mut self, kind: StatementKind) -> Statement {
        Statement { kind, explain: false, hints: Vec::new(), span: self.span() }
    }

    pub fn check_own(&mut self, environment: &TableEnvironment) -> Result<()> {
        let error =
            Diagnostic::new(self.span(), "this belongs to another table environment").help("make all tables in one");
        if self.environment.is(environment) { Ok(()) } else { Err(error) }
    }

    /// A table as a query, or else its mistake.
    pub fn query(&mut self, table: &Table) -> Result<Query> {
        self.check_own(table.environment())?;
        Ok(Query { kind: QueryKind::Planned(table.plan()?.clone()), span: self.span() })
    }

    pub fn view(&mut self, table: &Table) -> Result<Definition> {
        let text = "/* a table of the Table API */".into();
        Ok(Definition::View(ast::View { columns: Vec::new(), comment: None, query: self.query(table)?, text }))
    }

    /// A table in `FROM`, whose columns the expressions after this can name.
    pub fn input(&mut self, table: &Table) -> Result<TableRef> {
        let kind = TableKind::Subquery(self.query(table)?.into());
        self.columns.extend(table.plan()?.columns.iter().cloned());
        Ok(self.table_ref(kind))
    }

    pub fn table_ref(&mut self, kind: TableKind) -> TableRef {
        TableRef { kind, alias: None, span: self.span() }
    }

    /// `SELECT *`, to be amended.
    pub fn star(&mut self, from: TableRef) -> Select {
        Select { items: vec![SelectItem::Star(None, self.span())], from: Some(from), ..Select::default() }
    }

    pub fn select(&mut self, select: Select) -> Query {
        Query { kind: QueryKind::Select(select.into()), span: self.span() }
    }

    pub fn select_all(&mut self, kind: TableKind) -> Query {
        let from = self.table_ref(kind);
        self.select_from(from)
    }

    pub fn select_from(&mut self, from: TableRef) -> Query {
        let select = self.star(from);
        self.select(select)
    }

    pub fn alias(&mut self, table: &str, columns: &[String]) -> Alias {
        Alias { name: self.name(table), columns: columns.iter().map(|column| self.name(column)).collect() }
    }

    /// A query with new names for all of its columns.
    pub fn renamed(&mut self, query: Query, columns: &[String]) -> Query {
        let from =
            TableRef { alias: Some(self.alias("$", columns)), ..self.table_ref(TableKind::Subquery(query.into())) };
        self.select_from(from)
    }
}
