//! The layer never harms the program, and never loses the trace. `docs/reliability.md` has the guarantees.
//!
//! Tests that are marked `ignore` are the long versions of others.

mod bad_calls;
mod commands;
mod endings;
mod life;
mod numbered;
mod storage;

use std::sync::LazyLock;
use std::time::{Duration, Instant};

use zetrace_tests::{Compile, Compiled, Loader, Outcome, Run, cache, process};

/// The driver answers these with success, at once and without a lock.
const INSTANT_CALLS: &str = "zeKernelSetGroupSize=0,zeFenceReset=0,zeCommandQueueSynchronize=0";

static PROGRAM: LazyLock<Compiled> = LazyLock::new(|| {
    let fixture = cache::test_file("tests/software_driver/scenarios");
    let parts =
        ["bad_calls", "endings", "life", "signals", "storage"].map(|name| source(&format!("{name}.cpp")));
    let compile = parts.into_iter().fold(Compile::new(fixture.join("main.cpp")), Compile::arg);
    let flags =
        ["-std=c++17", "-O0", "-g0", "-Wno-missing-field-initializers", "-rdynamic", "-Wl,-z,now", "-I"];
    flags.into_iter().fold(compile, Compile::arg).arg(fixture).link(Loader::NEWEST).program()
});

fn source(name: &str) -> std::path::PathBuf {
    cache::test_file("tests/reliability/scenarios").join(name)
}

fn scenario(name: &str) -> Run {
    command(&*PROGRAM).arg(name)
}

fn command(program: impl AsRef<std::ffi::OsStr>) -> Run {
    with_faults(Run::on_software_driver(program, Loader::NEWEST), "")
}

/// A shell script in which `$0` is the program of the scenarios.
fn script(text: &str) -> Run {
    command("sh").args(["-c", text]).arg(&*PROGRAM)
}

fn with_faults(run: Run, faults: &str) -> Run {
    run.env("ZE_SOFTWARE_DRIVER_FAULTS", format!("{INSTANT_CALLS},{faults}").trim_end_matches(','))
}

/// Traced, with no export at exit.
fn recorded(run: Run) -> Run {
    run.traced().env("ZETRACE_EXPORT", "none")
}

#[track_caller]
fn wait_until(holds: impl Fn() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < process::TIME_LIMIT, "it never happened");
        std::thread::sleep(Duration::from_millis(1));
    }
}

/// The numbers that the program printed, one a line.
fn printed_numbers(outcome: &Outcome) -> Vec<u64> {
    outcome.stdout.lines().map(|line| line.parse().expect("a number")).collect()
}

#[track_caller]
fn assert_said_once(outcome: &Outcome, text: &str) {
    assert_eq!(outcome.stderr.lines().filter(|line| line.contains(text)).count(), 1, "{}", outcome.stderr);
}
