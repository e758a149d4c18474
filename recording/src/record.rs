//! The records inside a chunk. Each starts with one 32-bit word and is padded to a multiple of 4 bytes.
//!
//! | bits 0-11: tag     | bits 12-31      | then                                  |
//! |--------------------|-----------------|---------------------------------------|
//! | `TIME`             |                 | ticks: u64                            |
//! | `RETURN_ZERO`      | ticks passed    |                                       |
//! | `RETURN`           | ticks passed    | value: u64                            |
//! | `POINTEE`          | length          | position of the pointer: u32, bytes   |
//! | `POINTEE_MORE`     | length          | unused: u32, bytes                    |
//! | `POINTEE_CUT`      |                 |                                       |
//! | `FACT`             | length          | a `Fact`, as postcard                 |
//! | `MARK`             | ticks passed    |                                       |
//! | `HIDDEN`           |                 |                                       |
//! | `ENTER` + function | ticks passed    | the parameters                        |
//!
//! Pointees belong to the next `ENTER` or return in their stream, facts to the next return or mark. A call's bytes are
//! its parameters followed by each of its pointees, padded; a position is an offset in those bytes.

pub(crate) const WORD: usize = size_of::<u32>();
const TAG_BITS: u32 = 12;
/// The largest number that fits beside a tag.
pub(crate) const MAX_OPERAND: u64 = (1 << (u32::BITS - TAG_BITS)) - 1;

pub(crate) const TIME: u32 = 1;
pub(crate) const RETURN_ZERO: u32 = 2;
pub(crate) const RETURN: u32 = 3;
pub(crate) const POINTEE: u32 = 4;
pub(crate) const POINTEE_MORE: u32 = 5;
pub(crate) const POINTEE_CUT: u32 = 6;
pub(crate) const FACT: u32 = 7;
pub(crate) const MARK: u32 = 8;
/// The next call is recorded only for what later ones need of it.
pub(crate) const HIDDEN: u32 = 9;

pub(crate) const ENTER: u32 = 16;

#[inline]
pub(crate) const fn join(tag: u32, operand: u32) -> u32 {
    tag | operand << TAG_BITS
}

#[inline]
pub(crate) const fn split(word: u32) -> (u32, u32) {
    (word & ((1 << TAG_BITS) - 1), word >> TAG_BITS)
}

/// The room that `len` bytes take in a record and among a call's bytes.
#[inline]
pub const fn padded(len: usize) -> usize {
    len.next_multiple_of(WORD)
}
