//! `zetrace ctl`.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use zetrace_tests::{Log, Run, Running, process};

use crate::scenario::{launches, scenario, zetrace};

fn ctl(running: &Running, action: &str) -> process::Output {
    zetrace(&[&"ctl", &running.id().to_string(), &action])
}

/// Runs `meanwhile` while the program waits at its meeting point of this number.
fn meet<T>(running: &Running, number: usize, meanwhile: impl FnOnce() -> T) -> T {
    let began = Instant::now();
    while !running.folder().join(format!("at{number}")).exists() {
        assert!(began.elapsed() < process::TIME_LIMIT, "the program did not get to {number}");
        std::thread::sleep(Duration::from_millis(2));
    }
    let result = meanwhile();
    fs::write(running.folder().join(format!("go{number}")), "").unwrap();
    result
}

#[test]
fn a_process_is_resumed_paused_and_copied_through_the_command_that_started_it() {
    let running = scenario("controlled").through_zetrace_run(&["--paused"]).start();
    let snapshot = || Log::of(ctl(&running, "snapshot").stdout.trim_end());
    meet(&running, 0, || assert_eq!(snapshot().lines.len(), 0));
    meet(&running, 1, || ctl(&running, "resume").assert_success());
    meet(&running, 2, || ctl(&running, "pause").assert_success());
    meet(&running, 3, || assert_eq!(launches(&snapshot()), [2, 2, 2]));
    let outcome = running.finish();
    outcome.assert_success();
    assert_eq!(outcome.recordings().len(), 3);
    assert_eq!(outcome.trace().slices_in("kernel").len(), 6);
}

#[test]
fn snapshots_of_a_turning_ring_are_undamaged() {
    let running = scenario("churns_until_told").traced().env("ZETRACE_RING", "1M").start();
    let copies = meet(&running, 0, || [(); 4].map(|()| ctl(&running, "snapshot")));
    let _outcome = running.finish();
    for copy in copies {
        copy.assert_success();
        let log = zetrace(&[&"log", &copy.stdout.trim_end()]);
        assert!(log.stderr.contains("ring dropped") && !log.stderr.contains("damaged"), "{}", log.stderr);
        assert!(log.stdout.contains("kernel \"churn\""));
        let check = zetrace(&[&"check", &copy.stdout.trim_end()]);
        assert!(
            !check.stdout.contains("had not returned") && !check.stderr.contains("the recording the"),
            "{check:?}"
        );
    }
}

#[test]
fn only_the_owner_can_write_the_recording_that_carries_the_requests() {
    let script = r#"umask 0 && exec python3 -c "import ctypes; ctypes.CDLL(None).zetrace_mark(0, b'x')""#;
    let outcome = Run::new("sh").args(["-c", script]).traced().succeed();
    assert_eq!(outcome.recording().metadata().unwrap().mode() & 0o022, 0);
}

#[test]
fn a_process_that_does_not_record_or_exist_is_named() {
    let idle = Run::new("sleep").arg("infinity").start();
    let refusals = [ctl(&idle, "pause"), zetrace(&[&"ctl", &u32::MAX.to_string(), &"pause"])];
    for (refusal, why) in refusals.iter().zip(["is recording", "there is no process"]) {
        assert!(refusal.status.code() == Some(2) && refusal.stderr.contains(why), "{refusal:?}");
    }
}

#[test]
fn the_process_of_another_user_is_refused() {
    const NOBODY: u32 = 65534;
    // Only root can start one, and for anyone else the first process is one.
    let mut started = Command::new("cat").current_dir("/").stdin(Stdio::piped()).uid(NOBODY).spawn().ok();
    let pid = started.as_ref().map_or(1, |child| child.id()).to_string();
    for action in ["pause", "resume", "snapshot"] {
        let refusal = zetrace(&[&"ctl", &pid, &action]);
        assert!(refusal.status.code() == Some(2) && refusal.stderr.contains("another user"), "{refusal:?}");
    }
    started.iter_mut().for_each(|child| _ = child.wait());
}
