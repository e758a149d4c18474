//! The file's outer layer: a head, then checksummed blocks. All integers are little-endian.
//!
//! ```text
//! file  = FileHead block*
//! block = BlockHead payload
//! ```

use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

pub(crate) const FILE_MAGIC: [u8; 8] = *b"ZETRACE\0";
pub(crate) const FORMAT_VERSION: u32 = 2;
pub(crate) const BLOCK_MAGIC: [u8; 4] = *b"\xF5ZTB";

/// A slot holds a [`ChunkHead`] and then records.
pub(crate) const SLOT_BYTES: usize = 64 << 10;
/// The most bytes of records in one chunk.
pub(crate) const CHUNK_BYTES: usize = SLOT_BYTES - size_of::<ChunkHead>();
/// Slots start at a multiple of this in the file, so that each has its own pages.
pub(crate) const SLOT_ALIGNMENT: u64 = 4096;
/// No block is longer, so a damaged length cannot make a reader allocate more.
pub(crate) const MAX_BLOCK_BYTES: usize = 16 << 20;

const STOP_REASON_BYTES: usize = 116;

#[repr(C)]
#[derive(FromBytes, IntoBytes, Immutable)]
pub(crate) struct FileHead {
    pub magic: [u8; 8],
    pub version: u32,
    /// Why recording stopped early, padded with NULs. Reserved from the start, as a full disk gives no more.
    pub stop_reason: [u8; STOP_REASON_BYTES],
}

impl FileHead {
    pub fn new(stop_reason: &str) -> Self {
        let mut head =
            Self { magic: FILE_MAGIC, version: FORMAT_VERSION, stop_reason: [0; STOP_REASON_BYTES] };
        let kept = stop_reason.floor_char_boundary(STOP_REASON_BYTES);
        head.stop_reason[..kept].copy_from_slice(&stop_reason.as_bytes()[..kept]);
        head
    }
}

/// What a block's payload is.
pub(crate) mod kind {
    /// A `Process`, as JSON.
    pub const PROCESS: u32 = 1;
    /// A `Schema`, as postcard in a zstd frame.
    pub const SCHEMA: u32 = 2;
    /// A `Note`, as JSON.
    pub const NOTE: u32 = 3;
    /// A `ChunkHead`, then its records in a zstd frame.
    pub const ZSTD_CHUNK: u32 = 4;
    /// Padding, then slots that threads write in place. Its payload has no checksum.
    pub const SLOTS: u32 = 5;
    /// A `ChunkHead`, then its records in an LZ4 block.
    pub const LZ4_CHUNK: u32 = 6;
    /// The words of a `Control`. Its payload has no checksum.
    pub const CONTROL: u32 = 7;
    /// A ring's segment. Its payload has no checksum.
    pub const SEGMENT: u32 = 8;
}

#[repr(C)]
#[derive(FromBytes, IntoBytes, Immutable)]
pub(crate) struct BlockHead {
    magic: [u8; 4],
    pub kind: u32,
    pub len: u32,
    pub payload_crc: u32,
    head_crc: u32,
}

impl BlockHead {
    pub fn new(kind: u32, len: usize, payload_crc: u32) -> Self {
        let mut head = Self { magic: BLOCK_MAGIC, kind, len: len as u32, payload_crc, head_crc: 0 };
        head.head_crc = head.checksum();
        head
    }

    pub fn is_intact(&self) -> bool {
        self.magic == BLOCK_MAGIC && self.head_crc == self.checksum() && self.len as usize <= MAX_BLOCK_BYTES
    }

    fn checksum(&self) -> u32 {
        crc32fast::hash(&self.as_bytes()[..std::mem::offset_of!(Self, head_crc)])
    }
}

/// Says whose records follow. A stream is one thread's chunks, in the order of `sequence`.
#[repr(C)]
#[derive(Clone, Copy, Default, FromBytes, IntoBytes, Immutable, KnownLayout)]
pub(crate) struct ChunkHead {
    /// Bytes of whole records. In a slot it grows as the thread writes, and 0 marks a free slot.
    pub used: u32,
    /// The checksum of the fields after it.
    pub head_crc: u32,
    pub stream: u32,
    pub sequence: u32,
    pub tid: u32,
    pub reserved: u32,
    /// The time that the first record counts from.
    pub ticks: u64,
    /// The thread's name, padded with NULs.
    pub thread_name: [u8; 16],
}

impl ChunkHead {
    /// The head of a chunk that is complete.
    pub fn new(
        stream: u32,
        sequence: u32,
        tid: u32,
        name: &str,
        ticks: crate::Ticks,
        records: &[u8],
    ) -> Self {
        let used = records.len() as u32;
        let mut head = Self { used, stream, sequence, tid, ticks: ticks.0, ..Self::default() };
        head.thread_name.iter_mut().zip(name.bytes()).for_each(|(to, from)| *to = from);
        Self { head_crc: head.checksum(), ..head }
    }

    pub fn checksum(&self) -> u32 {
        crc32fast::hash(&self.as_bytes()[std::mem::offset_of!(Self, stream)..])
    }

    pub fn is_intact(&self) -> bool {
        self.head_crc == self.checksum() && self.used as usize <= CHUNK_BYTES
    }
}

/// The text before the first NUL.
pub(crate) fn padded_text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(&bytes[..memchr::memchr(0, bytes).unwrap_or(bytes.len())]).into_owned()
}
