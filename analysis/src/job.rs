//! Reads many recordings, a few at a time, so that open files and memory do not grow with their number.

use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, PoisonError};

use serde::Serialize;
use zetrace_recording::read::{self, Recording};
use zetrace_timeline::device::DeviceTotals;
use zetrace_timeline::{CallView, Event, Wants, replay_with};

/// Login nodes have many cores, and many users.
const MAX_READERS: usize = 8;
const CALLS_BETWEEN_REPORTS: u64 = 1 << 16;

/// Some recordings to read.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    /// Their files.
    pub paths: &'a [PathBuf],
    /// Is told of each further number of their bytes that has been dealt with.
    pub advance: &'a (dyn Fn(u64) + Sync),
}

/// The process behind a figure or a finding.
#[derive(Clone, Debug, Serialize)]
pub struct Source {
    /// Such as `rank 3`, or `app.node1.4242` for a process with no rank.
    pub name: String,
    /// Its recording.
    pub recording: String,
    /// Its program.
    pub program: String,
    /// Its host.
    pub host: String,
    /// Its id there.
    pub pid: u32,
    /// Its rank.
    pub rank: Option<u32>,
    /// What its recording lacks.
    pub gaps: Vec<String>,
}

impl Source {
    /// Ranks sort by number.
    pub(crate) fn order(&self) -> (Option<u32>, &str) {
        (self.rank, &self.recording)
    }
}

/// One recording of a job, open.
pub(crate) struct Reading<'a> {
    pub recording: Recording,
    path: &'a Path,
    advance: &'a (dyn Fn(u64) + Sync),
}

impl Job<'_> {
    /// Gives each recording to `read` and each result to `merge`, in no fixed order. Returns why the others
    /// could not be opened.
    pub(crate) fn each<T>(
        self,
        read: impl Fn(&Reading) -> T + Sync,
        merge: impl FnMut(T) + Send,
    ) -> Vec<read::Error> {
        let (next, shared) = (AtomicUsize::new(0), Mutex::new((merge, Vec::new())));
        let work = || {
            while let Some(path) = self.paths.get(next.fetch_add(1, Relaxed)) {
                let result = Recording::open(path)
                    .map(|recording| read(&Reading { recording, path, advance: self.advance }));
                let (merge, errors) = &mut *shared.lock().unwrap_or_else(PoisonError::into_inner);
                result.map_or_else(|error| errors.push(error), merge);
            }
        };
        let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
        std::thread::scope(|scope| {
            for _ in 1..cores.min(MAX_READERS).min(self.paths.len()) {
                // Where threads are rationed, fewer do the work.
                _ = std::thread::Builder::new().spawn_scoped(scope, work);
            }
            work();
        });
        let (_, mut errors) = shared.into_inner().unwrap_or_else(PoisonError::into_inner);
        errors.sort_by(|a, b| a.path.cmp(&b.path));
        errors
    }
}

impl Reading<'_> {
    /// Replays the recording, and reports progress by the share of its time that has passed.
    #[inline]
    pub fn replay(&self, wants: Wants, mut visit: impl FnMut(&Event)) -> DeviceTotals {
        let size = self.path.metadata().map_or(0, |metadata| metadata.len());
        let (origin, end) = (self.recording.clock().origin().0, self.recording.last_sample().0);
        let mut reported = 0;
        let mut report = |done: u64| {
            let done = done.clamp(reported, size);
            (self.advance)(done - std::mem::replace(&mut reported, done));
        };
        let Ok(totals) = replay_with::<!>(
            &self.recording,
            wants,
            #[inline(always)]
            |event| {
                if let Event::Call(CallView { sequence, start, .. }) | Event::Minor { sequence, start, .. } =
                    event
                    && sequence % CALLS_BETWEEN_REPORTS == 0
                {
                    std::hint::cold_path();
                    let share = start.0.saturating_sub(origin) as f64 / end.saturating_sub(origin) as f64;
                    report((share * size as f64) as u64);
                }
                visit(event);
                Ok(())
            },
        );
        report(size);
        totals
    }

    /// Call it after [`Self::replay`], which finds the damage.
    pub fn source(&self) -> Source {
        let process = self.recording.process();
        let (program, host, pid) = (process.program.clone(), process.host.clone(), process.pid);
        let omissions = self.recording.coverage().omissions();
        Source {
            name: process
                .rank
                .map_or_else(|| format!("{program}.{host}.{pid}"), |rank| format!("rank {rank}")),
            recording: self.path.display().to_string(),
            program,
            host,
            pid,
            rank: process.rank,
            gaps: self.recording.gaps().iter().map(ToString::to_string).chain(omissions).collect(),
        }
    }
}
