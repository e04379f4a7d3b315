//! What the command tells of itself.

use crate::support::{Run, flinkc};

fn subcommands() -> Vec<String> {
    let help = flinkc(&["--help"]).run().success();
    let lines = help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let names = Vec::from_iter(lines.filter_map(|line| line.split_whitespace().next()).map(String::from));
    assert!(names.contains(&"shell".into()), "{help}");
    names.into_iter().filter(|name| name != "help").collect()
}

#[test]
fn the_version_is_that_of_the_package() {
    assert_eq!(flinkc(&["--version"]).run().success(), concat!("flinkc ", env!("CARGO_PKG_VERSION"), "\n"));
}

#[test]
fn each_page_of_help_has_examples_with_its_own_flags() {
    assert!(flinkc(&["--help"]).run().success().contains("Examples:\n  flinkc run"));
    for name in subcommands() {
        let help = flinkc(&[&name, "--help"]).run().success();
        let (usage, examples) = help.split_once("Examples:").unwrap_or_else(|| panic!("{help}"));
        assert!(examples.starts_with(&format!("\n  flinkc {name}")), "{help}");
        for flag in examples.split_whitespace().filter(|word| word.starts_with('-')) {
            assert!(usage.contains(flag), "{flag}: {help}");
        }
    }
}

#[test]
fn completions_have_every_subcommand_and_the_flags_of_run() {
    let names = subcommands();
    for shell in ["bash", "zsh", "fish", "elvish", "powershell"] {
        let script = flinkc(&["completions", shell]).run().success();
        assert!(names.iter().all(|name| script.contains(name)) && script.contains("secret-file"), "{shell}");
    }
    assert!(flinkc(&["completions", "csh"]).run().failure(2).contains("bash"));
}

#[test]
#[cfg(unix)]
fn bash_completes_a_flag() {
    let script = flinkc(&["completions", "bash"]).run().success();
    let ask = r#"COMP_WORDS=(flinkc test --up); COMP_CWORD=2; _flinkc flinkc --up test; echo "${COMPREPLY[@]}""#;
    assert_eq!(std::process::Command::new("bash").run_with_input(script + ask).success(), "--update\n");
}
