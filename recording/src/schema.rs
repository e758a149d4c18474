//! The schema block: how it is stored, and the checks that let readers index a stored schema freely.

use std::borrow::Cow;
use std::sync::{Mutex, PoisonError};

use ddi_tables::{CHAIN_HEAD_BYTES, Count, Layout, Schema, Type};
use postcard::de_flavors::{Flavor, Slice, UnexpectedEnd};
use serde::Deserialize;

use crate::record::padded;

const COMPRESSION_LEVEL: i32 = 19;
/// Deeper than any real type, and shallow enough for a small stack.
const MAX_TYPE_DEPTH: usize = 16;
/// Several times the real one.
const MAX_SCHEMA_BYTES: usize = 2 << 20;
/// A name is written once for each value, so a long one would multiply the output.
const MAX_NAME_BYTES: usize = 256;
/// Decoding a sound schema takes a small part of this.
const MAX_STACK_BYTES: usize = 256 << 10;

/// The payload of a schema block. It is slow, so the layer runs it at build time.
pub fn encode_schema(schema: &Schema) -> Vec<u8> {
    let bytes = postcard::to_vec(schema).expect("a schema has only sequences of known length");
    zstd::bulk::compress(&bytes, COMPRESSION_LEVEL).expect("compressing in memory cannot fail")
}

/// A block and its schema.
type Known = (Cow<'static, [u8]>, &'static Schema);

static KNOWN: Mutex<Vec<Known>> = Mutex::new(Vec::new());

/// Saves this process decoding a block that [`encode_schema`] made of `schema`.
pub fn know_schema(payload: &'static [u8], schema: &'static Schema) {
    KNOWN.lock().unwrap_or_else(PoisonError::into_inner).push((payload.into(), schema));
}

/// The schema in a block, or `None` if it is not a sound one. Each distinct schema stays in memory once.
pub(crate) fn decode_schema(payload: &[u8]) -> Option<&'static Schema> {
    let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((_, schema)) = known.iter().find(|(bytes, _)| **bytes == *payload) {
        return Some(schema);
    }
    let bytes = zstd::bulk::decompress(payload, MAX_SCHEMA_BYTES).ok()?.into_boxed_slice();
    let input = Shallow { bytes: Slice::new(Box::leak(bytes)), stack_start: stack_position() };
    let schema =
        Schema::deserialize(&mut postcard::Deserializer::from_flavor(input)).ok().filter(is_sound)?;
    let schema = &*Box::leak(Box::new(schema));
    known.push((payload.to_vec().into(), schema));
    Some(schema)
}

/// Input that ends when decoding has gone too deep. Types nest, and postcard sets recursion no limit.
struct Shallow {
    bytes: Slice<'static>,
    stack_start: usize,
}

impl Flavor<'static> for Shallow {
    type Remainder = &'static [u8];
    type PopError = UnexpectedEnd;
    type FinalizeError = !;

    fn pop(&mut self) -> Result<u8, UnexpectedEnd> {
        if self.stack_start.abs_diff(stack_position()) > MAX_STACK_BYTES {
            return Err(UnexpectedEnd);
        }
        self.bytes.pop()
    }

    fn try_take_n(&mut self, count: usize) -> Result<&'static [u8], UnexpectedEnd> {
        self.bytes.try_take_n(count)
    }

    fn finalize(self) -> Result<Self::Remainder, !> {
        self.bytes.finalize()
    }
}

fn stack_position() -> usize {
    let marker = 0_u8;
    (&raw const marker).addr()
}

fn is_sound(schema: &Schema) -> bool {
    let chains_are_sound = schema.chains.iter().flat_map(|chain| chain.links).all(|(_, id)| {
        schema.structs.get(id.index()).is_some_and(|link| link.layout.size as usize >= CHAIN_HEAD_BYTES)
    });
    let enum_names = schema.enums.iter().flat_map(|item| item.values).map(|(_, name)| name);
    chains_are_sound
        && enum_names.chain(schema.handles).all(|name| is_identifier(name))
        && schema.structs.iter().all(|item| layout_is_sound(schema, &item.layout))
        && schema.functions.iter().all(|function| {
            let size = function.params.size as usize;
            size == padded(size)
                && is_identifier(function.name)
                && layout_is_sound(schema, &function.params)
                && type_is_sound(schema, &function.returns, 0)
                && schema.size_of(&function.returns) <= size_of::<u64>()
        })
}

/// Outputs write the schema's names without escaping them.
fn is_identifier(name: &str) -> bool {
    name.len() <= MAX_NAME_BYTES && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

/// Each field has bytes of its own, so that showing a value takes time in proportion to its size.
fn layout_is_sound(schema: &Schema, layout: &Layout) -> bool {
    let mut end = 0;
    layout.fields.iter().all(|field| {
        let sibling = match field.ty {
            Type::Union(union) => union.selector,
            Type::Pointer(_, Count::Field(index)) => Some(index),
            _ => None,
        };
        sibling.is_none_or(|index| usize::from(index) < layout.fields.len())
            && is_identifier(field.name)
            && type_is_sound(schema, &field.ty, 0)
            && {
                let (start, size) = (field.offset as usize, schema.size_of(&field.ty));
                let previous_end = std::mem::replace(&mut end, start.saturating_add(size));
                size > 0 && previous_end <= start && end <= layout.size as usize
            }
    })
}

fn type_is_sound(schema: &Schema, ty: &Type, depth: usize) -> bool {
    let is_integer = |bytes: u8| matches!(bytes, 1 | 2 | 4 | 8);
    let inner = |ty| depth < MAX_TYPE_DEPTH && type_is_sound(schema, ty, depth + 1);
    match *ty {
        Type::Unsigned(bytes) | Type::Signed(bytes) => is_integer(bytes),
        Type::Float(bytes) => matches!(bytes, 4 | 8),
        Type::Enum(id, bytes) | Type::Flags(id, bytes) => {
            id.index() < schema.enums.len() && is_integer(bytes)
        }
        Type::Handle(kind) => kind.index() < schema.handles.len(),
        Type::Struct(id) => id.index() < schema.structs.len(),
        Type::Next(chain) => chain.index() < schema.chains.len(),
        Type::Array(element, _) | Type::Pointer(element, _) => inner(element) && schema.size_of(element) > 0,
        Type::Union(union) => union.members.iter().all(|(_, member)| {
            is_identifier(member.name)
                && inner(&member.ty)
                && schema.size_of(&member.ty) <= union.size as usize
        }),
        Type::Bool | Type::Address | Type::Char | Type::Byte | Type::String => true,
    }
}
