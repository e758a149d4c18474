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

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    /// Judges one thread's slices, each a start and a duration, and one flow between two times.
    fn judge(slices: [(u32, u32); 2], (from, to): (u32, u32)) {
        let mut events = Vec::from(slices.map(|(ts, dur)| json!({"ph": "X", "ts": ts, "dur": dur})));
        events.push(json!({"ph": "s", "ts": from, "id": 1}));
        events.push(json!({"ph": "f", "ts": to, "id": 1, "bp": "e"}));
        for event in &mut events {
            for (key, value) in
                [("pid", json!(1)), ("tid", json!(1)), ("name", json!("n")), ("cat", json!("c"))]
            {
                event[key] = value;
            }
        }
        let file = tempfile::NamedTempFile::new().unwrap();
        serde_json::to_writer(&file, &json!({"traceEvents": events})).unwrap();
        assert_imports_whole(&ChromeTrace::read(&file));
    }

    #[test]
    fn a_sound_trace_passes() {
        judge([(0, 10), (20, 10)], (5, 25));
    }

    #[test]
    #[should_panic(expected = "slice")]
    fn a_slice_lost_to_an_overlap_is_noticed() {
        judge([(0, 10), (5, 10)], (1, 2));
    }

    #[test]
    #[should_panic(expected = "flow")]
    fn a_flow_lost_by_pointing_backwards_is_noticed() {
        judge([(0, 10), (20, 10)], (25, 5));
    }
}
