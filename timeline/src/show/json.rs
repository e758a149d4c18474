//! Writes values as JSON.

use super::append::{Out, Window, push_hex, push_integer, push_short};
use super::scalar::{push_object, push_pointer};
use super::{Group, Scalar, Visitor};

/// A key, a name or a stem of at most this length goes through a [`Window`].
const BRIEF_BYTES: usize = 32;
/// Room for two such names, a number and their punctuation.
const ENTRY_BYTES: usize = 2 * BRIEF_BYTES + 32;

/// Appends JSON to a buffer, with commas where they are due.
pub struct Json<'a> {
    out: &'a mut Vec<u8>,
    largest_number: u64,
    after_value: bool,
}

impl<'a> Json<'a> {
    /// Writes every integer as a number.
    #[inline]
    pub fn new(out: &'a mut Vec<u8>) -> Self {
        let after_value = !matches!(out.last(), None | Some(b'{' | b'[' | b':' | b'\n'));
        Self { out, largest_number: u64::MAX, after_value }
    }

    /// Writes integers beyond `i64` as strings, since Perfetto would show them as negative.
    #[inline]
    pub fn for_perfetto(out: &'a mut Vec<u8>) -> Self {
        Self { largest_number: i64::MAX as u64, ..Self::new(out) }
    }

    /// Writes a comma if one is due, a key if there is one, and a value.
    #[inline(always)]
    fn write(&mut self, key: Option<&str>, scalar: Scalar) {
        let has_comma = std::mem::replace(&mut self.after_value, true);
        let is_brief = match scalar {
            Scalar::Unsigned(integer) => integer <= self.largest_number,
            Scalar::Name(name) | Scalar::Object(crate::ObjectName { stem: name, .. }) => {
                name.len() <= BRIEF_BYTES
            }
            Scalar::Hex(_) | Scalar::Pointer(_) => true,
            _ => false,
        };
        if !is_brief || key.is_some_and(|key| key.len() > BRIEF_BYTES) {
            return self.write_any(has_comma, key, scalar);
        }
        Window::<ENTRY_BYTES>::append(
            self.out,
            #[inline(always)]
            |out| {
                push_lead(out, has_comma, key);
                if let Scalar::Unsigned(integer) = scalar {
                    return push_integer(out, integer);
                }
                out.put(b"\"");
                match scalar {
                    Scalar::Name(name) => push_short(out, name.as_bytes()),
                    Scalar::Object(name) => push_object(out, name),
                    Scalar::Pointer(pointer) => push_pointer(out, &pointer),
                    Scalar::Hex(number) => push_hex(out, number),
                    _ => {}
                }
                out.put(b"\"");
            },
        );
    }

    #[inline(never)]
    fn write_any(&mut self, has_comma: bool, key: Option<&str>, scalar: Scalar) {
        let out = &mut *self.out;
        push_lead(out, has_comma, key);
        let is_bare = match scalar {
            Scalar::Unsigned(integer) => integer <= self.largest_number,
            Scalar::Single(number) => number.is_finite(),
            Scalar::Double(number) => number.is_finite(),
            Scalar::Signed(_) | Scalar::Bool(_) => true,
            Scalar::Text(bytes, false) if is_plain(bytes) => {
                out.push(b'"');
                push_short(out, bytes);
                return out.push(b'"');
            }
            // Writing a string to a vector cannot fail.
            Scalar::Text(..) => return serde_json::to_writer(out, &scalar.spelling()).unwrap_or(()),
            _ => false,
        };
        out.put_first(b"\"", usize::from(!is_bare));
        scalar.spell(out);
        out.put_first(b"\"", usize::from(!is_bare));
    }
}

/// Whether text is ASCII that needs no escape. With no early exit, many bytes are tested at once.
fn is_plain(text: &[u8]) -> bool {
    text.iter().fold(true, |is_plain, &byte| {
        is_plain & matches!(byte, b' '..=b'~') & (byte != b'"') & (byte != b'\\')
    })
}

#[inline(always)]
fn push_lead(out: &mut impl Out, has_comma: bool, key: Option<&str>) {
    out.put_first(b",", usize::from(has_comma));
    if let Some(key) = key {
        out.put(b"\"");
        push_short(out, key.as_bytes());
        out.put(b"\":");
    }
}

impl Visitor for Json<'_> {
    #[inline(always)]
    fn scalar(&mut self, scalar: Scalar) {
        self.write(None, scalar);
    }

    #[inline(always)]
    fn key(&mut self, name: &str) {
        push_lead(self.out, std::mem::take(&mut self.after_value), Some(name));
    }

    #[inline(always)]
    fn entry(&mut self, name: &str, scalar: Scalar) {
        self.write(Some(name), scalar);
    }

    #[inline]
    fn open(&mut self, group: Group) {
        push_lead(self.out, std::mem::take(&mut self.after_value), None);
        self.out.push(group.brackets()[0]);
    }

    #[inline]
    fn close(&mut self, group: Group) {
        self.out.push(group.brackets()[1]);
        self.after_value = true;
    }
}

#[test]
fn the_longest_brief_entries_and_those_beyond_are_json() {
    let letters = "abcdefghijklmnopqrstuvwxyz0123456789";
    for len in 0..=letters.len() {
        let (name, mut out) = (&letters[..len], b"{".to_vec());
        let mut json = Json::for_perfetto(&mut out);
        json.entry("first", Scalar::Unsigned(u64::MAX));
        json.entry(name, Scalar::Object(crate::ObjectName { stem: name, number: u64::MAX }));
        json.entry("text", Scalar::Text(b"\"\\\n\xff", false));
        json.close(Group::Struct);
        let expected = serde_json::json!({
            "first": u64::MAX.to_string(), name: format!("{name}{}", u64::MAX), "text": "\"\\\n\u{fffd}"
        });
        assert_eq!(serde_json::from_slice::<serde_json::Value>(&out).unwrap(), expected);
    }
}
