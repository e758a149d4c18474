//! A ring's checkpoint: the few old calls that later ones cannot be read without, and how far the rest is dropped.
//!
//! It is made by reading the recording itself, the previous checkpoint included, up to a time. So each is derived
//! in the order that a reader sees, and the calling threads pay nothing for it.

use std::collections::BTreeMap;
use std::io;

use zerocopy::IntoBytes;

use super::ring::Oldest;
use crate::block::{CHUNK_BYTES, ChunkHead, kind};
use crate::codec::{Codec, Packer};
use crate::read::{Call, Recording, Step};
use crate::record::{self, padded};
use crate::segment::FIRST_KEPT_STREAM;
use crate::{Coverage, Dropped, Fact, Note, Ticks};

const PIECE_BYTES: usize = 16 << 10;
/// So many streams are named in one note, which must fit a segment.
const STREAMS_PER_NOTE: usize = 1024;
/// Waiting chunks are moved to the log after so many steps, so that threads do not wait meanwhile.
const STEPS_BETWEEN_BREAKS: u64 = 4096;

/// Chooses which of the calls that are about to be dropped are kept.
pub trait Keeper {
    /// Sees the next step.
    fn see(&mut self, step: &Step);
    /// Gives what is kept, in the order in which it was seen.
    fn finish(self: Box<Self>, keep: &mut dyn FnMut(Kept));
}

/// A step that stays in the recording.
pub struct Kept<'a> {
    /// Its thread.
    pub tid: u32,
    /// When it ended.
    pub time: Ticks,
    /// Its call.
    pub call: Option<&'a Call>,
    /// Whether that is shown.
    pub is_shown: bool,
    /// Its facts.
    pub facts: &'a [Fact],
}

/// The size of a ring, and who chooses what it keeps.
#[derive(Clone, Copy)]
pub struct RingPlan {
    /// The most that the file is to take.
    pub bytes: u64,
    /// Makes a keeper for one checkpoint.
    pub keeper: fn(&Recording) -> Box<dyn Keeper>,
}

pub(super) struct Checkpoint {
    /// The kind and payload of each of its blocks.
    pub blocks: Vec<(u32, Vec<u8>)>,
    /// The blocks of the oldest part that hold the start of a later call.
    pub moved: Vec<(u32, Vec<u8>)>,
    /// How many more calls have left the log.
    pub calls: u64,
}

impl Checkpoint {
    pub fn make(
        recording: &Recording,
        oldest: &Oldest,
        mut keeper: Box<dyn Keeper>,
        take_break: impl Fn(),
    ) -> io::Result<Self> {
        let threads = recording.threads().iter().filter(|thread| thread.stream < FIRST_KEPT_STREAM);
        let mut cuts: BTreeMap<u32, Ticks> = threads.map(|thread| (thread.stream, thread.cut)).collect();
        let mut dropped = Coverage::of(recording.notes()).dropped.map_or(0, |dropped| dropped.calls);
        let (mut steps, mut calls, mut reader) = (0, 0, recording.calls());
        while let Some(step) = reader.step()
            && step.time <= oldest.until
            && step.call.is_none_or(|call| call.returned.is_some())
        {
            keeper.see(&step);
            dropped += u64::from(step.call.is_some_and(|call| !call.is_hidden));
            if let Some(cut) = cuts.get_mut(&step.thread.stream) {
                *cut = step.time;
                calls += u64::from(step.call.is_some());
            }
            steps += 1;
            if steps % STEPS_BETWEEN_BREAKS == 0 {
                take_break();
            }
        }

        let mut streams = BTreeMap::new();
        keeper.finish(&mut |kept| {
            dropped -= u64::from(kept.is_shown);
            streams.entry(kept.tid).or_insert_with(KeptStream::default).add(&kept);
        });
        let (mut blocks, mut packer) = (Vec::new(), Packer::new()?);
        for (stream, (tid, kept)) in (FIRST_KEPT_STREAM..).zip(streams) {
            let thread = recording.threads().iter().rfind(|thread| thread.tid == tid);
            let name = thread.map_or("", |thread| &thread.name);
            for (sequence, records) in (0..).zip(&kept.chunks) {
                let head =
                    ChunkHead::new(stream, sequence, tid, name, kept.first.unwrap_or_default(), records);
                blocks.push((kind::ZSTD_CHUNK, packer.pack(Codec::Zstd, head.as_bytes(), records)?.to_vec()));
            }
        }

        let moved = recording.straddling_blocks(&oldest.places, &cuts)?;
        let mut notes = lasting_notes(recording, oldest.until);
        notes.extend(Vec::from_iter(cuts).chunks(STREAMS_PER_NOTE).map(|part| Note::Cuts(part.to_vec())));
        notes.push(Note::Dropped(Dropped { until: oldest.until, calls: dropped }));
        for note in notes {
            blocks.push((kind::NOTE, serde_json::to_vec(&note)?));
        }
        Ok(Self { blocks, moved, calls })
    }
}

/// Of the notes that the ring drops, those that still say something about the time after `until`.
fn lasting_notes(recording: &Recording, until: Ticks) -> Vec<Note> {
    // Two samples give a clock's rate. Those that are in the log too count once.
    let mut samples: BTreeMap<u64, Vec<_>> = BTreeMap::new();
    let (mut clock, mut pause) = (None, None);
    for note in recording.notes() {
        match *note {
            Note::Clock(sample) if sample.ticks <= until => clock = Some(note),
            Note::Paused(at) if at <= until => pause = Some(note),
            Note::Resumed(at) if at <= until => pause = None,
            Note::DeviceClock(sample) if sample.nanos <= recording.clock().nanos(until) => {
                samples.entry(sample.device).or_default().push(note);
            }
            _ => {}
        }
    }
    let samples = samples.values().flat_map(|all| &all[all.len().saturating_sub(2)..]).copied();
    clock.into_iter().chain(pause).chain(samples).cloned().collect()
}

/// The records of what is kept of one thread. Each time is written in full.
#[derive(Default)]
struct KeptStream {
    first: Option<Ticks>,
    chunks: Vec<Vec<u8>>,
}

impl KeptStream {
    fn add(&mut self, kept: &Kept) {
        if let Some(call) = kept.call {
            let mut pointees: Vec<_> = call.pointees().iter().collect();
            pointees.sort_by_key(|pointee| (pointee.range.start, pointee.range.end));
            for pointee in &pointees {
                let bytes = &call.bytes()[pointee.range.clone()];
                for start in (0..bytes.len().max(1)).step_by(PIECE_BYTES) {
                    let piece = &bytes[start..bytes.len().min(start + PIECE_BYTES)];
                    let tag = if start == 0 { record::POINTEE } else { record::POINTEE_MORE };
                    self.put(tag, piece.len(), &[&pointee.pointer.to_le_bytes(), piece]);
                }
                if pointee.cut {
                    self.put(record::POINTEE_CUT, 0, &[]);
                }
            }
            if !kept.is_shown {
                self.put(record::HIDDEN, 0, &[]);
            }
            let params = pointees.first().map_or(call.bytes().len(), |first| first.range.start);
            self.put_timed(record::ENTER + u32::from(call.function.0), call.start, &call.bytes()[..params]);
        }
        for fact in kept.facts {
            let bytes = postcard::to_vec(fact).expect("a fact has only sequences of known length");
            bytes.chunks(PIECE_BYTES).for_each(|piece| self.put(record::FACT, piece.len(), &[piece]));
        }
        match kept.call.and_then(|call| call.returned) {
            Some(returned) => self.put_timed(record::RETURN, kept.time, &returned.value.to_le_bytes()),
            None => self.put_timed(record::MARK, kept.time, &[]),
        }
    }

    fn put_timed(&mut self, tag: u32, time: Ticks, body: &[u8]) {
        self.first.get_or_insert(time);
        self.put(record::TIME, 0, &[&time.0.to_le_bytes(), &record::join(tag, 0).to_le_bytes(), body]);
    }

    fn put(&mut self, tag: u32, operand: usize, parts: &[&[u8]]) {
        let mut bytes = [&record::join(tag, operand as u32).to_le_bytes()[..], &parts.concat()].concat();
        bytes.resize(padded(bytes.len()), 0);
        match self.chunks.last_mut().filter(|chunk| chunk.len() + bytes.len() <= CHUNK_BYTES) {
            Some(chunk) => chunk.append(&mut bytes),
            None => self.chunks.push(bytes),
        }
    }
}
