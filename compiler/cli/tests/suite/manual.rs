//! The commands in the README and the tutorial print what those pages say, and no page links to nothing.
//! Their Rust runs as doctests, and their Python under pytest.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::support::{Run, Scratch, flinkc, is_on, repository};

/// Runs a line of shell in a folder, where `flinkc` is the command under test.
fn shell(line: &str, folder: &Path) -> String {
    let ours = flinkc(&[]);
    let inherited = std::env::var_os("PATH").unwrap_or_default();
    let bin = Path::new(ours.get_program()).parent().unwrap().to_owned();
    let mut command = Command::new("sh");
    command.args(["-c", line]).current_dir(folder).env("NO_COLOR", "1");
    command.envs(ours.get_envs().filter_map(|(name, value)| Some((name, value?))));
    command.env("PATH", std::env::join_paths([bin].into_iter().chain(std::env::split_paths(&inherited))).unwrap());
    command.run_compiler().stdout
}

/// The page with what its `console` blocks print now. A block that starts with `-- NAME` is saved under that name.
fn followed(page: &str, folder: &Scratch) -> String {
    let follow = |(index, part): (usize, &str)| match part.split_once('\n').filter(|_| index % 2 == 1) {
        Some(("console", session)) => {
            let commands = session.lines().filter_map(|line| line.strip_prefix("$ "));
            let session = commands.map(|line| format!("$ {line}\n{}", shell(line, folder.path())));
            format!("console\n{}", String::from_iter(session))
        }
        Some((_, text)) => {
            if let Some(name) = text.lines().next().and_then(|line| line.strip_prefix("-- ")) {
                folder.write(name, text);
            }
            part.to_owned()
        }
        None => part.to_owned(),
    };
    Vec::from_iter(page.split("```").enumerate().map(follow)).join("```")
}

fn check(page: &str, folder: &Scratch) {
    let path = repository().join(page);
    let written = fs::read_to_string(&path).unwrap();
    assert!(written.contains("```console\n$ flinkc "));
    let now = followed(&written, folder);
    if is_on("UPDATE_EXPECT") {
        fs::write(path, now).unwrap();
    } else {
        now.split("```").zip(written.split("```")).for_each(|(now, written)| assert_eq!(now, written));
    }
}

#[test]
fn the_readme() {
    let folder = Scratch::new();
    std::os::unix::fs::symlink(repository().join("examples"), folder.path().join("examples")).unwrap();
    check("README.md", &folder);
}

#[test]
fn the_tutorial() {
    let folder = Scratch::new();
    folder.write("orders.csv", fs::read(repository().join("examples/orders.csv")).unwrap());
    check("docs/tutorial.md", &folder);
}

#[test]
fn every_link_leads_somewhere() {
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.replace(|it: char| !it.is_alphanumeric() && !"-_".contains(it), "")
    };
    let others = ["README.md", "CONTRIBUTING.md", "benches/README.md", "tests/README.md"];
    let docs = repository().join("docs").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let mut broken = Vec::new();
    for page in docs.chain(others.map(|page| repository().join(page))) {
        let text = fs::read_to_string(&page).unwrap();
        // Every other stretch between backticks is code.
        let prose = String::from_iter(text.split('`').step_by(2));
        let links = prose.split("](").skip(1).filter_map(|rest| Some(rest.split_once(')')?.0));
        for link in links.filter(|link| !link.contains("://")) {
            let (file, section) = link.split_once('#').map_or((link, None), |(file, section)| (file, Some(section)));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let has = |section| {
                let text = fs::read_to_string(&target).unwrap();
                text.lines().any(|line| line.starts_with('#') && anchor(line) == section)
            };
            if !target.exists() || !section.is_none_or(has) {
                broken.push(format!("{}: {link}", page.display()));
            }
        }
    }
    assert_eq!(broken, [""; 0]);
}
