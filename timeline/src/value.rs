//! Reading a call's bytes by the names and types of its schema. Whatever was not captured is `None`.

use ddi_tables::{Field, Layout, Schema, Type};
use zetrace_recording::read::{Call, Pointee};

/// A parameter, or something that one leads to.
#[derive(Clone, Copy)]
pub struct Value<'a> {
    schema: &'static Schema,
    call: &'a Call,
    shape: Shape,
    position: usize,
}

#[derive(Clone, Copy)]
pub(crate) enum Shape {
    Typed(&'static Type),
    /// A call's parameters, or a struct of a `pNext` chain with its name.
    Fields(&'static str, &'static Layout),
}

impl<'a> Value<'a> {
    /// All parameters of a call, as the fields of one struct.
    #[inline]
    pub(crate) fn params(schema: &'static Schema, call: &'a Call) -> Self {
        let function = &schema.functions[call.function.index()];
        Self { schema, call, shape: Shape::Fields(function.name, &function.params), position: 0 }
    }

    #[inline]
    pub(crate) fn shape(self) -> Shape {
        match self.shape {
            Shape::Typed(Type::Struct(id)) => {
                let item = &self.schema.structs[id.index()];
                Shape::Fields(item.name, &item.layout)
            }
            shape => shape,
        }
    }

    /// The name of a struct's type.
    pub fn struct_name(self) -> Option<&'static str> {
        let Shape::Fields(name, _) = self.shape() else { return None };
        Some(name)
    }

    /// The value of type `ty` that lies `offset` bytes into this one.
    #[inline]
    pub(crate) fn at(self, offset: usize, ty: &'static Type) -> Self {
        Self { shape: Shape::Typed(ty), position: self.position + offset, ..self }
    }

    #[inline]
    pub(crate) fn member(self, field: &'static Field) -> Self {
        self.at(field.offset as usize, &field.ty)
    }

    /// A field of this struct, or of the struct that this points to.
    #[inline(always)]
    pub fn field(self, name: &str) -> Option<Self> {
        let is_pointer = matches!(self.shape, Shape::Typed(Type::Pointer(..) | Type::Next(_)));
        let owner = if is_pointer { self.target()? } else { self };
        let Shape::Fields(_, layout) = owner.shape() else { return None };
        Some(owner.member(layout.field(name)?))
    }

    /// The fields of a struct.
    pub fn members(self) -> impl Iterator<Item = Self> + use<'a> {
        let fields = if let Shape::Fields(_, layout) = self.shape() { layout.fields } else { &[] };
        fields.iter().map(move |field| self.member(field))
    }

    /// The value's own bytes.
    #[inline]
    pub fn bytes(self) -> Option<&'a [u8]> {
        let len = match self.shape {
            Shape::Typed(ty) => self.schema.size_of(ty),
            Shape::Fields(_, layout) => layout.size as usize,
        };
        self.call.bytes().get(self.position..)?.get(..len)
    }

    /// An integer, enum, handle or address, widened with zeros.
    #[inline(always)]
    pub fn word(self) -> Option<u64> {
        let own = self.call.bytes().get(self.position..)?;
        match self.shape {
            Shape::Typed(Type::Unsigned(4)) => Some(u32::from_le_bytes(*own.first_chunk()?).into()),
            Shape::Typed(Type::Unsigned(8) | Type::Handle(_)) => {
                Some(u64::from_le_bytes(*own.first_chunk()?))
            }
            _ => little_endian(self.bytes()?),
        }
    }

    /// The name of an enum's value.
    pub fn enum_name(self) -> Option<&'static str> {
        let Shape::Typed(Type::Enum(id, _)) = self.shape else { return None };
        self.schema.enums[id.index()].name_of(self.word()? as u32)
    }

    #[inline]
    pub(crate) fn pointee(self) -> Option<&'a Pointee> {
        // A pointee follows its pointer, so no damaged file can lead in a circle.
        self.call.pointee(self.position).filter(|pointee| pointee.range.start > self.position)
    }

    /// The bytes that a pointer or a string points to.
    #[inline]
    pub fn pointed_bytes(self) -> Option<&'a [u8]> {
        self.call.bytes().get(self.pointee()?.range.clone())
    }

    /// A string, or an array of characters, with invalid bytes replaced.
    pub fn text(self) -> Option<String> {
        let bytes = match self.shape {
            Shape::Typed(Type::Array(..)) => self.bytes()?,
            _ => self.pointed_bytes()?,
        };
        Some(String::from_utf8_lossy(until_nul(bytes)).into_owned())
    }

    /// What a pointer points to: its first element, or the next struct of a chain if its type is known.
    #[inline]
    pub fn target(self) -> Option<Self> {
        match self.shape {
            Shape::Typed(&Type::Pointer(element, _)) => {
                let range = &self.pointee()?.range;
                let first = Self { shape: Shape::Typed(element), position: range.start, ..self };
                (range.len() >= self.schema.size_of(element)).then_some(first)
            }
            Shape::Typed(&Type::Next(chain)) => {
                let bytes = self.pointed_bytes()?;
                let link = self.schema.chained(chain, u32::from_le_bytes(*bytes.first_chunk()?))?;
                let position = self.pointee()?.range.start;
                let shape = Shape::Fields(link.name, &link.layout);
                (bytes.len() >= link.layout.size as usize).then_some(Self { shape, position, ..self })
            }
            _ => None,
        }
    }

    /// The `pNext` of the struct that this `pNext` points to, whether or not that one's type is known.
    pub(crate) fn next_link(self) -> Option<Self> {
        let range = &self.pointee()?.range;
        (range.len() >= ddi_tables::CHAIN_HEAD_BYTES)
            .then_some(Self { position: range.start + ddi_tables::NEXT_OFFSET, ..self })
    }

    /// The structs of known type in the chain that starts at this `pNext`.
    pub fn chain(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |link| link.next_link()).filter_map(Self::target)
    }

    /// The elements of an array, or those captured behind a pointer.
    #[inline]
    pub fn elements(self) -> impl Iterator<Item = Self> + use<'a> {
        let (element, range) = match self.shape {
            Shape::Typed(&Type::Array(element, _)) => {
                (element, self.position..self.position + self.bytes().map_or(0, <[u8]>::len))
            }
            Shape::Typed(&Type::Pointer(element, _)) => {
                (element, self.pointee().map_or(0..0, |pointee| pointee.range.clone()))
            }
            _ => (&Type::Byte, 0..0),
        };
        let size = self.schema.size_of(element);
        (0..range.len() / size).map(move |index| Self {
            shape: Shape::Typed(element),
            position: range.start + index * size,
            ..self
        })
    }
}

/// The number in 1, 2, 4 or 8 bytes.
#[inline]
pub(crate) fn little_endian(bytes: &[u8]) -> Option<u64> {
    match *bytes {
        [a] => Some(a.into()),
        [a, b] => Some(u16::from_le_bytes([a, b]).into()),
        [a, b, c, d] => Some(u32::from_le_bytes([a, b, c, d]).into()),
        _ => bytes.try_into().ok().map(u64::from_le_bytes),
    }
}

pub(crate) fn until_nul(bytes: &[u8]) -> &[u8] {
    bytes.split(|&byte| byte == 0).next().unwrap_or(bytes)
}
