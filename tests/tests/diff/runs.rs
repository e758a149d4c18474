//! Records runs of `plant.c`, and compares runs.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use serde_json::Value;
use zetrace_tests::process::{self, Output};
use zetrace_tests::{Compile, Compiled, Loader, Outcome, Run, product};

pub const SAME: i32 = 0;
pub const DIFFERENT: i32 = 1;
pub const TROUBLE: i32 = 2;

pub fn program() -> &'static Path {
    static PROGRAM: LazyLock<Compiled> =
        LazyLock::new(|| Compile::new("diff/plant.c").link(Loader::NEWEST).program());
    &PROGRAM
}

/// Runs with another `jitter` are equal, but differ in all that must not count.
pub fn plant(jitter: u32) -> Run {
    let run = Run::on_software_driver(program(), Loader::NEWEST).traced();
    run.env("ZETRACE_EXPORT", "none").env("JITTER", jitter.to_string())
}

pub fn planted(change: &str, step: u32) -> Run {
    plant(1).args([change, &step.to_string()])
}

/// Writes a run's canonical text into its folder.
pub fn canonical(run: &Outcome, flags: &[&str]) -> PathBuf {
    let text =
        process::stdout(product::zetrace().args(["log", "--canonical"]).args(flags).arg(run.recording()));
    let path = run.folder().join("canonical.txt");
    fs::write(&path, text).unwrap();
    path
}

#[track_caller]
pub fn diff(status: i32, old: impl AsRef<OsStr>, new: impl AsRef<OsStr>, flags: &[&str]) -> Output {
    let output = process::output(product::zetrace().arg("diff").arg(old).arg(new).args(flags));
    assert_eq!(output.status.code(), Some(status), "{flags:?}\n{}{}", output.stdout, output.stderr);
    output
}

#[track_caller]
pub fn report(status: i32, old: impl AsRef<OsStr>, new: impl AsRef<OsStr>, flags: &[&str]) -> Value {
    serde_json::from_str(&diff(status, old, new, &[flags, &["--format", "json"]].concat()).stdout).unwrap()
}

/// Of the first process.
pub fn summaries(report: &Value) -> Vec<&str> {
    let changes = report["processes"][0]["changes"].as_array().unwrap();
    changes.iter().map(|change| change["summary"].as_str().unwrap()).collect()
}

pub fn noise_flags(runs: &[Outcome]) -> Vec<&str> {
    runs.iter().flat_map(|run| ["--noise", run.folder().to_str().unwrap()]).collect()
}
