//! The table options that declare statistics. They are the optimizer's, and no connector sees them.

use flinkc_core::error::quoted;
use flinkc_plan::tuning::Statistics;
use flinkc_plan::{Diagnostic, Result};

use crate::ast::{Properties, Property};

const PREFIX: &str = "statistics.";

pub fn is_declaration(key: &str) -> bool {
    key.starts_with(PREFIX)
}

/// What these options declare of a table with these stored `columns`.
pub fn declared(options: &Properties, columns: &[&str]) -> Result<Statistics> {
    let mut statistics = Statistics::default();
    for option in options.values() {
        let Some(name) = option.key.text.strip_prefix(PREFIX) else { continue };
        let position = |column: &str| {
            columns.iter().position(|other| *other == column).ok_or_else(|| {
                Diagnostic::new(option.key.span, format!("the table stores no column `{column}`"))
                    .suggest(column, columns)
            })
        };
        match name.rsplit_once('.') {
            None if name == "row-count" => statistics.rows = Some(count(option)?),
            Some((column, "distinct-count")) => _ = statistics.distinct.insert(position(column)?, count(option)?),
            Some((column, "null-count")) => _ = statistics.nulls.insert(position(column)?, count(option)?),
            _ => {
                let error =
                    Diagnostic::new(option.key.span, format!("there is no statistic {}", quoted(&option.key.text)));
                return Err(error.help(
                    "use 'statistics.row-count', 'statistics.<column>.distinct-count' or 'statistics.<column>.null-count'",
                ));
            }
        }
    }
    Ok(statistics)
}

fn count(option: &Property) -> Result<u64> {
    option.value.trim().parse().map_err(|_| {
        let message =
            format!("{} must be a whole number from 0, not {}", quoted(&option.key.text), quoted(&option.value));
        Diagnostic::new(option.value_span, message).help("write it in digits only, as in '5000000'")
    })
}
