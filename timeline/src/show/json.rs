//! Writes values as JSON.

use super::append::{push_hex, push_integer, push_short};
use super::scalar::push_object;
use super::{Group, Scalar, Visitor};

/// Appends JSON to a buffer. It puts a comma wherever the byte before calls for one.
pub struct Json<'a> {
    out: &'a mut Vec<u8>,
    largest_number: u64,
}

impl<'a> Json<'a> {
    /// Writes every integer as a number.
    pub fn new(out: &'a mut Vec<u8>) -> Self {
        Self { out, largest_number: u64::MAX }
    }

    /// Writes integers beyond `i64` as strings, since Perfetto would show them as negative.
    pub fn for_perfetto(out: &'a mut Vec<u8>) -> Self {
        Self { out, largest_number: i64::MAX as u64 }
    }

    /// Writes a value where no comma is due.
    #[inline(always)]
    pub(crate) fn value(&mut self, scalar: Scalar) {
        match scalar {
            Scalar::Unsigned(integer) if integer <= self.largest_number => push_integer(self.out, integer),
            Scalar::Name(name) => self.quoted(|out| push_short(out, name.as_bytes())),
            Scalar::Object(name) => self.quoted(|out| push_object(out, name)),
            Scalar::Hex(number) => self.quoted(|out| push_hex(out, number)),
            _ => self.rarer_value(&scalar),
        }
    }

    #[inline(never)]
    fn rarer_value(&mut self, &scalar: &Scalar) {
        match scalar {
            Scalar::Single(number) if number.is_finite() => scalar.spell(self.out),
            Scalar::Double(number) if number.is_finite() => scalar.spell(self.out),
            Scalar::Signed(_) | Scalar::Bool(_) => scalar.spell(self.out),
            // Writing a string to a vector cannot fail.
            Scalar::Text(bytes, false) if let Ok(text) = str::from_utf8(bytes) => {
                _ = serde_json::to_writer(&mut *self.out, text);
            }
            Scalar::Text(..) => _ = serde_json::to_writer(&mut *self.out, &scalar.spelling()),
            _ => self.quoted(|out| scalar.spell(out)),
        }
    }

    #[inline(always)]
    fn quoted(&mut self, spell: impl FnOnce(&mut Vec<u8>)) {
        self.out.push(b'"');
        spell(self.out);
        self.out.push(b'"');
    }

    #[inline(always)]
    fn separate(&mut self) {
        if !matches!(self.out.last(), None | Some(b'{' | b'[' | b':' | b'\n')) {
            self.out.push(b',');
        }
    }
}

impl Visitor for Json<'_> {
    #[inline]
    fn scalar(&mut self, scalar: Scalar) {
        self.separate();
        self.value(scalar);
    }

    #[inline(always)]
    fn key(&mut self, name: &str) {
        self.separate();
        self.out.push(b'"');
        push_short(self.out, name.as_bytes());
        self.out.extend_from_slice(b"\":");
    }

    #[inline(always)]
    fn entry(&mut self, name: &str, scalar: Scalar) {
        self.key(name);
        self.value(scalar);
    }

    #[inline]
    fn open(&mut self, group: Group) {
        self.separate();
        self.out.push(group.brackets()[0]);
    }

    #[inline]
    fn close(&mut self, group: Group) {
        self.out.push(group.brackets()[1]);
    }
}
