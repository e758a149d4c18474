//! However a process ends, its status is the untraced one and its recording is whole.

use std::os::unix::process::ExitStatusExt;
use std::time::Duration;

use zetrace_recording::read::Gap;
use zetrace_tests::{Log, Run, Running, perfetto, process, product};

use crate::numbered::{self, assert_all_recorded};
use crate::{assert_said_once, recorded, scenario, wait_until, with_faults};

fn ending(end: &str) -> Run {
    with_faults(scenario("ends"), "zeContextGetStatus=crash").env("END", end)
}

#[test]
fn every_ending_keeps_its_status_its_calls_its_open_calls_and_its_unfinished_commands() {
    let signals = [libc::SIGKILL, libc::SIGSEGV, libc::SIGTERM].map(|signal| signal.to_string());
    for end in signals.iter().map(String::as_str).chain(["abort", "_exit", "exec", "exit", "in-call"]) {
        let (plain, traced) = (ending(end).finish(), ending(end).through_zetrace_run(&[]).finish());
        let status = |status: std::process::ExitStatus| (status.code(), status.signal());
        assert_eq!(status(traced.status), status(plain.status), "{end}: {}", traced.stderr);
        assert_all_recorded(&traced);
        let found = numbered::read(&traced.recording());
        let open = &["zeContextGetStatus", "zeGraphDestroyExt"][usize::from(end != "in-call")..];
        assert_eq!(found.open, open, "{end}");
        assert_eq!(found.gaps, Vec::from_iter((end != "exit").then_some(Gap::NoExit)), "{end}");

        let trace = traced.trace();
        assert_eq!(trace.slices_named(open[0])[0]["args"]["result"], "unfinished", "{end}");
        assert_eq!(trace.slices_in("untimed").len(), 1, "{end}");
        assert_eq!(traced.stderr.contains("abruptly"), end != "exit", "{}", traced.stderr);
        if end == "in-call" {
            perfetto::assert_imports_whole(&trace);
        }
    }
}

pub fn send(running: &Running, signal: i32) {
    // SAFETY: `kill` takes no memory, and the child is not reaped yet.
    assert_eq!(unsafe { libc::kill(running.id().cast_signed(), signal) }, 0);
}

fn kill_at_random_moments(rounds: u64) {
    let (mut total, mut open) = (0, 0);
    for round in 0..rounds {
        let running = recorded(scenario("calls")).env("THREADS", "4").start();
        wait_until(|| !numbered::counted(running.folder()).is_empty());
        std::thread::sleep(Duration::from_micros(fastrand::Rng::with_seed(round).u64(..30_000)));
        send(&running, libc::SIGKILL);
        let outcome = running.finish();
        let (found, counted) = (numbered::read(&outcome.recording()), numbered::counted(outcome.folder()));
        // The kill can fall between a call's return and its counting.
        for caller in 0..4 {
            let [found, counted] = [&found.counts, &counted].map(|counts| *counts.get(&caller).unwrap_or(&0));
            assert!((counted..=counted + 1).contains(&found), "round {round}: {found} of {counted}");
            total += u64::from(counted);
        }
        assert_eq!(found.gaps, [Gap::NoExit], "round {round}");
        open += found.open.len();
    }
    println!("{rounds} kills: {total} completed calls, none missing; {open} open calls");
}

#[test]
fn a_kill_at_a_random_moment_loses_no_completed_call() {
    kill_at_random_moments(20);
}

#[test]
#[ignore = "long"]
fn a_thousand_kills_lose_no_completed_call() {
    kill_at_random_moments(1000);
}

#[test]
fn the_recording_of_a_running_process_has_every_call_so_far() {
    let running = recorded(scenario("calls")).env("THREADS", "2").start();
    wait_until(|| numbered::counted(running.folder()).len() == 2);
    let files = running.folder().read_dir().unwrap().map(|entry| entry.unwrap().path());
    let recording = files.filter(|path| path.extension().is_some_and(|it| it == "zetrace")).last().unwrap();
    let counted = numbered::counted(running.folder());
    let found = numbered::read(&recording);
    assert!(counted.iter().all(|(caller, count)| found.counts[caller] >= *count));
    assert_eq!(found.gaps, [Gap::NoExit]);
}

#[test]
fn the_commands_read_the_recording_of_a_process_that_hangs() {
    let running =
        with_faults(scenario("ends"), "zeContextGetStatus=hang").env("END", "in-call").traced().start();
    wait_until(|| numbered::counted(running.folder()).len() == 3);
    wait_until(|| !Log::of(running.folder()).calls_to("zeContextGetStatus").is_empty());
    let output = running.folder().join("now.json");
    let export =
        process::output(product::zetrace().arg("export").arg(running.folder()).arg("-o").arg(&output));
    assert!(export.status.success() && export.stderr.contains("still running"), "{export:?}");
    assert!(std::fs::read_to_string(output).unwrap().contains("zeContextGetStatus"));
}

#[test]
fn a_thread_that_still_calls_does_not_wait_behind_the_export_for_a_torn_down_driver() {
    let run = with_faults(scenario("exits_beside_a_caller"), "abort-after-teardown");
    let outcome = run.clone().traced().succeed();
    assert_said_once(&outcome, "threads are still running");
    wait_until(|| !outcome.traces().is_empty());
    assert!(outcome.read(&outcome.traces()[0]).ends_with("\"gaps\":[]}}\n"));
    assert_all_recorded(&outcome);

    let supervised = run.through_zetrace_run(&["--no-summary"]).succeed();
    assert_eq!(
        (supervised.traces().len(), supervised.stderr.lines().count()),
        (1, 1),
        "{}",
        supervised.stderr
    );
}

#[test]
fn the_programs_output_is_flushed_before_the_export() {
    assert_eq!(scenario("is_killed_during_the_export").traced().finish().read("own"), "buffered\n");
}

#[test]
fn a_process_whose_main_thread_ends_first_ends_with_its_last_thread() {
    scenario("main_ends_first").succeed();
    let outcome = scenario("main_ends_first").traced().succeed();
    assert_all_recorded(&outcome);
    assert_eq!(outcome.traces().len(), 1);
}

#[test]
fn calls_from_destructors_are_recorded_and_the_driver_is_left_alone_after_its_teardown() {
    let outcome = with_faults(scenario("calls_from_destructors"), "abort-after-teardown").traced().succeed();
    assert_all_recorded(&outcome);
    assert_eq!(outcome.trace().slices_named("zeKernelSetGroupSize").len(), 6);
}

#[test]
fn exit_from_a_signal_handler_keeps_its_status_and_writes_the_trace() {
    for name in ["exits_from_a_handler_inside_malloc"].into_iter().chain(["exits_from_a_handler"; 10]) {
        let outcome = scenario(name).traced().finish();
        assert_eq!(outcome.status.code(), Some(7), "{name}: {}\n{}", outcome.status, outcome.stderr);
        assert_eq!(outcome.trace().json["otherData"]["gaps"], serde_json::json!([]));
        assert!(numbered::read(&outcome.recording()).counts[&0] >= numbered::counted(outcome.folder())[&0]);
        assert_said_once(&outcome, "zetrace: ");
    }
}
