//! Forks, signal handlers, callbacks, threads and memory.

use zetrace_recording::read::Gap;
use zetrace_tests::{Outcome, Run, perfetto};

use crate::numbered::{self, Counts, assert_all_recorded};
use crate::{PROGRAM, command, printed_numbers, recorded, scenario, source, with_faults};

const KIB_PER_MIB: u64 = 1024;

#[track_caller]
fn assert_whole(run: Run) -> Outcome {
    let outcome = recorded(run).succeed();
    assert_all_recorded(&outcome);
    outcome
}

#[test]
fn children_forked_beside_a_calling_thread_have_their_own_recordings() {
    assert_eq!(assert_whole(scenario("forks_beside_a_caller")).recordings().len(), 13);
}

#[test]
fn a_child_forked_inside_a_callback_returns_from_the_call_and_goes_on_recording() {
    assert_eq!(assert_whole(scenario("forks_inside_a_callback")).recordings().len(), 13);
}

#[test]
fn a_child_forked_by_a_signal_handler_never_writes_in_its_parents_recording() {
    let running = recorded(scenario("forks_from_handlers")).start();
    let name = format!(".{}.zetrace", running.id());
    let outcome = running.finish();
    outcome.assert_success();
    let parent = outcome.recordings().into_iter().find(|path| path.to_string_lossy().ends_with(&name));
    let found = numbered::read(&parent.unwrap());
    assert_eq!((found.counts, found.gaps), (Counts::from([(0, 20)]), vec![Gap::NoExit]));
}

#[test]
fn each_python_worker_has_its_own_trace() {
    for method in ["fork", "spawn", "forkserver"] {
        let outcome =
            command("python3").arg(source("pool.py")).arg(method).through_zetrace_run(&[]).succeed();
        let mut found: Vec<_> =
            outcome.recordings().iter().flat_map(|path| numbered::read(path).counts).collect();
        found.sort_unstable();
        assert_eq!((found, outcome.traces().len()), (vec![(1, 1), (2, 2), (3, 3), (4, 8)], 4), "{method}");
    }
}

#[test]
fn workers_with_ipc_events_that_their_launcher_kills_have_one_trace_each() {
    let outcome = scenario("launcher").through_zetrace_run(&[]).succeed();
    assert_all_recorded(&outcome);
    let has_launch = |trace: &&_| outcome.read(trace).contains("\"executed\":1,");
    assert_eq!((outcome.traces().len(), outcome.traces().iter().filter(has_launch).count()), (4, 3));
}

#[test]
fn calls_from_the_drivers_callbacks_are_recorded() {
    assert_whole(scenario("calls_from_callbacks"));
}

#[test]
fn calls_from_a_handler_that_interrupts_the_layer_are_recorded() {
    let outcome = scenario("calls_from_handlers").traced().succeed();
    assert_all_recorded(&outcome);
    perfetto::assert_imports_whole(&outcome.trace());
}

#[test]
fn a_threads_first_calls_from_a_handler_do_not_allocate() {
    let run = with_faults(scenario("first_calls_from_handlers"), "zeDeviceGetProperties=0");
    run.succeed();
    assert_whole(run);
}

#[test]
fn a_program_that_closes_all_descriptors_and_moves_keeps_its_files_and_gets_its_trace() {
    let outcome = scenario("closes_everything_and_moves").traced().succeed();
    assert_all_recorded(&outcome);
    assert_eq!((outcome.read("own").as_str(), outcome.traces().len()), ("", 1));
}

#[test]
fn the_smallest_stack_is_enough_to_start_record_and_exit() {
    let run = with_faults(scenario("smallest_stack"), "zeDeviceGetProperties=0");
    run.succeed();
    let outcome = run.traced().succeed();
    assert_all_recorded(&outcome);
    assert_eq!(outcome.traces().len(), 1);
}

/// The peak memory in KiB that tracing adds, and the size of the recording in bytes.
fn cost(run: Run) -> (u64, u64) {
    let (plain, traced) = (run.succeed(), assert_whole(run));
    let added = printed_numbers(&traced)[0].saturating_sub(printed_numbers(&plain)[0]);
    let bytes = traced.recording().metadata().unwrap().len();
    println!("{added} KiB of added memory, and a recording of {bytes} bytes");
    (added, bytes)
}

#[test]
fn ten_thousand_short_threads_leave_little_memory_and_a_small_file() {
    let (memory, file) = cost(scenario("short_threads").env("THREADS", "10000"));
    assert!(memory < 16 * KIB_PER_MIB && file < 2 << 20);
}

#[test]
fn a_live_thread_takes_little_more_than_its_slot() {
    let (memory, _) = cost(scenario("live_threads").env("THREADS", "512").env("CALLS", "4000"));
    assert!(memory < 56 * KIB_PER_MIB);
}

fn assert_flat_memory(calls: u64) {
    let outcome = assert_whole(scenario("many_calls").env("CALLS", calls.to_string()));
    let (peaks, bytes) = (printed_numbers(&outcome), outcome.recording().metadata().unwrap().len());
    println!("peak KiB after a tenth of {calls} calls, and after all: {peaks:?}; {bytes} bytes recorded");
    // Up to 6 MiB of chunks can wait for the disk.
    assert!(peaks[1] - peaks[0] < 8 * KIB_PER_MIB);
}

#[test]
fn memory_stays_flat() {
    assert_flat_memory(2_000_000);
}

#[test]
#[ignore = "long"]
fn memory_stays_flat_over_a_hundred_million_calls() {
    assert_flat_memory(100_000_000);
}

#[test]
fn valgrind_finds_no_error_and_no_growing_leak_in_the_layer() {
    let options = ["--quiet", "--error-exitcode=99", "--leak-check=full", "--show-leak-kinds=definite"];
    let valgrind = command("valgrind").args(options).arg("--errors-for-leak-kinds=definite");
    let valgrind = valgrind.arg(&*PROGRAM);
    for name in ["worker", "calls_from_callbacks", "calls_from_destructors"] {
        let outcome = valgrind.clone().arg(name).traced().succeed();
        assert_all_recorded(&outcome);
        assert_eq!(outcome.traces().len(), 1, "{}", outcome.stderr);
    }
}
