//! `zetrace ctl`: pauses, resumes or copies the recording of a running process, found among its open files.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use zetrace_recording::{Control, EXTENSION};
use zetrace_timeline::printable;

/// A process that takes longer to answer is stopped.
const PATIENCE: Duration = Duration::from_secs(10);
/// The columns of `/proc/PID/maps`.
const OFFSET_COLUMN: usize = 2;
const PATH_COLUMN: usize = 5;

#[derive(clap::Args)]
pub struct Args {
    /// A traced process, or one that started some, such as `zetrace run` or a launcher
    pid: u32,
    #[arg(ignore_case = true)]
    action: Action,
    /// Where to write the snapshot [default: beside the recording]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Action {
    /// Stop showing calls and commands
    Pause,
    /// Show them again
    Resume,
    /// Copy what has been recorded so far, and print the copy's path
    Snapshot,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let Args { pid, action, output } = args;
    let folder =
        fs::metadata(format!("/proc/{pid}")).with_context(|| format!("there is no process {pid}"))?;
    ensure!(folder.uid() == nix::unistd::geteuid().as_raw(), "process {pid} belongs to another user");
    let found = match recording_of(pid).with_context(|| format!("cannot look into process {pid}"))? {
        Some(recording) => vec![(pid, recording)],
        None => below(pid),
    };
    if found.is_empty() {
        bail!(
            "neither process {pid} nor one that it started is recording; a recording begins at the first Level Zero call"
        );
    }
    ensure!(output.is_none() || action == Action::Snapshot, "--output is only for snapshot");
    ensure!(
        output.is_none() || found.len() == 1,
        "--output takes one snapshot, and {} processes record",
        found.len()
    );
    for (pid, recording) in &found {
        match action {
            Action::Snapshot => snapshot(recording, output.as_deref()),
            _ => ask(*pid, recording, action == Action::Pause),
        }
        .with_context(|| format!("process {pid}"))?;
    }
    Ok(ExitCode::SUCCESS)
}

fn ask(pid: u32, recording: &Path, pause: bool) -> Result<()> {
    let file =
        File::options().read(true).write(true).open(recording).with_context(|| format!("{recording:?}"))?;
    let has_answered = Control::map(&file)?.ask(pause, PATIENCE);
    ensure!(has_answered, "it does not answer; if it is stopped, it will obey when it goes on");
    eprintln!("zetrace: process {pid} is {}", if pause { "paused" } else { "recording" });
    Ok(())
}

fn snapshot(recording: &Path, output: Option<&Path>) -> Result<()> {
    let numbered = (1_u64..).map(|number| recording.with_extension(format!("snapshot{number}.{EXTENSION}")));
    for target in output.map(PathBuf::from).into_iter().chain(numbered) {
        match zetrace_recording::write::snapshot(recording, &target) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists && output.is_none() => continue,
            written => written.with_context(|| format!("cannot write {target:?}"))?,
        }
        println!("{}", printable(&target.to_string_lossy()));
        break;
    }
    Ok(())
}

/// The recording whose start a process has mapped for writing. A forked child has only its parent's slots.
fn recording_of(pid: u32) -> std::io::Result<Option<PathBuf>> {
    let maps = fs::read(format!("/proc/{pid}/maps"))?;
    Ok(String::from_utf8_lossy(&maps).lines().find_map(|line| {
        let columns: Vec<_> = line.splitn(PATH_COLUMN + 1, ' ').collect();
        let is_start = columns.get(PATH_COLUMN)?.ends_with(&format!(".{EXTENSION}"))
            && columns[1] == "rw-s"
            && u64::from_str_radix(columns[OFFSET_COLUMN], 16) == Ok(0);
        // The link has the path as it is, and `maps` an escaped one.
        let range: Vec<_> = columns[0].split('-').map(|address| address.trim_start_matches('0')).collect();
        is_start.then(|| fs::read_link(format!("/proc/{pid}/map_files/{}", range.join("-"))).ok())?
    }))
}

/// The descendants of a process that record, among those that this user may look into.
fn below(ancestor: u32) -> Vec<(u32, PathBuf)> {
    let parent = |pid: u32| {
        let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
        String::from_utf8_lossy(&stat).rsplit_once(") ")?.1.split(' ').nth(1)?.parse::<u32>().ok()
    };
    let all = fs::read_dir("/proc").into_iter().flatten().flatten();
    let pids = all.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    let descendants =
        pids.filter(|&pid| std::iter::successors(parent(pid), |&pid| parent(pid)).any(|pid| pid == ancestor));
    descendants.filter_map(|pid| Some((pid, recording_of(pid).ok()??))).collect()
}
