//! Runs the programs of `scenarios/`, and reads what `zetrace kernels` says about them.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use serde_json::Value;
use tempfile::TempDir;
use zetrace_tests::{Compile, Compiled, Device, Loader, Outcome, Run, cache, process, product};

pub fn source(name: &str) -> PathBuf {
    cache::test_file("tests/kernels/scenarios").join(name)
}

fn program() -> &'static Path {
    static PROGRAM: LazyLock<(Compiled, Compiled)> = LazyLock::new(|| {
        let owner = Compile::new(source("owner.c")).library();
        let main = Compile::new(cache::test_file("tests/software_driver/scenarios/main.cpp"));
        let parts =
            ["intel.cpp", "software.cpp"].map(source).into_iter().fold(main, Compile::arg).arg(&owner);
        // Lazy binding lets old loaders run the scenarios that need nothing new.
        let flags = ["-std=c++17", "-O0", "-Wno-missing-field-initializers", "-Wl,-z,lazy"];
        (flags.into_iter().fold(parts, Compile::arg).link(Loader::NEWEST).program(), owner)
    });
    &PROGRAM.0
}

/// A traced run on the software driver.
pub fn on_software(name: &str) -> Run {
    Run::on_software_driver(program(), Loader::NEWEST).arg(name).traced()
}

/// An untraced run on Intel's driver.
pub fn on_intel(name: &str, module: impl AsRef<Path>) -> Run {
    Run::on_rig(program(), Device::Bmg).arg(name).env("MODULE", module.as_ref())
}

/// OpenCL C, compiled by Intel's offline compiler.
pub struct Built(TempDir);

impl Built {
    pub fn new(name: &str, options: &str) -> Self {
        let folder = TempDir::new().unwrap();
        let mut ocloc = Command::new(cache::rig_runner());
        ocloc
            .arg(cache::file("sid/ocloc"))
            .args(["compile", "-q", "-device", "bmg", "-file"])
            .arg(source(name));
        ocloc.args([
            "-options",
            &format!("-cl-std=CL3.0 {options}"),
            "-output",
            "built",
            "-output_no_suffix",
        ]);
        process::stdout(ocloc.arg("-out_dir").arg(folder.path()));
        Self(folder)
    }

    pub fn spirv(&self) -> PathBuf {
        self.0.path().join("built.spv")
    }

    pub fn native(&self) -> PathBuf {
        self.0.path().join("built.bin")
    }
}

pub static KNOWN: LazyLock<Built> = LazyLock::new(|| Built::new("known.cl", ""));
pub static KNOWN_WITH_DEBUG: LazyLock<Built> = LazyLock::new(|| Built::new("known.cl", "-g"));

pub fn kernels_command(outcome: &Outcome, arguments: &[&str]) -> Command {
    let mut command = product::zetrace();
    command.arg("kernels").arg(outcome.recording()).args(arguments).current_dir(outcome.folder());
    command
}

/// The entries of `kernels`, `modules` or `queues`.
pub fn listed(outcome: &Outcome, list: &str) -> Vec<Value> {
    let text = process::stdout(&mut kernels_command(outcome, &["--format", "json", "--list", list]));
    serde_json::from_str(&text).unwrap()
}

/// The `args` of each kernel slice, in the order of submission.
pub fn launches(outcome: &Outcome) -> Vec<Value> {
    let mut all: Vec<_> =
        outcome.trace().slices_in("kernel").iter().map(|slice| slice["args"].clone()).collect();
    all.sort_by_key(|args| args["execution"].as_u64());
    all
}

/// One argument of each slice of a function.
pub fn shown_by(outcome: &Outcome, function: &str, key: &str) -> Vec<Value> {
    outcome.trace().slices_named(function).iter().map(|slice| slice["args"][key].clone()).collect()
}

/// `found` has each key of `expected` with its value, or not at all where that is null.
#[track_caller]
pub fn assert_has(found: &Value, expected: Value) {
    for (key, value) in expected.as_object().unwrap() {
        assert_eq!(found.get(key), Some(value).filter(|value| !value.is_null()), "{key} in {found:#}");
    }
}
