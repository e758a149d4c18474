//! Compressing a chunk's records, and getting them back.

use std::io;

use crate::block::{CHUNK_BYTES, kind};

const ZSTD_LEVEL: i32 = 1;

/// How a chunk's records are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Codec {
    /// A zstd frame: the smaller.
    Zstd,
    /// An LZ4 block: three times as fast.
    Lz4,
}

impl Codec {
    pub fn of_block(kind: u32) -> Option<Self> {
        [Self::Zstd, Self::Lz4].into_iter().find(|codec| codec.block_kind() == kind)
    }

    pub fn block_kind(self) -> u32 {
        match self {
            Self::Zstd => kind::ZSTD_CHUNK,
            Self::Lz4 => kind::LZ4_CHUNK,
        }
    }
}

pub(crate) struct Packer {
    zstd: zstd::bulk::Compressor<'static>,
    records: Vec<u8>,
    payload: Vec<u8>,
}

impl Packer {
    pub fn new() -> io::Result<Self> {
        Ok(Self { zstd: zstd::bulk::Compressor::new(ZSTD_LEVEL)?, records: Vec::new(), payload: Vec::new() })
    }

    /// `head`, followed by the compressed records.
    pub fn pack(&mut self, codec: Codec, head: &[u8], records: &[u8]) -> io::Result<&[u8]> {
        // The records are in another core's cache. A copy fetches many lines at once, and a codec one by one.
        records.clone_into(&mut self.records);
        let records = &self.records[..];
        let bound =
            lz4::block::compress_bound(records.len())?.max(zstd::zstd_safe::compress_bound(records.len()));
        self.payload.resize(self.payload.len().max(head.len() + bound), 0);
        let (start, rest) = self.payload.split_at_mut(head.len());
        start.copy_from_slice(head);
        let len = match codec {
            Codec::Zstd => self.zstd.compress_to_buffer(records, rest)?,
            Codec::Lz4 => lz4::block::compress_to_buffer(records, None, false, rest)?,
        };
        Ok(&self.payload[..head.len() + len])
    }
}

#[derive(Default)]
pub(crate) struct Decoder(zstd::bulk::Decompressor<'static>);

impl Decoder {
    /// Makes `records` the `len` bytes that `packed` holds. `None` if it does not.
    pub fn unpack(&mut self, codec: Codec, packed: &[u8], len: usize, records: &mut Vec<u8>) -> Option<()> {
        records.resize(len.min(CHUNK_BYTES), 0);
        let found = match codec {
            Codec::Zstd => self.0.decompress_to_buffer(packed, &mut records[..]).ok()?,
            Codec::Lz4 => {
                lz4::block::decompress_to_buffer(packed, Some(records.len() as i32), records).ok()?
            }
        };
        (found == len).then_some(())
    }
}
