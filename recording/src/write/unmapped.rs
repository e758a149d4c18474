//! Slots in plain memory, for a file system that cannot map. Each has its place in the file, and is copied there
//! now and then.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;

use zerocopy::IntoBytes;

use super::slot::{Slot, SlotView};
use crate::block::ChunkHead;

pub(super) struct UnmappedSlot {
    view: SlotView,
    offset: u64,
    /// The checksum of the head that was last copied, and how many bytes of its records were.
    saved: (u32, usize),
}

impl UnmappedSlot {
    pub fn new(slot: &Slot, offset: u64) -> Self {
        Self { view: slot.view(), offset, saved: (0, 0) }
    }

    /// Copies what is new. What it overwrites is a chunk that is in the tail already.
    ///
    /// # Safety
    /// The slot is not freed meanwhile.
    pub unsafe fn save(&mut self, file: &File) -> io::Result<()> {
        // SAFETY: the caller's promise.
        let Some((head, records)) = (unsafe { self.view.published() }) else { return Ok(()) };
        let start = if self.saved.0 == head.head_crc { self.saved.1 } else { 0 };
        if let Some(new @ [_, ..]) = records.get(start..) {
            file.write_all_at(new, self.offset + (size_of::<ChunkHead>() + start) as u64)?;
            file.write_all_at(head.as_bytes(), self.offset)?;
            self.saved = (head.head_crc, records.len());
        }
        Ok(())
    }
}
