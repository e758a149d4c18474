//! Picks a distinct value for everything that a call can reach, as C++ statements and as the log should show it.

use std::collections::VecDeque;

use ddi_tables::{Access, Count, Field, Layout, SCHEMA, StructId, Type};
use serde_json::{Map, Value, json};
use zetrace_tests::headers;

/// Where pointees lie. A fixed address lets the driver check pointers, and the test predict the log.
pub const ARENA_START: u64 = 0x2000_0000_0000;
/// Handles and addresses count down from here, so that none falls inside an earlier allocation.
const OPAQUE_END: u64 = 0x5000_0000_0000;
const OPAQUE_STEP: u64 = 0x1000;
/// How many structs hang on one `pNext`.
const CHAIN_LENGTH: usize = 2;
/// Marks a handle in an expected value, as `stem#value`: its ordinal is the log's to choose.
pub const HANDLE_MARK: char = '#';

/// The number of elements that the field at `index` stands for, if it is a count.
fn count_at(index: u8) -> u64 {
    3 + u64::from(index)
}

pub struct Picker {
    serial: u64,
    pub arena_end: u64,
    /// For each chain, the structs that no call has had yet.
    pub unchained: Vec<VecDeque<(u32, StructId)>>,
    chain_depth: usize,
    /// How many unions have had a member, so that the members take turns.
    unions: usize,
    /// False for a struct before the driver has filled it.
    pub filled: bool,
    /// The statements so far.
    pub code: String,
}

impl Picker {
    pub fn new() -> Self {
        // A struct that takes its count from a parameter belongs to that one function.
        let fits_any_call = |&(_, id): &(u32, StructId)| {
            let structure = &SCHEMA.structs[id.index()];
            let by_call = |field: &Field| matches!(field.ty, Type::Pointer(_, Count::BehindParam(_)));
            headers::declare(structure.name) && !structure.layout.fields.iter().any(by_call)
        };
        let links = |chain: &ddi_tables::Chain| chain.links.iter().copied().filter(fits_any_call).collect();
        let unchained = SCHEMA.chains.iter().map(links).collect();
        Self {
            serial: 0,
            arena_end: ARENA_START,
            unchained,
            chain_depth: 0,
            unions: 0,
            filled: true,
            code: String::new(),
        }
    }

    /// The field at `index`, which C++ calls `place`.
    pub fn field(&mut self, place: &str, layout: &Layout, index: usize) -> Value {
        let ty = &layout.fields[index].ty;
        for sibling in layout.fields {
            match (&sibling.ty, ty) {
                (&Type::Pointer(_, Count::Field(count)), _) if usize::from(count) == index => {
                    return self.integer(place, ty, count_at(count));
                }
                (&Type::Pointer(_, Count::BehindParam(count)), Type::Pointer(integer, _))
                    if usize::from(count) == index && layout.fields[index].access == Access::In =>
                {
                    self.point(place, ty);
                    return self.integer(&format!("{place}[0]"), integer, count_at(count));
                }
                (Type::Union(union), _) if union.selector.map(usize::from) == Some(index) => {
                    return self.integer(
                        place,
                        ty,
                        union.members[self.unions % union.members.len()].0.into(),
                    );
                }
                _ => {}
            }
        }
        self.value(place, ty)
    }

    pub fn value(&mut self, place: &str, ty: &Type) -> Value {
        self.serial += 1;
        let serial = self.serial;
        match *ty {
            Type::Unsigned(8) => self.integer(place, ty, serial << 36 | serial),
            Type::Unsigned(4) => self.integer(place, ty, 1 << 31 | serial),
            Type::Unsigned(bytes) => self.integer(place, ty, serial % (1 << (8 * bytes))),
            Type::Signed(_) => {
                self.scalar("SIGNED", place, ty, serial.wrapping_neg(), json!(-(serial as i64)))
            }
            Type::Float(bytes) => {
                let number = serial as f32 + 0.5;
                let bits = if bytes == 4 { number.to_bits().into() } else { f64::from(number).to_bits() };
                self.scalar("FLOAT", place, ty, bits, json!(number))
            }
            Type::Bool => self.scalar("UNSIGNED", place, ty, serial % 2, json!(serial % 2 == 1)),
            Type::Enum(id, _) => {
                let values = SCHEMA.enums[id.index()].values;
                self.integer(place, ty, values[serial as usize % values.len()].0.into())
            }
            Type::Flags(id, _) => {
                let bits = SCHEMA.enums[id.index()].values.iter().filter(|bit| bit.0.is_power_of_two());
                let bits: Vec<_> = bits.collect();
                let chosen = &bits[serial as usize % bits.len().max(1)..];
                let (bits, names): (Vec<u32>, Vec<&str>) = chosen.iter().take(2).map(|bit| **bit).unzip();
                let shown = if names.is_empty() { "0".to_owned() } else { names.join("|") };
                self.scalar("UNSIGNED", place, ty, bits.iter().sum::<u32>().into(), json!(shown))
            }
            Type::Handle(_) | Type::Address => {
                let (bits, shown) = self.opaque(ty);
                self.scalar("POINTER", place, ty, bits, shown)
            }
            Type::Struct(id) => self.structure(place, id, None),
            Type::Array(element, len) => self.elements(place, element, len.into()),
            Type::Union(union) if union.members.is_empty() => {
                self.elements(&format!("&{place}"), &Type::Byte, union.size.into())
            }
            Type::Union(union) => {
                let (_, member) = &union.members[self.unions % union.members.len()];
                self.unions += 1;
                json!({member.name: self.value(&format!("{place}.{}", member.name), &member.ty)})
            }
            Type::Pointer(..) | Type::String => {
                self.point(place, ty);
                self.pointee(place, ty)
            }
            Type::Next(chain) => {
                let wanted = self.filled && self.chain_depth < CHAIN_LENGTH;
                let Some((stype, id)) = self.unchained[chain.index()].pop_front_if(|_| wanted) else {
                    return self.scalar("POINTER", place, ty, 0, json!("NULL"));
                };
                let link = &SCHEMA.structs[id.index()];
                self.allocate(place, link.layout.size.into());
                self.chain_depth += 1;
                let shown = self.structure(&format!("(*({}*){place})", link.name), id, Some(stype));
                self.chain_depth -= 1;
                shown
            }
            Type::Char | Type::Byte => unreachable!("{place} is only ever an element"),
        }
    }

    /// Points `place` at fresh room for its elements, and returns the address as the log shows it.
    pub fn point(&mut self, place: &str, ty: &Type) -> Value {
        let (element, count) = extent(ty);
        self.allocate(place, (count.unwrap_or(1) + 1) * SCHEMA.size_of(element) as u64)
    }

    pub fn pointee(&mut self, place: &str, ty: &Type) -> Value {
        match extent(ty) {
            (element, Some(count)) => self.elements(place, element, count),
            (element, None) => self.value(&format!("{place}[0]"), element),
        }
    }

    /// A count that the driver changes: before the call it has room for one more element than after.
    pub fn capacity(&mut self, place: &str, integer: &Type, index: usize) -> Value {
        self.integer(&format!("{place}[0]"), integer, count_at(index as u8) + u64::from(!self.filled))
    }

    /// A new handle or address.
    pub fn opaque(&mut self, ty: &Type) -> (u64, Value) {
        self.serial += 1;
        let bits = OPAQUE_END - self.serial * OPAQUE_STEP;
        match ty {
            Type::Handle(kind) => {
                (bits, json!(format!("{}{HANDLE_MARK}{bits}", SCHEMA.handles[kind.index()])))
            }
            _ => (bits, json!(format!("{bits:#x}"))),
        }
    }

    fn allocate(&mut self, place: &str, bytes: u64) -> Value {
        let address = self.arena_end;
        self.arena_end += bytes.next_multiple_of(16);
        self.scalar("POINTER", place, &Type::Address, address, json!(format!("{address:#x}")))
    }

    fn structure(&mut self, place: &str, id: StructId, stype: Option<u32>) -> Value {
        let layout = &SCHEMA.structs[id.index()].layout;
        let mut shown = Map::new();
        for (index, field) in layout.fields.iter().enumerate() {
            let place = format!("{place}.{}", field.name);
            let value = match stype {
                Some(stype) if index == 0 => self.integer(&place, &field.ty, stype.into()),
                _ if field.access == Access::Out && !self.filled => continue,
                _ => self.field(&place, layout, index),
            };
            shown.insert(field.name.to_owned(), value);
        }
        shown.into()
    }

    fn elements(&mut self, place: &str, element: &Type, count: u64) -> Value {
        self.serial += 1;
        let (bytes, shown) = match element {
            Type::Char => {
                let text: String =
                    format!("{:x}-text", self.serial).chars().take(count as usize - 1).collect();
                ([text.as_bytes(), b"\0"].concat(), text)
            }
            Type::Byte => {
                let bytes: Vec<u8> =
                    (0..count).map(|index| ((self.serial + index) % 239 + 16) as u8).collect();
                let mut digits: Vec<_> = bytes.iter().map(|byte| format!("{byte:02x}")).collect();
                if matches!(count, 1 | 2 | 4 | 8) {
                    digits.reverse();
                }
                (bytes, format!("0x{}", digits.concat()))
            }
            _ => return (0..count).map(|index| self.value(&format!("{place}[{index}]"), element)).collect(),
        };
        let escaped: String = bytes.iter().map(|byte| format!("\\x{byte:02x}")).collect();
        self.code += &format!("BYTES({place}, {}, \"{escaped}\");\n", bytes.len());
        shown.into()
    }

    fn integer(&mut self, place: &str, ty: &Type, bits: u64) -> Value {
        self.scalar("UNSIGNED", place, ty, bits, shown_integer(ty, bits))
    }

    fn scalar(&mut self, kind: &str, place: &str, ty: &Type, bits: u64, shown: Value) -> Value {
        self.code += &format!("SCALAR({kind}, {place}, {}, {bits:#x});\n", SCHEMA.size_of(ty));
        shown
    }
}

/// An enum's name, or else the number.
pub fn shown_integer(ty: &Type, bits: u64) -> Value {
    let Type::Enum(id, _) = ty else { return bits.into() };
    SCHEMA.enums[id.index()].name_of(bits as u32).map_or(bits.into(), Value::from)
}

/// A pointer's element and, for an array, its length.
fn extent(ty: &Type) -> (&Type, Option<u64>) {
    const STRING_BYTES: u64 = 16;
    match *ty {
        Type::Pointer(element, Count::One) => (element, None),
        Type::Pointer(element, Count::Field(index) | Count::BehindParam(index)) => {
            (element, Some(count_at(index)))
        }
        _ => (&Type::Char, Some(STRING_BYTES)),
    }
}
