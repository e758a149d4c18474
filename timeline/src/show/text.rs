//! Writes values as text for a terminal: `desc={flags=0, name="axpy"}`.

use std::io::Write;

use super::{Group, Scalar, Visitor};

/// `text` with whatever a terminal would obey, or that would break the line, as escapes.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '"' | '\'' | '\\' => shown.push(character),
            _ => shown.extend(character.escape_debug()),
        }
    }
    shown
}

/// Appends text to a buffer.
pub struct Text<'a> {
    out: &'a mut Vec<u8>,
    after_value: bool,
}

impl<'a> Text<'a> {
    /// Starts a list of values.
    pub fn new(out: &'a mut Vec<u8>) -> Self {
        Self { out, after_value: false }
    }

    #[inline]
    fn separate(&mut self, value_follows: bool) {
        if std::mem::replace(&mut self.after_value, value_follows) {
            self.out.extend_from_slice(b", ");
        }
    }
}

impl Visitor for Text<'_> {
    #[inline]
    fn scalar(&mut self, scalar: Scalar) {
        self.separate(true);
        match scalar {
            // Writing to a vector cannot fail.
            Scalar::Text(..) => _ = write!(self.out, "{:?}", scalar.spelling()),
            _ => scalar.spell(self.out),
        }
    }

    #[inline]
    fn key(&mut self, name: &str) {
        self.separate(false);
        super::push_short(self.out, name.as_bytes());
        self.out.push(b'=');
    }

    #[inline]
    fn open(&mut self, group: Group) {
        self.separate(false);
        self.out.push(group.brackets()[0]);
    }

    #[inline]
    fn close(&mut self, group: Group) {
        self.after_value = true;
        self.out.push(group.brackets()[1]);
    }
}
