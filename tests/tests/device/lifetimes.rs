//! When commands are collected: in a long program, in one that never waits, and in one that is killed.

use std::os::unix::process::ExitStatusExt;

use zetrace_tests::{Device, Run, process, product};

use crate::scenario::{on_rig, scenario};
use crate::timeline::{commands_of, number};
use crate::truth::{assert_exact, driver_log, trace_on_software_driver};

const WAYS_TO_SEE_COMPLETION: [&str; 17] = [
    "event",
    "event_query",
    "counter",
    "timestamp_query",
    "barrier",
    "barrier_in_a_replay",
    "signal",
    "other_list",
    "counter_on_other_list",
    "list",
    "synchronous_list",
    "device",
    "queue",
    "queue_event",
    "fence",
    "fence_query",
    "synchronous_queue",
];

#[track_caller]
fn assert_recorded_when_seen(run: &Run, ways: &[&str]) {
    let loses_a_launch = |way: &&str| {
        let outcome = run.clone().env("WAY", way).traced().finish();
        assert_eq!(outcome.status.signal(), Some(libc::SIGKILL), "{way}: {}", outcome.stderr);
        let commands = commands_of(&outcome.log(), 0);
        commands.iter().filter(|command| command.name == "alpha" && command.span.is_ok()).count().to_string()
            != outcome.stdout
    };
    assert_eq!(ways.iter().copied().filter(loses_a_launch).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn a_command_is_recorded_when_the_call_that_showed_its_end_returns() {
    assert_recorded_when_seen(&scenario("killed"), &WAYS_TO_SEE_COMPLETION);
    assert_recorded_when_seen(&scenario("killed"), &["fence_before_a_replay"]);
}

#[test]
fn a_command_is_recorded_when_intels_driver_has_shown_its_end() {
    assert_recorded_when_seen(&on_rig("killed", Device::Bmg), &WAYS_TO_SEE_COMPLETION);
}

#[test]
fn a_program_that_never_waits_has_its_commands_collected() {
    assert_eq!(assert_exact(&scenario("never_waits")).count_named("alpha"), 10);
}

/// Intel's in-order lists wait on the event of each command, and would wait for ever if it were reset first.
#[test]
fn a_lent_event_is_not_reset_until_its_in_order_list_is_seen_to_go_on() {
    let outcome = scenario("never_waits").env("ZE_SOFTWARE_DRIVER_LOG_CALLS", "1").traced().succeed();
    let commands = driver_log(&outcome, "command");
    let calls = driver_log(&outcome, "call");
    let is_reset = |command: &serde_json::Value| {
        let later = calls.iter().filter(|call| number(&call["start_ns"]) > number(&command["submit_ns"]));
        later
            .take_while(|call| call["function"] != "zeCommandListHostSynchronize")
            .any(|call| call["function"] == "zeEventHostReset" && call["args"][0] == command["signal"])
    };
    assert_eq!([&commands[0], &commands[commands.len() - 1]].map(is_reset), [true, false]);
}

#[test]
fn exit_does_not_wait_for_a_command_that_is_held_back() {
    let (_outcome, timeline) = trace_on_software_driver(&scenario("left_unfinished"));
    assert_eq!(timeline.untimed(), ["it was not seen to finish before the recording ended"]);
}

#[test]
fn a_million_launches_keep_memory_and_lent_events_flat() {
    /// The driver lets the host get 1,024 commands ahead.
    const MAX_LENT_EVENTS: u64 = 2048;
    const MAX_GROWTH_KIB: i64 = 2048;
    /// One for each launch, and few that find it unfinished: Intel's driver yields the core at each of those.
    const MAX_QUERIES: u64 = 1_010_000;

    let run = scenario("million").env("ZE_SOFTWARE_DRIVER_LOG", "").env("ZETRACE_EXPORT", "none");
    let outcome = run.traced().succeed();
    let growth_kib: i64 = outcome.stdout.trim().parse().unwrap();
    assert!(growth_kib < MAX_GROWTH_KIB, "{growth_kib} KiB");

    // The trace is hundreds of megabytes, and the totals are at its end.
    let mut export = product::clean_command("sh");
    export
        .args(["-c", r#""$0" export "$1" -o all.json && tail -c 10000 all.json"#])
        .current_dir(outcome.folder());
    let tail = process::stdout(export.arg(product::zetrace_path()).arg(outcome.recording()));
    let (_, about) = tail.split_once(r#""otherData":"#).expect("the trace ends with otherData");
    let about: serde_json::Value =
        serde_json::Deserializer::from_str(about).into_iter().next().unwrap().unwrap();
    assert_eq!(about["commands"]["timed"], 1_000_000, "{about}");
    assert!(about["added_calls"]["zeEventCreate"].as_u64().unwrap() <= MAX_LENT_EVENTS, "{about}");
    assert!(about["added_calls"]["zeEventQueryStatus"].as_u64().unwrap() < MAX_QUERIES, "{about}");
}

#[test]
fn a_list_with_more_commands_than_immediate_ones_are_lent_events_is_timed_whole() {
    let outcome = scenario("list_beyond_the_immediate_limit")
        .env("ZE_SOFTWARE_DRIVER_LOG", "")
        .env("ZETRACE_EXPORT", "none");
    let outcome = outcome.traced().succeed();
    let summary = process::stdout(product::zetrace().arg("summary").arg(outcome.recording()));
    assert!(summary.contains("40,001 commands executed: 40,001 timed"), "{summary}");
}

#[test]
fn a_huge_trace_is_given_up_at_exit_and_the_line_says_how_to_export() {
    let outcome = scenario("huge_trace").env("ZE_SOFTWARE_DRIVER_LOG", "").traced().succeed();
    assert!(outcome.stderr.contains("over 2 GiB; for the trace, run: zetrace export"), "{}", outcome.stderr);
    assert_eq!(outcome.files(), outcome.recordings());
}
