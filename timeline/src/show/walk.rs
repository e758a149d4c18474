//! Walks a call's parameters as its schema describes them.

use ddi_tables::{Access, Count, Field, Layout, Schema, Type, Union};
use zetrace_recording::Ticks;

use super::scalar::CUT_MARK;
use super::{Group, Scalar, Visitor};
use crate::value::{Shape, little_endian, until_nul};
use crate::{CallView, Objects, Pointer, Value};

/// Deeper than the layer captures, and within the 128 levels that JSON parsers commonly allow.
pub(crate) const MAX_NESTING: usize = 100;
const UNFINISHED: &str = "unfinished";

impl CallView<'_> {
    /// Gives each parameter to the visitor, under its name.
    #[inline]
    pub fn show_params(&self, visitor: &mut impl Visitor) {
        for param in self.function.params.fields {
            if self.show_simple(param, visitor).is_none() {
                self.show_param(param, visitor);
            }
        }
    }

    /// The short way for the commonest parameters. It shows what [`Self::show_param`] would, or nothing.
    #[inline(always)]
    fn show_simple(&self, param: &'static Field, visitor: &mut impl Visitor) -> Option<()> {
        match param.ty {
            Type::Unsigned(_) => {
                visitor.entry(param.name, Scalar::Unsigned(self.raw.params().member(param).word()?))
            }
            Type::Handle(_) | Type::Pointer(..) if self.raw.word_at(param.offset) == Some(0) => {
                visitor.entry(param.name, Scalar::Pointer(Pointer::Null));
            }
            Type::Handle(kind) => {
                let name =
                    self.objects.handle(kind, self.raw.word_at(param.offset)?, self.raw.time_of(param))?;
                visitor.entry(param.name, Scalar::Object(name));
            }
            Type::Pointer(Type::Byte, count) if count != Count::One => {
                let bytes = self.raw.params().member(param).pointed_bytes()?;
                visitor.entry(param.name, opaque(bytes, self.objects, self.raw.time_of(param))?);
            }
            _ => return None,
        }
        Some(())
    }

    /// Gives one parameter to the visitor, under its name.
    pub fn show_param(&self, param: &'static Field, visitor: &mut impl Visitor) {
        if matches!(param.ty, Type::Address)
            && param.name == "pArguments"
            && self.show_passed(param.name, visitor).is_some()
        {
            return;
        }
        let raw = self.raw;
        let filled =
            param.access == Access::In || self.result().is_some_and(|value| self.function.has_outputs(value));
        let mut walk =
            Walk { schema: raw.schema, objects: self.objects, at: raw.time_of(param), filled, visitor };
        walk.field(raw.params(), &self.function.params, param, 0);
    }

    /// An input that is a number, an enum, flags, a handle or an address.
    pub fn scalar(&self, value: Value) -> Option<Scalar<'static>> {
        let Shape::Typed(ty) = value.shape() else { return None };
        Some(word(self.raw.schema, self.objects, ty, value.word()?, self.raw.call.start))
    }

    /// What the call returned.
    #[inline(always)]
    pub fn shown_result(&self) -> Scalar<'static> {
        let Some(returned) = self.raw.call.returned else { return Scalar::Name(UNFINISHED) };
        word(self.raw.schema, self.objects, &self.function.returns, returned.value, returned.end)
    }
}

/// A value that fits 64 bits.
#[inline(always)]
fn word(schema: &'static Schema, objects: &Objects, ty: &Type, word: u64, at: Ticks) -> Scalar<'static> {
    match *ty {
        Type::Unsigned(_) | Type::Char | Type::Byte => Scalar::Unsigned(word),
        Type::Signed(bytes) => Scalar::Signed(signed(word, bytes)),
        Type::Float(4) => Scalar::Single(f32::from_bits(word as u32)),
        Type::Float(_) => Scalar::Double(f64::from_bits(word)),
        Type::Bool => Scalar::Bool(word != 0),
        Type::Enum(id, _) => {
            let names = &schema.enums[id.index()];
            match names.values.get(word as usize) {
                // Most values are their own index, success among them.
                Some(&(value, name)) if u64::from(value) == word => Scalar::Name(name),
                _ => names.name_of(word as u32).map_or(Scalar::Unsigned(word), Scalar::Name),
            }
        }
        Type::Flags(id, _) => Scalar::Flags(&schema.enums[id.index()], word),
        Type::Handle(kind) if let Some(name) = objects.handle(kind, word, at) => Scalar::Object(name),
        _ => Scalar::Pointer(objects.pointer(word, at)),
    }
}

/// The signed integer in the low bytes of a word.
#[inline]
pub(crate) fn signed(word: u64, bytes: u8) -> i64 {
    let unused = u64::BITS - 8 * u32::from(bytes);
    (word << unused).cast_signed() >> unused
}

/// Bytes of unknown type that fit a word. Those of a kernel argument are often a pointer, and otherwise a number.
#[inline]
pub(crate) fn opaque(bytes: &[u8], objects: &Objects, at: Ticks) -> Option<Scalar<'static>> {
    let number = little_endian(bytes)?;
    Some(match (bytes.len() == ddi_tables::POINTER_BYTES).then(|| objects.pointer(number, at)) {
        Some(pointer @ Pointer::Into(..)) => Scalar::Pointer(pointer),
        _ => Scalar::Hex(number),
    })
}

struct Walk<'a, V> {
    schema: &'static Schema,
    objects: &'a Objects,
    at: Ticks,
    /// Whether the fields that the driver writes have their values.
    filled: bool,
    visitor: &'a mut V,
}

impl<V: Visitor> Walk<'_, V> {
    #[inline]
    fn field(&mut self, owner: Value, layout: &'static Layout, field: &'static Field, depth: usize) {
        self.visitor.key(field.name);
        let value = owner.member(field);
        match field.ty {
            Type::Union(union) => {
                let selector =
                    union.selector.and_then(|index| owner.member(&layout.fields[usize::from(index)]).word());
                self.union(value, union, selector, depth);
            }
            Type::Struct(_) | Type::Array(..) | Type::Pointer(..) | Type::String | Type::Next(_) => {
                self.value(value, depth);
            }
            ref ty => self.word(value, ty),
        }
    }

    #[inline]
    fn word(&mut self, value: Value, ty: &Type) {
        self.visitor.scalar(word(self.schema, self.objects, ty, value.word().unwrap_or(0), self.at));
    }

    fn value(&mut self, value: Value, depth: usize) {
        if depth >= MAX_NESTING {
            return self.visitor.scalar(Scalar::Name(CUT_MARK));
        }
        let ty = match value.shape() {
            Shape::Fields(_, layout) => return self.fields(value, layout, depth + 1),
            Shape::Typed(ty) => ty,
        };
        let (element, bytes, cut) = match *ty {
            Type::Array(element, _) => (element, value.bytes(), false),
            Type::Union(union) => return self.union(value, union, None, depth),
            Type::Pointer(..) | Type::String | Type::Next(_) if let Some(pointee) = value.pointee() => {
                match *ty {
                    _ if pointee.cut && pointee.range.is_empty() => {
                        return self.visitor.scalar(Scalar::Name(CUT_MARK));
                    }
                    Type::Pointer(element, count) if count != Count::One || value.target().is_none() => {
                        (element, value.pointed_bytes(), pointee.cut)
                    }
                    Type::String => (&Type::Char, value.pointed_bytes(), pointee.cut),
                    _ => {
                        return match value.target() {
                            Some(target) => self.value(target, depth),
                            None => self.unknown_link(value, depth + 1),
                        };
                    }
                }
            }
            _ => return self.word(value, ty),
        };
        let bytes = bytes.unwrap_or_default();
        match element {
            Type::Char => self.visitor.scalar(Scalar::Text(until_nul(bytes), cut)),
            Type::Byte => self.visitor.scalar(self.opaque(bytes, cut)),
            _ => {
                self.visitor.open(Group::Array);
                value.elements().for_each(|element| self.value(element, depth + 1));
                if cut {
                    self.visitor.scalar(Scalar::Name(CUT_MARK));
                }
                self.visitor.close(Group::Array);
            }
        }
    }

    fn fields(&mut self, owner: Value, layout: &'static Layout, depth: usize) {
        self.visitor.open(Group::Struct);
        for field in layout.fields {
            if self.filled || field.access != Access::Out {
                self.field(owner, layout, field, depth);
            }
        }
        self.visitor.close(Group::Struct);
    }

    fn union(&mut self, value: Value, union: &'static Union, selector: Option<u64>, depth: usize) {
        match union.members.iter().find(|(tag, _)| Some(u64::from(*tag)) == selector) {
            Some((_, member)) => {
                self.visitor.open(Group::Struct);
                self.visitor.key(member.name);
                self.value(value.at(0, &member.ty), depth + 1);
                self.visitor.close(Group::Struct);
            }
            None => self.visitor.scalar(self.opaque(value.bytes().unwrap_or_default(), false)),
        }
    }

    /// A struct in a chain of which only `stype` and `pNext` are known.
    fn unknown_link(&mut self, link: Value, depth: usize) {
        let stype =
            link.pointed_bytes().and_then(<[u8]>::first_chunk).map_or(0, |bytes| u32::from_le_bytes(*bytes));
        self.visitor.open(Group::Struct);
        self.visitor.entry("stype", Scalar::Unsigned(stype.into()));
        if let Some(next) = link.next_link() {
            self.visitor.key("pNext");
            self.value(next, depth);
        }
        self.visitor.close(Group::Struct);
    }

    fn opaque<'v>(&self, bytes: &'v [u8], cut: bool) -> Scalar<'v> {
        opaque(bytes, self.objects, self.at).unwrap_or(Scalar::Bytes(bytes, cut))
    }
}
