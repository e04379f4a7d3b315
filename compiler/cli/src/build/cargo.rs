//! Calls the user's Rust toolchain.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use flinkc_core::{Error, Result};
use serde_json::Value;

/// Fails with advice if cargo is not installed.
pub fn check_toolchain() -> Result<()> {
    Command::new("cargo").arg("--version").output().map(drop).map_err(cannot_start)
}

/// Builds a package in the cache, and returns its executable. With `copied`, rustc's messages and panics name the
/// user's file in place of the package's copy of it.
pub fn build(package: &Path, copied: Option<(&str, &Path)>) -> Result<PathBuf> {
    let mut cargo = Command::new("cargo");
    // Running there keeps out the cargo settings and the toolchain of whatever project the user is in.
    cargo.current_dir(package).stdin(Stdio::null()).stderr(Stdio::inherit());
    cargo.args(["rustc", "--release", "--target-dir", "../target", "--message-format", "json-render-diagnostics"]);
    if !io::stderr().is_terminal() {
        cargo.arg("--quiet");
    }
    if let Some((copy, original)) = copied {
        // rustc splits this argument at its last `=`.
        let original = original.display().to_string().replace('=', "%3D");
        cargo.args(["--", "--remap-path-prefix", &format!("{copy}={original}")]);
    }
    let output = cargo.output().map_err(cannot_start)?;
    let stdout = String::from_utf8_lossy(&output.stdout);
    let messages: Vec<Value> = stdout.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
    if let Some(executable) = messages.iter().find_map(|message| message["executable"].as_str())
        && output.status.success()
    {
        return Ok(package.join(executable));
    }
    let has_runtime = messages.iter().any(|message| message["target"]["name"] == "flinkc");
    let help = if has_runtime && copied.is_some() {
        "the Rust file must compile, and define what each CREATE FUNCTION names, with matching types".to_owned()
    } else {
        format!("it needs {TOOLCHAIN} with a linker, and the first time it downloads the runtime's libraries")
    };
    Err(Error::new("cargo could not build the executable").with_help(help))
}

const TOOLCHAIN: &str = concat!("Rust ", env!("CARGO_PKG_RUST_VERSION"), " or later");

fn cannot_start(cause: io::Error) -> Error {
    Error::new(format!("`flinkc build` needs a Rust toolchain, and cannot start cargo: {cause}"))
        .with_help(format!("install {TOOLCHAIN} from https://rustup.rs, or use `flinkc run`, which needs none"))
}
