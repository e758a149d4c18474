//! What each parameter and field means, so that one walker captures any call and another shows it.
//!
//! Every recording carries the schema it was made with, so these types are part of the file format:
//! a change to them is a new format version. A new enum variant goes at the end.

use serde::{Deserialize, Deserializer, Serialize};

/// The size of a pointer or a handle.
pub const POINTER_BYTES: usize = 8;
/// Where a struct in a `pNext` chain keeps its own `pNext`; its `stype` is at offset 0.
pub const NEXT_OFFSET: usize = 8;
/// The size of `stype` and `pNext` together: all that is known of a struct with an unknown `stype`.
pub const CHAIN_HEAD_BYTES: usize = NEXT_OFFSET + POINTER_BYTES;

macro_rules! index_types {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub struct $name(pub u16);

        impl $name {
            /// The position in the schema's list.
            pub const fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

index_types! {
    /// An index into [`Schema::functions`].
    FunctionId;
    /// An index into [`Schema::structs`].
    StructId;
    /// An index into [`Schema::enums`].
    EnumId;
    /// An index into [`Schema::handles`].
    HandleKind;
    /// An index into [`Schema::chains`].
    ChainId;
}

/// A whole API. Deserializing one leaks it, so that it has the same type as the built-in one.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(bound(deserialize = "'de: 'static"))]
pub struct Schema {
    /// The specification's `ze_api_version_t`.
    pub version: u32,
    /// Every function, sorted by name.
    #[serde(deserialize_with = "leak_slice")]
    pub functions: &'static [Function],
    /// Every struct that a call can reach.
    #[serde(deserialize_with = "leak_slice")]
    pub structs: &'static [Struct],
    /// Every enum and set of flags.
    #[serde(deserialize_with = "leak_slice")]
    pub enums: &'static [Enum],
    /// For each kind of handle, the stem of its objects' names, such as `kernel` or `list`.
    #[serde(deserialize_with = "leak_slice")]
    pub handles: &'static [&'static str],
    /// For each API, the structs that can appear in its `pNext` chains.
    #[serde(deserialize_with = "leak_slice")]
    pub chains: &'static [Chain],
}

/// A function of a dispatch table, or one that a driver hands out by name.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Function {
    /// Its name in the specification.
    pub name: &'static str,
    /// Its parameters, laid out as a `#[repr(C, packed(4))]` struct whose size is rounded up to 4.
    pub params: Layout,
    /// What it returns: `ze_result_t` but for a few `zer` and `ze` functions.
    pub returns: Type,
}

/// A C struct.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Struct {
    /// Its name in the specification.
    pub name: &'static str,
    /// Its fields.
    pub layout: Layout,
}

/// Named values at fixed offsets: a struct's fields or a function's parameters.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Layout {
    /// The size in bytes, with padding.
    pub size: u32,
    /// The values, in the order of their declaration.
    #[serde(deserialize_with = "leak_slice")]
    pub fields: &'static [Field],
    /// The indexes of the fields that are, or hold, a [`Type::Pointer`], [`Type::String`] or [`Type::Next`].
    #[serde(deserialize_with = "leak_slice")]
    pub followed: &'static [u8],
}

/// A parameter or a struct's field.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Field {
    /// Its name in the specification.
    pub name: &'static str,
    /// Bytes from the start of its [`Layout`].
    pub offset: u32,
    /// How to read it.
    pub ty: Type,
    /// Who writes it; for a pointer parameter, who writes what it points to.
    pub access: Access,
    /// What the call does to the objects that it names.
    pub role: Role,
}

/// Who gives a value its meaning.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Access {
    /// The caller.
    In,
    /// The driver, and only when the call succeeds. Arrays that the driver fills are `Out`.
    Out,
    /// The caller, then the driver: a capacity that becomes a count, or a struct with fields of both kinds.
    InOut,
}

/// What a call does to the handles in a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Role {
    /// It uses them, or returns ones that already exist.
    Uses,
    /// It makes new objects.
    Creates,
    /// It ends their life.
    Releases,
    /// The command that it appends signals this event when it completes.
    Signals,
    /// The command that it appends waits for these events.
    Awaits,
}

/// How to read a value.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(bound(deserialize = "'de: 'static"))]
pub enum Type {
    /// An unsigned integer of so many bytes.
    Unsigned(u8),
    /// A signed integer of so many bytes.
    Signed(u8),
    /// A floating-point number of so many bytes.
    Float(u8),
    /// `ze_bool_t`.
    Bool,
    /// One value of an enum, in so many bytes.
    Enum(EnumId, u8),
    /// A combination of an enum's bits, in so many bytes.
    Flags(EnumId, u8),
    /// An object of the driver.
    Handle(HandleKind),
    /// A pointer that is never followed: device memory, buffer contents, module code, a callback.
    Address,
    /// One `char` of text. An array of them ends at its first NUL.
    Char,
    /// One opaque byte. An array of them is one value.
    Byte,
    /// A struct held by value.
    Struct(StructId),
    /// So many elements held by value.
    Array(#[serde(deserialize_with = "leak")] &'static Type, u32),
    /// A union. Pointers in it are never followed.
    Union(#[serde(deserialize_with = "leak")] &'static Union),
    /// A pointer to elements in host memory.
    Pointer(#[serde(deserialize_with = "leak")] &'static Type, Count),
    /// A pointer to NUL-terminated text.
    String,
    /// A pointer to a struct that names its own type in `stype`.
    Next(ChainId),
}

/// How many elements a [`Type::Pointer`] has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Count {
    /// A single value, not an array.
    One,
    /// The integer in this field of the same layout.
    Field(u8),
    /// The integer that this parameter of the call points to. Where that parameter is [`Access::InOut`],
    /// the smaller of its values before and after the call.
    BehindParam(u8),
}

/// A C union, with the field that says which member is live.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(bound(deserialize = "'de: 'static"))]
pub struct Union {
    /// The size in bytes.
    pub size: u32,
    /// The index of the enum field, in the layout that holds the union, which selects the member.
    pub selector: Option<u8>,
    /// The member for each value of the selector. With no match the union is opaque bytes.
    #[serde(deserialize_with = "leak_slice")]
    pub members: &'static [(u32, Field)],
}

/// A C enum.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Enum {
    /// Its name in the specification.
    pub name: &'static str,
    /// One name for each value, sorted by value.
    #[serde(deserialize_with = "leak_slice")]
    pub values: &'static [(u32, &'static str)],
}

/// The structs that an API's `stype` values stand for.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(bound(deserialize = "'de: 'static"))]
pub struct Chain {
    /// Each `stype` with its struct, sorted by `stype`.
    #[serde(deserialize_with = "leak_slice")]
    pub links: &'static [(u32, StructId)],
}

impl Schema {
    /// The function of this name.
    pub fn function_named(&self, name: &str) -> Option<FunctionId> {
        let index = self.functions.binary_search_by(|function| function.name.cmp(name)).ok()?;
        Some(FunctionId(index as u16))
    }

    /// The size in bytes of a value of this type.
    #[inline(always)]
    pub const fn size_of(&self, ty: &Type) -> usize {
        match *ty {
            Type::Unsigned(bytes)
            | Type::Signed(bytes)
            | Type::Float(bytes)
            | Type::Enum(_, bytes)
            | Type::Flags(_, bytes) => bytes as usize,
            Type::Bool | Type::Char | Type::Byte => 1,
            Type::Handle(_) | Type::Address | Type::Pointer(..) | Type::String | Type::Next(_) => {
                POINTER_BYTES
            }
            Type::Struct(id) => self.structs[id.index()].layout.size as usize,
            Type::Array(element, len) => self.size_of_array(element, len),
            Type::Union(union) => union.size as usize,
        }
    }

    /// Apart from [`Self::size_of`], since a function that calls itself is not inlined.
    #[inline(never)]
    const fn size_of_array(&self, element: &Type, len: u32) -> usize {
        self.size_of(element).saturating_mul(len as usize)
    }

    /// The struct that `stype` stands for in a chain.
    pub fn chained(&self, chain: ChainId, stype: u32) -> Option<&'static Struct> {
        let id = lookup(self.chains[chain.index()].links, stype)?;
        Some(&self.structs[id.index()])
    }
}

impl Function {
    /// Whether a call that returned `value` has written its outputs, as it has with a warning.
    #[inline]
    pub fn has_outputs(&self, value: u64) -> bool {
        const WARNING_DROPPED_DATA: u64 = 0x7002_0001;
        const WARNING_ACTION_REQUIRED: u64 = 0x7800_001b;
        self.succeeded(value) || matches!(value, WARNING_DROPPED_DATA | WARNING_ACTION_REQUIRED)
    }

    /// Whether a call that returned `value` has done all that it was asked to.
    #[inline]
    pub fn succeeded(&self, value: u64) -> bool {
        value == 0 || !matches!(self.returns, Type::Enum(..))
    }
}

impl Layout {
    /// The field of this name.
    // A name that is a constant is then compared without a call.
    #[inline(always)]
    pub fn field(&self, name: &str) -> Option<&'static Field> {
        self.fields.iter().find(|field| field.name == name)
    }
}

impl Enum {
    /// The name of a value.
    pub fn name_of(&self, value: u32) -> Option<&'static str> {
        lookup(self.values, value)
    }
}

fn lookup<T: Copy>(sorted: &[(u32, T)], key: u32) -> Option<T> {
    sorted.binary_search_by_key(&key, |entry| entry.0).ok().map(|index| sorted[index].1)
}

fn leak<'de, D: Deserializer<'de>, T: Deserialize<'de>>(from: D) -> Result<&'static T, D::Error> {
    Ok(Box::leak(Box::deserialize(from)?))
}

fn leak_slice<'de, D: Deserializer<'de>, T: Deserialize<'de>>(from: D) -> Result<&'static [T], D::Error> {
    Ok(Vec::deserialize(from)?.leak())
}
