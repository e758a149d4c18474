//! Perfetto's own trace processor, as the judge of what a trace holds.

use crate::{ChromeTrace, cache, process};
use serde_json::Value;
use std::path::Path;
use std::process::Command;

/// The rows of one query.
pub type Rows = Vec<Vec<Value>>;

const ERROR_COUNTERS: &str = "select name, value from stats where value > 0 and severity != 'info'";

/// Loads a trace of any format and runs one query.
#[track_caller]
pub fn query(trace: impl AsRef<Path>, sql: &str) -> Rows {
    let [rows] = queries(trace, [sql]);
    rows
}

/// Loads a trace once, which takes a second or more, and runs several queries.
#[track_caller]
pub fn queries<const N: usize>(trace: impl AsRef<Path>, sql: [&str; N]) -> [Rows; N] {
    let mut command = Command::new(cache::file("perfetto/bin/python"));
    command.arg(cache::test_file("perfetto/query.py")).arg(trace.as_ref()).args(sql);
    let results: Vec<Rows> = process::stdout(&mut command)
        .lines()
        .map(|line| serde_json::from_str(line).expect("query.py prints rows"))
        .collect();
    results.try_into().expect("one result for each query")
}

/// Asserts that Perfetto sets no error counter and has exactly the slices and flows written.
/// The counts matter because Perfetto drops some events without setting a counter.
#[track_caller]
pub fn assert_imports_whole(trace: &ChromeTrace) {
    let [errors, slices, flows] =
        queries(&trace.path, [ERROR_COUNTERS, "select count(*) from slice", "select count(*) from flow"]);
    let path = trace.path.display();
    assert!(errors.is_empty(), "Perfetto sets error counters for {path}: {errors:?}");
    assert_eq!(slices[0][0], trace.slices().len(), "slices imported and written in {path}");
    assert_eq!(flows[0][0], trace.flow_count(), "flows imported and written in {path}");
}
