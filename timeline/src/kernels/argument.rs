//! A kernel's argument, read by what is known of its parameter.

use std::rc::Rc;

use ddi_tables::{HandleKind, POINTER_BYTES};
use zetrace_recording::{Number, Parameter, ParameterKind, Passed};

use crate::show::{Group, Scalar, Visitor, opaque, signed};
use crate::value::little_endian;
use crate::{CallView, Pointer};

/// An argument of a launch.
#[derive(Clone, Debug, PartialEq)]
pub enum Argument {
    /// It was not set, or could not be read.
    Unknown,
    /// A number, a pointer, an image or a sampler.
    Scalar(Scalar<'static>),
    /// So many bytes of local memory.
    Local(u64),
    /// A value that is not one number.
    Bytes(Rc<[u8]>),
}

/// What the program gave for an argument.
#[derive(Clone, Copy)]
pub(super) struct Given<'a> {
    pub value: Passed<'a>,
    /// `argSize`. A launch with arguments has none, and passes the size of local memory as its value.
    pub size: Option<u64>,
}

impl<'a> Given<'a> {
    /// From the `argSize` and `pArgValue` of a call or a struct.
    #[inline]
    pub fn in_fields(owner: crate::Value<'a>) -> Option<Self> {
        Some(Self::of(owner.field("pArgValue")?, owner.field("argSize")?))
    }

    #[inline(always)]
    pub fn of(value: crate::Value<'a>, size: crate::Value) -> Self {
        let value = match value.pointed_bytes() {
            Some(bytes @ [_, ..]) => Passed::Bytes(bytes),
            _ if value.word() == Some(0) => Passed::Null,
            _ => Passed::Unread,
        };
        Self { value, size: size.word() }
    }
}

impl Argument {
    /// Pointers and handles get the meaning that they have when `call` starts.
    pub(super) fn decode(given: Given, parameter: Option<&Parameter>, call: &CallView) -> Self {
        let (objects, at) = (call.objects, call.raw.call.start);
        let kind = parameter.and_then(|parameter| parameter.kind);
        let bytes = match (kind, given.size, given.value) {
            (Some(ParameterKind::Local), Some(size), _) => return Self::Local(size),
            (.., Passed::Unread) => return Self::Unknown,
            (.., Passed::Null) => return Self::Scalar(Scalar::Pointer(Pointer::Null)),
            (.., Passed::Bytes(bytes)) => bytes,
        };
        let size = parameter.and_then(|parameter| parameter.size).map(|size| size as usize);
        let word = bytes.get(..POINTER_BYTES).and_then(little_endian);
        let object = |stem, handle| {
            let kind = call.raw.schema.handles.iter().position(|known| *known == stem)?;
            objects.handle(HandleKind(kind as u16), handle, at).map(Scalar::Object)
        };
        let typed = match (kind, word) {
            (Some(ParameterKind::Local), Some(size)) => return Self::Local(size),
            (Some(ParameterKind::Pointer), Some(address)) => {
                Some(Scalar::Pointer(objects.pointer(address, at)))
            }
            (Some(ParameterKind::Image), Some(handle)) => object("image", handle),
            (Some(ParameterKind::Sampler), Some(handle)) => object("sampler", handle),
            _ => parameter.and_then(|parameter| number(parameter.number?, bytes.get(..size?)?)),
        };
        match typed.or_else(|| opaque(bytes, objects, at)) {
            Some(scalar) => Self::Scalar(scalar),
            None => Self::Bytes(bytes.into()),
        }
    }

    /// It with zeros for its padding. `None` if it is not known to have any.
    #[inline]
    pub fn without_padding(&self, parameter: &Parameter) -> Option<Self> {
        let padding = Some(&parameter.padding[..]).filter(|padding| !padding.is_empty())?;
        let cleared = |bytes: &[u8]| -> Rc<[u8]> {
            bytes.iter().zip(padding).map(|(&byte, &is_padding)| if is_padding { 0 } else { byte }).collect()
        };
        match self {
            Self::Bytes(bytes) if bytes.len() == padding.len() => Some(Self::Bytes(cleared(bytes))),
            Self::Scalar(Scalar::Hex(word)) if padding.len() <= size_of_val(word) => {
                Some(Self::Scalar(Scalar::Hex(little_endian(&cleared(&word.to_le_bytes()))?)))
            }
            _ => None,
        }
    }

    /// Gives it to a visitor as one value.
    pub fn show(&self, visitor: &mut impl Visitor) {
        match self {
            Self::Unknown => visitor.scalar(Scalar::Name("unknown")),
            Self::Scalar(scalar) => visitor.scalar(*scalar),
            Self::Bytes(bytes) => visitor.scalar(Scalar::Bytes(bytes, false)),
            Self::Local(bytes) => visitor.group(Group::Struct, |visitor| {
                visitor.entry("local_bytes", Scalar::Unsigned(*bytes));
            }),
        }
    }
}

/// `None` where the bytes could stand for more than one number.
pub(super) fn number(number: Number, bytes: &[u8]) -> Option<Scalar<'static>> {
    let word = little_endian(bytes)?;
    let signed = signed(word, bytes.len() as u8);
    match (number, bytes.len()) {
        (Number::Unsigned, _) => Some(Scalar::Unsigned(word)),
        (Number::Signed, _) => Some(Scalar::Signed(signed)),
        (Number::Integer, _) => (signed >= 0).then_some(Scalar::Unsigned(word)),
        (Number::Float, 2) => Some(Scalar::Single(half::f16::from_bits(word as u16).to_f32())),
        (Number::Float, 4) => Some(Scalar::Single(f32::from_bits(word as u32))),
        (Number::Float, 8) => Some(Scalar::Double(f64::from_bits(word))),
        (Number::Float, _) => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_integer_of_unknown_sign_is_a_number_only_where_the_sign_makes_no_difference() {
        assert_eq!(number(Number::Integer, &7_i32.to_le_bytes()), Some(Scalar::Unsigned(7)));
        assert_eq!(number(Number::Integer, &(-7_i32).to_le_bytes()), None);
        assert_eq!(number(Number::Signed, &(-7_i16).to_le_bytes()), Some(Scalar::Signed(-7)));
        assert_eq!(number(Number::Float, &0xbe00_u16.to_le_bytes()), Some(Scalar::Single(-1.5)));
    }
}
