//! The short notation in which the generated code writes the schema.

pub(crate) use crate::Access::*;
pub(crate) use crate::ChainId;
pub(crate) use crate::Count::*;
pub(crate) use crate::Role::*;
pub(crate) use crate::Type::*;
pub(crate) use crate::generated::id;
use crate::schema::{self, Access, Function, Layout, Role, Type};

pub(crate) const fn function(name: &'static str, returns: Type, params: Layout) -> Function {
    Function { name, params, returns }
}

pub(crate) const fn structure(name: &'static str, layout: Layout) -> schema::Struct {
    schema::Struct { name, layout }
}

pub(crate) const fn enumeration(name: &'static str, values: &'static [(u32, &'static str)]) -> schema::Enum {
    schema::Enum { name, values }
}

pub(crate) const fn layout(size: u32, followed: &'static [u8], fields: &'static [schema::Field]) -> Layout {
    Layout { size, fields, followed }
}

pub(crate) const fn field(
    name: &'static str,
    offset: u32,
    ty: Type,
    access: Access,
    role: Role,
) -> schema::Field {
    schema::Field { name, offset, ty, access, role }
}

pub(crate) const fn union(
    size: u32,
    selector: Option<u8>,
    members: &'static [(u32, schema::Field)],
) -> schema::Union {
    schema::Union { size, selector, members }
}
