//! Places a handle in a table of fixed size.

/// 2^64 over the golden ratio, which spreads aligned addresses evenly.
const FACTOR: usize = 0x9e37_79b9_7f4a_7c15;

/// The entry that a handle shares with others. `LEN` is a power of two.
#[inline(always)]
pub(crate) fn entry<T, const LEN: usize>(table: &[T; LEN], handle: usize) -> &T {
    &table[handle.wrapping_mul(FACTOR) >> (usize::BITS - LEN.ilog2())]
}
