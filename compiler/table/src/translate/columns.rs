//! Lists of columns: what `*` and its like stand for, and the names that Flink gives.

use flinkc_frontend::ast::{Call, SelectItem};
use flinkc_plan::{Diagnostic, Result};

use super::Translator;
use crate::expr::{Expr, Form};

impl Translator<'_> {
    /// The same list, in which each expression is a single one.
    pub fn expand(&mut self, exprs: &[Expr]) -> Result<Vec<Expr>> {
        let mut expanded = Vec::new();
        for expr in exprs {
            let (operands, origin) = (&expr.0.operands, &expr.0.origin);
            let column = |name: &str| Expr::new(Form::Column(name.into()), []).written_at(origin.clone());
            match expr.0.form {
                Form::Columns(keeps) => {
                    let mut named = Vec::new();
                    for operand in operands {
                        let ends = if let Form::ColumnRange = operand.0.form {
                            &operand.0.operands[..]
                        } else {
                            std::slice::from_ref(operand)
                        };
                        named.extend(self.position(&ends[0])?..=self.position(&ends[ends.len() - 1])?);
                    }
                    let others = (0..self.columns.len()).filter(|position| !named.contains(position)).collect();
                    expanded.extend(
                        if keeps { named } else { others }.into_iter().map(|at| column(&self.columns[at].name)),
                    );
                }
                Form::Flatten => match self.kind_of(&operands[0])?.as_row() {
                    Some(row) => {
                        expanded.extend(
                            row.fields().iter().map(|field| operands[0].get(&field.name).written_at(origin.clone())),
                        );
                    }
                    None => expanded.push(operands[0].clone()),
                },
                _ => expanded.push(expr.clone()),
            }
        }
        Ok(expanded)
    }

    /// The position of the column that an expression names: as a column, as text, or by its number from 1.
    pub fn position(&mut self, column: &Expr) -> Result<usize> {
        let (span, width) = (self.span_at(&column.0.origin), self.columns.len());
        let literal = if let Form::Literal(literal) = &column.0.form { literal.as_value() } else { None };
        let name = match (column.as_column(), literal) {
            (Some(name), _) => name.into(),
            (_, Some(value)) if value.ty.kind.is_text() => value.text(),
            (_, Some(value)) if value.ty.kind.is_integer() => {
                let error = Diagnostic::new(span, "the table has no column at this position")
                    .help(format!("count from 1 to {width}"));
                return usize::try_from(value.integer() - 1).ok().filter(|&position| position < width).ok_or(error);
            }
            _ => return Err(Diagnostic::new(span, format!("a column is needed here, and this is `{column}`"))),
        };
        let names = self.columns.iter().map(|column| &column.name);
        let missing = || Diagnostic::new(span, format!("there is no column `{name}`")).suggest(&name, names.clone());
        names.clone().position(|known| *known == name).ok_or_else(missing)
    }

    /// A select list.
    pub fn items(&mut self, exprs: &[Expr]) -> Result<Vec<SelectItem>> {
        let (mut items, mut grouped) = (Vec::new(), Vec::new());
        for expr in self.expand(exprs)? {
            let (value, names) = expr.unaliased();
            if names.len() > 1 {
                let error = Diagnostic::new(
                    self.span_at(&expr.0.origin),
                    format!("there are {} names for one column", names.len()),
                );
                return Err(error.help("to spread a ROW over columns, use `map` or `flatten`"));
            }
            let translated = self.expr(value)?;
            let number =
                if names.is_empty() || !self.is_of_group(value) { self.number(value, &mut grouped) } else { None };
            let unnamed = || number.map_or(format!("_c{}", items.len()), |number| format!("EXPR${number}"));
            let name = self.own_name(&expr)?.unwrap_or_else(unnamed);
            items.push(SelectItem::Expr(translated, Some(self.name_at(&name, &expr.0.origin))));
        }
        match items.is_empty() {
            true => Err(Diagnostic::new(self.span(), "a table needs a column, and this has none")),
            false => Ok(items),
        }
    }

    /// Whether it is an aggregate or a property of a window.
    fn is_of_group(&mut self, expr: &Expr) -> bool {
        let (name, function) = match &expr.0.form {
            Form::WindowProperty(_) => return true,
            Form::Distinct | Form::Filtered => return self.is_of_group(&expr.0.operands[0]),
            Form::Call(name) => (name, None),
            Form::Given(function) => (&function.name, Some(function.clone())),
            _ => return false,
        };
        let call = Call { function, ..Call::new(self.name(name), Vec::new()) };
        self.state.session.is_aggregate(&call)
    }

    /// Numbers those in order of appearance, as Flink does, and returns the number of the whole if it is one.
    fn number(&mut self, expr: &Expr, seen: &mut Vec<String>) -> Option<usize> {
        if self.is_of_group(expr) {
            let text = expr.to_string();
            seen.extend((!seen.contains(&text)).then(|| text.clone()));
            return seen.iter().position(|other| *other == text);
        }
        for operand in expr.0.operands.iter().filter(|_| !matches!(expr.0.form, Form::Over(_))) {
            self.number(operand, seen);
        }
        None
    }

    /// The name that an expression gives its column, if it gives one.
    pub fn own_name(&mut self, expr: &Expr) -> Result<Option<String>> {
        let inner = expr.0.operands.first();
        Ok(match (&expr.0.form, inner) {
            (Form::Alias(names), _) => names.first().cloned(),
            (Form::Column(name), _) => Some(name.clone()),
            (Form::Field(field), Some(row)) => self.own_name(row)?.map(|row| format!("{row}${field}")),
            (Form::FieldAt(position), Some(row)) => self.own_name(row)?.map(|row| format!("{row}$_{position}")),
            (Form::Cast(ty, false), Some(value)) if !matches!(value.0.form, Form::Cast(..)) => {
                let ty = self.data_type(ty, &expr.0.origin)?;
                self.own_name(value)?.map(|name| format!("{name}-{ty}"))
            }
            _ => None,
        })
    }
}
