//! Tells the `flinkc` command's build where this crate's sources are, since `flinkc build` carries them.

fn main() {
    println!("cargo::metadata=flinkc_sources={}", std::env::var("CARGO_MANIFEST_DIR").expect("cargo sets it"));
    println!("cargo::rerun-if-changed=build.rs");
}
