//! Runs the programs of `scenarios/`, which check what they can see, and reads the driver's log.

use std::sync::LazyLock;

use serde_json::Value;
use zetrace_tests::{Compile, Compiled, Loader, Log, Outcome, Run, cache};

const LOG: &str = "driver.jsonl";

pub fn logged(run: Run) -> Run {
    run.env("ZE_SOFTWARE_DRIVER_LOG", LOG)
}

pub fn scenario_on(name: &str, loader: Loader) -> Run {
    static PROGRAM: LazyLock<Compiled> = LazyLock::new(|| {
        let source = |name| cache::test_file(format!("tests/software_driver/scenarios/{name}.cpp"));
        let parts = ["events", "faults", "lists", "tables", "work"].map(source);
        let compile = parts.into_iter().fold(Compile::new(source("main")), Compile::arg);
        // Lazy binding lets old loaders run the scenarios that need nothing new.
        let flags = ["-std=c++17", "-O0", "-Wno-missing-field-initializers", "-Wl,-z,lazy"];
        flags.into_iter().fold(compile, Compile::arg).link(Loader::NEWEST).program()
    });
    logged(Run::on_software_driver(&*PROGRAM, loader).arg(name))
}

pub fn scenario(name: &str) -> Run {
    scenario_on(name, Loader::NEWEST)
}

pub fn with_faults(name: &str, faults: &str) -> Run {
    scenario(name).env("ZE_SOFTWARE_DRIVER_FAULTS", faults)
}

/// The lines of the log whose field has this text.
pub fn lines(outcome: &Outcome, field: &str, text: &str) -> Vec<Value> {
    let mut lines = Log::parse(&outcome.read(LOG)).lines;
    lines.retain(|line| line[field] == text);
    lines
}

/// One field of each line.
pub fn column(lines: &[Value], field: &str) -> Value {
    lines.iter().map(|line| line[field].clone()).collect()
}

pub fn number(line: &Value, field: &str) -> u64 {
    line[field].as_u64().unwrap_or_else(|| panic!("no number {field} in {line}"))
}

/// The timestamps of these commands, as `print_ticks` prints them.
pub fn ticks(commands: &[Value]) -> String {
    commands.iter().map(|command| format!("{} {}\n", command["start_tick"], command["end_tick"])).collect()
}
