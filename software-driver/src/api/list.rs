//! The life of command lists, what they say about themselves, and the commands that order their work.

use std::sync::Arc;

use level_zero_sys::*;

use crate::abi::pointers::{Address, Callback, In, Link, Out};
use crate::call::{FOREVER, Locked};
use crate::model::Context;
use crate::model::command::Work;
use crate::model::device::{Device, Engine};
use crate::model::list::List;
use crate::model::objects::Handle;
use crate::model::usage::Usage;
use crate::refusal::{Outcome, ensure, require};

fn empty(context: Handle<Context>, device: Handle<Device>, engine: Engine, flags: u32) -> List {
    List {
        context,
        device,
        engine,
        flags,
        queue: None,
        commands: Vec::new(),
        is_closed: false,
        mutables: None,
        capture: None,
        usage: Usage::new("list", 0),
    }
}

pub fn create(
    driver: &mut Locked,
    context: Handle<Context>,
    device: Handle<Device>,
    desc: In<ze_command_list_desc_t>,
    out: Out<Handle<List>>,
) -> Outcome {
    let engine = Engine::new(driver.objects.get(device)?.place, desc.get()?.commandQueueGroupOrdinal, 0)?;
    let is_mutable = desc.chain().any(|link| link.0 == ZE_STRUCTURE_TYPE_MUTABLE_COMMAND_LIST_EXP_DESC);
    let list =
        List { mutables: is_mutable.then(Vec::new), ..empty(context, device, engine, desc.get()?.flags) };
    out.set_with(|| driver.insert_list(list))
}

pub fn create_immediate(
    driver: &mut Locked,
    context: Handle<Context>,
    device: Handle<Device>,
    desc: In<ze_command_queue_desc_t>,
    out: Out<Handle<List>>,
) -> Outcome {
    out.set_with(|| {
        let queue = super::queue::open(driver, context, device, desc.get()?)?;
        let in_order = queue.flags & ZE_COMMAND_QUEUE_FLAG_IN_ORDER != 0;
        let flags = if in_order { ZE_COMMAND_LIST_FLAG_IN_ORDER } else { 0 };
        let list =
            driver.insert_list(List { queue: Some(queue), ..empty(context, device, queue.engine, flags) })?;
        driver.streams.get_mut(queue.stream).owner = list.raw();
        Ok(list)
    })
}

pub fn create_clone(driver: &mut Locked, list: Handle<List>, out: Out<Handle<List>>) -> Outcome {
    let list = driver.objects.get(list)?.clone();
    require(list.flags & ZE_COMMAND_LIST_FLAG_EXP_CLONEABLE != 0, "the list was not made cloneable")?;
    require(list.is_closed, "the list is not closed")?;
    out.set_with(|| {
        let clone = driver.insert_list(list)?;
        for command in &mut driver.objects.get_mut(clone)?.commands {
            Arc::make_mut(command).list = clone;
        }
        Ok(clone)
    })
}

/// The work of an immediate list goes on after it.
pub fn destroy(driver: &mut Locked, list: Handle<List>) -> Outcome {
    let usage = driver.objects.get(list)?.usage.clone();
    driver.release(&usage)?;
    if let Some(queue) = driver.destroy(list)?.queue {
        driver.streams.close(queue.stream);
    }
    Ok(())
}

pub fn close(driver: &mut Locked, list: Handle<List>) -> Outcome {
    driver.objects.get_mut(list).map(|list| list.is_closed = list.queue.is_none())
}

pub fn reset(driver: &mut Locked, handle: Handle<List>) -> Outcome {
    let list = driver.objects.get(handle)?;
    if list.queue.is_some() {
        return synchronize(driver, handle, FOREVER);
    }
    let usage = list.usage.clone();
    driver.check_idle(&usage)?;
    let list = driver.objects.get_mut(handle)?;
    list.commands.clear();
    list.mutables.iter_mut().for_each(Vec::clear);
    list.is_closed = false;
    Ok(())
}

pub fn synchronize(driver: &mut Locked, list: Handle<List>, timeout_ns: u64) -> Outcome {
    let list = driver.objects.get(list)?;
    ensure(list.capture.is_none(), ZE_RESULT_ERROR_GRAPH_CAPTURE_UNSUPPORTED)?;
    let stream = list.immediate()?.stream;
    driver.synchronize(&[stream], timeout_ns)
}

pub fn device(driver: &mut Locked, list: Handle<List>, out: Out<Handle<Device>>) -> Outcome {
    out.set(driver.objects.get(list)?.device)
}

pub fn context(driver: &mut Locked, list: Handle<List>, out: Out<Handle<Context>>) -> Outcome {
    out.set(driver.objects.get(list)?.context)
}

pub fn ordinal(driver: &mut Locked, list: Handle<List>, out: Out<u32>) -> Outcome {
    out.set(driver.objects.get(list)?.engine.ordinal)
}

pub fn flags(driver: &mut Locked, list: Handle<List>, out: Out<u32>) -> Outcome {
    out.set(driver.objects.get(list)?.flags)
}

pub fn is_immediate(driver: &mut Locked, list: Handle<List>, out: Out<ze_bool_t>) -> Outcome {
    out.set(driver.objects.get(list)?.queue.is_some().into())
}

pub fn index(driver: &mut Locked, list: Handle<List>, out: Out<u32>) -> Outcome {
    out.set(driver.objects.get(list)?.immediate()?.engine.index)
}

pub fn queue_flags(driver: &mut Locked, list: Handle<List>, out: Out<u32>) -> Outcome {
    out.set(driver.objects.get(list)?.immediate()?.flags)
}

pub fn mode(driver: &mut Locked, list: Handle<List>, out: Out<u32>) -> Outcome {
    out.set(driver.objects.get(list)?.immediate()?.mode)
}

pub fn priority(driver: &mut Locked, list: Handle<List>, out: Out<u32>) -> Outcome {
    out.set(driver.objects.get(list)?.immediate()?.priority)
}

pub fn barrier(_: &mut Locked) -> Outcome<Work> {
    Ok(Work::Barrier)
}

pub fn ranges_barrier(_: &mut Locked, _count: u32, _sizes: In<usize>, _ranges: In<Address>) -> Outcome<Work> {
    Ok(Work::Barrier)
}

pub fn write_timestamp(driver: &mut Locked, to: Address) -> Outcome<Work> {
    driver.memory.buffer(to, size_of::<u64>()).map(Work::WriteTimestamp)
}

pub fn host_function(_: &mut Locked, function: Callback, data: Address, _: Link) -> Outcome<Work> {
    Ok(Work::HostFunction(Arc::new(function.bind(data)?)))
}

pub fn lists(driver: &mut Locked, count: u32, lists: In<Handle<List>>) -> Outcome<Work> {
    driver.batches(&lists.list(count as usize)?).map(Work::Lists)
}

pub fn lists_with_parameters(
    driver: &mut Locked,
    count: u32,
    handles: In<Handle<List>>,
    _: Link,
) -> Outcome<Work> {
    lists(driver, count, handles)
}
