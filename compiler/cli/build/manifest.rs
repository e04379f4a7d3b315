//! Rewrites a runtime crate's manifest so that it builds beside the other runtime crates, outside any workspace.

use std::path::{Path, PathBuf};

use toml::{Table, Value, toml};

use crate::watched;

/// The manifest of a crate in a checkout or in a registry.
pub struct Manifest {
    folder: PathBuf,
    own: Table,
}

impl Manifest {
    pub fn read(folder: PathBuf) -> Self {
        Self { own: parse(&folder.join("Cargo.toml")), folder }
    }

    pub fn name(&self) -> &str {
        self.own["package"]["name"].as_str().expect("a package has a name")
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Keeps only what builds the library. `carried` names the runtime crates.
    pub fn standalone(&self, carried: &[&str]) -> Table {
        let mut manifest = toml! { lints.rust.warnings = "allow" };
        let package = ["name", "version", "edition", "rust-version"]
            .map(|key| (key.to_owned(), self.inherit("package", key, &self.own["package"][key])));
        manifest.insert("package".into(), Table::from_iter(package).into());
        manifest.extend(["lib", "features"].iter().filter_map(|&key| Some((key.into(), self.own.get(key)?.clone()))));

        let mut dropped = Vec::new();
        manifest.insert("dependencies".into(), self.dependencies(self.own.get("dependencies"), carried, &mut dropped));
        let targets = entries(self.own.get("target")).map(|(target, sections)| {
            let dependencies = self.dependencies(sections.get("dependencies"), carried, &mut dropped);
            (target.clone(), Table::from_iter([("dependencies".into(), dependencies)]).into())
        });
        manifest.insert("target".into(), targets.collect::<Table>().into());

        for (_, enabled) in manifest.get_mut("features").and_then(Value::as_table_mut).into_iter().flatten() {
            enabled.as_array_mut().expect("a feature is a list").retain(|item| {
                let mut names = item.as_str().unwrap_or_default().trim_start_matches("dep:").split(['?', '/']);
                names.next().is_none_or(|name| !dropped.iter().any(|dropped| dropped == name))
            });
        }
        manifest
    }

    /// Points at the carried crates, and drops the optional dependencies on the compiler.
    fn dependencies(&self, section: Option<&Value>, carried: &[&str], dropped: &mut Vec<String>) -> Value {
        let mut kept = Table::new();
        for (name, declared) in entries(section) {
            let mut dependency = as_dependency(self.inherit("dependencies", name, declared));
            if carried.contains(&name.as_str()) {
                dependency.insert("path".into(), format!("../{name}").into());
            } else if name.starts_with("flinkc-") {
                assert!(dependency.contains_key("optional"), "{} needs {name}, which is not carried", self.name());
                dropped.push(name.clone());
                continue;
            }
            kept.insert(name.clone(), dependency.into());
        }
        kept.into()
    }

    /// Replaces `workspace = true` with what it stands for. Packaging has already done so for a crate in a registry.
    fn inherit(&self, section: &str, key: &str, declared: &Value) -> Value {
        if declared.get("workspace").is_none() {
            return declared.clone();
        }
        let manifests = self.folder.ancestors().map(|folder| folder.join("Cargo.toml")).filter(|path| path.is_file());
        let workspace = manifests.filter_map(|path| parse(&path).remove("workspace")).next().expect("a workspace");
        let inherited = workspace[section][key].clone();
        if section == "package" {
            return inherited;
        }
        let mut dependency = as_dependency(inherited);
        for (key, value) in entries(Some(declared)).filter(|(key, _)| *key != "workspace") {
            match (dependency.get_mut(key), value) {
                (Some(Value::Array(features)), Value::Array(more)) => features.extend(more.iter().cloned()),
                _ => _ = dependency.insert(key.clone(), value.clone()),
            }
        }
        dependency.into()
    }
}

/// Spells out a dependency that is only a version.
fn as_dependency(value: Value) -> Table {
    match value {
        Value::Table(table) => table,
        version => Table::from_iter([("version".into(), version)]),
    }
}

fn entries(table: Option<&Value>) -> impl Iterator<Item = (&String, &Value)> {
    table.and_then(Value::as_table).into_iter().flatten()
}

fn parse(path: &Path) -> Table {
    let text = std::fs::read_to_string(watched(path)).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
    text.parse().expect("cargo has read this manifest")
}
