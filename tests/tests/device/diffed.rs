//! `zetrace diff` on the programs that replay, clone, mutate and capture.

use zetrace_tests::{Outcome, process, product};

use crate::scenario::scenario;

fn record(name: &str) -> Outcome {
    scenario(name).traced().succeed()
}

#[track_caller]
fn diff(status: i32, old: &Outcome, new: &Outcome) -> String {
    let output = process::output(product::zetrace().arg("diff").args([old.recording(), new.recording()]));
    assert_eq!(output.status.code(), Some(status), "{}{}", output.stdout, output.stderr);
    output.stdout
}

#[test]
fn two_runs_with_replays_clones_mutations_or_graphs_are_the_same() {
    for name in ["replayed_then_reset", "replayed_back_to_back", "cloned", "appended", "mutated", "graphs"] {
        assert!(diff(0, &record(name), &record(name)).starts_with("same"), "{name}");
    }
}

#[test]
fn added_replays_are_found_and_their_launches_counted() {
    let report = diff(1, &record("appended"), &record("appended_back_to_back"));
    let launches = report.lines().find(|line| line.starts_with("launches")).unwrap_or_default();
    assert_eq!(
        launches.split_whitespace().collect::<Vec<_>>(),
        ["launches", "18", "54", "(+36)"],
        "{report}"
    );
    assert!(report.contains("AppendCommandLists"), "{report}");
}
