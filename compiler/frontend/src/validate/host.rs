//! The tables that a host program feeds: those without a connector.

use std::collections::HashMap;
use std::sync::Arc;

use flinkc_connectors::SourceTraits;
use flinkc_core::error::quoted;
use flinkc_plan::logical::Source;
use flinkc_plan::{Diagnostic, Result};

use super::table::Access;
use super::{Validator, statistics};
use crate::ast::Properties;
use crate::catalog::Table;

/// The only option of such a table, apart from statistics.
const MODE: &str = "changelog-mode";

impl Validator<'_> {
    /// Each table that the host can feed now, read or not.
    pub fn host_tables(&self) -> Result<Vec<Arc<Source>>> {
        let (mut sources, mut places) = (Vec::new(), HashMap::new());
        for table in self.catalog.tables().filter(|table| self.is_fed(table) && !table.columns.is_empty()) {
            if let Some(other) = places.insert(&table.name.text, table.name.span) {
                let message = format!("two tables without a connector are named `{}`", table.name.text);
                return Err(Diagnostic::new(table.name.span, message)
                    .label(other, "this is the other")
                    .help("rename one, since the program names a table without its database"));
            }
            sources.push(Arc::new(source(table)?));
        }
        Ok(sources)
    }

    pub(super) fn is_fed(&self, table: &Table) -> bool {
        self.options.hosted
            && table.declared.rows.is_none()
            && table.declared.options.keys().all(|key| key == MODE || statistics::is_declaration(key))
    }
}

pub(super) fn source(definition: &Table) -> Result<Source> {
    let access = Access::new(definition, &Properties::new(), |_| true, definition.name.span)?;
    let table = access.as_declared();
    let has_key = !table.primary_key.is_empty();
    let (updating, upserts) = match definition.declared.options.get(MODE) {
        None => (true, has_key),
        Some(mode) => {
            let mut kinds: Vec<&str> = mode.value.split(',').map(str::trim).collect();
            kinds.sort_unstable();
            let refusal = |message| Err(Diagnostic::new(mode.value_span, message));
            match kinds[..] {
                ["I"] => (false, false),
                ["D", "I", "UA", "UB"] => (true, false),
                ["D", "I", "UA"] if has_key => (true, true),
                ["D", "I", "UA"] => return refusal("a table of upserts needs a PRIMARY KEY".into()),
                _ => {
                    return refusal(format!("{} is no changelog mode", quoted(&mode.value))).map_err(|error| {
                        error.help(
                            "use 'I' for inserts only, 'I,UA,D' for upserts by key, or 'I,UB,UA,D' for any change",
                        )
                    });
                }
            }
        }
    };
    // The input ends when the host finishes the query.
    let traits = SourceTraits { bounded: true, updating, upserts, ..SourceTraits::default() };
    Ok(Source { table, traits, is_host: true, rows: None, is_looked_up: false, statistics: access.statistics()? })
}
