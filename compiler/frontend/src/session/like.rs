//! `CREATE TABLE ... LIKE`.

use flinkc_core::error::quoted;
use flinkc_plan::{Diagnostic, Result, Span};

use crate::ast::{Column, ColumnKind, Feature, Like, Strategy, Table};

/// The table that `own` makes of `source`. The comment is not copied.
pub fn merge(source: &Table, own: Table, like: &Like) -> Result<Table> {
    let copies = |feature| like.strategy(feature) != Strategy::Excluding;
    let mut options = if copies(Feature::Options) { source.options.clone() } else { Default::default() };
    for (key, option) in own.options {
        if let Some(older) = options.get(&key) {
            like.overwrite(Feature::Options, &format!("the option {}", quoted(&key)), older.key.span, option.key.span)?;
        }
        options.insert(key, option);
    }
    let some = |keys: Vec<_>| Some(keys).filter(|keys| !keys.is_empty());
    let (partitions, own_partitions) = (some(source.partition_keys.clone()), some(own.partition_keys));
    Ok(Table {
        rows: None,
        columns: merge_columns(source, own.columns, like)?,
        watermark: like
            .pick(Feature::Watermarks, "a watermark", &source.watermark, own.watermark, |it| it.column.span)?,
        primary_key: like
            .pick(Feature::Constraints, "a primary key", &source.primary_key, own.primary_key, |it| it.span)?,
        comment: own.comment,
        distribution: like.pick(
            Feature::Distribution,
            "a distribution",
            &source.distribution,
            own.distribution,
            |it| it.span,
        )?,
        partition_keys: like
            .pick(Feature::Partitions, "partition keys", &partitions, own_partitions, |keys| keys[0].span)?
            .unwrap_or_default(),
        options,
    })
}

fn merge_columns(source: &Table, own: Vec<Column>, like: &Like) -> Result<Vec<Column>> {
    let feature = |column: &Column| match column.kind {
        ColumnKind::Physical(_) => None,
        ColumnKind::Metadata { .. } => Some(Feature::Metadata),
        ColumnKind::Computed(_) => Some(Feature::Generated),
    };
    let is_copied =
        |column: &&Column| feature(column).is_none_or(|feature| like.strategy(feature) != Strategy::Excluding);
    let (mut copied, mut added): (Vec<Column>, _) =
        (source.columns.iter().filter(is_copied).cloned().collect(), Vec::new());
    crate::validate::check_distinct(own.iter().map(|column| &column.name), "is declared twice")?;
    for column in own {
        let Some(older) = copied.iter_mut().find(|older| older.name.text == column.name.text) else {
            added.push(column);
            continue;
        };
        let what = format!("the column `{}`", column.name.text);
        match feature(older).filter(|&kind| Some(kind) == feature(&column)) {
            Some(feature) => like.overwrite(feature, &what, older.name.span, column.name.span)?,
            None => {
                let error = like.conflict(&what, older.name.span, column.name.span);
                return Err(error.help("leave it out here, and change it afterwards with ALTER TABLE ... MODIFY"));
            }
        }
        *older = column;
    }
    copied.extend(added);
    Ok(copied)
}

impl Like {
    fn strategy(&self, feature: Feature) -> Strategy {
        let default = if feature == Feature::Options { Strategy::Overwriting } else { Strategy::Including };
        self.given(feature).or(self.given(Feature::All)).unwrap_or(default)
    }

    fn given(&self, feature: Feature) -> Option<Strategy> {
        self.strategies.iter().find(|(other, _)| *other == feature).map(|(_, strategy)| *strategy)
    }

    /// Chooses between the two tables' versions of something that a table has once.
    fn pick<T: Clone>(
        &self,
        feature: Feature,
        what: &str,
        source: &Option<T>,
        own: Option<T>,
        span: impl Fn(&T) -> Span,
    ) -> Result<Option<T>> {
        // Flink's EXCLUDING ALL keeps these two, and a script that reads the same folders depends on that.
        let outlasts_all =
            matches!(feature, Feature::Partitions | Feature::Distribution) && self.given(feature).is_none();
        let is_excluded = self.strategy(feature) == Strategy::Excluding;
        match (source, own) {
            (Some(older), Some(own)) if !is_excluded => {
                self.overwrite(feature, what, span(older), span(&own)).map(|()| Some(own))
            }
            (_, None) if !is_excluded || outlasts_all => Ok(source.clone()),
            (_, own) => Ok(own),
        }
    }

    /// Fails unless the statement lets `own` take the place of `older`.
    fn overwrite(&self, feature: Feature, what: &str, older: Span, own: Span) -> Result<()> {
        if self.strategy(feature) == Strategy::Overwriting {
            return Ok(());
        }
        let strategy = if feature.can_be_overwritten() { "OVERWRITING" } else { "EXCLUDING" };
        Err(self.conflict(what, older, own).help(format!(
            "write LIKE {} ({strategy} {})",
            self.source,
            feature.keyword()
        )))
    }

    fn conflict(&self, what: &str, older: Span, own: Span) -> Diagnostic {
        Diagnostic::new(own, format!("`{}` already has {what}", self.source)).label(older, "declared here")
    }
}
