//! Reading a recording: finished, cut short, damaged or still being written.
//!
//! Nothing in the file is trusted. Whatever is intact is returned, and [`Recording::gaps`] says what is not.

#![forbid(unsafe_code)]

mod assembly;
mod bare;
mod call;
mod calls;
mod cursor;
mod host_clock;
mod index;
mod ring;

use std::cell::Cell;
use std::fs::File;
use std::path::{Path, PathBuf};

use ddi_tables::Schema;

pub use call::{Call, Pointee, Return};
pub use calls::{Calls, Step};
pub use host_clock::{ClockLine, HostClock};
pub use index::Thread;

use crate::block::FORMAT_VERSION;
use crate::{Note, Process};

/// Why a file cannot be read at all.
#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", path.display())]
pub struct Error {
    /// The file.
    pub path: PathBuf,
    /// What is wrong with it.
    pub cause: Cause,
}

/// What is wrong with a file.
#[derive(Debug, thiserror::Error)]
pub enum Cause {
    /// The system could not read it.
    #[error(transparent)]
    Io(#[from] std::io::Error),
    /// It does not start as a recording does.
    #[error("not a zetrace recording")]
    Foreign,
    /// Its format is not one that this reader knows.
    #[error(
        "the recording has format version {0} and this zetrace reads up to {FORMAT_VERSION}; use a newer zetrace"
    )]
    Version(u32),
    /// A block that everything else depends on is lost.
    #[error("the recording's {0} is cut off or damaged, so its calls cannot be decoded")]
    Lacks(&'static str),
}

/// One way in which a recording is not the whole of its process.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Gap {
    /// The layer gave up.
    #[error("recording stopped early: {0}")]
    Stopped(String),
    /// The exit note is missing.
    #[error("the process did not exit normally, or is still running")]
    NoExit,
    /// Part of the file is unreadable.
    #[error("{0} bytes of the file are cut off or damaged, and the calls in them are missing")]
    Damaged(u64),
    /// See [`Note::Unmapped`].
    #[error("the file could not be mapped, so the last 0.1 s of calls may be missing")]
    Unmapped,
}

/// An open recording.
pub struct Recording {
    file: File,
    process: Process,
    schema: &'static Schema,
    notes: Vec<Note>,
    clock: HostClock,
    threads: Vec<Thread>,
    stop_reason: String,
    damaged_on_opening: u64,
    damaged_in_chunks: Cell<u64>,
}

impl Recording {
    /// Opens a recording and finds its chunks, without decoding them.
    pub fn open(path: &Path) -> Result<Self, Error> {
        index::open(path).map_err(|cause| Error { path: path.to_owned(), cause })
    }

    pub(crate) fn of_file(file: File) -> Result<Self, Cause> {
        index::read(file)
    }

    /// What it leaves out on purpose.
    pub fn coverage(&self) -> crate::Coverage {
        crate::Coverage::of(&self.notes)
    }

    /// The traced process.
    pub fn process(&self) -> &Process {
        &self.process
    }

    /// The API as the layer knew it.
    pub fn schema(&self) -> &'static Schema {
        self.schema
    }

    /// The notes, oldest first.
    pub fn notes(&self) -> &[Note] {
        &self.notes
    }

    /// Converts the records' times.
    pub fn clock(&self) -> &HostClock {
        &self.clock
    }

    /// The last time at which the layer noted that the process was alive.
    pub fn last_sample(&self) -> crate::Nanos {
        let samples = self.notes.iter().filter_map(|note| match note {
            Note::Clock(sample) => Some(sample.nanos),
            _ => None,
        });
        samples.max().unwrap_or(self.clock.origin())
    }

    /// The threads that made calls, in the order of their first ones.
    pub fn threads(&self) -> &[Thread] {
        &self.threads
    }

    /// Reads the calls from the start.
    pub fn calls(&self) -> Calls<'_> {
        self.damaged_in_chunks.set(0);
        Calls::new(self)
    }

    /// Reads one thread's calls from shortly before a time, at little cost for those that came earlier.
    /// Ask for [`Self::gaps`] first, as this counts damage again.
    pub fn calls_from<'r>(&'r self, thread: &'r Thread, from: crate::Nanos) -> Calls<'r> {
        Calls::of_thread(self, thread, from)
    }

    /// What the recording lacks. Damage inside chunks is known once [`Self::calls`] has reached it.
    pub fn gaps(&self) -> Vec<Gap> {
        let mut gaps = Vec::new();
        if !self.stop_reason.is_empty() {
            gaps.push(Gap::Stopped(self.stop_reason.clone()));
        } else if !self.notes.contains(&Note::Exit) {
            gaps.push(Gap::NoExit);
            gaps.extend(self.notes.contains(&Note::Unmapped).then_some(Gap::Unmapped));
        }
        let damaged = self.damaged_on_opening + self.damaged_in_chunks.get();
        gaps.extend((damaged > 0).then_some(Gap::Damaged(damaged)));
        gaps
    }

    fn count_damage(&self, bytes: usize) {
        self.damaged_in_chunks.set(self.damaged_in_chunks.get() + bytes as u64);
    }
}
