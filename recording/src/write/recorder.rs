//! The recorder: lends slots to threads and moves full ones to the file's tail.
//!
//! A slot is freed only after its chunk is in the tail, so each record is in the file at all times. After the
//! first failure nothing more is written, and full slots stay where they are. `slots` is locked before `file`.
//! The program's threads hold these locks only with signals blocked, so a signal handler may record too.

mod trim;

use std::collections::VecDeque;
use std::io;
use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering::Relaxed};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use zerocopy::IntoBytes;

use super::discreet::thread_id;
use super::file::{BlockFile, EXPECTED_SLOTS};
use super::ring::{self, Ring};
use super::slot::Slot;
use super::{RingPlan, discreetly, now, sample_clocks, spawn_quiet};
use crate::block::kind;
use crate::codec::{Codec, Packer};
use crate::control::CONTROL_BYTES;
use crate::{Note, Process, Ticks};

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
/// How often slots that are not mapped are copied to the file.
const SAVE_GAP: Duration = Duration::from_millis(100);
/// A write that holds a thread up for this long is a stall.
const SLOW_WRITE: Duration = Duration::from_millis(20);
/// Room for any note of fixed size.
const SMALL_NOTE_BYTES: usize = 256;

/// One recording being written. It lives until the process ends.
pub struct Recorder {
    file: Mutex<BlockFile>,
    slots: Mutex<Slots>,
    /// Held while chunks are moved to the tail.
    compressor: Mutex<Compressor>,
    chunk_waiting: Condvar,
    slot_freed: Condvar,
    stopped: AtomicBool,
    /// Whether the recording says that some slots are not mapped.
    unmapped: AtomicBool,
    on_stop: fn(&io::Error),
    streams: AtomicU32,
    calls: AtomicU64,
    ring: Option<(RingPlan, Mutex<Ring>)>,
    dropped_calls: AtomicU64,
    max_waiting: usize,
}

#[derive(Default)]
struct Slots {
    free: Vec<Slot>,
    full: VecDeque<Slot>,
    /// How many are in the file.
    total: usize,
    /// Waits that are not in the file yet: writing one would be the next wait.
    stalls: Vec<(u32, Ticks, Ticks)>,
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
        ring: Option<RingPlan>,
        on_stop: fn(&io::Error),
    ) -> io::Result<&'static Self> {
        let file = BlockFile::create(path)?;
        Self::start(file, process, schema, ring, on_stop).inspect_err(|_| _ = std::fs::remove_file(path))
    }

    fn start(
        mut file: BlockFile,
        process: &Process,
        schema: &[u8],
        ring: Option<RingPlan>,
        on_stop: fn(&io::Error),
    ) -> io::Result<&'static Self> {
        file.write_head("")?;
        file.append(kind::CONTROL, &[0; CONTROL_BYTES])?;
        file.append(kind::PROCESS, &serde_json::to_vec(process)?)?;
        file.append(kind::SCHEMA, schema)?;
        let mut slots = Slots {
            free: Vec::with_capacity(EXPECTED_SLOTS),
            full: VecDeque::with_capacity(EXPECTED_SLOTS),
            total: 0,
            stalls: Vec::with_capacity(EXPECTED_SLOTS),
        };
        slots.grow(&mut file)?;
        let compressor = Compressor { packer: Packer::new()?, last_drained: Instant::now() };
        let share = ring.map_or(usize::MAX, |plan| ring::slot_share(plan.bytes));
        let max_waiting = share.clamp(WAKE_AT_CHUNKS, MAX_WAITING_CHUNKS);
        let expected_slots = (max_waiting + WAKE_AT_CHUNKS).next_multiple_of(SLOTS_PER_BLOCK);
        let recorder = &*Box::leak(Box::new(Self {
            file: Mutex::new(file),
            slots: Mutex::new(slots),
            compressor: Mutex::new(compressor),
            chunk_waiting: Condvar::new(),
            slot_freed: Condvar::new(),
            stopped: AtomicBool::new(false),
            unmapped: AtomicBool::new(false),
            on_stop,
            streams: AtomicU32::new(0),
            calls: AtomicU64::new(0),
            ring: ring.map(|plan| (plan, Mutex::new(Ring::new(plan.bytes, expected_slots)))),
            dropped_calls: AtomicU64::new(0),
            max_waiting,
        }));
        recorder.write_note(&Note::Clock(sample_clocks()));
        recorder.save_unmapped();
        spawn_quiet("zetrace", || recorder.write_in_background())?;
        Ok(recorder)
    }

    /// Adds a note, which is in the file when this returns.
    pub fn note(&self, note: &Note) {
        discreetly(|| {
            let (from, began) = (now(), Instant::now());
            self.write_note(note);
            if began.elapsed() >= SLOW_WRITE {
                lock(&self.slots).stalls.push((thread_id(), from, now()));
            }
        });
    }

    /// Marks the end of the process, at once and without allocating.
    pub fn mark_exit(&self) {
        self.write_stalls();
        self.save_unmapped();
        self.write_note(&Note::Clock(sample_clocks()));
        self.write_note(&Note::Exit);
    }

    /// Marks the end of the process and tidies the file. Threads that are still running can go on recording.
    pub fn finish(&self) {
        self.drain();
        self.mark_exit();
        let mut slots = lock(&self.slots);
        // Where the smaller copy cannot be made, the file is whole as it is.
        if self.ring.is_none()
            && slots.free.len() == slots.total
            && lock(&self.file).drop_slots().unwrap_or(false)
        {
            *slots = Slots::default();
        }
    }

    /// Whether each record is in the file as soon as it is written.
    pub fn is_mapped(&self) -> bool {
        !self.unmapped.load(Relaxed)
    }

    /// How many calls the chunks handed in so far hold.
    pub fn calls(&self) -> u64 {
        self.calls.load(Relaxed).saturating_sub(self.dropped_calls.load(Relaxed))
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
        let (from, began) = (now(), Instant::now());
        let mut slots = lock(&self.slots);
        let mut waited = false;
        while !self.stopped.load(Relaxed) {
            if let Some(slot) = slots.free.pop() {
                if waited || began.elapsed() >= SLOW_WRITE {
                    slots.stalls.push((tid, from, now()));
                }
                return Some(slot);
            }
            if slots.full.len() < self.max_waiting {
                self.attempt(|| slots.grow(&mut lock(&self.file)));
            } else {
                waited = true;
                slots = self.slot_freed.wait(slots).unwrap_or_else(PoisonError::into_inner);
            }
        }
        None
    }

    fn write_in_background(&self) {
        let mut sample_gap = FIRST_SAMPLE_GAP;
        let mut next_sample = Instant::now() + sample_gap;
        while !self.stopped.load(Relaxed) {
            let longest = if self.is_mapped() { MAX_SAMPLE_GAP } else { SAVE_GAP };
            let timeout = next_sample.saturating_duration_since(Instant::now()).min(longest);
            let idle = |slots: &mut Slots| slots.full.len() < WAKE_AT_CHUNKS;
            drop(self.chunk_waiting.wait_timeout_while(lock(&self.slots), timeout, idle));
            if Instant::now() >= next_sample {
                self.write_note(&Note::Clock(sample_clocks()));
                sample_gap = (sample_gap * 2).min(MAX_SAMPLE_GAP);
                next_sample = Instant::now() + sample_gap;
            }
            self.drain();
            self.trim();
            self.write_stalls();
            self.save_unmapped();
        }
        // Taking the lock puts this after any check of `stopped` by a thread that is about to wait.
        drop(lock(&self.slots));
        self.slot_freed.notify_all();
    }

    fn write_note(&self, note: &Note) {
        self.attempt(|| {
            let mut small = io::Cursor::new([0; SMALL_NOTE_BYTES]);
            match serde_json::to_writer(&mut small, note) {
                Ok(()) => {
                    self.append(kind::NOTE, &small.get_ref()[..small.position() as usize], !note.is_dated())
                }
                Err(_) => self.append(kind::NOTE, &serde_json::to_vec(note)?, !note.is_dated()),
            }
        });
    }

    fn write_stalls(&self) {
        let waiting = lock(&self.slots).stalls.len();
        for _ in 0..waiting {
            let Some((tid, from, to)) = lock(&self.slots).stalls.pop() else { return };
            self.write_note(&Note::Stall { tid, from, to });
        }
    }

    /// Their space is reserved, so this goes on after recording has stopped.
    fn save_unmapped(&self) {
        if !lock(&self.file).has_unmapped() {
            return;
        }
        if !self.unmapped.swap(true, Relaxed) {
            self.write_note(&Note::Unmapped);
        }
        let _compressor = lock(&self.compressor);
        // SAFETY: slots are freed only under that lock.
        let saved = unsafe { lock(&self.file).save_unmapped() };
        self.attempt(|| saved);
    }

    /// Moves the chunks that are waiting now to the tail.
    fn drain(&self) {
        let mut compressor = lock(&self.compressor);
        let waiting = lock(&self.slots).full.len();
        let passed = std::mem::replace(&mut compressor.last_drained, Instant::now()).elapsed();
        let is_hasty = waiting >= WAKE_AT_CHUNKS && passed < HASTY_CHUNK_GAP * waiting as u32;
        let codec = if is_hasty { Codec::Lz4 } else { Codec::Zstd };
        for _ in (0..waiting).take_while(|_| self.has_room()) {
            let Some(mut slot) = lock(&self.slots).full.pop_front() else { return };
            let written = self.attempt(|| {
                let (head, records) = slot.contents();
                let payload = compressor.packer.pack(codec, head.as_bytes(), records)?;
                self.append(codec.block_kind(), payload, false)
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
        file.append_slots(SLOTS_PER_BLOCK, |slot| self.free.push(slot))?;
        self.total += SLOTS_PER_BLOCK;
        Ok(())
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
