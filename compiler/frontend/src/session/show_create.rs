//! The text of `SHOW CREATE TABLE` and `SHOW CREATE VIEW`, laid out as Flink does.

use flinkc_core::DataType;
use flinkc_core::types::quote_identifier;

use crate::ast::{self, ColumnKind, Distribution, Name, Property};
use crate::catalog::{Identifier, Object, Table, View};
use crate::sql::quote_text;

pub fn statement(identifier: &Identifier, temporary: bool, object: &Object) -> String {
    let (noun, (elements, clauses)) = match object {
        Object::Table(table) => ("TABLE", table_parts(&table.declared, DataType::full_name, Property::shown_value)),
        Object::View(view) => ("VIEW", view_parts(view)),
    };
    let (lifetime, name) =
        (if temporary { "TEMPORARY " } else { "" }, identifier.parts().map(quote_identifier).join("."));
    let head = format!("CREATE {lifetime}{noun} {name} {}", block(elements));
    [head].into_iter().chain(clauses.into_iter().flatten()).map(|line| line + "\n").collect()
}

/// The statement that defines a table, as a user would write it.
pub fn runnable(table: &Table) -> String {
    let (elements, clauses) = table_parts(&table.declared, DataType::to_string, |option| &option.value);
    let head = format!("CREATE TABLE {} {}", quote_identifier(&table.name.text), block(elements));
    Vec::from_iter([head].into_iter().chain(clauses.into_iter().flatten())).join(" ") + ";"
}

/// What stands in the parentheses after the name, and the clauses after those.
type Parts = (Vec<String>, Vec<Option<String>>);

fn table_parts(table: &ast::Table, type_name: fn(&DataType) -> String, value: fn(&Property) -> &str) -> Parts {
    let column = |column: &ast::Column| {
        let (name, ty) = (quote_identifier(&column.name.text), column.stored_type().map(type_name));
        let parts = [Some(name), ty, Some(column_extras(&column.kind)), comment(&column.comment)];
        parts.into_iter().flatten().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" ")
    };
    let watermark = table.watermark.iter().map(|ast::Watermark { column, formula }| {
        format!("WATERMARK FOR {} AS {}", quote_identifier(&column.text), formula.text)
    });
    let key = table.primary_key.iter().map(|key| {
        format!("CONSTRAINT {} PRIMARY KEY {} NOT ENFORCED", quote_identifier(&key.name), names(&key.columns))
    });
    let options = table.options.iter();
    let options = options.map(|(key, option)| format!("{} = {}", quote_text(key), quote_text(value(option))));
    let clauses = vec![
        comment(&table.comment),
        table.distribution.as_ref().map(distribution),
        (!table.partition_keys.is_empty()).then(|| format!("PARTITIONED BY {}", names(&table.partition_keys))),
        (!table.options.is_empty()).then(|| format!("WITH {}", block(options.collect()))),
    ];
    (table.columns.iter().map(column).chain(watermark).chain(key).collect(), clauses)
}

fn view_parts(view: &View) -> Parts {
    let columns = view.columns.iter().map(|column| quote_identifier(&column.name)).collect();
    (columns, vec![comment(&view.declared.comment), Some(format!("AS {}", view.declared.text))])
}

/// What follows a column's name and type.
pub fn column_extras(kind: &ColumnKind) -> String {
    match kind {
        ColumnKind::Physical(_) => String::new(),
        ColumnKind::Computed(formula) => format!("AS {}", formula.text),
        ColumnKind::Metadata { key, is_virtual, .. } => {
            let key = key.as_ref().map(|key| format!(" FROM {}", quote_text(&key.text))).unwrap_or_default();
            format!("METADATA{key}{}", if *is_virtual { " VIRTUAL" } else { "" })
        }
    }
}

fn distribution(Distribution { method, columns, buckets, .. }: &Distribution) -> String {
    let by = (!columns.is_empty()).then(|| format!(" BY {}{}", method.unwrap_or_default(), names(columns)));
    let into = buckets.map(|count| format!(" INTO {count} BUCKETS"));
    format!("DISTRIBUTED{}{}", by.unwrap_or_default(), into.unwrap_or_default())
}

fn comment(comment: &Option<String>) -> Option<String> {
    comment.as_ref().map(|comment| format!("COMMENT {}", quote_text(comment)))
}

fn names(names: &[Name]) -> String {
    format!("({})", names.iter().map(|name| quote_identifier(&name.text)).collect::<Vec<_>>().join(", "))
}

/// A list in parentheses, an item to a line.
fn block(items: Vec<String>) -> String {
    format!("(\n{}\n)", items.iter().map(|item| format!("  {item}")).collect::<Vec<_>>().join(",\n"))
}
