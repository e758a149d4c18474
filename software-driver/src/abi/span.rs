//! The memory that commands read and write.
//!
//! A span keeps the driver's block mapped, so a program that frees too early cannot make an engine fault.
//! The program may touch the same bytes, so they are copied and never borrowed.

use std::ptr;
use std::sync::Arc;

use level_zero_sys::{ZE_RESULT_ERROR_INVALID_NULL_POINTER, ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY};
use memmap2::{MmapMut, MmapRaw};

use crate::abi::pointers::Address;
use crate::refusal::{Outcome, ensure};

#[derive(Clone)]
pub struct Span {
    address: usize,
    len: usize,
    _block: Option<Arc<MmapRaw>>,
}

impl Span {
    /// A new block of zeros.
    pub fn allocate(len: usize, alignment: usize) -> Outcome<Self> {
        let padded = len.checked_add(alignment).and_then(|padded| MmapMut::map_anon(padded).ok());
        let block = MmapRaw::from(padded.ok_or(ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY)?);
        let address = (block.as_mut_ptr() as usize).next_multiple_of(alignment.max(1));
        Ok(Self { address, len, _block: Some(Arc::new(block)) })
    }

    /// The program's own memory, which it must keep valid until the command has run.
    pub fn of_program(address: Address, len: usize) -> Outcome<Self> {
        ensure(address.value() != 0, ZE_RESULT_ERROR_INVALID_NULL_POINTER)?;
        Ok(Self { address: address.value(), len, _block: None })
    }

    pub fn address(&self) -> usize {
        self.address
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn part(&self, offset: usize, len: usize) -> Option<Self> {
        let fits = offset.checked_add(len)? <= self.len;
        fits.then(|| Self { address: self.address + offset, len, ..self.clone() })
    }

    /// The 32-bit words from `offset`, as many as there are up to `count`.
    pub fn read_words(&self, offset: usize, count: usize) -> Vec<u32> {
        let mut words = vec![0; count.min((self.len - offset) / size_of::<u32>())];
        let len = size_of_val(words.as_slice());
        // SAFETY: `at` checks the source, and `words` has `len` bytes.
        unsafe { ptr::copy(self.at(offset, len), words.as_mut_ptr().cast(), len) };
        words
    }

    pub fn write<T: Copy>(&self, offset: usize, values: &[T]) {
        let len = size_of_val(values);
        // SAFETY: `at` checks the destination, and `values` has `len` bytes.
        unsafe { ptr::copy(values.as_ptr().cast(), self.at(offset, len), len) };
    }

    pub fn copy_from(&self, offset: usize, source: &Self, source_offset: usize, len: usize) {
        // SAFETY: `at` checks both ranges, which may overlap.
        unsafe { ptr::copy(source.at(source_offset, len), self.at(offset, len), len) };
    }

    fn at(&self, offset: usize, len: usize) -> *mut u8 {
        assert!(offset <= self.len && len <= self.len - offset, "an access leaves its span");
        (self.address + offset) as *mut u8
    }
}
