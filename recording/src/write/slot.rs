//! A slot: the memory of one chunk while a thread fills it. Slots are never unmapped.

use std::ptr::NonNull;
use std::sync::atomic::{AtomicU32, Ordering};

use crate::block::{ChunkHead, SLOT_BYTES};

/// The sole right to write [`SLOT_BYTES`] bytes. Other processes may read them at any time.
pub(super) struct Slot(NonNull<ChunkHead>);

// SAFETY: a slot is the only reference to its memory.
unsafe impl Send for Slot {}

impl Slot {
    /// Cuts memory that is aligned for a [`ChunkHead`] into slots.
    pub fn split(memory: &'static mut [u8]) -> impl DoubleEndedIterator<Item = Self> {
        assert!(memory.as_ptr().cast::<ChunkHead>().is_aligned());
        memory.chunks_exact_mut(SLOT_BYTES).map(|bytes| Self(NonNull::from(bytes).cast()))
    }

    /// A slot that is no part of the file, for what a thread writes after recording has stopped.
    pub fn scratch() -> Self {
        Self(NonNull::from(vec![0_u64; SLOT_BYTES / size_of::<u64>()].leak()).cast())
    }

    /// Starts a chunk with no records.
    pub fn begin(&mut self, head: ChunkHead) {
        // SAFETY: the slot starts with a head.
        unsafe { self.0.write_volatile(ChunkHead { used: 0, head_crc: head.checksum(), ..head }) };
    }

    /// Where the records start.
    #[inline(always)]
    pub fn records(&self) -> *mut u8 {
        // SAFETY: records follow the head inside the slot.
        unsafe { self.0.add(1).cast().as_ptr() }
    }

    /// Makes the first `used` bytes of records visible to readers.
    #[inline(always)]
    pub fn publish(&mut self, used: usize) {
        // SAFETY: the field is aligned, and only the slot's owner writes it.
        unsafe { AtomicU32::from_ptr(&raw mut (*self.0.as_ptr()).used) }
            .store(used as u32, Ordering::Release);
    }

    /// The head and the published records.
    pub fn contents(&self) -> (&ChunkHead, &[u8]) {
        // SAFETY: the slot starts with a head, whose `used` never exceeds the room after it.
        unsafe {
            let head = self.0.as_ref();
            (head, std::slice::from_raw_parts(self.records(), head.used as usize))
        }
    }
}
