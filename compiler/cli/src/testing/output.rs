//! Keeps the changes of a query or a sink.

use std::sync::mpsc::{Receiver, Sender, channel};

use flinkc_core::connector::Sink;
use flinkc_core::value::Row;
use flinkc_core::{Batch, Field, Kind, RowKind, RowType};
use flinkc_plan::{Diagnostic, Result};

use super::file::{Step, View};
use super::grid::{Cell, KIND_COLUMN, Texts};
use super::values::{respell, text_of};

/// What a test can expect something of.
pub struct Output {
    /// That of the sink, or `query`.
    pub name: String,
    /// Its columns.
    pub ty: RowType,
    /// The columns by which a row replaces another, if it takes upserts.
    key: Option<Vec<usize>>,
    channel: (Sender<Batch>, Receiver<Batch>),
    changes: Vec<(RowKind, Texts)>,
    /// How many of those have been compared as changes.
    seen: usize,
}

/// The end of an [`Output`] that a job writes to.
#[derive(Clone)]
pub struct Recorder(Sender<Batch>);

/// What a step expects and what there is, each with its header first.
pub struct Comparison {
    /// What the file says.
    pub expected: Vec<Texts>,
    /// What the job gave.
    pub actual: Vec<Texts>,
}

impl Sink for Recorder {
    fn write(&mut self, batch: &Batch) -> flinkc_core::Result<()> {
        // Nobody listens once the test is over.
        _ = self.0.send(batch.clone());
        Ok(())
    }
}

impl Output {
    /// One without changes.
    pub fn new(name: String, ty: RowType, key: Option<Vec<usize>>) -> Self {
        Self { name, ty, key, channel: channel(), changes: Vec::new(), seen: 0 }
    }

    /// A sink that writes to it.
    pub fn recorder(&self) -> Recorder {
        Recorder(self.channel.0.clone())
    }

    /// Sets the rows of a step beside its own.
    pub fn compare(&mut self, view: View, step: &Step<'_>) -> Result<Comparison> {
        for batch in self.channel.1.try_iter() {
            let texts = |row| Row::new(&self.ty, row).iter().map(|value| value.map(text_of)).collect();
            self.changes.extend(batch.iter().map(|(kind, row)| (kind, texts(row))));
        }
        let kinds = (view == View::Changes).then(|| Field::new(KIND_COLUMN, Kind::STRING.not_null()));
        let fields = Vec::from_iter(kinds.into_iter().chain(self.ty.fields().iter().cloned()));
        let mut actual = vec![Vec::from_iter(fields.iter().map(|field| Some(field.name.clone())))];
        actual.extend(match view {
            View::Changes => self.new_changes(),
            View::Table => self.table(step)?,
        });
        let spelt = |(index, cell): (usize, &Cell)| match fields.get(index) {
            Some(Field { ty, .. }) => respell(cell, ty),
            None => cell.value.clone(),
        };
        let header = step.lines.iter().take(1).map(|line| line.cells.iter().map(|it| Some(it.word().into())).collect());
        let rows = step.lines.iter().skip(1).map(|line| line.cells.iter().enumerate().map(spelt).collect());
        Ok(Comparison { expected: header.chain(rows).collect(), actual })
    }

    fn new_changes(&mut self) -> Vec<Texts> {
        let new = &self.changes[std::mem::replace(&mut self.seen, self.changes.len())..];
        new.iter().map(|(kind, row)| [&[Some(kind.symbol().into())], &row[..]].concat()).collect()
    }

    fn table(&self, step: &Step<'_>) -> Result<Vec<Texts>> {
        // An updated row keeps its place.
        let (mut rows, mut vacated) = (Vec::<Texts>::new(), None);
        let key = self.key.as_ref().filter(|key| !key.is_empty());
        for (kind, row) in &self.changes {
            let is_same = |other: &Texts| key.map_or(other == row, |key| key.iter().all(|&at| other[at] == row[at]));
            let old = (key.is_some() || !kind.adds()).then(|| rows.iter().position(is_same)).flatten();
            let is_keyless_upsert = *kind == RowKind::UpdateAfter && self.key.is_some() && key.is_none();
            let place = vacated.take().filter(|_| *kind == RowKind::UpdateAfter).unwrap_or(rows.len());
            match (kind.adds(), old) {
                (true, Some(old)) => rows[old].clone_from(row),
                (true, None) if !is_keyless_upsert => rows.insert(place, row.clone()),
                (false, Some(old)) => {
                    rows.remove(old);
                    vacated = Some(old);
                }
                (false, None) if key.is_some() => {}
                _ => {
                    let message = format!("`{}` has a {kind} that matches none of its rows", self.name);
                    return Err(Diagnostic::new(step.span, message).help("use `expect changes`, which shows it"));
                }
            }
        }
        Ok(rows)
    }
}
