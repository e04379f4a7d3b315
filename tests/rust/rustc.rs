//! Compiles programs against the `flinkc` library that cargo built for these tests, so that nothing is built twice.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use tempfile::TempDir;

pub const REPOSITORY: &str = env!("CARGO_MANIFEST_DIR");

/// The folder of a crate, which is removed when the test ends.
pub struct Crate(TempDir);

impl Crate {
    pub fn new(files: &[(&str, &str)]) -> Self {
        let folder = TempDir::with_prefix("flinkc-").unwrap();
        files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
        Self(folder)
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    /// Compiles `source`, under lints that a strict user would deny. Gives rustc's messages if it is refused.
    pub fn compile(&self, source: &Path, arguments: &[&str]) -> Result<(), String> {
        let libraries = std::env::current_exe().unwrap().with_file_name("");
        let mut rustc = Command::new("clippy-driver");
        rustc.args(["--edition=2024", "--crate-name=program", "--forbid=unsafe_code", "--deny=warnings"]);
        rustc.args(["--deny=missing_docs", "--deny=missing_debug_implementations", "--deny=unused_qualifications"]);
        rustc.arg("-L").arg(&libraries).arg("--extern").arg(format!("flinkc={}", library(&libraries).display()));
        let output = self.inside(rustc.arg(source).args(arguments)).output().unwrap();
        if output.status.success() { Ok(()) } else { Err(String::from_utf8(output.stderr).unwrap()) }
    }

    /// Compiles a program, and gives the command that runs it.
    pub fn program(&self, source: &Path) -> Command {
        self.compile(source, &[]).unwrap_or_else(|messages| panic!("{messages}"));
        let mut command = Command::new(self.path().join("program"));
        self.inside(&mut command);
        command
    }

    /// Sets what cargo would.
    fn inside<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        command.current_dir(self.path()).env("CARGO_MANIFEST_DIR", self.path()).env("OUT_DIR", self.path())
    }
}

/// What a command prints, once it is certain that it succeeded.
#[track_caller]
pub fn stdout(command: &mut Command) -> String {
    let Output { status, stdout, stderr } = command.output().unwrap();
    assert!(status.success(), "{}", String::from_utf8_lossy(&stderr));
    String::from_utf8(stdout).unwrap()
}

/// The newest build that has the features of these tests. Cargo has just made sure that one is up to date.
fn library(folder: &Path) -> PathBuf {
    let builds = folder.read_dir().unwrap().filter_map(|entry| {
        let path = entry.unwrap().path();
        let hash = path.file_name()?.to_str()?.strip_prefix("libflinkc-")?.strip_suffix(".rlib")?;
        let sources = fs::read_to_string(folder.join(format!("flinkc-{hash}.d"))).ok()?;
        sources.contains("registry.rs").then_some(path)
    });
    builds.max_by_key(|path| path.metadata().unwrap().modified().unwrap()).expect("flinkc is built")
}
