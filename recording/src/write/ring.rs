//! The ring's segments: which hold the log, which the checkpoint, and which can be filled again.
//!
//! A segment's head is written after its blocks, and a segment is freed only after the checkpoint that replaces it
//! is whole. So the file is sound whenever the process dies.

use std::collections::VecDeque;
use std::io;
use std::ops::Range;

use zerocopy::IntoBytes;

use super::file::BlockFile;
use super::now;
use crate::Ticks;
use crate::block::{BlockHead, SLOT_BYTES, kind};
use crate::segment::{self, HEAD_BYTES, LOG, SegmentHead};

/// Room for a chunk that does not compress.
const MIN_SEGMENT_BYTES: u64 = SLOT_BYTES as u64 + 2048;
const MAX_SEGMENT_BYTES: u64 = 4 << 20;
const USUAL_SEGMENTS: u64 = 64;
/// One part in so many of the log is dropped at a time, and as much of the ring may wait in slots.
const PARTS: usize = 8;
const MIN_LOG_SEGMENTS: usize = 3;
/// For the file's head, the process, the schema and the notes that stay.
const FIXED_BYTES: u64 = 48 << 10;

struct Segment {
    /// Where its head is.
    offset: u64,
    head: SegmentHead,
    /// No record in it is later than this.
    written: Ticks,
}

pub(super) struct Ring {
    bytes: u64,
    segment_bytes: u64,
    log: VecDeque<Segment>,
    checkpoint: Vec<Segment>,
    free: Vec<u64>,
    serial: u32,
    generation: u32,
    /// The log needs this many segments whatever the ring's size, while one call fills most of it.
    needed: usize,
    /// How many slots the file has, or may come to have.
    slots: usize,
}

/// The oldest part of the log.
pub(super) struct Oldest {
    pub until: Ticks,
    pub places: Vec<Range<u64>>,
}

/// How many chunks may wait for the disk in a ring of this size.
pub(super) fn slot_share(ring_bytes: u64) -> usize {
    ring_bytes as usize / PARTS / SLOT_BYTES
}

impl Ring {
    pub fn new(bytes: u64, slots: usize) -> Self {
        let segment_bytes = (bytes / USUAL_SEGMENTS).clamp(MIN_SEGMENT_BYTES, MAX_SEGMENT_BYTES);
        let (log, checkpoint, free) = Default::default();
        Self { bytes, segment_bytes, log, checkpoint, free, serial: 0, generation: 0, needed: 0, slots }
    }

    /// Whether the log may take another chunk.
    pub fn has_room(&self) -> bool {
        self.log.len() < self.limit()
    }

    /// What is to be dropped, if that is due. The log can take more chunks meanwhile.
    pub fn oldest(&mut self, slots: usize) -> Option<Oldest> {
        self.slots = self.slots.max(slots);
        let count = self.limit().div_ceil(PARTS);
        let oldest = self.log.iter().take(count).filter(|_| self.log.len() + count > self.limit());
        Some(Oldest {
            until: oldest.clone().next_back()?.written,
            places: oldest.map(|segment| segment.offset..segment.offset + self.segment_bytes).collect(),
        })
    }

    pub fn append(&mut self, file: &mut BlockFile, kind: u32, payload: &[u8]) -> io::Result<()> {
        if !self.log.back().is_some_and(|last| self.fits(last, payload)) {
            let segment = self.take(file, LOG)?;
            self.log.push_back(segment);
        }
        self.log.back_mut().map_or(Ok(()), |last| last.add(file, kind, payload))
    }

    /// Replaces `oldest` and the checkpoint with a new checkpoint of `blocks`. `moved_bytes` of `oldest` were
    /// still needed, and have been appended again.
    pub fn commit(
        &mut self,
        file: &mut BlockFile,
        oldest: &Oldest,
        blocks: &[(u32, Vec<u8>)],
        moved_bytes: u64,
    ) -> io::Result<()> {
        self.generation += 1;
        let (mut fresh, mut last) = (Vec::new(), self.take(file, self.generation)?);
        for (kind, payload) in blocks {
            if !self.fits(&last, payload) {
                fresh.push(std::mem::replace(&mut last, self.take(file, self.generation)?));
            }
            last.add(file, *kind, payload)?;
        }
        last.head.commits = 1;
        file.write_at(last.head.as_bytes(), last.offset)?;
        fresh.push(last);

        let count = oldest.places.len();
        for segment in self.log.drain(..count).chain(std::mem::replace(&mut self.checkpoint, fresh)) {
            file.write_at(SegmentHead::default().as_bytes(), segment.offset)?;
            self.free.push(segment.offset);
        }
        let is_stuck = 2 * moved_bytes > count as u64 * (self.segment_bytes - SLOT_BYTES as u64 / 2);
        self.needed = if is_stuck { self.log.len() + count + 1 } else { 0 };
        Ok(())
    }

    /// How many segments the log may have. Two checkpoints are in the file while one replaces the other.
    fn limit(&self) -> usize {
        let usable = self.bytes.saturating_sub(FIXED_BYTES + (self.slots * SLOT_BYTES) as u64);
        let spare = 2 * self.checkpoint.len().max(1) + 1;
        ((usable / self.segment_bytes) as usize).saturating_sub(spare).max(MIN_LOG_SEGMENTS).max(self.needed)
    }

    fn fits(&self, segment: &Segment, payload: &[u8]) -> bool {
        let heads = 2 * (HEAD_BYTES + size_of::<BlockHead>() as u64);
        heads + u64::from(segment.head.used) + payload.len() as u64 <= self.segment_bytes
    }

    fn take(&mut self, file: &mut BlockFile, checkpoint: u32) -> io::Result<Segment> {
        let offset = match self.free.pop() {
            Some(offset) => offset,
            None => segment::head_offset(file.append_empty(kind::SEGMENT, self.segment_bytes)?),
        };
        self.serial += 1;
        let head = SegmentHead { serial: self.serial, checkpoint, ..SegmentHead::default() };
        Ok(Segment { offset, head, written: now() })
    }
}

impl Segment {
    fn add(&mut self, file: &mut BlockFile, kind: u32, payload: &[u8]) -> io::Result<()> {
        let start = self.offset + HEAD_BYTES + u64::from(self.head.used);
        file.write_at(BlockHead::new(kind, payload.len(), crc32fast::hash(payload)).as_bytes(), start)?;
        file.write_at(payload, start + size_of::<BlockHead>() as u64)?;
        self.head.used += (size_of::<BlockHead>() + payload.len()) as u32;
        self.written = now();
        file.write_at(self.head.as_bytes(), self.offset)
    }
}
