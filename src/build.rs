//! Compiles SQL or a table to Rust from a build script. It needs the feature `build`.
//!
//! ```no_run
//! // In the `main` of build.rs:
//! flinkc::build::compile("sql/totals.sql")?;
//! # Ok::<(), flinkc::build::Error>(())
//! ```
//!
//! The crate then has what `flink_sql!` would expand to, as a file that can be read:
//!
//! ```text
//! mod totals {
//!     include!(concat!(env!("OUT_DIR"), "/totals.rs"));
//! }
//! ```

use std::path::{Path, PathBuf};
use std::{env, fmt, fs};

use flinkc_core::error::printable;
use flinkc_driver::{Options, Program};
use flinkc_plan::limits::with_deep_stack;

use crate::Diagnostic;
use crate::table::{Pipeline, TableEnvironment};

/// Why a script was not compiled.
#[non_exhaustive]
pub enum Error {
    /// The script is wrong.
    Script(Diagnostic),
    /// The script could not be read, or the Rust could not be written.
    Io(crate::Error),
}

/// Compiles `NAME.sql` to `NAME.rs` in cargo's `OUT_DIR`, and returns the path of that file.
///
/// It tells cargo to run the build script again when the SQL changes, and passes the compiler's notes on as warnings.
pub fn compile(script: impl AsRef<Path>) -> Result<PathBuf, Error> {
    let path = script.as_ref();
    let origin = path.to_string_lossy();
    println!("cargo::rerun-if-changed={}", printable(&origin));
    let sql = fs::read_to_string(path).map_err(|error| Error::io(format!("cannot read {origin}: {error}")))?;
    let (rust, notes) = translate(&sql, &origin).map_err(Error::Script)?;
    write(path, &rust, &notes)
}

/// Compiles a table or a statement set of the Table API to `NAME.rs` in cargo's `OUT_DIR`, and returns that path.
pub fn compile_table<P: Pipeline>(
    name: &str,
    define: impl FnOnce(&TableEnvironment) -> Result<P, Diagnostic>,
) -> Result<PathBuf, Error> {
    let (rust, notes) = translate_table(define).map_err(Error::Script)?;
    write(Path::new(&format!("{name}.rs")), &rust, &notes)
}

/// The Rust that [`compile_table`] writes.
pub fn table_to_rust<P: Pipeline>(
    define: impl FnOnce(&TableEnvironment) -> Result<P, Diagnostic>,
) -> Result<String, Diagnostic> {
    translate_table(define).map(|(rust, _)| rust)
}

fn write(path: &Path, rust: &str, notes: &[String]) -> Result<PathBuf, Error> {
    notes.iter().for_each(|note| println!("cargo::warning={}", printable(&format!("{}: {note}", path.display()))));
    let folder =
        env::var_os("OUT_DIR").ok_or_else(|| Error::io("OUT_DIR is not set: call this from a build script".into()))?;
    let target = Path::new(&folder).join(path.file_name().unwrap_or_default()).with_extension("rs");
    fs::write(&target, rust).map_err(|error| Error::io(format!("cannot write {}: {error}", target.display())))?;
    Ok(target)
}

/// The Rust that `flinkc compile` writes for a script. `origin` is what a diagnostic calls the script.
pub fn to_rust(script: &str, origin: &str) -> Result<String, Diagnostic> {
    translate(script, origin).map(|(rust, _)| rust)
}

/// The Rust, and the compiler's notes.
fn translate(script: &str, origin: &str) -> Result<(String, Vec<String>), Diagnostic> {
    let program = flinkc_driver::compile(script, &Options::generated());
    program.map(generate).map_err(|error| Diagnostic::new(error, origin, script))
}

fn translate_table<P: Pipeline>(
    define: impl FnOnce(&TableEnvironment) -> Result<P, Diagnostic>,
) -> Result<(String, Vec<String>), Diagnostic> {
    let pipeline = define(&TableEnvironment::with_options(Options::generated()))?;
    let (environment, program) = pipeline.program();
    // Any other environment leaves passwords in its plans.
    assert!(environment.inspect(|session| session.options().generates_code), "use the environment that is passed in");
    environment.reporting(program).map(generate)
}

fn generate(program: Program) -> (String, Vec<String>) {
    with_deep_stack(|| (flinkc_rustgen::format(flinkc_rustgen::module(&program)), program.notes))
}

impl Error {
    fn io(message: String) -> Self {
        Self::Io(crate::Error::new(message))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Script(diagnostic) => diagnostic.fmt(f),
            Self::Io(error) => error.fmt(f),
        }
    }
}

/// The same as `Display`, so that `unwrap` and `?` in a build script show the caret too.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}
