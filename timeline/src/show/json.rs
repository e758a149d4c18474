//! Writes values as JSON.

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

    #[inline]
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
        let bare = match scalar {
            Scalar::Unsigned(integer) => integer <= self.largest_number,
            Scalar::Single(number) => number.is_finite(),
            Scalar::Double(number) => number.is_finite(),
            Scalar::Signed(_) | Scalar::Bool(_) => true,
            Scalar::Text(..) => {
                // Writing a string to a vector cannot fail.
                _ = serde_json::to_writer(&mut *self.out, &scalar.spelling());
                return;
            }
            _ => false,
        };
        if bare {
            scalar.spell(self.out);
        } else {
            self.out.push(b'"');
            scalar.spell(self.out);
            self.out.push(b'"');
        }
    }

    #[inline]
    fn key(&mut self, name: &str) {
        self.separate();
        self.out.push(b'"');
        self.out.extend_from_slice(name.as_bytes());
        self.out.extend_from_slice(b"\":");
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
