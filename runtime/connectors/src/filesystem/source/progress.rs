//! How far a source is through its files, by their bytes.

use std::fs;
use std::path::PathBuf;

use flinkc_core::connector::Fraction;

use super::{FileSource, stream};

impl FileSource {
    /// A packed file or one of columns counts only once it has been read, so one alone has no fraction.
    pub(super) fn fraction_read(&mut self) -> Option<Fraction> {
        if self.reads_pipe || self.settings.monitor_interval.is_some() {
            return None;
        }
        if self.last_sizes.is_empty() {
            let done = Vec::from_iter(self.done.iter().map(|file| self.in_table(file)));
            let files = done.iter().chain(self.current.iter().map(|(file, _)| file)).chain(&self.pending);
            let add = |sum: &mut u64, file: &PathBuf| {
                *sum += fs::metadata(file).map_or(0, |metadata| metadata.len());
                Some(*sum)
            };
            self.last_sizes = std::iter::once(0).chain(files.rev().scan(0, add)).collect();
        }
        let total = *self.last_sizes.last()?;
        let unopened = *self.last_sizes.get(self.pending.len())?;
        let Some((file, _)) = &self.current else { return Some(Fraction { done: total - unopened, total }) };
        let before = total - self.last_sizes.get(self.pending.len() + 1)?;
        let has_offsets = self.reader.records.seeker().is_none() && stream::is_plain_file(file, self.reader.content);
        let offset = self.bookmark().filter(|_| has_offsets).map(|bookmark| bookmark.offset);
        let offset = offset.or((self.last_sizes.len() > 2).then_some(0))?;
        Some(Fraction { done: (before + offset).min(total - unopened), total })
    }
}
