//! One thread's records. Writing one takes no lock and no system call until the slot is full.

use std::mem::ManuallyDrop;

use ddi_tables::FunctionId;

use super::discreet::thread_id;
use super::slot::Slot;
use super::{Recorder, discreetly, now};
use crate::block::{CHUNK_BYTES, ChunkHead};
use crate::record::{self, WORD, padded};
use crate::{Fact, Ticks};

/// Longer pointees and facts are stored in pieces, each of which fits a fresh chunk.
const MAX_PIECE_BYTES: usize = 16 << 10;
const TIME_BYTES: usize = WORD + size_of::<u64>();
/// Room for any fact of fixed size.
const SMALL_FACT_BYTES: usize = 128;

/// Far enough ahead for a cache line to come from another core before it is written.
const PREFETCH_BYTES: usize = 1024;

/// The writing end of one thread's stream.
pub struct Stream {
    slot: ManuallyDrop<Slot>,
    used: usize,
    /// The time that the next record counts from.
    clock: Ticks,
    calls: u64,
    /// Whether `slot` is the recorder's, as it is until recording stops.
    in_file: bool,
    head: ChunkHead,
    recorder: &'static Recorder,
}

impl Stream {
    /// Starts a stream for the calling thread.
    pub fn new(recorder: &'static Recorder) -> Self {
        let tid = thread_id();
        let head = ChunkHead { stream: recorder.new_stream_id(), tid, ..ChunkHead::default() };
        let slot = recorder.lend(tid);
        let in_file = slot.is_some();
        let slot = ManuallyDrop::new(slot.unwrap_or_else(Slot::scratch));
        let mut stream = Self { slot, used: 0, clock: now(), calls: 0, in_file, head, recorder };
        stream.begin_chunk();
        stream
    }

    /// In the child of a `fork`: whatever is written from now on goes nowhere, as the file is the parent's.
    pub fn disown(&mut self) {
        self.slot.detach();
        self.in_file = false;
    }

    /// Records that a call starts now. The record is in the file when this returns.
    #[inline(always)]
    pub fn enter(&mut self, function: FunctionId, params: &[u8]) {
        debug_assert_eq!(params.len(), padded(params.len()));
        assert!(params.len() <= MAX_PIECE_BYTES);
        self.make_room(TIME_BYTES + WORD + params.len());
        self.calls += 1;
        self.slot.prefetch(self.used + PREFETCH_BYTES);
        // SAFETY: there is room.
        unsafe { self.put_timed(record::ENTER + u32::from(function.0), now(), params) };
    }

    /// Records that the innermost open call returned `value` at the time `end`.
    #[inline(always)]
    pub fn leave(&mut self, end: Ticks, value: u64) {
        self.make_room(TIME_BYTES + WORD + size_of::<u64>());
        // SAFETY: there is room.
        unsafe {
            match value {
                0 => self.put_timed(record::RETURN_ZERO, end, &[]),
                _ => self.put_timed(record::RETURN, end, &value.to_le_bytes()),
            }
        }
    }

    /// Dates the facts that were recorded outside any call.
    pub fn mark(&mut self, time: Ticks) {
        self.make_room(TIME_BYTES + WORD);
        // SAFETY: there is room.
        unsafe { self.put_timed(record::MARK, time, &[]) };
    }

    /// Records what the pointer at `position` among the call's bytes points to.
    ///
    /// # Safety
    /// `len` bytes at `source` are readable.
    #[inline(always)]
    pub unsafe fn pointee(&mut self, position: u32, source: *const u8, len: usize) {
        let (tag, prefix) = (record::POINTEE, &position.to_le_bytes());
        // SAFETY: the caller's promise. A constant length makes the usual copies single instructions.
        unsafe {
            match len {
                8 => self.put_sized(tag, prefix, source, 8),
                4 => self.put_sized(tag, prefix, source, 4),
                _ => self.pointee_in_pieces(prefix, source, len),
            }
        }
    }

    /// # Safety
    /// `len` bytes at `source` are readable.
    unsafe fn pointee_in_pieces(&mut self, prefix: &[u8; WORD], source: *const u8, len: usize) {
        for start in (0..len.max(1)).step_by(MAX_PIECE_BYTES) {
            let tag = if start == 0 { record::POINTEE } else { record::POINTEE_MORE };
            // SAFETY: the piece is inside the caller's range.
            unsafe { self.put_sized(tag, prefix, source.add(start), (len - start).min(MAX_PIECE_BYTES)) };
        }
    }

    /// Marks the last pointee as only the first part of what is there.
    #[cold]
    pub fn cut(&mut self) {
        // SAFETY: no bytes are read.
        unsafe { self.put_sized(record::POINTEE_CUT, &[], [].as_ptr(), 0) };
    }

    /// Has readers follow the next call without showing it.
    #[inline]
    pub fn hide_next(&mut self) {
        // SAFETY: no bytes are read.
        unsafe { self.put_sized(record::HIDDEN, &[], [].as_ptr(), 0) };
    }

    /// Records a fact.
    pub fn fact(&mut self, fact: &Fact) {
        let mut small = [0; SMALL_FACT_BYTES];
        let large;
        let bytes = match postcard::to_slice(fact, &mut small) {
            Ok(bytes) => &*bytes,
            Err(_) => {
                large = postcard::to_vec(fact).expect("a fact has only sequences of known length");
                &large
            }
        };
        for piece in bytes.chunks(MAX_PIECE_BYTES) {
            // SAFETY: `piece` is a slice.
            unsafe { self.put_sized(record::FACT, &[], piece.as_ptr(), piece.len()) };
        }
        self.slot.publish(self.used);
    }

    /// # Safety
    /// `len` bytes at `source` are readable, and `len` is at most [`MAX_PIECE_BYTES`].
    #[inline(always)]
    unsafe fn put_sized(&mut self, tag: u32, prefix: &[u8], source: *const u8, len: usize) {
        let size = WORD + prefix.len() + padded(len);
        self.make_room(size);
        // SAFETY: there is room for `size` bytes. The last word is zeroed first, as it holds the padding.
        unsafe {
            let start = self.slot.records().add(self.used);
            start.add(size - WORD).cast::<u32>().write(0);
            start.cast::<u32>().write(record::join(tag, len as u32));
            start.add(WORD).copy_from_nonoverlapping(prefix.as_ptr(), prefix.len());
            start.add(WORD + prefix.len()).copy_from_nonoverlapping(source, len);
        }
        self.used += size;
    }

    /// # Safety
    /// There is room for a time record, a word and `body`.
    #[inline(always)]
    unsafe fn put_timed(&mut self, tag: u32, time: Ticks, body: &[u8]) {
        let mut passed = time.0.wrapping_sub(self.clock.0);
        let mut used = self.used;
        let records = self.slot.records();
        let mut put = |word: u32, body: &[u8]| {
            // SAFETY: the caller made room.
            unsafe {
                records.add(used).cast::<u32>().write(word);
                records.add(used + WORD).copy_from_nonoverlapping(body.as_ptr(), body.len());
            }
            used += WORD + body.len();
        };
        if passed > record::MAX_OPERAND {
            std::hint::cold_path();
            put(record::TIME, &time.0.to_le_bytes());
            passed = 0;
        }
        put(record::join(tag, passed as u32), body);
        self.clock = time;
        self.used = used;
        self.slot.publish(used);
    }

    #[inline(always)]
    fn make_room(&mut self, bytes: usize) {
        if self.used + bytes > CHUNK_BYTES {
            self.next_chunk();
        }
    }

    #[cold]
    #[inline(never)]
    fn next_chunk(&mut self) {
        discreetly(|| {
            if self.in_file {
                self.slot.publish(self.used);
                let next = self.recorder.lend(self.head.tid);
                self.in_file = next.is_some();
                let full = std::mem::replace(&mut *self.slot, next.unwrap_or_else(Slot::scratch));
                self.recorder.hand_in(full, std::mem::take(&mut self.calls));
            }
            self.head.sequence = self.head.sequence.wrapping_add(1);
            self.begin_chunk();
        });
    }

    fn begin_chunk(&mut self) {
        // SAFETY: the buffer has the 16 bytes that a thread's name can take.
        unsafe { libc::prctl(libc::PR_GET_NAME, self.head.thread_name.as_mut_ptr()) };
        self.head.ticks = self.clock.0;
        self.slot.begin(self.head);
        self.used = 0;
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        // SAFETY: the field is not used again.
        let slot = unsafe { ManuallyDrop::take(&mut self.slot) };
        if self.in_file {
            self.recorder.hand_in(slot, self.calls);
        } else {
            slot.release();
        }
    }
}
