//! Compiles SQL to Rust from a build script. It needs the feature `build`.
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
use flinkc_driver::Options;
use flinkc_plan::limits::with_deep_stack;

use crate::Diagnostic;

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
    notes.iter().for_each(|note| println!("cargo::warning={}", printable(&format!("{origin}: {note}"))));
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
    let translated = with_deep_stack(|| {
        let program = flinkc_driver::compile(script, &Options::generated())?;
        Ok((flinkc_rustgen::format(flinkc_rustgen::module(&program)), program.notes))
    });
    translated.map_err(|error| Diagnostic::new(error, origin, script))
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
