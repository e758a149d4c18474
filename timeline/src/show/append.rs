//! Appends short pieces to a buffer. A copy of fixed size is a few instructions where `memcpy` is a call, so these
//! write too much and take the rest back.

use core::fmt::NumBuffer;

/// The longest name that is copied without a call.
pub(crate) const SHORT_BYTES: usize = 64;

/// Where pieces go.
pub(crate) trait Out {
    /// Appends the first `len` bytes.
    fn put_first(&mut self, bytes: &[u8], len: usize);

    #[inline(always)]
    fn put(&mut self, bytes: &[u8]) {
        self.put_first(bytes, bytes.len());
    }
}

impl Out for Vec<u8> {
    #[inline(always)]
    fn put_first(&mut self, bytes: &[u8], len: usize) {
        let end = self.len() + len;
        self.extend_from_slice(bytes);
        self.truncate(end);
    }
}

/// Room for several pieces. Its position stays in a register, where a vector's length is stored after each piece.
pub(crate) struct Window<'a, const BYTES: usize> {
    room: &'a mut [u8; BYTES],
    len: usize,
}

impl<const BYTES: usize> Window<'_, BYTES> {
    /// Appends what `write` puts in a window. The caller knows that this fits, with what it writes too much.
    #[inline(always)]
    pub fn append(out: &mut Vec<u8>, write: impl FnOnce(&mut Window<BYTES>)) {
        let start = out.len();
        out.extend_from_slice(&[0; BYTES]);
        let mut window = Window { room: out.last_chunk_mut().expect("it was just appended"), len: 0 };
        write(&mut window);
        let end = start + window.len;
        out.truncate(end);
    }
}

impl<const BYTES: usize> Out for Window<'_, BYTES> {
    #[inline(always)]
    fn put_first(&mut self, bytes: &[u8], len: usize) {
        assert!(bytes.len() <= BYTES && self.len <= BYTES - bytes.len());
        self.room[self.len..][..bytes.len()].copy_from_slice(bytes);
        self.len += len;
    }
}

/// The bytes of a name or a key.
#[inline(always)]
pub(crate) fn push_short(out: &mut impl Out, bytes: &[u8]) {
    #[inline(always)]
    fn both_ends<const N: usize>(out: &mut impl Out, bytes: &[u8]) {
        out.put_first(&bytes[..N], bytes.len() - N);
        out.put(&bytes[bytes.len() - N..][..N]);
    }
    match bytes.len() {
        8..16 => both_ends::<8>(out, bytes),
        4..8 => both_ends::<4>(out, bytes),
        16..32 => both_ends::<16>(out, bytes),
        32..=SHORT_BYTES => both_ends::<32>(out, bytes),
        2..4 => both_ends::<2>(out, bytes),
        _ => out.put(bytes),
    }
}

/// In decimal.
#[inline(always)]
pub(crate) fn push_integer(out: &mut impl Out, integer: impl Into<u64>) {
    const EIGHT_DIGITS: u64 = 100_000_000;
    match integer.into() {
        digit @ 0..10 => out.put(&[b'0' + digit as u8]),
        integer @ ..EIGHT_DIGITS => {
            let (digits, len) = eight_digits(integer);
            out.put_first(&digits, len);
        }
        integer => out.put(integer.format_into(&mut NumBuffer::new()).as_bytes()),
    }
}

/// The digits of a number that has at most eight and is not 0, and how many there are.
#[inline(always)]
fn eight_digits(integer: u64) -> ([u8; 8], usize) {
    // Each step halves the numbers in all lanes of the word at once. The first digit ends in the lowest byte.
    let fours = (integer / 10_000) | (integer % 10_000) << 32;
    let hundreds = ((fours * 10_486) >> 20) & 0x7f_0000_007f;
    let twos = hundreds | (fours - 100 * hundreds) << 16;
    let tens = ((twos * 103) >> 10) & 0x000f_000f_000f_000f;
    let digits = tens | (twos - 10 * tens) << 8;
    let zeros = digits.trailing_zeros() / 8;
    (((digits | 0x3030_3030_3030_3030) >> (8 * zeros)).to_le_bytes(), 8 - zeros as usize)
}

/// Writes `integer / 1000` with three decimals.
#[inline(always)]
pub(crate) fn push_thousandths(out: &mut impl Out, integer: u64) {
    let (whole, part) = (integer / 1000, (integer % 1000) as u32);
    push_integer(out, whole);
    let decimals = (part / 100) << 8 | (part / 10 % 10) << 16 | (part % 10) << 24;
    out.put(&(u32::from_le_bytes(*b".000") | decimals).to_le_bytes());
}

/// Writes `integer / unit` with all its decimals, where `unit` is a power of ten.
#[inline]
pub(crate) fn push_decimal(out: &mut Vec<u8>, integer: u64, unit: u64) {
    push_integer(out, integer / unit);
    // The leading 1 holds the place of the point and keeps the fraction's zeros.
    let point = out.len();
    push_integer(out, unit + integer % unit);
    out[point] = b'.';
}

#[inline]
pub(super) fn hex_digit(nibble: u8) -> u8 {
    b"0123456789abcdef"[usize::from(nibble & 0xf)]
}

/// With `0x`, and without leading zeros.
#[inline(always)]
pub(super) fn push_hex(out: &mut impl Out, number: u64) {
    // Spreads the nibbles over the bytes of a word, and turns them all into digits at once.
    let eight_digits = |half: u32| {
        let twos = (u64::from(half) | u64::from(half) << 16) & 0x0000_ffff_0000_ffff;
        let ones = (twos | twos << 8) & 0x00ff_00ff_00ff_00ff;
        let nibbles = (ones | ones << 4) & 0x0f0f_0f0f_0f0f_0f0f;
        let letters = ((nibbles + 0x0606_0606_0606_0606) >> 4) & 0x0101_0101_0101_0101;
        (nibbles + 0x3030_3030_3030_3030 + letters * u64::from(b'a' - b'0' - 10)).to_be_bytes()
    };
    let zeros = (number | 1).leading_zeros() / 4;
    let (number, len) = (number << (4 * zeros), 16 - zeros as usize);
    out.put(b"0x");
    out.put_first(&eight_digits((number >> 32) as u32), len.min(8));
    if len > 8 {
        out.put_first(&eight_digits(number as u32), len - 8);
    }
}

#[test]
fn pieces_are_spelled_as_the_standard_library_spells_them() {
    let mut random = fastrand::Rng::with_seed(1);
    let letters = String::from_iter('0'..='z');
    let edges = (0..20).flat_map(|power| [10_u64.pow(power) - 1, 10_u64.pow(power)]).chain([u64::MAX]);
    for number in edges.chain(0..20_000).chain((0..100_000).map(|_| random.u64(..) >> random.u32(..64))) {
        let (mut out, text) = (b"=".to_vec(), &letters[..number as usize % letters.len()]);
        push_integer(&mut out, number);
        push_hex(&mut out, number);
        push_short(&mut out, text.as_bytes());
        push_thousandths(&mut out, number);
        let expected = format!("={number}{number:#x}{text}{}.{:03}", number / 1000, number % 1000);
        assert_eq!(String::from_utf8(out).unwrap(), expected);
    }
}
