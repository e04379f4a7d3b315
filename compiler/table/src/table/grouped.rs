//! Aggregations: of groups, of group windows and over windows.

use flinkc_frontend::ast::Select;
use flinkc_plan::Result;

use super::{RESULT, Table};
use crate::api::{Over, Window, col};
use crate::expr::{Expr, list};
use crate::translate::Translator;

/// A table whose rows are in groups, which `select` turns into a row each.
#[derive(Clone, Debug)]
#[must_use]
pub struct GroupedTable {
    pub(crate) table: Table,
    keys: Vec<Expr>,
    window: Option<Window>,
}

/// A table with a group window, which `group_by` must name.
#[derive(Clone, Debug)]
#[must_use]
pub struct WindowedTable {
    pub(crate) table: Table,
    window: Window,
}

/// A table with over windows, which `select` can name.
#[derive(Clone, Debug)]
#[must_use]
pub struct OverWindowedTable {
    pub(crate) table: Table,
    windows: Vec<Over>,
}

impl Table {
    /// Groups the rows that agree in these keys. A key with an alias goes by that name afterwards.
    #[track_caller]
    pub fn group_by(&self, keys: impl IntoIterator<Item: Into<Expr>>) -> GroupedTable {
        let keys = list(keys);
        let aliased = Vec::from_iter(keys.iter().filter(|key| !key.unaliased().1.is_empty()));
        let table = if aliased.is_empty() { self.clone() } else { self.add_or_replace_columns(aliased) };
        let keys = keys.iter().map(|key| key.unaliased().1.first().map_or(key.clone(), col)).collect();
        GroupedTable { table, keys, window: None }
    }

    /// Starts to group the rows by windows.
    pub fn window(&self, window: Window) -> WindowedTable {
        WindowedTable { table: self.clone(), window }
    }

    /// Declares windows, each with an alias, for [`Expr::over`] to name.
    pub fn over_window(&self, windows: impl IntoIterator<Item = Over>) -> OverWindowedTable {
        OverWindowedTable { table: self.clone(), windows: windows.into_iter().collect() }
    }

    /// [`GroupedTable::aggregate`] of all rows.
    #[track_caller]
    pub fn aggregate(&self, call: impl Into<Expr>) -> Self {
        self.group_by(None::<Expr>).aggregate(call)
    }

    /// [`GroupedTable::flat_aggregate`] of all rows.
    #[track_caller]
    pub fn flat_aggregate(&self, call: impl Into<Expr>) -> Self {
        self.group_by(None::<Expr>).flat_aggregate(call)
    }
}

impl GroupedTable {
    /// Computes these columns of each group, from its keys and from aggregates.
    #[track_caller]
    pub fn select(&self, columns: impl IntoIterator<Item: Into<Expr>>) -> Table {
        let columns = list(columns);
        self.project(|_| columns)
    }

    /// The keys of each group and the result of an aggregate, whose fields become columns if it is a `ROW`.
    #[track_caller]
    pub fn aggregate(&self, call: impl Into<Expr>) -> Table {
        let call = call.into();
        self.with_result(&call).spread_result(call.unaliased().1)
    }

    /// The keys of each group with each row of the array that an aggregate gives. When that changes, the old rows are
    /// deleted and the new ones inserted.
    #[track_caller]
    pub fn flat_aggregate(&self, call: impl Into<Expr>) -> Table {
        let call = call.into();
        self.with_result(&call).spread_emitted(call.unaliased().1)
    }

    /// The keys, any window's properties for a later `select`, and the result of the call.
    #[track_caller]
    fn with_result(&self, call: &Expr) -> Table {
        self.project(|it| {
            let name = self.window.as_ref().and_then(|window| window.name.as_deref());
            let keys = self.keys.iter().filter(|key| name.is_none() || key.as_column() != name).cloned();
            let properties = it.timed_window().into_iter().flat_map(|name| {
                let window = col(name);
                [("start", window.start()), ("end", window.end()), ("rowtime", window.rowtime())]
                    .map(|(property, value)| value.alias(format!("{name}${property}")))
            });
            keys.chain(properties).chain([call.alias(RESULT)]).collect()
        })
    }

    #[track_caller]
    fn project(&self, columns: impl FnOnce(&Translator<'_>) -> Vec<Expr> + Send) -> Table {
        self.table.amend(|it, mut select| {
            match &self.window {
                Some(window) => it.group_by_window(&mut select, window, &self.keys)?,
                None if self.keys.is_empty() => {}
                None => select.group_by = Some(it.group_by(&self.keys)?),
            }
            Ok(Select { items: it.items(&columns(it))?, ..select })
        })
    }
}

impl WindowedTable {
    /// Groups the rows by these keys, one of which is the column that names the window.
    #[track_caller]
    pub fn group_by(&self, keys: impl IntoIterator<Item: Into<Expr>>) -> GroupedTable {
        GroupedTable { window: Some(self.window.clone()), ..self.table.group_by(keys) }
    }
}

impl OverWindowedTable {
    /// Computes these columns of each row.
    #[track_caller]
    pub fn select(&self, columns: impl IntoIterator<Item: Into<Expr>>) -> Table {
        let columns = list(columns);
        self.table.amend(|it, select| {
            let named = |over: &Over| Ok((it.name(over.name.as_deref().unwrap_or_default()), it.over(over)?));
            let windows = self.windows.iter().map(named).collect::<Result<_>>()?;
            Ok(Select { windows, items: it.items(&columns)?, ..select })
        })
    }
}
