//! Goes through one thread's chunks, step by step.

use std::os::unix::fs::FileExt;

use ddi_tables::FunctionId;
use zerocopy::FromBytes;

use super::Recording;
use super::assembly::{Assembly, Entry, Stop};
use super::index::{Chunk, Place, Thread};
use crate::block::ChunkHead;
use crate::codec::{Codec, Decoder};
use crate::{Nanos, Ticks};

/// What all cursors share.
pub(super) struct Unpacker {
    decoder: Decoder,
    payload: Vec<u8>,
    /// By function.
    pub entries: Vec<Entry>,
}

impl Unpacker {
    pub fn new(recording: &Recording) -> Self {
        let functions = recording.schema.functions.iter();
        let entries = functions.map(|function| Entry { params_bytes: function.params.size, is_bare: false });
        Self { decoder: Decoder::default(), payload: Vec::new(), entries: entries.collect() }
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
    pub assembly: Assembly<'r>,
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
            assembly: Assembly::new(recording, thread.first_ticks),
        }
    }

    /// Leaves out chunks that end before `time`, but for the last, in which a call may have started.
    pub fn skip_to(&mut self, time: Nanos) {
        let begun = self.chunks.partition_point(|chunk| self.recording.clock.nanos(chunk.ticks) < time);
        self.chunks = &self.chunks[begun.saturating_sub(2)..];
    }

    /// Moves to the next step and returns its place in the order of all threads' steps.
    #[inline(always)]
    pub fn advance(&mut self, unpacker: &mut Unpacker) -> Option<Ticks> {
        loop {
            let mut rest = &self.records[self.position..];
            let stop = self.assembly.feed(&mut rest, &unpacker.entries);
            self.position = self.records.len() - rest.len();
            match stop {
                Stop::Step if self.assembly.latest <= self.thread.cut && self.thread.cut.0 > 0 => {
                    self.assembly.skip_step();
                }
                Stop::Step => {
                    self.assembly.decode_facts();
                    return Some(self.assembly.latest);
                }
                Stop::NoRecord if self.next_chunk(unpacker) => {}
                Stop::NoRecord => return self.assembly.leftover(),
            }
        }
    }

    /// [`Assembly::skim`] in the present chunk. Only a step may come before it.
    #[inline(always)]
    pub fn skim<E>(
        &mut self,
        unpacker: &Unpacker,
        horizon: Ticks,
        visit: impl FnMut(FunctionId, [Ticks; 2]) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut rest = &self.records[self.position..];
        let result = self.assembly.skim(&mut rest, &unpacker.entries, horizon, visit);
        self.position = self.records.len() - rest.len();
        result
    }

    /// Says whether there is one.
    #[cold]
    fn next_chunk(&mut self, unpacker: &mut Unpacker) -> bool {
        if let malformed @ 1.. = self.records.len() - self.position {
            self.recording.count_damage(malformed);
            self.assembly.lose_track();
            self.position = self.records.len();
        }
        let Some(chunk) = self.chunks.split_off_first() else { return false };
        let ticks = unpacker.unpack(self.recording, &chunk.place, &mut self.records);
        self.assembly.limit_pending();
        if ticks.is_none() || chunk.sequence != self.expected_sequence {
            self.assembly.lose_track();
        }
        self.expected_sequence = chunk.sequence.wrapping_add(1);
        self.assembly.clock = ticks.unwrap_or(self.assembly.clock);
        self.position = 0;
        true
    }
}
