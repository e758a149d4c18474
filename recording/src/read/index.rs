//! Opening a file: one pass over its block heads, which skips damage and sorts the chunks into threads.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::Path;

use ddi_tables::Schema;
use zerocopy::{FromBytes, FromZeros, IntoBytes};

use super::{Cause, HostClock, Recording};
use crate::block::{
    BLOCK_MAGIC, BlockHead, CHUNK_BYTES, ChunkHead, FILE_MAGIC, FORMAT_VERSION, FileHead, SLOT_ALIGNMENT,
    SLOT_BYTES, kind, padded_text,
};
use crate::codec::Codec;
use crate::schema::decode_schema;
use crate::{Note, Process, Ticks};

const SEARCH_WINDOW_BYTES: usize = 64 << 10;

/// A thread that made calls.
#[derive(Debug)]
pub struct Thread {
    /// Its id in the kernel. A later thread may have the same one.
    pub tid: u32,
    /// The last name that it was seen with.
    pub name: String,
    pub(crate) stream: u32,
    /// A ring has dropped its steps up to this time, though some are still in its chunks.
    pub(crate) cut: Ticks,
    pub(super) first_ticks: Ticks,
    pub(super) chunks: Vec<Chunk>,
}

#[derive(Debug)]
pub(super) struct Chunk {
    pub sequence: u32,
    /// The time that its first record counts from.
    pub ticks: Ticks,
    pub place: Place,
}

#[derive(Debug)]
pub(super) enum Place {
    /// In the payload of a block.
    Tail { codec: Codec, offset: u64, len: u32, crc: u32 },
    /// Copied from a slot, which a running process may fill again at any time.
    Slot { ticks: Ticks, records: Box<[u8]> },
}

#[derive(Default)]
struct Index {
    position: u64,
    process: Option<Process>,
    schema: Option<&'static Schema>,
    notes: Vec<Note>,
    streams: BTreeMap<u32, Thread>,
    slot_blocks: Vec<Range<u64>>,
    segments: Vec<Range<u64>>,
    damaged: u64,
}

pub(super) fn open(path: &Path) -> Result<Recording, Cause> {
    read(File::open(path)?)
}

pub(super) fn read(file: File) -> Result<Recording, Cause> {
    let head: FileHead = read_struct(&file, 0)?.ok_or(Cause::Foreign)?;
    if head.magic != FILE_MAGIC {
        return Err(Cause::Foreign);
    }
    if !(1..=FORMAT_VERSION).contains(&head.version) {
        return Err(Cause::Version(head.version));
    }
    let mut index = Index { position: size_of::<FileHead>() as u64, ..Index::default() };
    index.scan(&file)?;
    // A running process may move a chunk from its slot to the tail meanwhile: it is then in the second scan.
    index.copy_slots(&file)?;
    let rest = index.scan(&file)?;
    let cut_off = if index.was_interrupted(&file)? { 0 } else { rest };
    index.scan_segments(&file)?;

    let process = index.process.ok_or(Cause::Lacks("description of its process"))?;
    let samples = index.notes.iter().filter_map(|note| match note {
        Note::Clock(sample) => Some(*sample),
        _ => None,
    });
    let mut threads: Vec<Thread> = index.streams.into_values().collect();
    for thread in &mut threads {
        thread.chunks.sort_by_key(|chunk| (chunk.sequence, matches!(chunk.place, Place::Slot { .. })));
        thread.chunks.dedup_by_key(|chunk| chunk.sequence);
    }
    threads.sort_by_key(|thread| thread.first_ticks);
    Ok(Recording {
        file,
        schema: index.schema.ok_or(Cause::Lacks("description of the API"))?,
        clock: HostClock::new(process.origin, samples),
        process,
        notes: index.notes,
        threads,
        stop_reason: padded_text(&head.stop_reason),
        damaged_on_opening: index.damaged + cut_off,
        damaged_in_chunks: Cell::new(0),
    })
}

impl Index {
    /// Reads on to the last whole block, and returns how many bytes follow it.
    fn scan(&mut self, file: &File) -> io::Result<u64> {
        let file_len = file.metadata()?.len();
        while let Some(head) = read_struct::<BlockHead>(file, self.position)? {
            if !head.is_intact() {
                let Some(next) = find_block(file, self.position + 1)? else { break };
                self.damaged += next - self.position;
                self.position = next;
                continue;
            }
            let start = self.position + size_of::<BlockHead>() as u64;
            let end = start + u64::from(head.len);
            if head.kind == kind::SLOTS {
                self.slot_blocks.push(start..end);
            }
            if end > file_len {
                break;
            }
            if !self.add_block(file, &head, start)? {
                self.damaged += end - self.position;
            }
            self.position = end;
        }
        Ok(file_len.saturating_sub(self.position))
    }

    fn scan_segments(&mut self, file: &File) -> io::Result<()> {
        for mut rest in super::ring::live_parts(file, &self.segments)? {
            while !rest.is_empty() {
                let start = rest.start + size_of::<BlockHead>() as u64;
                let head = read_struct::<BlockHead>(file, rest.start)?.filter(BlockHead::is_intact);
                let end = head.as_ref().map_or(rest.end, |head| start + u64::from(head.len));
                let is_whole = match head {
                    Some(head) if end <= rest.end => self.add_block(file, &head, start)?,
                    _ => false,
                };
                self.damaged += if is_whole { 0 } else { end.min(rest.end) - rest.start };
                rest.start = end;
            }
        }
        let cuts =
            self.notes.iter().flat_map(|note| if let Note::Cuts(cuts) = note { &cuts[..] } else { &[] });
        cuts.for_each(|&(stream, cut)| _ = self.streams.entry(stream).and_modify(|thread| thread.cut = cut));
        Ok(())
    }

    /// Whether what follows the last whole block is a write that the process's death cut short. That loses
    /// nothing: the chunk is still in its slot, or the space was only reserved.
    fn was_interrupted(&self, file: &File) -> io::Result<bool> {
        let Some(head) = read_struct::<BlockHead>(file, self.position)? else { return Ok(false) };
        let chunk = read_struct::<ChunkHead>(file, self.position + size_of::<BlockHead>() as u64)?;
        let is_in_slot = |chunk: ChunkHead| {
            let chunks = self.streams.get(&chunk.stream).map_or(&[][..], |thread| &thread.chunks);
            chunks.iter().any(|known| known.sequence == chunk.sequence)
        };
        Ok(head.as_bytes().iter().all(|&byte| byte == 0)
            || Codec::of_block(head.kind).is_some() && chunk.is_some_and(is_in_slot))
    }

    /// Says whether the block was intact.
    fn add_block(&mut self, file: &File, head: &BlockHead, offset: u64) -> io::Result<bool> {
        let (len, crc) = (head.len, head.payload_crc);
        match head.kind {
            kind::SLOTS | kind::CONTROL => return Ok(true),
            kind::SEGMENT => {
                self.segments.push(offset..offset + u64::from(len));
                return Ok(true);
            }
            _ if let Some(codec) = Codec::of_block(head.kind) => {
                let chunk = read_struct::<ChunkHead>(file, offset)?.filter(ChunkHead::is_intact);
                return Ok(chunk
                    .map(|chunk| self.add_chunk(&chunk, Place::Tail { codec, offset, len, crc }))
                    .is_some());
            }
            _ => {}
        }
        let mut payload = vec![0; len as usize];
        if !read_fully(file, &mut payload, offset)? || crc32fast::hash(&payload) != crc {
            return Ok(false);
        }
        let added = match head.kind {
            kind::PROCESS if self.process.is_some() => Some(()),
            kind::SCHEMA if self.schema.is_some() => Some(()),
            kind::PROCESS => {
                serde_json::from_slice(&payload).ok().map(|process| self.process = Some(process))
            }
            kind::SCHEMA => decode_schema(&payload).map(|schema| self.schema = Some(schema)),
            kind::NOTE => serde_json::from_slice(&payload).ok().map(|note| self.notes.push(note)),
            _ => None,
        };
        Ok(added.is_some())
    }

    fn copy_slots(&mut self, file: &File) -> io::Result<()> {
        for block in std::mem::take(&mut self.slot_blocks) {
            for offset in (block.start.next_multiple_of(SLOT_ALIGNMENT)..block.end).step_by(SLOT_BYTES) {
                let Some(head) = read_struct::<ChunkHead>(file, offset)?.filter(|head| head.used > 0) else {
                    continue;
                };
                let mut records = vec![0; (head.used as usize).min(CHUNK_BYTES)].into_boxed_slice();
                let whole = read_fully(file, &mut records, offset + size_of::<ChunkHead>() as u64)?;
                let after = read_struct::<ChunkHead>(file, offset)?;
                if after.is_some_and(|after| after.used == 0 || after.head_crc != head.head_crc) {
                    continue;
                }
                if whole && head.is_intact() {
                    self.add_chunk(&head, Place::Slot { ticks: Ticks(head.ticks), records });
                } else {
                    self.damaged += records.len() as u64;
                }
            }
        }
        Ok(())
    }

    fn add_chunk(&mut self, head: &ChunkHead, place: Place) {
        let ticks = Ticks(head.ticks);
        let thread = self.streams.entry(head.stream).or_insert_with(|| Thread {
            tid: head.tid,
            name: String::new(),
            stream: head.stream,
            cut: Ticks(0),
            first_ticks: ticks,
            chunks: Vec::new(),
        });
        thread.first_ticks = thread.first_ticks.min(ticks);
        thread.name = padded_text(&head.thread_name);
        thread.chunks.push(Chunk { sequence: head.sequence, ticks, place });
    }
}

/// The offset of the first intact block head at or after `offset`.
fn find_block(file: &File, mut offset: u64) -> io::Result<Option<u64>> {
    let mut window = vec![0; SEARCH_WINDOW_BYTES];
    loop {
        let len = file.read_at(&mut window, offset)?;
        let Some(last_start) = len.checked_sub(size_of::<BlockHead>()) else { return Ok(None) };
        let found = memchr::memmem::find_iter(&window[..len], &BLOCK_MAGIC).find(|&at| {
            BlockHead::read_from_prefix(&window[at..len]).is_ok_and(|(head, _)| head.is_intact())
        });
        match found {
            Some(at) => return Ok(Some(offset + at as u64)),
            None => offset += last_start as u64 + 1,
        }
    }
}

/// `None` where the file ends first.
pub(super) fn read_struct<T: FromBytes + IntoBytes>(file: &File, offset: u64) -> io::Result<Option<T>> {
    let mut value: T = FromZeros::new_zeroed();
    Ok(read_fully(file, value.as_mut_bytes(), offset)?.then_some(value))
}

/// Says whether the file had that many bytes.
fn read_fully(file: &File, bytes: &mut [u8], offset: u64) -> io::Result<bool> {
    match file.read_exact_at(bytes, offset) {
        Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => Ok(false),
        result => result.map(|()| true),
    }
}
