//! Changing the commands of a mutable list. After a change the list must be closed again.

use std::sync::Arc;

use level_zero_sys::*;

use super::kernel::store_argument;
use super::launch::dimensions;
use crate::abi::pointers::{In, Link, Out};
use crate::call::Locked;
use crate::model::Driver;
use crate::model::command::{Command, Work};
use crate::model::event::{Binding, Event};
use crate::model::kernel::{Dimensions, Kernel};
use crate::model::list::{List, Mutable};
use crate::model::objects::Handle;
use crate::refusal::{Outcome, Refusal, require};

const ARGUMENTS: u32 = ZE_MUTABLE_COMMAND_EXP_FLAG_KERNEL_ARGUMENTS;
const GROUP_COUNT: u32 = ZE_MUTABLE_COMMAND_EXP_FLAG_GROUP_COUNT;
const GROUP_SIZE: u32 = ZE_MUTABLE_COMMAND_EXP_FLAG_GROUP_SIZE;
const OFFSET: u32 = ZE_MUTABLE_COMMAND_EXP_FLAG_GLOBAL_OFFSET;
const SIGNAL: u32 = ZE_MUTABLE_COMMAND_EXP_FLAG_SIGNAL_EVENT;
const WAITS: u32 = ZE_MUTABLE_COMMAND_EXP_FLAG_WAIT_EVENTS;
const KERNEL: u32 = ZE_MUTABLE_COMMAND_EXP_FLAG_KERNEL_INSTRUCTION;
/// What flags of 0 stand for.
const DEFAULT: u32 = ARGUMENTS | GROUP_COUNT | GROUP_SIZE | OFFSET | SIGNAL | WAITS;
pub const SUPPORTED: u32 = DEFAULT | KERNEL;

pub fn is_mutable(driver: &mut Locked, list: Handle<List>, out: Out<ze_bool_t>) -> Outcome {
    out.set(driver.objects.get(list)?.mutables.is_some().into())
}

fn reserve(
    driver: &mut Locked,
    list: Handle<List>,
    desc: In<ze_mutable_command_id_exp_desc_t>,
    kernels: Vec<Handle<Kernel>>,
) -> Outcome<u64> {
    let flags = Some(desc.get()?.flags).filter(|&flags| flags != 0).unwrap_or(DEFAULT);
    let list = driver.objects.get_mut(list)?;
    require(!list.is_closed, "the list is closed")?;
    let mutables = list.mutables.as_mut().ok_or_else(|| Refusal::invalid("the list is not mutable"))?;
    mutables.push(Mutable { index: list.commands.len(), flags, kernels, original: None });
    Ok(mutables.len() as u64)
}

pub fn next_id(
    driver: &mut Locked,
    list: Handle<List>,
    desc: In<ze_mutable_command_id_exp_desc_t>,
    out: Out<u64>,
) -> Outcome {
    out.set_with(|| reserve(driver, list, desc, Vec::new()))
}

pub fn next_id_with_kernels(
    driver: &mut Locked,
    list: Handle<List>,
    desc: In<ze_mutable_command_id_exp_desc_t>,
    count: u32,
    kernels: In<Handle<Kernel>>,
    out: Out<u64>,
) -> Outcome {
    out.set_with(|| reserve(driver, list, desc, kernels.list(count as usize)?))
}

/// A launch that is about to change.
struct Target<'a> {
    kernel: &'a mut Kernel,
    groups: &'a mut Dimensions,
    signal: &'a mut Option<Binding>,
    waits: &'a mut Vec<Binding>,
    original: &'a Command,
    kernels: &'a [Handle<Kernel>],
}

/// Changes one aspect of the launch that has this id: as with Intel's driver, the first one appended
/// after the id was made.
fn change(
    driver: &mut Locked,
    list: Handle<List>,
    (id, aspect): (u64, ze_mutable_command_exp_flags_t),
    apply: impl FnOnce(Target) -> Outcome,
) -> Outcome {
    let usage = driver.objects.get(list)?.usage.clone();
    driver.check_idle(&usage)?;
    let Driver { objects, memory, .. } = &mut **driver;
    let List { mutables, commands, is_closed, .. } = objects.get_mut(list)?;
    let unknown = || Refusal::invalid(format!("no launch has the id {id}"));
    let mutable = mutables.as_mut().and_then(|all| all.get_mut((id as usize).checked_sub(1)?));
    let Mutable { index, flags, kernels, original } = mutable.ok_or_else(unknown)?;
    require(*flags & aspect != 0, "the command's id was made without the flag for this change")?;
    let command = commands[*index..].iter_mut().find(|command| !command.work.kernels().is_empty());
    let command = command.ok_or_else(unknown)?;
    let original = original.get_or_insert_with(|| command.clone());
    let Command { work: Work::Launch { kernel, groups }, signal, waits, .. } = Arc::make_mut(command) else {
        return Err(Refusal::invalid("an indirect launch cannot change"));
    };
    apply(Target { kernel, groups, signal, waits, original, kernels })?;
    kernel.resolve_pointers(memory);
    *is_closed = false;
    Ok(())
}

pub fn update(driver: &mut Locked, list: Handle<List>, desc: In<ze_mutable_commands_exp_desc_t>) -> Outcome {
    desc.get()?;
    desc.chain().skip(1).try_for_each(|(stype, link)| update_one(driver, list, stype, link))
}

fn update_one(driver: &mut Locked, list: Handle<List>, stype: u32, link: Link) -> Outcome {
    match stype {
        ZE_STRUCTURE_TYPE_MUTABLE_KERNEL_ARGUMENT_EXP_DESC => {
            let link = link.cast::<ze_mutable_kernel_argument_exp_desc_t>();
            let (desc, value) = (link.get()?, link.follow(|desc| desc.pArgValue.cast())?);
            change(driver, list, (desc.commandId, ARGUMENTS), |target| {
                store_argument(target.kernel, desc.argIndex, desc.argSize, value)
            })
        }
        ZE_STRUCTURE_TYPE_MUTABLE_GROUP_COUNT_EXP_DESC => {
            let link = link.cast::<ze_mutable_group_count_exp_desc_t>();
            change(driver, list, (link.get()?.commandId, GROUP_COUNT), |target| {
                link.follow(|desc| desc.pGroupCount)?.get().map(|count| *target.groups = dimensions(count))
            })
        }
        ZE_STRUCTURE_TYPE_MUTABLE_GROUP_SIZE_EXP_DESC => {
            let desc: ze_mutable_group_size_exp_desc_t = link.cast().get()?;
            change(driver, list, (desc.commandId, GROUP_SIZE), |target| {
                target.kernel.set_group_size([desc.groupSizeX, desc.groupSizeY, desc.groupSizeZ])
            })
        }
        ZE_STRUCTURE_TYPE_MUTABLE_GLOBAL_OFFSET_EXP_DESC => {
            let desc: ze_mutable_global_offset_exp_desc_t = link.cast().get()?;
            change(driver, list, (desc.commandId, OFFSET), |target| {
                target.kernel.global_offset = [desc.offsetX, desc.offsetY, desc.offsetZ];
                Ok(())
            })
        }
        _ => Err(ZE_RESULT_ERROR_UNSUPPORTED_ENUMERATION.into()),
    }
}

/// The new kernel starts with no arguments. The launch keeps its shape.
pub fn update_kernels(
    driver: &mut Locked,
    list: Handle<List>,
    count: u32,
    ids: In<u64>,
    kernels: In<Handle<Kernel>>,
) -> Outcome {
    (0..count as usize).try_for_each(|index| {
        let handle = kernels.at(index)?;
        let Kernel { definition, profile_flags, .. } = driver.objects.get(handle)?;
        let new = Kernel::new(definition.clone(), *profile_flags);
        change(driver, list, (ids.at(index)?, KERNEL), |Target { kernel, kernels, .. }| {
            require(kernels.contains(&handle), "the command's id was made without this kernel")?;
            *kernel = Kernel { group_size: kernel.group_size, global_offset: kernel.global_offset, ..new };
            Ok(())
        })
    })
}

pub fn update_signal(driver: &mut Locked, list: Handle<List>, id: u64, event: Handle<Event>) -> Outcome {
    let owner = driver.objects.get(list)?;
    let mut new = event.optional().map(|event| driver.bind_signal(owner, event)).transpose()?;
    change(driver, list, (id, SIGNAL), |target| {
        let old = target.original.signal.as_ref();
        let old = old.ok_or_else(|| Refusal::invalid("the command was appended with no signal event"))?;
        if let Some(new) = &mut new {
            let kind = |binding: &Binding| (binding.is_counter_based(), binding.has_timestamps);
            require(kind(new) == kind(old), "the new signal event is of another kind than the first")?;
            // The counter belongs to the command, so those who wait on the old event go on waiting for it.
            if new.is_counter_based() {
                new.signal = old.signal.clone();
            }
        }
        target.signal.clone_from(&new);
        Ok(())
    })?;
    new.iter().for_each(|binding| driver.point_event_to(binding));
    Ok(())
}

/// A null array removes all waits, and a null event removes one.
pub fn update_waits(
    driver: &mut Locked,
    list: Handle<List>,
    id: u64,
    count: u32,
    events: In<Handle<Event>>,
) -> Outcome {
    let mut events = events.list(count as usize).unwrap_or_default();
    events.retain(|event| *event != Handle::NULL);
    let waits = driver.bind_all(&events)?;
    change(driver, list, (id, WAITS), |target| {
        let fits = count as usize <= target.original.waits.len();
        require(fits, "the command was appended with fewer wait events")?;
        *target.waits = waits;
        Ok(())
    })
}
