//! Expressions as text for people, which `DESCRIBE` shows for a computed column.

use std::fmt;

use super::{Expr, Form};

impl fmt::Display for Expr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let operands = Vec::from_iter(self.0.operands.iter().map(Self::to_string));
        let all = operands.join(", ");
        match &self.0.form {
            Form::Column(text) | Form::Sql(text) => f.write_str(text),
            Form::Literal(value) => value.display(&[]).fmt(f),
            Form::Null(_) => f.write_str("NULL"),
            Form::Invalid(_) => f.write_str("?"),
            Form::Call(name) if operands.len() > 1 && !name.starts_with(char::is_alphabetic) => {
                write!(f, "({})", operands.join(&format!(" {name} ")))
            }
            Form::Call(name) => write!(f, "{name}({all})"),
            Form::Given(function) => write!(f, "{}({all})", function.name),
            Form::Choice => write!(f, "IF({all})"),
            Form::Cast(ty, or_null) => write!(f, "{}({all} AS {ty})", if *or_null { "TRY_CAST" } else { "CAST" }),
            Form::Field(name) => write!(f, "{all}.{name}"),
            Form::WindowProperty(name) => write!(f, "{all}.{name}"),
            Form::FieldAt(position) => write!(f, "{all}.{position}"),
            Form::Json => write!(f, "JSON_STRING({all})"),
            Form::In(_) => write!(f, "{all} IN (...)"),
            Form::Distinct => write!(f, "DISTINCT {all}"),
            Form::Filtered => write!(f, "{} FILTER (WHERE {})", operands[0], operands[1]),
            Form::Over(_) => write!(f, "{all} OVER (...)"),
            Form::Rows if !operands.is_empty() => write!(f, "{all} ROWS"),
            Form::Rows | Form::RangeEnd(true) => f.write_str("UNBOUNDED"),
            Form::RangeEnd(false) => f.write_str("CURRENT ROW"),
            Form::Alias(names) => write!(f, "{all} AS {}", names.join(", ")),
            Form::Sorted(direction) => write!(f, "{all}{direction}"),
            Form::Flatten => write!(f, "{all}.*"),
            Form::ColumnRange => f.write_str(&operands.join(" to ")),
            Form::Columns(true) => write!(f, "the columns {all}"),
            Form::Columns(false) if operands.is_empty() => f.write_str("*"),
            Form::Columns(false) => write!(f, "all columns but {all}"),
        }
    }
}

impl fmt::Debug for Expr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
