//! Misuse, bad settings and the scripted faults.

use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::thread;
use std::time::Instant;

use serde_json::json;
use zetrace_tests::process::TIME_LIMIT;

use crate::scenario::{column, lines, number, scenario, ticks, with_faults};

#[test]
fn each_misuse_is_refused_and_logged() {
    let misuses = lines(&scenario("misuse").succeed(), "type", "misuse");
    let expected = json!([
        "zeEventHostReset",
        "zeEventDestroy",
        "zeCommandListReset",
        "zeMemFree",
        "zeEventPoolDestroy",
        "zeContextDestroy",
        "zeEventQueryStatus",
        "zeCommandQueueExecuteCommandLists",
    ]);
    assert_eq!(column(&misuses, "function"), expected);
}

#[test]
fn a_lenient_driver_logs_a_misuse_and_goes_ahead() {
    let misuses = lines(&with_faults("destroy_pending", "lenient").succeed(), "type", "misuse");
    assert_eq!(column(&misuses, "function"), json!(["zeEventDestroy"]));
}

#[test]
fn a_bad_setting_is_named_and_fails_initialisation() {
    for (name, value) in [("BITS", "65"), ("FAULTS", "zeInit=explode"), ("LOG", "missing/log")] {
        let variable = format!("ZE_SOFTWARE_DRIVER_{name}");
        let outcome = scenario("three_calls").env(&variable, value).finish();
        assert!(outcome.stderr.starts_with(&format!("software driver: {variable}: ")), "{}", outcome.stderr);
        assert!(outcome.stderr.contains("zeInit(0)"), "{}", outcome.stderr);
    }
}

#[test]
fn a_scripted_result_comes_once_and_a_lost_device_stays_lost() {
    let results = |faults| with_faults("three_calls", faults).succeed().stdout.clone();
    assert_eq!(results("zeContextGetStatus#2=ZE_RESULT_NOT_READY"), "0 1 0 ");
    assert_eq!(results("zeContextGetStatus=0x78000003"), "78000003 78000003 78000003 ");
    assert_eq!(results("zeContextGetStatus#2=lose-device"), "0 70000001 70000001 ");
}

#[test]
fn a_delayed_call_is_followed_by_one_that_crashes_and_both_are_logged() {
    let outcome =
        with_faults("three_calls", "zeContextGetStatus#1=delay:2ms,zeContextGetStatus#2=crash").finish();
    assert_eq!(outcome.status.signal(), Some(libc::SIGSEGV));
    let calls = lines(&outcome, "function", "zeContextGetStatus");
    assert_eq!(column(&calls, "result"), json!([0, null]));
    assert!(number(&calls[0], "end_ns") - number(&calls[0], "start_ns") > 1_000_000);
}

#[test]
fn a_call_that_hangs_is_logged_first() {
    let running = with_faults("three_calls", "zeContextGetStatus=hang").start();
    let (log, began) = (running.folder().join("driver.jsonl"), Instant::now());
    while !fs::read_to_string(&log).is_ok_and(|text| text.contains(r#""result":null"#)) {
        assert!(began.elapsed() < TIME_LIMIT, "the call is not in the log");
        thread::yield_now();
    }
}

#[test]
fn false_timestamps_reach_the_program_and_not_the_log() {
    let outcome = with_faults("timestamps", "zero-timestamps#1,reversed-timestamps#2").succeed();
    let kernels = lines(&outcome, "kind", "kernel");
    assert_eq!(outcome.stdout, format!("0 0\n{} {}\n", kernels[1]["end_tick"], kernels[1]["start_tick"]));
    assert_eq!(column(&kernels, "falsified"), json!([true, true]));
}

#[test]
fn old_timestamps_outlive_a_reset() {
    let outcome = with_faults("stale", "stale-timestamps").succeed();
    assert_eq!(outcome.stdout, ticks(&lines(&outcome, "kind", "kernel")).repeat(2));
}

#[test]
fn work_finishes_inside_the_append_unless_it_waits() {
    let kernels = lines(&with_faults("finished_at_once", "finish-in-append").succeed(), "kind", "kernel");
    assert_eq!(column(&kernels, "kernel"), json!(["k"]));
}

#[test]
fn an_ipc_pool_with_timestamps_is_refused() {
    let calls = lines(&with_faults("ipc", "no-ipc-timestamps").finish(), "function", "zeEventPoolCreate");
    assert_eq!(calls[0]["result"], level_zero_sys::ZE_RESULT_ERROR_UNSUPPORTED_FEATURE);
}

#[test]
fn profile_tokens_go_bad() {
    let outcome = with_faults("profile", "bad-token-size#1,bad-token-type#2,bad-token-count#2").succeed();
    assert_eq!(outcome.stdout, "0 0 2 1 2 3 4 ffffffff 14 ffffffff 5 6 ");
}

#[test]
fn handles_repeat_only_when_asked_to() {
    with_faults("same_handle", "reuse-handles").succeed();
    assert!(scenario("same_handle").finish().stderr.contains("event_in(pool) == event"));
}

#[test]
fn a_call_after_teardown_aborts_only_when_asked_to() {
    scenario("late_call").succeed();
    assert_eq!(
        with_faults("late_call", "abort-after-teardown").finish().status.signal(),
        Some(libc::SIGABRT)
    );
}
