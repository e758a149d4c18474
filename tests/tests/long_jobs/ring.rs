//! The flight recorder.

use std::os::unix::process::ExitStatusExt;

use zetrace_tests::{Outcome, Run, perfetto};

use crate::scenario::{commands, export, launches, scenario, zetrace};

const RING_BYTES: u64 = 1 << 20;
/// The calls of one round of the program's loop, and how many rounds its threads make.
const CALLS: u64 = 58 * 12_000;

fn outrun() -> Run {
    scenario("outruns").traced().env("ZETRACE_RING", "1M").env("ZETRACE_EXPORT", "none")
}

#[track_caller]
fn assert_ends_whole(outcome: &Outcome) {
    let (log, trace) = (outcome.log(), export(&outcome.recording()));
    let bytes = outcome.recording().metadata().unwrap().len();
    assert!(bytes <= RING_BYTES, "{bytes}");
    assert_eq!(launches(&log), [2, 2, 2]);
    assert!(log.calls_to("zeModuleCreate").is_empty());
    let dropped = trace.slices_named("dropped by the ring")[0]["args"]["calls"].as_u64().unwrap();
    let others = dropped + log.calls().len() as u64 - CALLS;
    assert!(dropped > CALLS / 2 && others < 200, "{dropped} {others}");
    assert!(commands(&log, "churn").iter().all(|command| command["end_ns"].is_u64()));
    assert_eq!(commands(&log, "stuck").len(), 1);
    assert_eq!(trace.slices_in("untimed").len(), 1);
    assert_eq!(trace.slices_in("range")[0]["name"], "whole job");
    assert!(!trace.json["otherData"]["gaps"].to_string().contains("damaged"));
    perfetto::assert_imports_whole(&trace);
}

#[test]
fn a_ring_bounds_the_file_and_keeps_what_the_last_launches_and_a_hang_need() {
    assert_ends_whole(&outrun().succeed());
}

#[test]
fn a_ring_survives_sigkill() {
    let outcome = outrun().env("KILLED", "1").finish();
    assert_eq!(outcome.status.signal(), Some(libc::SIGKILL));
    assert_ends_whole(&outcome);
}

#[test]
fn a_ring_keeps_only_the_last_change_of_a_mutable_command() {
    let outcome = scenario("mutates").through_zetrace_run(&["--ring", "1M", "--export", "none"]).succeed();
    let log = outcome.log();
    assert!(outcome.recording().metadata().unwrap().len() <= RING_BYTES);
    assert!(log.calls_to("zeCommandListUpdateMutableCommandsExp").is_empty());
    assert_eq!(launches(&log), [0, 1, 0]);
}

#[test]
fn what_a_ring_a_pause_or_a_filter_leaves_out_makes_no_finding() {
    let kinds = |run: Run| {
        let outcome = run.succeed();
        let report = zetrace(&[&"check", &"--format", &"json", &outcome.recording()]).stdout;
        let findings: Vec<serde_json::Value> = serde_json::from_str(&report).unwrap();
        let mut kinds: Vec<_> = findings.iter().map(|finding| finding["kind"].to_string()).collect();
        kinds.sort();
        kinds
    };
    let paused = || scenario("resumes").traced();
    for (whole, parts) in [
        (outrun().env("ZETRACE_RING", "off"), vec![outrun()]),
        (
            scenario("plain").traced(),
            vec![paused().env("ZETRACE_PAUSED", "1"), paused().env("ZETRACE_INCLUDE", "listed")],
        ),
    ] {
        let known = kinds(whole);
        for found in parts.into_iter().map(kinds) {
            assert!(found.iter().all(|kind| known.contains(kind)), "{found:?} {known:?}");
        }
    }
}
