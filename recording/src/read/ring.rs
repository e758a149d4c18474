//! What a ring adds to reading: finding the segments that count, and getting chunks back as blocks.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::unix::fs::FileExt;

use zerocopy::IntoBytes;

use super::index::{Chunk, Place, read_struct};
use super::{Recording, Thread};
use crate::Ticks;
use crate::block::{ChunkHead, kind};
use crate::codec::{Codec, Packer};
use crate::segment::{self, HEAD_BYTES, LOG, SegmentHead};

/// Where the blocks in these segments are: the latest whole checkpoint's, then the log's, oldest first.
pub(super) fn live_parts(file: &File, payloads: &[Range<u64>]) -> io::Result<Vec<Range<u64>>> {
    let mut found = Vec::new();
    for payload in payloads {
        let offset = segment::head_offset(payload.start);
        let Some(head) = read_struct::<SegmentHead>(file, offset)? else { continue };
        found.push((head, offset + HEAD_BYTES..payload.end.min(offset + HEAD_BYTES + u64::from(head.used))));
    }
    let latest = found.iter().filter(|(head, _)| head.commits != 0).map(|(head, _)| head.checkpoint).max();
    found.retain(|(head, _)| head.checkpoint == LOG || Some(head.checkpoint) == latest);
    found.sort_by_key(|(head, _)| (head.checkpoint == LOG, head.serial));
    Ok(found.into_iter().map(|(_, blocks)| blocks).collect())
}

impl Recording {
    /// The blocks in `places` that may hold the start of a call that ends after its stream's cut.
    pub(crate) fn straddling_blocks(
        &self,
        places: &[Range<u64>],
        cuts: &BTreeMap<u32, Ticks>,
    ) -> io::Result<Vec<(u32, Vec<u8>)>> {
        let is_inside = |chunk: &Chunk| match chunk.place {
            Place::Tail { offset, .. } => places.iter().any(|place| place.contains(&offset)),
            Place::Slot { .. } => false,
        };
        let mut blocks = Vec::new();
        for thread in &self.threads {
            let Some(&cut) = cuts.get(&thread.stream) else { continue };
            for pair in thread.chunks.windows(2).filter(|pair| is_inside(&pair[0]) && pair[1].ticks >= cut) {
                blocks.push(self.block_of(thread, &pair[0])?);
            }
        }
        Ok(blocks)
    }

    /// Gives each chunk as the kind and payload of a block.
    pub(crate) fn each_chunk_block(
        &self,
        mut take: impl FnMut(u32, &[u8]) -> io::Result<()>,
    ) -> io::Result<()> {
        let mut chunks =
            self.threads.iter().flat_map(|thread| thread.chunks.iter().map(move |at| (thread, at)));
        chunks.try_for_each(|(thread, chunk)| {
            let (kind, payload) = self.block_of(thread, chunk)?;
            take(kind, &payload)
        })
    }

    fn block_of(&self, thread: &Thread, chunk: &Chunk) -> io::Result<(u32, Vec<u8>)> {
        match &chunk.place {
            &Place::Tail { codec, offset, len, crc } => {
                let mut payload = vec![0; len as usize];
                self.file.read_exact_at(&mut payload, offset)?;
                if crc32fast::hash(&payload) != crc {
                    return Err(io::Error::other("a chunk is damaged, or was overwritten while it was read"));
                }
                Ok((codec.block_kind(), payload))
            }
            Place::Slot { ticks, records } => {
                let head =
                    ChunkHead::new(thread.stream, chunk.sequence, thread.tid, &thread.name, *ticks, records);
                Ok((kind::ZSTD_CHUNK, Packer::new()?.pack(Codec::Zstd, head.as_bytes(), records)?.to_vec()))
            }
        }
    }
}
