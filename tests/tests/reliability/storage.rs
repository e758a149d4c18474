//! Disks and folders that fail: the program runs on, one line says why, and what was written stays readable.

use std::sync::LazyLock;

use zetrace_recording::read::Gap;
use zetrace_tests::{Compile, Compiled, Outcome, Run, perfetto, process, product};

use crate::endings::send;
use crate::numbered::{self, assert_all_recorded};
use crate::{
    PROGRAM, assert_said_once, command, printed_numbers, recorded, scenario, script, source, wait_until,
};

const SMALL_DISK_BYTES: u64 = 4 << 20;
/// So many fit in the space that a recording starts with, however slowly its chunks are compressed.
const CALLS_IN_FIRST_SLOTS: u32 = 15_000;

/// Runs a scenario with a small file system of its own at `out`, and keeps the recording.
fn on_small_disk(name: &str) -> Outcome {
    let text = format!(
        "mkdir out && mount -t tmpfs -o size={SMALL_DISK_BYTES} none out && \"$0\" {name} && cp out/*.zetrace ."
    );
    let namespace = command("unshare").args(["--map-root-user", "--mount", "sh", "-c", &text]);
    namespace.arg(&*PROGRAM).traced().env("ZETRACE_OUTPUT", "out").succeed()
}

fn on_file_system(fault: &str, run: Run) -> Run {
    static LIBRARY: LazyLock<Compiled> = LazyLock::new(|| Compile::new(source("file_system.c")).library());
    run.env("LD_PRELOAD", &*LIBRARY).env("FILE_SYSTEM", fault)
}

/// The recording has its first calls, and it, its trace and one line on stderr say why it has no more.
#[track_caller]
fn assert_stopped(outcome: &Outcome, reason: &str) {
    assert_said_once(outcome, "recording stopped");
    let line = outcome.stderr.lines().next().unwrap();
    assert!(line.contains(reason), "{}", outcome.stderr);
    let found = numbered::read(&outcome.recording());
    assert!(found.counts[&0] >= CALLS_IN_FIRST_SLOTS, "{:?}", found.counts);
    std::assert_matches!(&found.gaps[..], [Gap::Stopped(why), ..] if why.contains(reason), "{:?}", found.gaps);
    let trace = outcome.folder().join("later.json");
    process::stdout(product::zetrace().arg("export").arg(outcome.recording()).arg("-o").arg(&trace));
    assert!(
        outcome
            .read(trace)
            .lines()
            .any(|line| line.contains("incomplete recording") && line.contains(reason))
    );
}

#[test]
fn a_nearly_full_disk_is_left_to_the_program() {
    let outcome = on_small_disk("writes_after_its_calls");
    assert!(printed_numbers(&outcome)[0] > SMALL_DISK_BYTES * 2 / 5, "{}", outcome.stdout);
    assert_stopped(&outcome, "nearly full");
}

#[test]
fn a_disk_that_the_program_fills_stops_the_recording_only() {
    assert_stopped(&on_small_disk("fills_the_disk"), "");
}

#[test]
fn a_file_size_limit_raises_no_signal() {
    let from_the_start = script("ulimit -f 4096 && exec \"$0\" calls").env("CALLS", "1000000");
    for run in [from_the_start, scenario("lowers_the_file_size_limit")] {
        assert_stopped(&run.traced().succeed(), "file size limit");
    }
}

#[test]
fn a_removed_folder_gets_one_line_and_stays_removed() {
    let outcome = scenario("removes_the_folder").traced().env("ZETRACE_OUTPUT", "out").succeed();
    assert_eq!(outcome.stderr, "zetrace: recording stopped: the file was removed; the program runs on\n");
    assert!(!outcome.folder().join("out").exists());
}

#[test]
fn a_slow_disk_loses_nothing_and_its_stalls_are_in_the_trace() {
    let outcome = on_file_system("slow", scenario("calls").env("CALLS", "300000")).traced().succeed();
    assert_all_recorded(&outcome);
    let stalls = "select count(*), (select count(*) from stats where value > 0 and severity != 'info') \
                  from slice where name = 'waiting for the disk' and dur > 0";
    let rows = perfetto::query(&outcome.traces()[0], stalls);
    assert!(rows[0][0].as_u64() > Some(0) && rows[0][1] == 0, "{rows:?}");
}

#[test]
fn a_file_system_that_cannot_map_or_allocate_gets_every_call() {
    for (fault, lines) in [("no-map", 2), ("no-allocate", 1)] {
        let calls = scenario("calls").env("THREADS", "12").env("CALLS", "20000");
        for run in [calls, scenario("ends").env("END", "exit")] {
            let outcome = recorded(on_file_system(fault, run)).finish();
            assert_all_recorded(&outcome);
            assert_eq!(numbered::read(&outcome.recording()).gaps, []);
            assert_eq!(outcome.stderr.lines().count(), lines, "{}", outcome.stderr);
        }
    }
}

#[test]
fn without_a_mapping_a_hung_process_still_has_its_open_call_saved() {
    let hanging = crate::with_faults(scenario("ends"), "zeContextGetStatus=hang").env("END", "in-call");
    let running = on_file_system("no-map", hanging).traced().start();
    wait_until(|| numbered::counted(running.folder()).len() == 3);
    wait_until(|| !zetrace_tests::Log::of(running.folder()).calls_to("zeContextGetStatus").is_empty());
    send(&running, libc::SIGKILL);
    let outcome = running.finish();
    assert_said_once(&outcome, "cannot be mapped");
    assert_eq!(numbered::read(&outcome.recording()).gaps, [Gap::NoExit, Gap::Unmapped]);
}

#[test]
fn links_planted_at_the_output_names_are_not_followed() {
    for extension in ["zetrace", "json"] {
        let plant = format!("ln -s victim \"main.$(uname -n).$$.{extension}\" && exec \"$0\" calls");
        let outcome = script(&plant).env("CALLS", "1").traced().succeed();
        assert!(outcome.stderr.ends_with(".2.json\n"), "{}", outcome.stderr);
        assert!(!outcome.folder().join("victim").exists());
    }
}

#[test]
fn a_bad_setting_or_an_unwritable_folder_gets_one_line_and_the_program_runs_on() {
    let run = scenario("many_calls").env("CALLS", "10").traced();
    for (name, value) in [("ZETRACE_EXPORT", "xml"), ("ZETRACE_DEVICE", "maybe"), ("ZETRACE_OUTPTU", "x")] {
        let outcome = run.clone().env(name, value).succeed();
        assert_said_once(&outcome, name);
        assert_eq!((outcome.stderr.lines().count(), outcome.traces().len()), (2, 1), "{}", outcome.stderr);
    }
    let read_only = "mkdir out && mount -t tmpfs -o ro none out && exec \"$0\" many_calls";
    let read_only =
        command("unshare").args(["--map-root-user", "--mount", "sh", "-c", read_only]).arg(&*PROGRAM);
    for (run, folder, cause) in [(run, "counts/out", "Not a directory"), (read_only, "out", "Read-only")] {
        let outcome = run.env("CALLS", "10").traced().env("ZETRACE_OUTPUT", folder).succeed();
        assert_eq!((outcome.stderr.lines().count(), numbered::counted(outcome.folder())[&0]), (1, 10));
        assert!(outcome.stderr.contains(folder) && outcome.stderr.contains(cause), "{}", outcome.stderr);
    }
}
