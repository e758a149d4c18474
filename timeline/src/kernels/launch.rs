//! The descriptor of one launch, and changes to that of a mutable command.

use std::rc::Rc;

use ddi_tables::{Field, Type};

use super::argument::{Argument, Given};
use super::description::{Description, unsigned};
use crate::show::{Group, Scalar, Visitor};
use crate::{CallView, ObjectName, Value};

/// A kernel object.
#[derive(Debug)]
pub struct Kernel {
    /// Its handle's name.
    pub object: ObjectName,
    /// What its slices are called.
    pub name: String,
    /// What it shares with the other objects of its module and name.
    pub description: Rc<Description>,
}

/// One launch of a kernel. What is not known is `None`.
#[derive(Clone, Debug)]
pub struct Launch {
    /// The kernel.
    pub kernel: Rc<Kernel>,
    /// How many groups there are. An indirect launch has that in device memory.
    pub group_count: Option<[u32; 3]>,
    /// The work items in a group.
    pub group_size: Option<[u32; 3]>,
    /// The id of the first work item.
    pub global_offset: [u32; 3],
    /// One for each parameter, or where those are not known, up to the last that was set.
    pub arguments: Option<Vec<Argument>>,
}

impl Launch {
    /// The work items on each axis.
    pub fn global_size(&self) -> Option<[u64; 3]> {
        let (count, size) = self.group_count.zip(self.group_size)?;
        Some(std::array::from_fn(|axis| u64::from(count[axis]) * u64::from(size[axis])))
    }

    /// The last axis that has more than one work item or an offset. Level Zero itself always has three.
    pub fn dimensions(&self) -> Option<u32> {
        let global_size = self.global_size()?;
        let is_used = |&axis: &usize| global_size[axis] != 1 || self.global_offset[axis] != 0;
        Some((0..3).rfind(is_used).unwrap_or(0) as u32 + 1)
    }

    /// The kernel's own local memory and that of its arguments.
    pub fn local_bytes(&self) -> Option<u64> {
        let found = &self.kernel.description.found;
        let is_local = |kind| kind == Some(zetrace_recording::ParameterKind::Local);
        let mut locals =
            found.code.parameters.iter().enumerate().filter(|(_, parameter)| is_local(parameter.kind));
        locals.try_fold(found.properties?.local_bytes.into(), |sum: u64, (index, _)| {
            let Argument::Local(bytes) = self.arguments.as_ref()?.get(index)? else { return None };
            Some(sum.saturating_add(*bytes))
        })
    }

    /// Gives the launch and the kernel's key figures to a visitor.
    pub fn show(&self, visitor: &mut impl Visitor) {
        let description = &*self.kernel.description;
        let (code, properties) = (&description.found.code, description.found.properties);
        visitor.entry("kernel", Scalar::Object(self.kernel.object));
        visitor.entry("name", Scalar::text(&description.name));
        visitor.known("source", description.place.as_deref().map(Scalar::text));
        visitor.known("dimensions", self.dimensions().map(unsigned));
        show_triple("group_count", self.group_count, visitor);
        show_triple("group_size", self.group_size, visitor);
        show_triple("global_size", self.global_size(), visitor);
        show_triple("global_offset", Some(self.global_offset), visitor);
        visitor.known("params", description.signature.as_deref().map(Scalar::text));
        if let Some(arguments) = &self.arguments {
            visitor.list("arguments", arguments, |visitor, argument| argument.show(visitor));
        }
        visitor.known("registers", code.registers.map(unsigned));
        visitor.known("subgroup_size", description.subgroup_size().map(unsigned));
        let idle_lanes = self.group_size.and_then(|size| description.idle_lanes(size));
        visitor.known("idle_lanes", idle_lanes.filter(|&lanes| lanes > 0).map(unsigned));
        visitor.known("local_bytes", self.local_bytes().map(Scalar::Unsigned));
        visitor.known("private_bytes", properties.map(|found| unsigned(found.private_bytes)));
        visitor.known("spill_bytes", properties.map(|found| unsigned(found.spill_bytes)));
        visitor.known("esimd", code.esimd.filter(|&esimd| esimd).map(Scalar::Bool));
    }

    /// Gives a mutable command another kernel, whose arguments the program must then set.
    pub(crate) fn change_kernel(&mut self, command: u64, kernel: Rc<Kernel>) -> Update {
        let count = kernel.description.found.code.parameters.len();
        self.arguments = Some(vec![Argument::Unknown; count]);
        let old = std::mem::replace(&mut self.kernel, kernel.clone());
        Update {
            command,
            what: "kernel",
            index: None,
            old: Some(Part::Kernel(old)),
            new: Some(Part::Kernel(kernel)),
        }
    }

    /// Applies one struct of the chain that `call` gives to `zeCommandListUpdateMutableCommandsExp`.
    pub(crate) fn change(&mut self, command: u64, change: Value, call: &CallView) -> Option<Update> {
        let triple = |what, old: Option<[u32; 3]>, new: Option<[u32; 3]>| {
            Some(Update {
                command,
                what,
                index: None,
                old: old.map(Part::Triple),
                new: new.map(Part::Triple),
            })
        };
        match change.struct_name()? {
            "ze_mutable_group_count_exp_desc_t" => {
                let new = group_count(change.field("pGroupCount")?);
                triple("group_count", std::mem::replace(&mut self.group_count, new), new)
            }
            "ze_mutable_group_size_exp_desc_t" => {
                let new = group_size(change);
                triple("group_size", std::mem::replace(&mut self.group_size, new), new)
            }
            "ze_mutable_global_offset_exp_desc_t" => {
                let new = global_offset(change)?;
                triple("global_offset", Some(std::mem::replace(&mut self.global_offset, new)), Some(new))
            }
            "ze_mutable_kernel_argument_exp_desc_t" => {
                let index = argument_index(change)?;
                let parameter = self.kernel.description.found.code.parameters.get(index);
                let new = Argument::decode(Given::in_fields(change)?, parameter, call);
                let arguments = self.arguments.get_or_insert_default();
                arguments.resize(arguments.len().max(index + 1), Argument::Unknown);
                let old = std::mem::replace(&mut arguments[index], new.clone());
                let [old, new] =
                    [old, new].map(|value| (value != Argument::Unknown).then_some(Part::Argument(value)));
                Some(Update { command, what: "argument", index: Some(index as u32), old, new })
            }
            _ => None,
        }
    }
}

/// One change to a mutable command.
#[derive(Clone, Debug)]
pub struct Update {
    command: u64,
    what: &'static str,
    /// Which argument.
    index: Option<u32>,
    old: Option<Part>,
    new: Option<Part>,
}

#[derive(Clone, Debug)]
enum Part {
    Kernel(Rc<Kernel>),
    Triple([u32; 3]),
    Argument(Argument),
}

impl Update {
    /// Gives it to a visitor as one struct.
    pub fn show(&self, visitor: &mut impl Visitor) {
        visitor.group(Group::Struct, |visitor| {
            visitor.entry("command_id", Scalar::Unsigned(self.command));
            visitor.entry("change", Scalar::Name(self.what));
            visitor.known("index", self.index.map(unsigned));
            for (key, part) in [("old", &self.old), ("new", &self.new)] {
                match part {
                    Some(Part::Kernel(kernel)) => visitor.entry(key, Scalar::text(&kernel.name)),
                    Some(Part::Triple(triple)) => show_triple(key, Some(*triple), visitor),
                    Some(Part::Argument(argument)) => {
                        visitor.key(key);
                        argument.show(visitor);
                    }
                    None => {}
                }
            }
        });
    }
}

#[inline]
fn show_triple(key: &str, triple: Option<[impl Into<u64>; 3]>, visitor: &mut impl Visitor) {
    if let Some(triple) = triple {
        visitor.list(key, triple, |visitor, number| visitor.scalar(Scalar::Unsigned(number.into())));
    }
}

/// `None` for an index that no kernel has, which must not decide how much memory is taken.
pub(super) fn argument_index(owner: Value) -> Option<usize> {
    bounded_index(owner.field("argIndex")?)
}

#[inline]
pub(super) fn bounded_index(index: Value) -> Option<usize> {
    const MAX_ARGUMENTS: u64 = 1 << 12;
    index.word().filter(|&index| index < MAX_ARGUMENTS).map(|index| index as usize)
}

/// The group count among a launch's parameters, unless it is in device memory.
pub(crate) fn launched_groups(call: &CallView) -> Option<[u32; 3]> {
    let may_be = |param: &&Field| matches!(param.ty, Type::Struct(_) | Type::Pointer(Type::Struct(_), _));
    let mut params = call.function.params.fields.iter().filter(may_be);
    params.find_map(|param| group_count(call.raw.params().member(param)))
}

fn group_count(owner: Value) -> Option<[u32; 3]> {
    triple(owner, ["groupCountX", "groupCountY", "groupCountZ"])
}

pub(super) fn group_size(owner: Value) -> Option<[u32; 3]> {
    triple(owner, ["groupSizeX", "groupSizeY", "groupSizeZ"])
}

fn global_offset(owner: Value) -> Option<[u32; 3]> {
    triple(owner, ["offsetX", "offsetY", "offsetZ"])
}

#[inline(always)]
pub(crate) fn triple(owner: Value, [x, y, z]: [&str; 3]) -> Option<[u32; 3]> {
    let owner = owner.target().unwrap_or(owner);
    three([owner.field(x)?, owner.field(y)?, owner.field(z)?])
}

#[inline(always)]
pub(super) fn three([x, y, z]: [Value; 3]) -> Option<[u32; 3]> {
    Some([x.word()? as u32, y.word()? as u32, z.word()? as u32])
}
