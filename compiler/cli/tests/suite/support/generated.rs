//! Compiles generated Rust against the runtime that cargo built for these tests, so that nothing is built twice.

use std::env::consts::EXE_SUFFIX;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use flinkc_driver::Options;
use flinkc_plan::limits::with_deep_stack;

use super::{Outcome, Run, Scratch};

/// Many scripts in one program, since starting rustc and linking cost more than a script does.
pub struct Executable {
    path: PathBuf,
    /// For each script, the message with which the compiler refused it.
    refusals: Vec<Option<String>>,
    _folder: Scratch,
}

impl Executable {
    /// Takes each script with a name, which rustc's messages show in the path of its code.
    pub fn build(scripts: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>) -> Self {
        let folder = Scratch::new();
        let (mut modules, mut arms, mut refusals) = (String::new(), String::new(), Vec::new());
        for (index, (name, script)) in scripts.into_iter().enumerate() {
            let code = flinkc_driver::compile(script.as_ref(), &Options { may_spread: true, ..Options::default() })
                .map(|program| with_deep_stack(move || flinkc_rustgen::format(flinkc_rustgen::jobs(&program))));
            refusals.push(code.as_ref().err().map(|error| error.render(name.as_ref(), script.as_ref(), false)));
            if let Ok(code) = code {
                let file = format!("{index}/{}.rs", name.as_ref());
                folder.write(&file, code);
                writeln!(modules, "#[path = {file:?}] mod script_{index};").unwrap();
                writeln!(arms, "({index}, script_{index}::JOBS),").unwrap();
            }
        }
        let main = format!(
            "{modules}
            use flinkc::__private::{{cluster::launch, connectors::BuiltJob}};
            type Jobs = &'static [BuiltJob];
            const SCRIPTS: &[(usize, Jobs)] = &[{arms}];
            fn main() -> std::process::ExitCode {{
                let wanted: usize = std::env::var(\"FLINKC_SCRIPT\").unwrap().parse().unwrap();
                launch::main(SCRIPTS.iter().find(|(index, _)| *index == wanted).unwrap().1)
            }}"
        );
        Self { path: compile_rust(&folder.write("main.rs", main)), refusals, _folder: folder }
    }

    /// Runs a script in `folder`, with the outcome that `flinkc run --format strings` should have.
    pub fn run(&self, index: usize, folder: &Path) -> Outcome {
        self.run_with(index, folder, &[])
    }

    /// The same with more flags.
    pub fn run_with(&self, index: usize, folder: &Path, flags: &[&str]) -> Outcome {
        if let Some(message) = &self.refusals[index] {
            return Outcome { status: Some(1), stdout: String::new(), stderr: message.clone() };
        }
        let mut command = Command::new(&self.path);
        command
            .args(["--format", "strings"])
            .args(flags)
            .env("FLINKC_SCRIPT", index.to_string())
            .current_dir(folder)
            .run()
    }
}

/// Compiles a program that uses the `flinkc` crate, with no unsafe code and no warning from rustc or clippy.
pub fn compile_rust(main: &Path) -> PathBuf {
    let executable = main.with_file_name(format!("program{EXE_SUFFIX}"));
    let libraries = std::env::current_exe().unwrap().with_file_name("");
    // Clippy's driver is rustc with more lints, so one pass does both jobs.
    let mut rustc = Command::new("clippy-driver");
    rustc
        .args(["--edition", "2024", "--forbid", "unsafe_code", "--deny", "warnings"])
        .arg(main)
        .arg("-o")
        .arg(&executable);
    rustc.arg("-L").arg(format!("dependency={}", libraries.display()));
    rustc.arg("--extern").arg(format!("flinkc={}", newest_flinkc(&libraries).display()));
    let run = rustc.run_compiler();
    // One fault in the generator tends to show in every script.
    let first_errors: Vec<&str> = run.stderr.lines().take(80).collect();
    assert_eq!(run.status, Some(0), "{}", first_errors.join("\n"));
    executable
}

/// Each set of features leaves a library of its own. Cargo has just made sure that one of them is up to date, and so
/// any that was built later is too.
fn newest_flinkc(libraries: &Path) -> PathBuf {
    let is_flinkc = |name: &str| name.starts_with("libflinkc-") && name.ends_with(".rlib");
    let entries = libraries.read_dir().unwrap().map(Result::unwrap);
    let builds = entries.filter(|entry| entry.file_name().to_str().is_some_and(is_flinkc));
    builds.max_by_key(|entry| entry.metadata().unwrap().modified().unwrap()).expect("flinkc is built").path()
}
