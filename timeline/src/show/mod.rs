//! Values as a person would write them. [`walk`] turns a call into a stream of [`Scalar`]s for a [`Visitor`], and
//! [`Json`] and [`Text`] are the visitors that write it.

mod json;
mod scalar;
mod text;
mod walk;

pub use json::Json;
pub use scalar::Scalar;
pub use text::{Text, printable};
pub(crate) use walk::MAX_NESTING;

/// Receives nested values. Each value in a struct follows a [`Self::key`].
pub trait Visitor {
    /// A value with no parts.
    fn scalar(&mut self, scalar: Scalar);
    /// The name of the next value: plain ASCII, which needs no escaping.
    fn key(&mut self, name: &str);
    /// The start of a struct or an array.
    fn open(&mut self, group: Group);
    /// Its end.
    fn close(&mut self, group: Group);

    /// A key and its value.
    #[inline]
    fn entry(&mut self, name: &str, scalar: Scalar) {
        self.key(name);
        self.scalar(scalar);
    }
}

/// A value with parts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Group {
    /// The parts have names.
    Struct,
    /// They have positions.
    Array,
}

impl Group {
    fn brackets(self) -> [u8; 2] {
        match self {
            Self::Struct => *b"{}",
            Self::Array => *b"[]",
        }
    }
}

#[inline]
pub(crate) fn push_integer(out: &mut Vec<u8>, integer: impl itoa::Integer) {
    out.extend_from_slice(itoa::Buffer::new().format(integer).as_bytes());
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
