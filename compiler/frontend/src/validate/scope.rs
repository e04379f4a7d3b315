//! The names that an expression can use.

use flinkc_core::{DataType, Kind};
use flinkc_plan::logical::identity;
use flinkc_plan::{Column, Diagnostic, Expr, Op, Result};

use crate::ast::{Name, Path};

/// The columns of a `FROM` clause, as expressions over its row.
#[derive(Clone, Default)]
pub struct Scope {
    /// What `*` stands for, and what a bare name can mean.
    pub columns: Vec<(String, Expr)>,
    pub tables: Vec<ScopeTable>,
}

#[derive(Clone)]
pub struct ScopeTable {
    /// Its alias or its full name. Any suffix of it can qualify a column.
    pub path: Vec<String>,
    pub columns: Vec<(String, Expr)>,
}

impl Scope {
    /// The scope of one table.
    pub fn of(path: Vec<String>, columns: &[Column]) -> Self {
        let columns: Vec<_> = columns.iter().map(|column| column.name.clone()).zip(identity(columns)).collect();
        Self { tables: vec![ScopeTable { path, columns: columns.clone() }], columns }
    }

    /// The same names, for other expressions.
    pub fn map(&self, map: impl Fn(&Expr) -> Expr) -> Self {
        let mut scope = self.clone();
        let all = scope.columns.iter_mut().chain(scope.tables.iter_mut().flat_map(|table| &mut table.columns));
        all.for_each(|(_, expr)| *expr = map(expr));
        scope
    }

    /// The same names, over a row with `width` more columns at its start.
    pub fn shifted(&self, width: usize) -> Self {
        self.map(|expr| expr.renumber(|index| index + width))
    }

    /// Whether `path` starts with one of its columns or tables, so that no enclosing query is meant.
    pub fn knows(&self, path: &Path) -> bool {
        self.has(&path.0[0]) || (1..path.0.len()).any(|length| self.table(&path.0[..length]).is_some())
    }

    /// A column, perhaps with its table before it and fields after it.
    pub fn resolve(&self, path: &Path) -> Result<Expr> {
        let names = &path.0[..];
        let qualified =
            (1..names.len()).rev().find_map(|length| Some((self.table(&names[..length])?, &names[length..])));
        let (column, fields) = match qualified {
            Some((table, rest)) if table.has(&rest[0]) || !self.has(&names[0]) => (table.column(&rest[0])?, &rest[1..]),
            _ => (self.column(&names[0], names.len() > 1)?, &names[1..]),
        };
        fields.iter().try_fold(column, |row, name| field(&row, name))
    }

    /// What `path.*` stands for: the columns of a table, or the fields of a `ROW`.
    pub fn expand(&self, path: &Path) -> Result<Vec<(String, Expr)>> {
        if let Some(table) = self.table(&path.0) {
            return Ok(table.columns.clone());
        }
        let row = if path.0.len() == 1 { self.column(path.last(), true)? } else { self.resolve(path)? };
        if !matches!(row.ty.kind, Kind::Row(_)) {
            let message = format!("`{path}` is of type {}, which has no fields", row.ty.kind);
            return Err(Diagnostic::new(path.span(), message));
        }
        Ok(fields(&row))
    }

    pub fn has(&self, name: &Name) -> bool {
        self.columns.iter().any(|(column, _)| *column == name.text)
    }

    /// The one column with this name. `may_be_table` says that the user may have meant a table.
    pub fn column(&self, name: &Name, may_be_table: bool) -> Result<Expr> {
        let mut found = self.columns.iter().filter(|(column, _)| *column == name.text);
        let first = found.next();
        match (first, found.find(|other| Some(*other) != first)) {
            (Some((_, expr)), None) => Ok(expr.clone()),
            (Some(_), Some(_)) => {
                let owners = self.tables.iter().filter(|table| table.has(name)).filter_map(|table| table.path.last());
                let choices: Vec<_> = owners.map(|table| format!("`{table}.{}`", name.text)).collect();
                let advice = if choices.len() > 1 {
                    format!("write {}", choices.join(" or "))
                } else {
                    "give each table an alias".into()
                };
                Err(Diagnostic::new(name.span, format!("the column `{}` is ambiguous", name.text)).help(advice))
            }
            (None, _) if may_be_table => {
                let error = Diagnostic::new(name.span, format!("there is no table or column `{}` here", name.text));
                Err(error.suggest(&name.text, self.tables.iter().filter_map(|table| table.path.last())))
            }
            (None, _) => {
                let error = Diagnostic::new(name.span, format!("there is no column `{}`", name.text));
                Err(error.suggest(&name.text, self.columns.iter().map(|(column, _)| column)))
            }
        }
    }

    fn table(&self, names: &[Name]) -> Option<&ScopeTable> {
        let is_named = |path: &[String]| {
            names.len() <= path.len()
                && names.iter().rev().zip(path.iter().rev()).all(|(name, part)| name.text == *part)
        };
        self.tables.iter().find(|table| is_named(&table.path))
    }
}

impl ScopeTable {
    fn has(&self, name: &Name) -> bool {
        self.columns.iter().any(|(column, _)| *column == name.text)
    }

    fn column(&self, name: &Name) -> Result<Expr> {
        self.columns.iter().find(|(column, _)| *column == name.text).map(|(_, expr)| expr.clone()).ok_or_else(|| {
            let table = self.path.last().map_or("", String::as_str);
            Diagnostic::new(name.span, format!("`{table}` has no column `{}`", name.text))
                .suggest(&name.text, self.columns.iter().map(|(column, _)| column))
        })
    }
}

/// A field of a `ROW`.
pub fn field(row: &Expr, name: &Name) -> Result<Expr> {
    let missing =
        || Diagnostic::new(name.span, format!("a value of type {} has no field `{}`", row.ty.kind, name.text));
    let Kind::Row(ty) = &row.ty.kind else { return Err(missing()) };
    let Some(index) = ty.fields().iter().position(|field| field.name == name.text) else {
        return Err(missing().suggest(&name.text, ty.fields().iter().map(|field| &field.name)));
    };
    Ok(field_at(row, index, &ty.fields()[index].ty))
}

/// The fields of a `ROW`, with their names. Any other value has none.
pub fn fields(row: &Expr) -> Vec<(String, Expr)> {
    let Kind::Row(ty) = &row.ty.kind else { return Vec::new() };
    ty.fields().iter().enumerate().map(|(index, field)| (field.name.clone(), field_at(row, index, &field.ty))).collect()
}

fn field_at(row: &Expr, index: usize, ty: &DataType) -> Expr {
    Expr::call(Op::Field(index), vec![row.clone()], ty.with_nullable(ty.nullable || row.ty.nullable))
}
