//! The recordings of an export, in the order of their ranks and on one clock. Only one is open at a time.
//!
//! Processes of one host share `CLOCK_MONOTONIC_RAW` exactly. Hosts are aligned by their wall clocks.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use zetrace_present::progress::Progress;
use zetrace_recording::Process;
use zetrace_recording::read::Recording;
use zetrace_timeline::trace::Source;
use zetrace_timeline::{Part, printable};

use super::Cuts;
use crate::recordings;

/// If a host's two clocks have moved further apart between two recordings, they are of different boots or far apart
/// in time, and the wall clock is the better guide.
const MAX_SLEW_NS: u128 = 1_000_000_000;
/// A job that was killed has a gap in every recording.
const MAX_WARNINGS: usize = 10;

pub struct Merge<'a> {
    members: Vec<Member>,
    cuts: &'a Cuts,
    activity: Cell<&'static str>,
    /// What the recordings lacked when they were last read.
    gaps: RefCell<Vec<String>>,
}

struct Member {
    path: PathBuf,
    bytes: u64,
    process: Process,
    offset_ns: u64,
}

impl<'a> Merge<'a> {
    pub fn open(arguments: &[PathBuf], cuts: &'a Cuts) -> Result<Self> {
        let _span = tracing::info_span!("open").entered();
        cuts.check()?;
        let paths =
            arguments.iter().map(|argument| recordings::find(argument)).collect::<Result<Vec<_>>>()?.concat();
        let progress = Progress::new("opening", paths.len() as u64);
        let (mut members, mut seen) = (Vec::new(), BTreeSet::new());
        for (done, path) in (0..).zip(paths) {
            progress.set(done);
            let process = Recording::open(&path)?.process().clone();
            // `app.*` names a recording and its trace.
            if seen.insert(path.canonicalize()?) {
                members.push(Member { bytes: path.metadata()?.len(), path, process, offset_ns: 0 });
            }
        }
        // The origin is that of all ranks, so that a cut by rank leaves times as they are.
        let offsets = offsets(&Vec::from_iter(members.iter().map(|member| &member.process)));
        members.iter_mut().zip(offsets).for_each(|(member, offset_ns)| member.offset_ns = offset_ns);
        members.retain(|member| cuts.keeps_rank(member.process.rank));
        ensure!(!members.is_empty(), "no recording has a rank of --rank");
        members.sort_by_key(|member| (member.process.rank, member.offset_ns));
        Ok(Self { members, cuts, activity: Cell::new("exporting"), gaps: RefCell::default() })
    }

    /// Names the progress that `work` makes.
    pub fn doing<T>(&self, activity: &'static str, work: impl FnOnce() -> T) -> T {
        let _span = tracing::info_span!("pass", activity).entered();
        let before = self.activity.replace(activity);
        let result = work();
        self.activity.set(before);
        result
    }

    /// Says on stderr what the output lacks, which has so many slices or rows.
    pub fn warn(&self, written: u64) {
        let gaps = self.gaps.borrow();
        gaps.iter().take(MAX_WARNINGS).for_each(|gap| eprintln!("zetrace: {}", printable(gap)));
        if gaps.len() > MAX_WARNINGS {
            eprintln!("zetrace: and {} more gaps in the recordings", gaps.len() - MAX_WARNINGS);
        }
        if written == 0 {
            eprintln!("zetrace: the output has no call and no command");
        }
    }
}

impl Source for Merge<'_> {
    fn is_merge(&self) -> bool {
        self.members.len() > 1
    }

    fn each(&self, visit: &mut dyn FnMut(Part) -> io::Result<()>) -> io::Result<()> {
        let bar = Progress::new(self.activity.get(), self.members.iter().map(|member| member.bytes).sum());
        let (mut done, mut gaps) = (0, Vec::new());
        for Member { path, bytes, offset_ns, .. } in &self.members {
            let recording = &Recording::open(path).map_err(io::Error::other)?;
            let progress = &|share: f64| bar.set(done + (share * *bytes as f64) as u64);
            progress(0.0);
            visit(Part { recording, offset_ns: *offset_ns, cut: &self.cuts.of(recording), progress })?;
            gaps.extend(recording.gaps().iter().map(|gap| format!("{}: {gap}", path.display())));
            done += bytes;
        }
        self.gaps.replace(gaps);
        Ok(())
    }
}

/// How long after the first of them each process began.
fn offsets(processes: &[&Process]) -> Vec<u64> {
    let mut leads: BTreeMap<&str, Vec<i128>> = BTreeMap::new();
    let starts = Vec::from_iter(processes.iter().map(|process| {
        let raw = i128::from(process.origin.nanos.0);
        // How far the wall clock is ahead of the raw one.
        let own = i128::from(process.origin_unix_ns) - raw;
        let known = leads.entry(&process.host).or_default();
        let shared = known.iter().copied().find(|lead| lead.abs_diff(own) <= MAX_SLEW_NS);
        known.extend(shared.is_none().then_some(own));
        raw + shared.unwrap_or(own)
    }));
    let first = starts.iter().copied().min().unwrap_or(0);
    starts.into_iter().map(|start| (start - first) as u64).collect()
}

#[test]
fn one_boot_of_a_host_shares_its_raw_clock_and_all_else_the_wall_clock() {
    const SECOND: u64 = 1_000_000_000;
    let process = |host: &str, raw, origin_unix_ns| {
        let mut process = Process { host: host.into(), origin_unix_ns, ..Process::default() };
        process.origin.nanos.0 = raw;
        process
    };
    let first = process("a", 50 * SECOND, 100 * SECOND);
    let slewed = process("a", 50 * SECOND + 7, 100 * SECOND + 900);
    let elsewhere = process("b", 3, 100 * SECOND - 20);
    let rebooted = process("a", SECOND, 200 * SECOND);
    assert_eq!(offsets(&[&first, &slewed, &elsewhere, &rebooted]), [20, 27, 0, 100 * SECOND + 20]);
}
