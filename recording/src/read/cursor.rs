//! Decodes one thread's chunks into calls, in the order in which they returned.

use std::collections::VecDeque;
use std::os::unix::fs::FileExt;

use ddi_tables::FunctionId;
use zerocopy::FromBytes;

use super::Recording;
use super::call::{Call, Captured, Return};
use super::index::{Chunk, Place, Thread};
use crate::block::ChunkHead;
use crate::codec::{Codec, Decoder};
use crate::record::{self, WORD, padded};
use crate::{Fact, Nanos, Ticks};

/// Deeper nesting than this is calls that were left by `longjmp` or an exception; the oldest is given up.
const MAX_OPEN_CALLS: usize = 256;
/// So many of those are kept for each thread, and the rest count as damage.
const MAX_ABANDONED_CALLS: usize = 4096;
/// More pointees or facts than this before one call's next record are damage: the layer captures less.
const MAX_PENDING_BYTES: usize = 64 << 20;
const MAX_PENDING_POINTEES: usize = 1 << 20;

/// Buffers that all cursors share.
pub(super) struct Unpacker {
    decoder: Decoder,
    payload: Vec<u8>,
    /// By function: whether its calls go without their arguments.
    pub is_bare: Vec<bool>,
}

impl Unpacker {
    pub fn new() -> Self {
        Self { decoder: Decoder::default(), payload: Vec::new(), is_bare: Vec::new() }
    }

    /// Puts the chunk's records in `records` and returns the time that they count from.
    fn unpack(&mut self, recording: &Recording, place: &Place, records: &mut Vec<u8>) -> Option<Ticks> {
        match place {
            Place::Slot { ticks, records: copied } => {
                records.clear();
                records.extend_from_slice(copied);
                Some(*ticks)
            }
            &Place::Tail { codec, offset, len, crc } => {
                self.payload.resize(len as usize, 0);
                let read = recording.file.read_exact_at(&mut self.payload, offset);
                let intact = read.is_ok() && crc32fast::hash(&self.payload) == crc;
                let ticks = intact.then(|| self.decompress(codec, records)).flatten();
                if ticks.is_none() {
                    records.clear();
                    recording.count_damage(len as usize);
                }
                ticks
            }
        }
    }

    fn decompress(&mut self, codec: Codec, records: &mut Vec<u8>) -> Option<Ticks> {
        let (head, packed) = ChunkHead::read_from_prefix(&self.payload).ok()?;
        self.decoder.unpack(codec, packed, head.used as usize, records).map(|()| Ticks(head.ticks))
    }
}

pub(super) struct Cursor<'r> {
    recording: &'r Recording,
    pub thread: &'r Thread,
    chunks: &'r [Chunk],
    expected_sequence: u32,
    records: Vec<u8>,
    position: usize,
    /// The time that the next record counts from.
    clock: Ticks,
    /// The latest time given out. Cores can disagree by some ticks, and a thread's times never go back.
    pub latest: Ticks,
    /// The first `depth` have been entered and have not returned; the rest are spare buffers.
    stack: Vec<Call>,
    depth: usize,
    /// Calls whose return is lost, to be given out last.
    abandoned: VecDeque<Call>,
    /// Set from a loss until the next call starts, since what comes before that cannot be placed.
    resyncing: bool,
    pending: Captured,
    pending_facts: Vec<u8>,
    /// Whether `stack[depth]` is the call to give out.
    has_call: bool,
    at_mark: bool,
    hides_next: bool,
    pub facts: Vec<Fact>,
    /// Who made the innermost call that never returned.
    last_caller: Vec<Fact>,
}

impl<'r> Cursor<'r> {
    pub fn new(recording: &'r Recording, thread: &'r Thread) -> Self {
        Self {
            recording,
            thread,
            chunks: &thread.chunks,
            expected_sequence: 0,
            records: Vec::new(),
            position: 0,
            clock: thread.first_ticks,
            latest: thread.first_ticks,
            stack: Vec::new(),
            depth: 0,
            abandoned: VecDeque::new(),
            resyncing: false,
            pending: Captured::default(),
            pending_facts: Vec::new(),
            has_call: false,
            at_mark: false,
            hides_next: false,
            facts: Vec::new(),
            last_caller: Vec::new(),
        }
    }

    /// Leaves out chunks that end before `time`, but for the last, in which a call may have started.
    pub fn skip_to(&mut self, time: Nanos) {
        let begun = self.chunks.partition_point(|chunk| self.recording.clock.nanos(chunk.ticks) < time);
        self.chunks = &self.chunks[begun.saturating_sub(2)..];
    }

    /// The call that [`Self::advance`] reached, unless it reached only facts.
    #[inline]
    pub fn call(&self) -> Option<&Call> {
        self.has_call.then(|| &self.stack[self.depth])
    }

    /// The starts of the calls that are decoded in part or whole and not yet behind the reader.
    pub fn starts(&self) -> impl Iterator<Item = Ticks> {
        self.stack[..self.depth + usize::from(self.has_call)]
            .iter()
            .chain(&self.abandoned)
            .map(|call| call.start)
    }

    /// Moves to the next call and returns its place in the order of all threads' calls.
    #[inline]
    pub fn advance(&mut self, unpacker: &mut Unpacker) -> Option<Ticks> {
        self.facts.clear();
        self.has_call = false;
        loop {
            if self.position == self.records.len() {
                if self.chunks.is_empty() {
                    return self.leftover();
                }
                self.next_chunk(unpacker);
            } else if self.decode_record(&unpacker.is_bare).is_none() {
                self.recording.count_damage(self.records.len() - self.position);
                self.position = self.records.len();
                self.lose_track();
            } else if self.has_call || std::mem::take(&mut self.at_mark) {
                if self.latest <= self.thread.cut && self.thread.cut.0 > 0 {
                    self.has_call = false;
                    self.pending_facts.clear();
                    continue;
                }
                self.decode_facts();
                return Some(self.latest);
            }
        }
    }

    /// `None` if the record is malformed.
    #[inline]
    fn decode_record(&mut self, is_bare: &[bool]) -> Option<()> {
        let (word, body) = self.records[self.position..].split_first_chunk()?;
        let (tag, operand) = record::split(u32::from_le_bytes(*word));
        let len = operand as usize;
        let body_len = match tag {
            record::RETURN_ZERO => {
                self.leave(operand, 0);
                0
            }
            record::RETURN => {
                self.leave(operand, u64::from_le_bytes(*body.first_chunk()?));
                size_of::<u64>()
            }
            record::MARK => {
                self.pass(operand);
                (self.at_mark, self.resyncing) = (true, false);
                0
            }
            record::HIDDEN => {
                self.hides_next = true;
                0
            }
            record::TIME => {
                self.clock = Ticks(u64::from_le_bytes(*body.first_chunk()?));
                size_of::<u64>()
            }
            record::POINTEE | record::POINTEE_MORE => {
                let (pointer, bytes) = body.split_first_chunk()?;
                let bytes = bytes.get(..padded(len))?;
                if tag == record::POINTEE && !self.resyncing {
                    self.pending.begin(u32::from_le_bytes(*pointer));
                }
                self.pending.extend(bytes, len);
                WORD + bytes.len()
            }
            record::POINTEE_CUT => {
                self.pending.pointees.last_mut().into_iter().for_each(|last| last.cut = true);
                0
            }
            record::FACT => {
                let bytes = &body.get(..padded(len))?[..len];
                if !self.resyncing {
                    self.pending_facts.extend_from_slice(bytes);
                }
                padded(len)
            }
            _ => self.enter(FunctionId(tag.checked_sub(record::ENTER)? as u16), operand, is_bare)?,
        };
        self.position += WORD + body_len;
        Some(())
    }

    /// Returns the size of the parameters.
    #[inline]
    fn enter(&mut self, function: FunctionId, passed: u32, is_bare: &[bool]) -> Option<usize> {
        let size = self.recording.schema.functions.get(function.index())?.params.size as usize;
        let start = self.pass(passed);
        if self.depth == MAX_OPEN_CALLS {
            let oldest = self.stack.remove(0);
            if self.abandoned.len() < MAX_ABANDONED_CALLS {
                self.abandoned.push_back(oldest);
            } else {
                self.recording.count_damage(WORD + oldest.bytes().len());
            }
            self.depth -= 1;
        }
        if self.depth == self.stack.len() {
            self.stack.push(Call::empty());
        }
        let call = &mut self.stack[self.depth];
        call.captured.clear();
        let params = self.records[self.position + WORD..].get(..size)?;
        if is_bare.get(function.index()) == Some(&true) {
            self.pending.clear();
        } else {
            call.captured.bytes.extend_from_slice(params);
            call.captured.take_from(&mut self.pending);
        }
        (call.function, call.start, call.returned, call.depth) = (function, start, None, self.depth);
        call.is_hidden = std::mem::take(&mut self.hides_next);
        self.depth += 1;
        self.resyncing = false;
        Some(size)
    }

    #[inline(always)]
    fn leave(&mut self, passed: u32, value: u64) {
        let end = self.pass(passed);
        // With no open call, the entry was lost, or was made before a `fork`.
        let Some(depth) = self.depth.checked_sub(1) else {
            self.resyncing = false;
            return self.pending.clear();
        };
        let call = &mut self.stack[depth];
        call.captured.take_from(&mut self.pending);
        call.returned = Some(Return { end, value });
        call.seal();
        (self.depth, self.has_call) = (depth, true);
    }

    #[inline]
    fn pass(&mut self, ticks: u32) -> Ticks {
        self.clock.0 = self.clock.0.wrapping_add(ticks.into());
        self.latest = self.latest.max(self.clock);
        self.latest
    }

    #[inline]
    fn decode_facts(&mut self) {
        let mut rest = &self.pending_facts[..];
        while !rest.is_empty() {
            let Ok((fact, after)) = postcard::take_from_bytes(rest) else {
                self.recording.count_damage(rest.len());
                break;
            };
            self.facts.push(fact);
            rest = after;
        }
        self.pending_facts.clear();
    }

    fn next_chunk(&mut self, unpacker: &mut Unpacker) {
        let Some(chunk) = self.chunks.split_off_first() else { return };
        let ticks = unpacker.unpack(self.recording, &chunk.place, &mut self.records);
        let pending = self.pending.bytes.len() + self.pending_facts.len();
        let is_endless = pending > MAX_PENDING_BYTES || self.pending.pointees.len() > MAX_PENDING_POINTEES;
        if is_endless {
            self.recording.count_damage(pending + WORD * self.pending.pointees.len());
        }
        if ticks.is_none() || is_endless || chunk.sequence != self.expected_sequence {
            self.lose_track();
        }
        self.expected_sequence = chunk.sequence.wrapping_add(1);
        self.clock = ticks.unwrap_or(self.clock);
        self.position = 0;
    }

    /// Forgets the calls that are partly in a lost piece: they did return, so they must not pass for hung.
    fn lose_track(&mut self) {
        self.depth = 0;
        self.pending.clear();
        self.pending_facts.clear();
        self.resyncing = true;
        self.hides_next = false;
    }

    /// At the stream's end: the facts of no call, and then, after all other calls, those that never returned.
    fn leftover(&mut self) -> Option<Ticks> {
        if !self.pending_facts.is_empty() {
            self.decode_facts();
            self.last_caller = self
                .facts
                .extract_if(.., |fact| matches!(fact, Fact::Caller(_) | Fact::Backtrace(..)))
                .collect();
            return Some(self.latest);
        }
        self.abandoned.extend(self.stack.drain(..self.depth));
        self.depth = 0;
        self.stack = vec![self.abandoned.pop_front()?];
        self.stack[0].seal();
        if self.abandoned.is_empty() {
            self.facts.append(&mut self.last_caller);
        }
        self.has_call = true;
        Some(Ticks(u64::MAX))
    }
}
