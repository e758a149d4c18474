//! Builds what the command carries: the layer, the preload, the software driver and the demo.
//!
//! Cargo installs no shared libraries, and cannot yet make one package depend on another's, so a second
//! `cargo` builds them, always optimised. They are copied into `OUT_DIR`, and their hash goes into
//! `PAYLOAD_HASH`.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use twox_hash::XxHash3_128;

/// A package, and the file that it builds.
type Artifact = (&'static str, &'static str);

/// By profile.
const PAYLOAD: [(&str, &[Artifact]); 2] = [
    ("preload", &[("zetrace-preload", "libzetrace_preload.so")]),
    (
        "payload",
        &[
            ("zetrace-layer", "libze_trace_layer.so"),
            ("zetrace-software-driver", "libze_software_driver.so"),
            ("zetrace-demo", "zetrace-demo"),
        ],
    ),
];
/// Through these, clippy and editors would turn the inner build into a check.
const WRAPPER_VARIABLES: [&str; 3] = ["RUSTC_WRAPPER", "RUSTC_WORKSPACE_WRAPPER", "CLIPPY_ARGS"];

fn main() -> Result<()> {
    let out = PathBuf::from(env::var_os("OUT_DIR").context("OUT_DIR is not set")?);
    let package = env::current_dir()?;
    let workspace = package.parent().context("the package is not inside its workspace")?;
    let target = env::var("TARGET")?;
    let target_folder = env::var_os("PAYLOAD_TARGET_DIR").map_or(out.join("target"), PathBuf::from);
    println!("cargo::rerun-if-env-changed=PAYLOAD_TARGET_DIR");
    watch(&workspace.join("Cargo.lock"));

    let mut hash = XxHash3_128::new();
    for (profile, artifacts) in PAYLOAD {
        let mut cargo = Command::new(env::var_os("CARGO").context("CARGO is not set")?);
        cargo.current_dir(workspace).args(["build", "--locked", "--profile", profile, "--target", &target]);
        cargo.args(artifacts.iter().flat_map(|(package, _)| ["--package", package]));
        // The outer build holds the lock on its own folders.
        cargo.env("CARGO_TARGET_DIR", &target_folder).env("CARGO_BUILD_BUILD_DIR", &target_folder);
        for variable in WRAPPER_VARIABLES {
            cargo.env_remove(variable);
        }
        ensure!(cargo.status().context("cannot run cargo")?.success(), "the {profile} build failed");

        for (_, file) in artifacts {
            let built = target_folder.join(&target).join(profile).join(file);
            let bytes = fs::read(&built).with_context(|| format!("cannot read {built:?}"))?;
            hash.write(&bytes);
            fs::write(out.join(file), bytes)?;
            watch_sources(&built.with_extension("d"), workspace, &target_folder)?;
        }
    }
    println!("cargo::rustc-env=PAYLOAD_HASH={:016x}", hash.finish_128() as u64);
    Ok(())
}

/// Watches each source that cargo lists for an artifact, and the manifests above it.
fn watch_sources(list: &Path, workspace: &Path, target_folder: &Path) -> Result<()> {
    let rule = fs::read_to_string(list).with_context(|| format!("cannot read {list:?}"))?;
    // In this make syntax, a space within a path follows a backslash.
    for source in rule.replace("\\ ", "\0").split_whitespace().skip(1) {
        let source = workspace.join(source.replace('\0', " "));
        // What the inner build wrote just now would look like a change.
        if !source.starts_with(target_folder) {
            watch(&source);
        }
        let folders = source.ancestors().take_while(|folder| folder.starts_with(workspace));
        folders.map(|folder| folder.join("Cargo.toml")).filter(|file| file.exists()).for_each(|f| watch(&f));
    }
    Ok(())
}

fn watch(file: &Path) {
    println!("cargo::rerun-if-changed={}", file.display());
}
