//! The values with no parts, and their spelling, which is the same in every output but for quotes.

use std::io::Write;

use ddi_tables::Enum;

use super::append::{Out, hex_digit, push_hex, push_integer, push_short};
use crate::{ObjectName, Pointer};

/// Follows text or elements of which only the first were captured.
pub(super) const CUT_MARK: &str = "…(cut)";

/// A value with no parts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scalar<'a> {
    /// An unsigned integer.
    Unsigned(u64),
    /// A signed integer.
    Signed(i64),
    /// A `float`.
    Single(f32),
    /// A `double`.
    Double(f64),
    /// A truth value.
    Bool(bool),
    /// A name from the schema or from zetrace, which needs no escaping.
    Name(&'a str),
    /// Bits of an enum.
    Flags(&'static Enum, u64),
    /// A handle.
    Object(ObjectName),
    /// An address.
    Pointer(Pointer),
    /// A number that means most in hexadecimal.
    Hex(u64),
    /// Opaque bytes, and whether there were more.
    Bytes(&'a [u8], bool),
    /// Text from the traced program, and whether there was more.
    Text(&'a [u8], bool),
}

impl<'a> Scalar<'a> {
    /// All of a text.
    pub fn text(text: &'a str) -> Self {
        Self::Text(text.as_bytes(), false)
    }

    /// Writes it without quotes or escapes.
    #[inline]
    pub fn spell(self, out: &mut Vec<u8>) {
        match self {
            Self::Unsigned(integer) => push_integer(out, integer),
            Self::Signed(integer) => {
                out.extend((integer < 0).then_some(b'-'));
                push_integer(out, integer.unsigned_abs());
            }
            // Writing to a vector cannot fail.
            Self::Single(number) => _ = write!(out, "{number:?}"),
            Self::Double(number) => _ = write!(out, "{number:?}"),
            Self::Bool(truth) => out.extend_from_slice(if truth { b"true" } else { b"false" }),
            Self::Name(name) => push_short(out, name.as_bytes()),
            Self::Flags(names, bits) => push_flags(out, names, bits),
            Self::Object(name) => push_object(out, name),
            Self::Pointer(pointer) => push_pointer(out, &pointer),
            Self::Hex(number) => push_hex(out, number),
            Self::Bytes(bytes, _) => {
                out.extend_from_slice(b"0x");
                out.extend(bytes.iter().flat_map(|&byte| [byte >> 4, byte & 0xf]).map(hex_digit));
            }
            Self::Text(bytes, _) => out.extend_from_slice(String::from_utf8_lossy(bytes).as_bytes()),
        }
        if let Self::Bytes(_, true) | Self::Text(_, true) = self {
            out.extend_from_slice(CUT_MARK.as_bytes());
        }
    }

    /// Its spelling, without quotes or escapes.
    pub fn spelling(self) -> String {
        let mut out = Vec::new();
        self.spell(&mut out);
        String::from_utf8_lossy_owned(out)
    }
}

#[inline(always)]
pub(super) fn push_object(out: &mut impl Out, name: ObjectName) {
    push_short(out, name.stem.as_bytes());
    push_integer(out, name.number);
}

#[inline(always)]
pub(super) fn push_pointer(out: &mut impl Out, pointer: &Pointer) {
    match *pointer {
        Pointer::Null => out.put(b"NULL"),
        Pointer::Into(allocation, offset) => {
            out.put(b"alloc");
            push_integer(out, allocation.id.0);
            if offset > 0 {
                out.put(b"+");
                push_hex(out, offset);
            }
        }
        Pointer::Other(number) => push_hex(out, number),
    }
}

fn push_flags(out: &mut Vec<u8>, names: &Enum, bits: u64) {
    if bits == 0 {
        return out.push(b'0');
    }
    let mut unnamed = bits;
    for &(value, name) in names.values.iter().filter(|(value, _)| value.is_power_of_two()) {
        if unnamed & u64::from(value) != 0 {
            unnamed &= !u64::from(value);
            out.extend_from_slice(name.as_bytes());
            out.extend((unnamed != 0).then_some(b'|'));
        }
    }
    if unnamed != 0 {
        push_hex(out, unnamed);
    }
}
