//! The recorder: lends slots to threads and moves full ones to the file's tail.
//!
//! A slot is freed only after its chunk is in the tail, so each record is in the file at all times. After the
//! first failure nothing more is written, and full slots stay where they are. `slots` is locked before `file`.

use std::collections::VecDeque;
use std::io;
use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering::Relaxed};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use zerocopy::IntoBytes;

use super::file::BlockFile;
use super::slot::Slot;
use super::{now, sample_clocks, spawn_quiet};
use crate::block::kind;
use crate::codec::{Codec, Packer};
use crate::{Note, Process};

/// Chunks that come faster than this get the faster codec, so that compressing takes little of a core.
const HASTY_CHUNK_GAP: Duration = Duration::from_millis(1);
const SLOTS_PER_BLOCK: usize = 8;
/// Waking the writer costs the caller a system call, so it is woken for several chunks at once.
const WAKE_AT_CHUNKS: usize = 4;
/// With this many chunks waiting for the disk, threads wait too. It bounds memory.
const MAX_WAITING_CHUNKS: usize = 96;
/// Clock samples start this close together, so that a process killed young has a rate too.
const FIRST_SAMPLE_GAP: Duration = Duration::from_millis(2);
const MAX_SAMPLE_GAP: Duration = Duration::from_secs(60);

/// One recording being written. It lives until the process ends.
pub struct Recorder {
    file: Mutex<BlockFile>,
    slots: Mutex<Slots>,
    /// Held while chunks are moved to the tail.
    compressor: Mutex<Compressor>,
    chunk_waiting: Condvar,
    slot_freed: Condvar,
    stopped: AtomicBool,
    on_stop: fn(&io::Error),
    streams: AtomicU32,
    calls: AtomicU64,
}

#[derive(Default)]
struct Slots {
    free: Vec<Slot>,
    full: VecDeque<Slot>,
    /// How many are in the file.
    total: usize,
}

struct Compressor {
    packer: Packer,
    last_drained: Instant,
}

impl Recorder {
    /// Creates the file, which must not exist. `schema` comes from [`crate::encode_schema`].
    /// `on_stop` is told once if recording has to stop early.
    pub fn create(
        path: &Path,
        process: &Process,
        schema: &[u8],
        on_stop: fn(&io::Error),
    ) -> io::Result<&'static Self> {
        let file = BlockFile::create(path)?;
        Self::start(file, process, schema, on_stop).inspect_err(|_| _ = std::fs::remove_file(path))
    }

    fn start(
        mut file: BlockFile,
        process: &Process,
        schema: &[u8],
        on_stop: fn(&io::Error),
    ) -> io::Result<&'static Self> {
        file.write_head("")?;
        file.append(kind::PROCESS, &serde_json::to_vec(process)?)?;
        file.append(kind::SCHEMA, schema)?;
        let mut slots = Slots::default();
        slots.grow(&mut file)?;
        let compressor = Compressor { packer: Packer::new()?, last_drained: Instant::now() };
        let recorder = &*Box::leak(Box::new(Self {
            file: Mutex::new(file),
            slots: Mutex::new(slots),
            compressor: Mutex::new(compressor),
            chunk_waiting: Condvar::new(),
            slot_freed: Condvar::new(),
            stopped: AtomicBool::new(false),
            on_stop,
            streams: AtomicU32::new(0),
            calls: AtomicU64::new(0),
        }));
        recorder.note(&Note::Clock(sample_clocks()));
        spawn_quiet("zetrace", || recorder.write_in_background())?;
        Ok(recorder)
    }

    /// Adds a note, which is in the file when this returns.
    pub fn note(&self, note: &Note) {
        self.attempt(|| lock(&self.file).append(kind::NOTE, &serde_json::to_vec(note)?));
    }

    /// Marks the end of the process and tidies the file. Threads that are still running can go on recording.
    pub fn finish(&self) {
        self.drain();
        self.note(&Note::Clock(sample_clocks()));
        self.note(&Note::Exit);
        let mut slots = lock(&self.slots);
        // Where the smaller copy cannot be made, the file is whole as it is.
        if slots.free.len() == slots.total && lock(&self.file).drop_slots().unwrap_or(false) {
            *slots = Slots::default();
        }
    }

    /// How many calls the chunks handed in so far hold.
    pub fn calls(&self) -> u64 {
        self.calls.load(Relaxed)
    }

    pub(super) fn new_stream_id(&self) -> u32 {
        self.streams.fetch_add(1, Relaxed)
    }

    /// Takes back a slot whose chunk is complete.
    pub(super) fn hand_in(&self, slot: Slot, calls: u64) {
        self.calls.fetch_add(calls, Relaxed);
        let mut slots = lock(&self.slots);
        slots.full.push_back(slot);
        if slots.full.len() == WAKE_AT_CHUNKS {
            drop(slots);
            self.chunk_waiting.notify_one();
        }
    }

    /// A free slot for the thread `tid`, which may have to wait for it. `None` once recording has stopped.
    pub(super) fn lend(&self, tid: u32) -> Option<Slot> {
        let mut slots = lock(&self.slots);
        let mut stalled = None;
        while !self.stopped.load(Relaxed) {
            if let Some(slot) = slots.free.pop() {
                drop(slots);
                if let Some(from) = stalled {
                    self.note(&Note::Stall { tid, from, to: now() });
                }
                return Some(slot);
            }
            if slots.full.len() < MAX_WAITING_CHUNKS {
                self.attempt(|| slots.grow(&mut lock(&self.file)));
            } else {
                stalled.get_or_insert_with(now);
                slots = self.slot_freed.wait(slots).unwrap_or_else(PoisonError::into_inner);
            }
        }
        None
    }

    fn write_in_background(&self) {
        let mut sample_gap = FIRST_SAMPLE_GAP;
        let mut next_sample = Instant::now() + sample_gap;
        while !self.stopped.load(Relaxed) {
            let timeout = next_sample.saturating_duration_since(Instant::now());
            let idle = |slots: &mut Slots| slots.full.len() < WAKE_AT_CHUNKS;
            drop(self.chunk_waiting.wait_timeout_while(lock(&self.slots), timeout, idle));
            if Instant::now() >= next_sample {
                self.note(&Note::Clock(sample_clocks()));
                sample_gap = (sample_gap * 2).min(MAX_SAMPLE_GAP);
                next_sample = Instant::now() + sample_gap;
            }
            self.drain();
        }
        // Taking the lock puts this after any check of `stopped` by a thread that is about to wait.
        drop(lock(&self.slots));
        self.slot_freed.notify_all();
    }

    /// Moves the chunks that are waiting now to the tail.
    fn drain(&self) {
        let mut compressor = lock(&self.compressor);
        let waiting = lock(&self.slots).full.len();
        let passed = std::mem::replace(&mut compressor.last_drained, Instant::now()).elapsed();
        let is_hasty = waiting >= WAKE_AT_CHUNKS && passed < HASTY_CHUNK_GAP * waiting as u32;
        let codec = if is_hasty { Codec::Lz4 } else { Codec::Zstd };
        for _ in 0..waiting {
            let Some(mut slot) = lock(&self.slots).full.pop_front() else { return };
            let written = self.attempt(|| {
                let (head, records) = slot.contents();
                let payload = compressor.packer.pack(codec, head.as_bytes(), records)?;
                lock(&self.file).append(codec.block_kind(), payload)
            });
            if !written {
                return;
            }
            slot.publish(0);
            let mut slots = lock(&self.slots);
            slots.free.push(slot);
            if slots.free.len() == 1 {
                self.slot_freed.notify_all();
            }
        }
    }

    /// Runs `write` unless recording has stopped, and stops it if that fails. Says whether it succeeded.
    fn attempt(&self, write: impl FnOnce() -> io::Result<()>) -> bool {
        if self.stopped.load(Relaxed) {
            return false;
        }
        let Err(error) = write() else { return true };
        if !self.stopped.swap(true, Relaxed) {
            // If even this fails, the missing exit note still shows that the recording is not whole.
            _ = lock(&self.file).write_head(&error.to_string());
            (self.on_stop)(&error);
        }
        false
    }
}

impl Slots {
    fn grow(&mut self, file: &mut BlockFile) -> io::Result<()> {
        self.free.extend(file.append_slots(SLOTS_PER_BLOCK)?.rev());
        self.total += SLOTS_PER_BLOCK;
        Ok(())
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
