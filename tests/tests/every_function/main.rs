//! Every function goes through a real loader to an echo driver, once failing and once succeeding, with a
//! distinct value in each argument, pointee, element and field.

mod cases;
mod values;

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::process::Command;

use ddi_tables::{SCHEMA, TABLES};
use serde_json::Value;
use zetrace_tests::{Compile, Loader, Run, process};

use crate::values::HANDLE_MARK;

/// Compares calls with the log's, and holds the log to one name for each handle.
#[derive(Default)]
struct Comparison {
    names: HashMap<String, String>,
    handles: HashMap<String, String>,
    differences: Vec<String>,
}

impl Comparison {
    /// Fields that `expected` lacks are those that the driver never wrote.
    fn compare(&mut self, path: &str, expected: &Value, logged: &Value) {
        let same = match (expected, logged) {
            (Value::Object(fields), Value::Object(_)) => {
                for (name, field) in fields {
                    self.compare(&format!("{path}.{name}"), field, &logged[name]);
                }
                true
            }
            (Value::Array(elements), Value::Array(found)) if elements.len() == found.len() => {
                for (index, (element, found)) in elements.iter().zip(found).enumerate() {
                    self.compare(&format!("{path}[{index}]"), element, found);
                }
                true
            }
            (Value::String(handle), Value::String(name))
                if let Some((stem, _)) = handle.split_once(HANDLE_MARK) =>
            {
                name.strip_prefix(stem).is_some_and(|ordinal| ordinal.parse::<u32>().is_ok())
                    && self.names.entry(handle.clone()).or_insert(name.clone()) == name
                    && self.handles.entry(name.clone()).or_insert(handle.clone()) == handle
            }
            _ => expected == logged,
        };
        if !same {
            self.differences.push(format!("{path}: expected {expected}, logged {logged}"));
        }
    }
}

#[test]
fn the_driver_the_caller_and_the_log_agree_on_every_call() {
    let echo = cases::generate();
    let folder = tempfile::tempdir().unwrap();
    let source = folder.path().join("echo.cpp");
    fs::write(&source, &echo.source).unwrap();
    let flags = ["-std=c++20", "-O0", "-g0", "-Wno-unused-parameter", "-Wno-deprecated-declarations"];
    let driver = flags.iter().fold(Compile::new(source), Compile::arg).library();
    let program = Compile::new("echo/main.cpp").program();

    // The program fails if the driver or the caller finds a value that the other did not write.
    let run = Run::new(&program).loader(Loader::NEWEST).env("ZE_ENABLE_ALT_DRIVERS", &driver);
    run.succeed();
    let log = run.traced().env("ZETRACE_DEVICE", "0").succeed().log();

    let calls = log.calls();
    let (start, calls) = calls.split_at(calls.len().saturating_sub(echo.calls.len()));
    let functions = |calls: &[&Value]| calls.iter().map(|call| call["function"].clone()).collect::<Vec<_>>();
    assert_eq!(functions(calls), functions(&echo.calls.iter().collect::<Vec<_>>()));
    let mut comparison = Comparison::default();
    for (expected, logged) in echo.calls.iter().zip(calls) {
        comparison.compare(&format!("{} -> {}", expected["function"], expected["result"]), expected, logged);
    }
    for expected in cases::starting_calls() {
        let logged = start.iter().rfind(|call| call["function"] == expected["function"]);
        comparison.compare(&expected["function"].to_string(), &expected, logged.unwrap_or(&&Value::Null));
    }
    assert!(comparison.differences.is_empty(), "{}", comparison.differences.join("\n"));
}

#[test]
fn the_tables_hold_exactly_the_functions_that_the_newest_loader_exports() {
    let symbols =
        process::stdout(Command::new("nm").args(["-Dj", "--defined-only"]).arg(Loader::NEWEST.library()));
    let is_api =
        |name: &&str| name.starts_with("ze") && !name.starts_with("zel") && !name.starts_with("zeLoader");
    let exported: BTreeSet<_> = symbols.lines().filter(is_api).collect();
    let slots = TABLES.iter().flat_map(|table| table.slots);
    let functions = slots.map(|slot| SCHEMA.functions[slot.function.index()].name);
    let known: BTreeSet<_> =
        functions.chain(TABLES.iter().map(|table| table.getter.to_str().unwrap())).collect();
    assert_eq!(exported.symmetric_difference(&known).collect::<Vec<_>>(), [&""; 0]);
}
