//! Prepares the schema block that every recording starts with, and sets how the layer is linked.

use std::path::PathBuf;

fn main() -> std::io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    // The loader closes its layers at exit, while shims and exit handlers of ours may still run.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
    let folder = PathBuf::from(std::env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    std::fs::write(folder.join("schema.bin"), zetrace_recording::encode_schema(&ddi_tables::SCHEMA))
}
