//! Host, device and shared allocations.

use level_zero_sys::*;

use crate::abi::pointers::{Address, In, Out};
use crate::call::{FOREVER, Locked};
use crate::model::Context;
use crate::model::device::{Device, MAX_ALLOCATION_BYTES};
use crate::model::memory::{Buffer, Kind};
use crate::model::objects::Handle;
use crate::model::usage::Usage;
use crate::refusal::{Outcome, Refusal, ensure};

const PAGE_BYTES: u64 = 4096;

fn allocate(
    driver: &mut Locked,
    kind: Kind,
    context: Handle<Context>,
    device: Handle<Device>,
    size: usize,
    alignment: usize,
) -> Outcome<usize> {
    ensure((1..=MAX_ALLOCATION_BYTES).contains(&size), ZE_RESULT_ERROR_UNSUPPORTED_SIZE)?;
    ensure(alignment.count_ones() <= 1, ZE_RESULT_ERROR_UNSUPPORTED_ALIGNMENT)?;
    if matches!(kind, Kind::Device) || device != Handle::NULL {
        driver.objects.get(device)?;
    }
    let buffer = Buffer::allocate(kind, size, alignment)?;
    driver.objects.adopt(context)?;
    Ok(driver.memory.insert(buffer, context, device))
}

pub fn allocate_host(
    driver: &mut Locked,
    context: Handle<Context>,
    _desc: In<ze_host_mem_alloc_desc_t>,
    size: usize,
    alignment: usize,
    out: Out<usize>,
) -> Outcome {
    out.set_with(|| allocate(driver, Kind::Host, context, Handle::NULL, size, alignment))
}

pub fn allocate_device(
    driver: &mut Locked,
    context: Handle<Context>,
    _desc: In<ze_device_mem_alloc_desc_t>,
    size: usize,
    alignment: usize,
    device: Handle<Device>,
    out: Out<usize>,
) -> Outcome {
    out.set_with(|| allocate(driver, Kind::Device, context, device, size, alignment))
}

pub fn allocate_shared(
    driver: &mut Locked,
    context: Handle<Context>,
    _device_desc: In<ze_device_mem_alloc_desc_t>,
    _host_desc: In<ze_host_mem_alloc_desc_t>,
    size: usize,
    alignment: usize,
    device: Handle<Device>,
    out: Out<usize>,
) -> Outcome {
    out.set_with(|| allocate(driver, Kind::Shared, context, device, size, alignment))
}

/// The usage of the allocation that starts at this address.
fn usage_at(driver: &Locked, context: Handle<Context>, address: Address) -> Outcome<Usage> {
    driver.objects.get(context)?;
    let buffer = driver.memory.containing(address.value()).map(|allocation| &allocation.buffer);
    let usage =
        buffer.filter(|buffer| buffer.span.address() == address.value()).and_then(|it| it.usage.clone());
    usage.ok_or_else(|| Refusal::invalid(format!("no live allocation starts at {:#x}", address.value())))
}

fn forget(driver: &mut Locked, address: Address) {
    if let Some(allocation) = driver.memory.remove(address.value()) {
        driver.objects.disown(allocation.context.raw());
    }
}

pub fn free(driver: &mut Locked, context: Handle<Context>, address: Address) -> Outcome {
    let usage = usage_at(driver, context, address)?;
    driver.release(&usage)?;
    forget(driver, address);
    Ok(())
}

pub fn free_with_policy(
    driver: &mut Locked,
    context: Handle<Context>,
    desc: In<ze_memory_free_ext_desc_t>,
    address: Address,
) -> Outcome {
    let usage = usage_at(driver, context, address)?;
    match desc.get()?.freePolicy {
        ZE_DRIVER_MEMORY_FREE_POLICY_EXT_FLAG_BLOCKING_FREE => driver.wait(FOREVER, |_| !usage.is_busy())?,
        // Pending commands keep the block mapped.
        ZE_DRIVER_MEMORY_FREE_POLICY_EXT_FLAG_DEFER_FREE => {}
        _ => driver.check_idle(&usage)?,
    }
    usage.end();
    forget(driver, address);
    Ok(())
}

pub fn properties(
    driver: &mut Locked,
    context: Handle<Context>,
    address: Address,
    out: Out<ze_memory_allocation_properties_t>,
    device: Out<Handle<Device>>,
) -> Outcome {
    driver.objects.get(context)?;
    let allocation = driver.memory.containing(address.value());
    out.update(|properties| {
        (properties.r#type, properties.id, properties.pageSize) = match allocation {
            Some(allocation) => (allocation.buffer.kind.memory_type(), allocation.id, PAGE_BYTES),
            None => (ZE_MEMORY_TYPE_UNKNOWN, 0, 0),
        }
    })?;
    device.set_if_wanted(allocation.map_or(Handle::NULL, |allocation| allocation.device))
}

pub fn address_range(
    driver: &mut Locked,
    context: Handle<Context>,
    address: Address,
    base: Out<usize>,
    size: Out<usize>,
) -> Outcome {
    driver.objects.get(context)?;
    let allocation = driver.memory.containing(address.value()).ok_or(ZE_RESULT_ERROR_ADDRESS_NOT_FOUND)?;
    base.set_if_wanted(allocation.buffer.span.address())?;
    size.set_if_wanted(allocation.buffer.span.len())
}

/// All memory is always resident, so only the arguments are checked.
pub fn change_residency(
    driver: &mut Locked,
    context: Handle<Context>,
    device: Handle<Device>,
    address: Address,
    size: usize,
) -> Outcome {
    driver.objects.get(context).and(driver.objects.get(device))?;
    driver.memory.buffer(address, size).map(drop)
}
