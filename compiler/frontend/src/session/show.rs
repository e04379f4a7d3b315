//! `SHOW`, `DESCRIBE` and a bare `SET`. Each is a query over constant rows.

use std::collections::BTreeSet;

use flinkc_connectors::console::STATEMENT_COLUMN;
use flinkc_core::Kind;
use flinkc_plan::{Column, Expr, Plan, Relation, Result, Span};

use super::object::wrong_noun;
use super::{Session, show_create};
use crate::ast::{self, ColumnKind, ExprKind, Name, NameFilter, Noun, Path, Show, Subject};
use crate::catalog::Object;
use crate::validate::built_in_functions;

impl Session {
    pub(super) fn show(&mut self, show: &Show, span: Span) -> Result<Plan> {
        let (columns, rows) = self.listing(&show.subject)?;
        let plan = Plan::new(Relation::Values(rows), Vec::new(), columns, span);
        let Some(NameFilter { negated, operator, pattern }) = &show.filter else { return Ok(plan) };
        let name = Path(vec![Name { text: plan.columns[0].name.clone(), span }]);
        let operands = vec![ast::Expr { kind: ExprKind::Column(name), span }, pattern.clone()];
        let test = ast::Expr::call(operator, operands, pattern.span).negated_if(*negated);
        Ok(plan.filter(self.validator().scalar(&test, &plan.columns, "SHOW")?))
    }

    fn listing(&mut self, subject: &Subject) -> Result<Listing> {
        let (catalog, current) = (&self.catalog, self.catalog.current());
        let objects = |path: &Option<Path>| {
            let namespace = path.as_ref().map_or_else(|| Ok(current.clone()), |path| self.database(path));
            namespace.map(|namespace| catalog.objects(&namespace))
        };
        Ok(match subject {
            Subject::Catalogs => list("catalog name", catalog.catalogs.keys()),
            Subject::CurrentCatalog => list("current catalog name", [&current.catalog]),
            Subject::CurrentDatabase => list("current database name", [&current.database]),
            Subject::Databases(None) => list("database name", &catalog.catalogs[&current.catalog].names),
            Subject::Databases(Some(name)) => list("database name", &catalog.databases(&name.text, name)?.names),
            Subject::Tables(path) => list("table name", objects(path)?.keys()),
            Subject::Views(path) => {
                let views = objects(path)?.into_iter().filter(|(_, object)| object.noun() == Noun::View);
                list("view name", views.map(|(name, _)| name))
            }
            Subject::Functions { built_in } => {
                let names = built_in_functions().filter(|_| *built_in).map(str::to_lowercase);
                list(
                    "function name",
                    names.chain(catalog.function_names().map(str::to_lowercase)).collect::<BTreeSet<_>>(),
                )
            }
            Subject::Options => {
                let row = |(key, option): (&String, &ast::Property)| vec![text(key), text(option.shown_value())];
                (text_columns(&["key", "value"]), self.config.given.iter().map(row).collect())
            }
            Subject::Columns(path) => describe(self.validator().object(path)?.1),
            Subject::File(file) => list(STATEMENT_COLUMN, [show_create::runnable(&self.validator().file(file)?.0)]),
            Subject::Create(noun, path) => {
                let (identifier, object) = self.validator().object(path)?;
                if object.noun() != *noun {
                    return Err(wrong_noun(path, object.noun(), *noun, "SHOW CREATE"));
                }
                let object = object.clone();
                let temporary = self.catalog.get(&identifier, true).is_some();
                list("result", [show_create::statement(&identifier, temporary, &object)])
            }
        })
    }
}

/// Columns and rows.
type Listing = (Vec<Column>, Vec<Vec<Expr>>);

fn list(heading: &str, names: impl IntoIterator<Item = impl AsRef<str>>) -> Listing {
    (text_columns(&[heading]), names.into_iter().map(|name| vec![text(name)]).collect())
}

fn describe(object: &Object) -> Listing {
    let nothing = ast::Table::default();
    let (columns, table) = match object {
        Object::Table(table) => (&table.columns, &table.declared),
        Object::View(view) => (&view.columns, &nothing),
    };
    let key: Vec<&str> = table.primary_key.iter().flat_map(|key| &key.columns).map(|name| name.text.as_str()).collect();
    let has_comments = table.columns.iter().any(|column| column.comment.is_some());
    let row = |(index, column): (usize, &Column)| {
        let declared = table.columns.get(index);
        let extras = declared.and_then(|declared| match &declared.kind {
            ColumnKind::Physical(_) => None,
            kind => Some(show_create::column_extras(kind)),
        });
        let watermark = table.watermark.as_ref().filter(|watermark| watermark.column.text == column.name);
        let mut row = vec![
            text(&column.name),
            text(Column { ty: column.ty.with_nullable(true), ..column.clone() }.type_name()),
            Expr::boolean(column.ty.nullable),
            text_or_null(key.contains(&column.name.as_str()).then(|| format!("PRI({})", key.join(", ")))),
            text_or_null(extras),
            text_or_null(watermark.map(|watermark| &watermark.formula.text)),
        ];
        row.extend(has_comments.then(|| text_or_null(declared.and_then(|declared| declared.comment.as_ref()))));
        row
    };
    let mut headings = text_columns(&["name", "type", "null", "key", "extras", "watermark"]);
    headings[2].ty = Kind::Boolean.nullable();
    headings.extend(has_comments.then(|| Column::new("comment", Kind::STRING.nullable())));
    (headings, columns.iter().enumerate().map(row).collect())
}

fn text_columns(names: &[&str]) -> Vec<Column> {
    names.iter().map(|name| Column::new(*name, Kind::STRING.nullable())).collect()
}

fn text(value: impl AsRef<str>) -> Expr {
    Expr::literal(Kind::STRING, value.as_ref().as_bytes())
}

fn text_or_null(value: Option<impl AsRef<str>>) -> Expr {
    value.map_or_else(|| Expr::null(Kind::STRING), text)
}
