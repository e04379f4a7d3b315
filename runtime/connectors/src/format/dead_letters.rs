//! The file that bad rows are set aside in, as one JSON object each.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;

use flinkc_core::{Error, Result};
use flinkc_functions::json::write_string;

use super::position::{Position, Unit};
use super::print;

pub struct DeadLetters {
    pub path: PathBuf,
    /// Opened at the first bad row.
    file: Option<File>,
    lines: Vec<u8>,
}

impl DeadLetters {
    pub fn new(path: PathBuf) -> Self {
        Self { path, file: None, lines: Vec::new() }
    }

    pub fn add(&mut self, at: &Position, column: Option<&str>, reason: &str, record: &[u8]) {
        let out = &mut self.lines;
        out.extend_from_slice(if at.unit == Unit::Offset { br#"{"source":"# } else { br#"{"file":"# });
        write_string(out, &at.input);
        print::display(out, format_args!(r#","{}":{}"#, at.unit.name(), at.line));
        let text = String::from_utf8_lossy(record);
        for (name, value) in [("column", column), ("reason", Some(reason)), ("text", Some(&text))] {
            print::display(out, format_args!(r#","{name}":"#));
            match value {
                Some(value) => write_string(out, value),
                None => out.extend_from_slice(b"null"),
            }
        }
        out.extend_from_slice(br#","bytes":""#);
        print::base64(out, record);
        out.extend_from_slice(b"\"}\n");
    }

    /// Appends whole lines in one write, so that several tables can share the file.
    pub fn flush(&mut self) -> Result<()> {
        if self.lines.is_empty() {
            return Ok(());
        }
        let written = self.append();
        self.lines.clear();
        written
            .map_err(|cause| Error::new(format!("cannot write the dead-letter file {}: {cause}", self.path.display())))
    }

    fn append(&mut self) -> io::Result<()> {
        let file = match &mut self.file {
            Some(file) => file,
            None => {
                self.path.parent().map_or(Ok(()), fs::create_dir_all)?;
                self.file.insert(File::options().append(true).create(true).open(&self.path)?)
            }
        };
        file.write_all(&self.lines)
    }
}
