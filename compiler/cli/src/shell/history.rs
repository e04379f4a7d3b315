//! The file of earlier entries.

use std::path::PathBuf;

use flinkc_connectors::secrets::mask_script;
use flinkc_core::error::quoted;
use rustyline::history::{FileHistory, History};
use rustyline::{Config, Result};

use crate::{home, report};

/// It is kept apart from the editor's own history, in which a password stays usable until the shell ends.
pub struct HistoryFile {
    /// `None` once it has proved unusable.
    path: Option<PathBuf>,
    entries: FileHistory,
}

impl HistoryFile {
    /// Reads the file, if there is one.
    pub fn open(config: &Config) -> Self {
        let path = home::folder("XDG_STATE_HOME", ".local/state").map(|folder| folder.join("history"));
        let mut file = Self { path, entries: FileHistory::with_config(config) };
        file.attempt(|entries, path| if path.exists() { entries.load(path) } else { Ok(()) });
        file
    }

    /// The entries, oldest first.
    pub fn entries(&self) -> impl Iterator<Item = &String> {
        self.entries.iter()
    }

    /// Appends an entry, without its passwords.
    pub fn add(&mut self, entry: &str) {
        self.attempt(|entries, path| {
            entries.add(&mask_script(entry))?;
            path.parent().map_or(Ok(()), home::create_private)?;
            entries.append(path)
        });
    }

    /// The shell is still of use without the file.
    fn attempt(&mut self, action: impl FnOnce(&mut FileHistory, &PathBuf) -> Result<()>) {
        let Some(path) = &self.path else { return };
        if let Err(cause) = action(&mut self.entries, path) {
            report::note(&format!("the history is not kept in {}: {cause}", quoted(path.display().to_string())));
            self.path = None;
        }
    }
}
