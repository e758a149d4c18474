//! Every command reads the recording of a killed process, and a damaged one.

use std::path::Path;

use zetrace_tests::{Outcome, process, product};

use crate::scenario;

const TROUBLE: i32 = 2;

/// Runs each command that reads a recording. None may crash.
fn read_with_every_command(recording: &Path) -> Vec<process::Output> {
    let commands: [&[&str]; _] = [
        &["log"],
        &["summary"],
        &["kernels"],
        &["check"],
        &["diff", recording.to_str().unwrap()],
        &["export", "-o", "out.json"],
        &["export", "-o", "out.pftrace"],
    ];
    let run = |words: &[&str]| {
        let mut command = product::zetrace();
        let output =
            process::output(command.current_dir(recording.parent().unwrap()).args(words).arg(recording));
        std::assert_matches!(output.status.code(), Some(0..=TROUBLE), "{words:?}: {}", output.stderr);
        output
    };
    commands.map(run).into()
}

fn says(output: &process::Output, text: &str) -> bool {
    output.stderr.contains(text) || output.stdout.contains(text)
}

fn killed() -> Outcome {
    scenario("ends").env("END", libc::SIGKILL.to_string()).traced().finish()
}

#[test]
fn every_command_reads_the_recording_of_a_killed_process_and_says_so() {
    for (index, output) in read_with_every_command(&killed().recording()).iter().enumerate() {
        assert!(says(output, "did not exit"), "{index}: {}", output.stderr);
    }
}

#[test]
fn every_command_says_what_a_cut_or_flipped_recording_lacks() {
    let outcome = scenario("many_calls").env("CALLS", "10000").traced().succeed();
    let (path, mut random) = (outcome.recording(), fastrand::Rng::with_seed(6));
    let whole = std::fs::read(&path).unwrap();
    for round in 0..8 {
        let (mut bytes, at) = (whole.clone(), random.usize(..whole.len()));
        match round % 2 {
            0 => bytes.truncate(at),
            _ => bytes[at] ^= 1 << random.u8(..8),
        }
        std::fs::write(&path, bytes).unwrap();
        for (index, output) in read_with_every_command(&path).iter().enumerate() {
            assert!(
                says(output, "damaged") || says(output, "did not exit"),
                "{index}, byte {at}: {}",
                output.stderr
            );
        }
    }
}
