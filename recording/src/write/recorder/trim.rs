//! The recorder's part in a ring: where blocks go, and dropping the oldest of them.
//!
//! `slots` is locked before `ring`, and `ring` before `file`.

use std::fs::{File, TryLockError};
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use super::{Recorder, lock};
use crate::Note;
use crate::control::Control;
use crate::read::Recording;
use crate::write::checkpoint::Checkpoint;
use crate::write::sample_clocks;

/// A snapshot that takes longer does not hold the ring up any further.
const MAX_HOLD: Duration = Duration::from_secs(10);
const HOLD_POLL: Duration = Duration::from_millis(2);

impl Recorder {
    /// The words through which `zetrace ctl` reaches this process.
    pub fn control(&self) -> io::Result<Control> {
        Control::map(&lock(&self.file).duplicate()?)
    }

    /// Appends a block, which a ring drops in time unless it `stays`.
    pub(super) fn append(&self, kind: u32, payload: &[u8], stays: bool) -> io::Result<()> {
        match self.ring.as_ref().filter(|_| !stays) {
            Some((_, ring)) => lock(ring).append(&mut lock(&self.file), kind, payload),
            None => lock(&self.file).append(kind, payload),
        }
    }

    pub(super) fn has_room(&self) -> bool {
        self.ring.as_ref().is_none_or(|(_, ring)| lock(ring).has_room())
    }

    /// Drops the oldest part of a ring that is nearly full.
    pub(super) fn trim(&self) {
        let Some((plan, ring)) = &self.ring else { return };
        let slots = lock(&self.slots).total;
        let Some(oldest) = lock(ring).oldest(slots) else { return };
        // The times in what is dropped are converted with the samples so far.
        self.write_note(&Note::Clock(sample_clocks()));
        let replace = || {
            let file = lock(&self.file).duplicate()?;
            let recording = Recording::of_file(file).map_err(io::Error::other)?;
            let checkpoint =
                Checkpoint::make(&recording, &oldest, (plan.keeper)(&recording), || self.drain())?;
            let mut moved_bytes = 0;
            for (kind, payload) in &checkpoint.moved {
                self.append(*kind, payload, false)?;
                moved_bytes += payload.len() as u64;
            }
            let file = lock(&self.file).duplicate()?;
            wait_for_snapshots(&file);
            let committed =
                lock(ring).commit(&mut lock(&self.file), &oldest, &checkpoint.blocks, moved_bytes);
            _ = file.unlock();
            self.dropped_calls.fetch_add(checkpoint.calls, Relaxed);
            committed
        };
        self.attempt(|| {
            catch_unwind(AssertUnwindSafe(replace))
                .map_err(|_| io::Error::other("an internal error in the ring"))?
        });
    }
}

/// Takes the file's lock, where the file system has locks.
fn wait_for_snapshots(file: &File) {
    let began = Instant::now();
    while matches!(file.try_lock(), Err(TryLockError::WouldBlock)) && began.elapsed() < MAX_HOLD {
        std::thread::sleep(HOLD_POLL);
    }
}
