//! Packs the runtime's sources and the lock file into the command, so that `flinkc build` needs no checkout.
//!
//! Each runtime crate reports its folder through cargo's `links` metadata, which holds in a registry too.

mod manifest;

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

use manifest::Manifest;

fn main() {
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it"));
    let is_report = |key: &str| key.starts_with("DEP_") && key.ends_with("_FLINKC_SOURCES");
    let folders = env::vars_os().filter(|(key, _)| key.to_str().is_some_and(is_report));
    let crates: Vec<Manifest> = folders.map(|(_, folder)| Manifest::read(folder.into())).collect();
    let names: Vec<&str> = crates.iter().map(Manifest::name).collect();

    // From each file's place in the unpacked runtime to its place now.
    let mut files = BTreeMap::new();
    for manifest in &crates {
        let (name, sources) = (manifest.name(), manifest.folder().join("src"));
        let standalone = out.join(format!("{name}.toml"));
        fs::write(&standalone, manifest.standalone(&names).to_string()).expect("OUT_DIR is writable");
        files.insert(format!("{name}/Cargo.toml"), standalone);
        list(watched(&sources), format!("{name}/src"), &mut files);
    }

    let mut table = String::new();
    files.iter().for_each(|(name, path)| _ = writeln!(table, "({name:?}, include_bytes!({path:?})),"));
    fs::write(out.join("runtime.rs"), format!("&[\n{table}]")).expect("OUT_DIR is writable");
    println!("cargo::rustc-env=FLINKC_LOCK_FILE={}", watched(&lock_file()).display());
}

fn list(path: &Path, name: String, files: &mut BTreeMap<String, PathBuf>) {
    if path.is_file() {
        files.insert(name, path.to_owned());
        return;
    }
    for entry in path.read_dir().unwrap_or_else(|error| panic!("{}: {error}", path.display())) {
        let entry = entry.expect("the sources are readable");
        // Editors leave hidden files about, some of which are dangling links.
        if !entry.file_name().as_encoded_bytes().starts_with(b".") {
            list(&entry.path(), format!("{name}/{}", entry.file_name().display()), files);
        }
    }
}

/// A package has its lock file beside its manifest, and a checkout at the root of the workspace.
fn lock_file() -> PathBuf {
    let here = PathBuf::from(env::var_os("CARGO_MANIFEST_DIR").expect("cargo sets it"));
    here.ancestors().map(|folder| folder.join("Cargo.lock")).find(|path| path.is_file()).expect("there is a lock file")
}

fn watched(path: &Path) -> &Path {
    println!("cargo::rerun-if-changed={}", path.display());
    path
}
