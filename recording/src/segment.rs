//! A ring's segment: a block whose payload holds other blocks, and is filled again when they are dropped.
//!
//! ```text
//! payload = padding SegmentHead block* stale_bytes
//! ```

use zerocopy::{FromBytes, Immutable, IntoBytes};

/// It is aligned to its size in the file, so no write of it is cut in two by the process's death.
#[repr(C)]
#[derive(Clone, Copy, Default, FromBytes, IntoBytes, Immutable)]
pub(crate) struct SegmentHead {
    /// Its place in the order in which segments were filled.
    pub serial: u32,
    /// The checkpoint that it is part of, or [`LOG`].
    pub checkpoint: u32,
    /// Bytes of whole blocks.
    pub used: u32,
    /// 1 in the last segment of a checkpoint that is whole. Only the latest such checkpoint counts.
    pub commits: u32,
}

/// Marks a segment of chunks and notes as they were recorded.
pub(crate) const LOG: u32 = 0;
pub(crate) const HEAD_BYTES: u64 = size_of::<SegmentHead>() as u64;
/// The streams of a checkpoint are numbered from here.
pub(crate) const FIRST_KEPT_STREAM: u32 = 1 << 31;

/// Where the head is in a segment whose payload starts here.
pub(crate) fn head_offset(payload_start: u64) -> u64 {
    payload_start.next_multiple_of(HEAD_BYTES)
}
