//! The model's declarations by name, and their C layout on 64-bit Linux.

use std::collections::BTreeMap;

use anyhow::{Context, Result};

use super::enums::CHAINS;
use crate::member::Member;
use crate::model::{Kind, Model};

const POINTER_BYTES: u32 = 8;
pub const ENUM_BYTES: u32 = 4;
/// The alignment of a function's parameters in a record.
const PARAMS_PACKING: u32 = 4;

/// The built-in types, with the schema's `Type` and the size of each.
const PRIMITIVES: [(&str, &str, u32); 12] = [
    ("bool", "Bool", 1),
    ("char", "Char", 1),
    ("double", "Float(8)", 8),
    ("float", "Float(4)", 4),
    ("int", "Signed(4)", 4),
    ("int32_t", "Signed(4)", 4),
    ("int64_t", "Signed(8)", 8),
    ("size_t", "Unsigned(8)", 8),
    ("uint16_t", "Unsigned(2)", 2),
    ("uint32_t", "Unsigned(4)", 4),
    ("uint64_t", "Unsigned(8)", 8),
    ("uint8_t", "Unsigned(1)", 1),
];

pub fn primitive(name: &str) -> Option<(&'static str, u32)> {
    PRIMITIVES.iter().find(|entry| entry.0 == name).map(|entry| (entry.1, entry.2))
}

/// How members are placed.
#[derive(Clone, Copy, PartialEq)]
pub enum Placement {
    Struct,
    Union,
    Params,
}

pub struct Placed {
    pub offsets: Vec<u32>,
    pub size: u32,
    align: u32,
}

pub struct Types<'a>(BTreeMap<&'a str, &'a Kind>);

impl<'a> Types<'a> {
    pub fn new(model: &'a Model) -> Result<Self> {
        Ok(Self(model.index()?))
    }

    pub fn kind(&self, name: &str) -> Result<&'a Kind> {
        self.0.get(name).copied().with_context(|| format!("nothing is called {name}"))
    }

    /// Follows aliases as far as they add no meaning: `ze_bool_t` ends at `bool`, a set of flags at the enum of
    /// its bits, and Intel's `stype` integers at their API's enum.
    pub fn resolve(&self, name: &'a str) -> &'a str {
        let Ok(Kind::Alias { of }) = self.kind(name) else { return name };
        let meant = name.replace("_flags_", "_flag_").replace("_structure_type_ext_t", "_structure_type_t");
        match self.0.get_key_value(meant.as_str()) {
            Some((meant, Kind::Enum { .. })) => meant,
            _ if name == "ze_bool_t" => "bool",
            _ => self.resolve(of),
        }
    }

    /// The enum of a struct's `stype`, if it has one.
    pub fn stype_of(&self, name: &str) -> Option<&'a str> {
        let Ok(Kind::Struct { fields }) = self.kind(name) else { return None };
        Some(self.resolve(&fields.first()?.base)).filter(|head| CHAINS.contains(head))
    }

    pub fn place(&self, members: &[Member], placement: Placement) -> Result<Placed> {
        let mut placed = Placed { offsets: Vec::new(), size: 0, align: 1 };
        for member in members {
            let (size, mut align) = if member.pointers > 0 {
                (POINTER_BYTES, POINTER_BYTES)
            } else {
                self.size_and_align(&member.base)?
            };
            if placement == Placement::Params {
                align = align.min(PARAMS_PACKING);
                placed.align = PARAMS_PACKING;
            }
            let offset = if placement == Placement::Union { 0 } else { placed.size.next_multiple_of(align) };
            placed.offsets.push(offset);
            placed.size = placed.size.max(offset + size * member.len.unwrap_or(1));
            placed.align = placed.align.max(align);
        }
        placed.size = placed.size.next_multiple_of(placed.align);
        Ok(placed)
    }

    pub fn size_and_align(&self, name: &str) -> Result<(u32, u32)> {
        if let Some((_, size)) = primitive(name) {
            return Ok((size, size));
        }
        let placed = match self.kind(name)? {
            Kind::Alias { of } => return self.size_and_align(of),
            Kind::Enum { .. } => return Ok((ENUM_BYTES, ENUM_BYTES)),
            Kind::Struct { fields } => self.place(fields, Placement::Struct)?,
            Kind::Union { fields } => self.place(fields, Placement::Union)?,
            _ => return Ok((POINTER_BYTES, POINTER_BYTES)),
        };
        Ok((placed.size, placed.align))
    }
}
