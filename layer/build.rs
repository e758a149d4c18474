//! Prepares the schema block that every recording starts with, and sets how the layer is linked.

use std::path::PathBuf;

fn main() -> std::io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    let folder = PathBuf::from(std::env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    std::fs::write(folder.join("schema.bin"), zetrace_recording::encode_schema(&ddi_tables::SCHEMA))
}
