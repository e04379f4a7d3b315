//! Reads a script as people save it, and compiles it.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use flinkc_connectors::detect_encoding;
use flinkc_core::Error;
use flinkc_core::error::{nearest, quoted};
use flinkc_driver::{Diagnostic, Options, Program};
use flinkc_plan::Span;
use flinkc_plan::limits::MAX_SCRIPT_BYTES;

use crate::arguments::Source;
use crate::report::{self, Failure, Result};
use crate::table_file::{self, Places};

const STANDARD_INPUT: &str = "<stdin>";

/// The text of a script, with the name that messages give it.
pub struct Script {
    origin: String,
    text: String,
    /// Those of a program of the Table API, once that is compiled.
    places: OnceLock<Places>,
}

impl Script {
    /// Takes the script from the command line, standard input or a file.
    pub fn read(source: Source) -> Result<Self> {
        match source.path {
            None => Ok(Self {
                origin: "<command line>".into(),
                text: source.text.unwrap_or_default(),
                places: OnceLock::new(),
            }),
            Some(path) if path == Path::new("-") => Self::read_from(STANDARD_INPUT.into(), io::stdin()),
            Some(path) => {
                let file = File::open(&path).map_err(|cause| cannot_open(&path, &cause))?;
                Self::read_from(path.display().to_string(), file)
            }
        }
    }

    /// Takes it from a file, or from standard input for `-`.
    pub fn open(path: PathBuf) -> Result<Self> {
        Self::read(Source { path: Some(path), text: None })
    }

    /// The name that messages give it.
    pub fn origin(&self) -> &str {
        &self.origin
    }

    /// Its statements.
    pub fn text(&self) -> &str {
        &self.text
    }

    fn read_from(origin: String, input: impl Read) -> Result<Self> {
        let mut bytes = Vec::new();
        // The input may be a data file given by mistake, or have no end.
        input
            .take(MAX_SCRIPT_BYTES as u64 + 1)
            .read_to_end(&mut bytes)
            .map_err(|cause| cannot_read(&origin, &cause))?;
        if bytes.len() > MAX_SCRIPT_BYTES {
            let message = format!("the script {} is over the limit of {} MiB", quoted(origin), MAX_SCRIPT_BYTES >> 20);
            return Err(Error::new(message).with_help("read large data from a file, not from VALUES").into());
        }
        let (encoding, mark) = detect_encoding(&bytes, None).map_err(|cause| cannot_read(&origin, &cause))?;
        let (text, is_malformed) = encoding.decode_without_bom_handling(&bytes[mark..]);
        let script = Self { origin, text: text.into_owned(), places: OnceLock::new() };
        if is_malformed {
            let start = script.text.find(char::REPLACEMENT_CHARACTER).unwrap_or_default();
            let error =
                Diagnostic::new(Span { start, end: start + 1 }, format!("the script is not valid {}", encoding.name()));
            return Err(script.refuse(&error.help("save it as UTF-8")));
        }
        Ok(script)
    }

    /// Compiles the whole script, and passes on the compiler's notes.
    pub fn compile(&self, options: &Options) -> Result<Program> {
        let compiled = match self.origin.ends_with(".table") {
            true => table_file::compile(&self.text, options),
            false => flinkc_driver::compile(&self.text, options).map(|program| (program, Places::default())),
        };
        let (program, places) = compiled.map_err(|error| self.refuse(&error))?;
        _ = self.places.set(places);
        program.notes.iter().for_each(|note| report::note(note));
        if program.jobs.is_empty() {
            report::note("the script has no query or INSERT, so there is nothing to run");
        }
        Ok(program)
    }

    /// Whether reading the script used up standard input.
    pub fn is_from_standard_input(&self) -> bool {
        self.origin == STANDARD_INPUT
    }

    /// Fails at the first Rust function that the program calls. `obstacle` ends the message.
    pub fn refuse_rust_functions(&self, program: &Program, obstacle: &str) -> Result<()> {
        find_rust_function(program, obstacle).map_or(Ok(()), |error| Err(self.refuse(&error)))
    }

    /// Compiles the whole script, and warns of state that has no bound.
    pub fn check(&self, options: &Options) -> Result<Program> {
        let program = self.compile(options)?;
        for warning in program.jobs.iter().flat_map(|job| job.plan.warnings()) {
            report::say(self.locate(&warning).render_warning(&self.origin, &self.text, report::is_colored()));
        }
        Ok(program)
    }

    /// The failure that shows a mistake in its place.
    pub fn refuse(&self, error: &Diagnostic) -> Failure {
        Failure::Script(self.locate(error).render(&self.origin, &self.text, report::is_colored()))
    }

    fn locate(&self, diagnostic: &Diagnostic) -> Diagnostic {
        self.places.get().map_or_else(|| diagnostic.clone(), |places| places.locate(diagnostic.clone()))
    }
}

/// The refusal of the first Rust function that a program calls. `obstacle` ends the message.
pub fn find_rust_function(program: &Program, obstacle: &str) -> Option<Diagnostic> {
    let (function, _) = program.jobs.iter().flat_map(|job| job.description.user_functions()).next()?;
    let error = Diagnostic::new(function.span, format!("`{}` is written in Rust, {obstacle}", function.name));
    Some(error.help("give its source file to `flinkc build --functions FILE.rs`"))
}

fn cannot_read(origin: &str, cause: &io::Error) -> Error {
    Error::new(format!("cannot read the script {}: {cause}", quoted(origin)))
}

/// Guesses at what was meant: a file with a similar name, or SQL in place of a path.
fn cannot_open(path: &Path, cause: &io::Error) -> Error {
    let given = path.to_string_lossy();
    let error = cannot_read(&given, cause);
    if !matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::InvalidFilename) {
        return error;
    }
    let siblings = Path::new(".").join(path).with_file_name("").read_dir().into_iter().flatten().flatten();
    let names = siblings.filter_map(|entry| entry.file_name().into_string().ok());
    match nearest(&path.file_name().unwrap_or_default().to_string_lossy(), names) {
        Some(name) => error.with_help(format!("did you mean '{}'?", path.with_file_name(name).display())),
        None if given.contains(char::is_whitespace) => error.with_help("to give the SQL itself, put -e before it"),
        None => error,
    }
}
