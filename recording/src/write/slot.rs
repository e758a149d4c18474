//! A slot: the memory of one chunk while a thread fills it. The file's slots are never unmapped.

use std::ptr::NonNull;
use std::sync::atomic::{AtomicU32, Ordering};

use crate::block::{ChunkHead, SLOT_BYTES};

/// The sole right to write [`SLOT_BYTES`] bytes. Other processes may read them at any time.
pub(super) struct Slot(NonNull<ChunkHead>);

// SAFETY: a slot is the only reference to its memory.
unsafe impl Send for Slot {}

/// The right to read what a slot's owner has published.
pub(super) struct SlotView(Slot);

impl SlotView {
    /// `None` if the slot is free or empty.
    ///
    /// # Safety
    /// The slot is not freed while the result lives.
    pub unsafe fn published(&self) -> Option<(ChunkHead, &[u8])> {
        let head = self.0.0.as_ptr();
        // SAFETY: once something is published, only `used` changes, and the records before it stay.
        unsafe {
            let used = AtomicU32::from_ptr(&raw mut (*head).used).load(Ordering::Acquire);
            let records = std::slice::from_raw_parts(self.0.records(), used as usize);
            (used > 0).then(|| (ChunkHead { used, ..head.read_volatile() }, records))
        }
    }
}

/// Keeps a mapping for good, without allocating.
pub(super) fn leak(mapping: memmap2::MmapMut) -> &'static mut [u8] {
    let mut mapping = std::mem::ManuallyDrop::new(mapping);
    // SAFETY: the mapping is never dropped.
    unsafe { std::slice::from_raw_parts_mut(mapping.as_mut_ptr(), mapping.len()) }
}

impl Slot {
    /// Cuts memory that is aligned for a [`ChunkHead`] into slots.
    pub fn split(memory: &'static mut [u8]) -> impl Iterator<Item = Self> {
        assert!(memory.as_ptr().cast::<ChunkHead>().is_aligned());
        memory.as_chunks_mut::<SLOT_BYTES>().0.iter_mut().map(|bytes| Self(NonNull::from(bytes).cast()))
    }

    /// A slot that is no part of the file, for what a thread writes after recording has stopped.
    pub fn scratch() -> Self {
        let mapping = memmap2::MmapMut::map_anon(SLOT_BYTES).expect("the process has memory left");
        Self(NonNull::from(leak(mapping)).cast())
    }

    /// Gives a scratch slot back to the system.
    pub fn release(self) {
        // SAFETY: a slot is the only reference to its memory.
        unsafe { libc::munmap(self.0.as_ptr().cast(), SLOT_BYTES) };
    }

    /// Makes it a scratch slot at the same address.
    pub fn detach(&mut self) {
        let flags = libc::MAP_FIXED | libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
        // SAFETY: a slot is the only reference to its memory, which is whole pages.
        unsafe {
            libc::mmap(self.0.as_ptr().cast(), SLOT_BYTES, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0)
        };
    }

    pub fn view(&self) -> SlotView {
        SlotView(Self(self.0))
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

    /// Takes the cache line at this offset of the records back from the core that compressed the last chunk.
    #[inline(always)]
    pub fn prefetch(&self, offset: usize) {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: a prefetch never faults, and x86-64 processors that lack this one pass over it.
        unsafe {
            let line = self.records().wrapping_add(offset.min(SLOT_BYTES - size_of::<ChunkHead>() - 1));
            std::arch::asm!("prefetchw [{}]", in(reg) line, options(nostack, preserves_flags, readonly));
        }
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
