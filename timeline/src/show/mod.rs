//! Values as a person would write them. [`walk`] turns a call into a stream of [`Scalar`]s for a [`Visitor`], and
//! [`Json`] and [`Text`] are the visitors that write it.

mod append;
mod json;
mod scalar;
mod text;
mod walk;

pub(crate) use append::{Out, SHORT_BYTES, Window, push_decimal, push_integer, push_short, push_thousandths};
pub use json::Json;
pub use scalar::Scalar;
pub use text::{Text, printable};
pub(crate) use walk::{MAX_NESTING, opaque, signed};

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
    #[inline(always)]
    fn entry(&mut self, name: &str, scalar: Scalar) {
        self.key(name);
        self.scalar(scalar);
    }

    /// A key and its value, or nothing.
    #[inline(always)]
    fn known(&mut self, name: &str, scalar: Option<Scalar>) {
        if let Some(scalar) = scalar {
            self.entry(name, scalar);
        }
    }

    /// A struct or an array of what `parts` gives.
    #[inline]
    fn group(&mut self, group: Group, parts: impl FnOnce(&mut Self)) {
        self.open(group);
        parts(self);
        self.close(group);
    }

    /// A key and an array.
    #[inline]
    fn list<T>(
        &mut self,
        name: &str,
        items: impl IntoIterator<Item = T>,
        mut show: impl FnMut(&mut Self, T),
    ) {
        self.key(name);
        self.group(Group::Array, |visitor| items.into_iter().for_each(|item| show(visitor, item)));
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
