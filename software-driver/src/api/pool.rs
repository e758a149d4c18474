//! Event pools. An IPC handle opens only in the process that made it, and while its pool lives.

use level_zero_sys::*;

use crate::abi::pointers::{In, Out};
use crate::abi::shims::IpcHandle;
use crate::call::Locked;
use crate::faults::Quirk;
use crate::model::Context;
use crate::model::device::Device;
use crate::model::event::Pool;
use crate::model::objects::Handle;
use crate::refusal::{Outcome, ensure, require};

pub const TIMESTAMP_FLAGS: u32 =
    ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP | ZE_EVENT_POOL_FLAG_KERNEL_MAPPED_TIMESTAMP;

pub fn create(
    driver: &mut Locked,
    context: Handle<Context>,
    desc: In<ze_event_pool_desc_t>,
    device_count: u32,
    devices: In<Handle<Device>>,
    out: Out<Handle<Pool>>,
) -> Outcome {
    super::device::check_all(driver, device_count, devices)?;
    let ze_event_pool_desc_t { flags, count, .. } = desc.get()?;
    let counter_flags = desc
        .chained::<ze_event_pool_counter_based_exp_desc_t>(
            ZE_STRUCTURE_TYPE_COUNTER_BASED_EVENT_POOL_EXP_DESC,
        )
        .map_or(0, |desc| desc.flags.max(ZE_EVENT_POOL_COUNTER_BASED_EXP_FLAG_IMMEDIATE));
    ensure(count > 0, ZE_RESULT_ERROR_INVALID_SIZE)?;
    require(flags & TIMESTAMP_FLAGS != TIMESTAMP_FLAGS, "a pool cannot have both kinds of timestamp")?;
    if flags & ZE_EVENT_POOL_FLAG_IPC != 0 {
        let refuses_timestamps = flags & TIMESTAMP_FLAGS != 0 && driver.has_quirk(Quirk::NoIpcTimestamps);
        ensure(counter_flags == 0 && !refuses_timestamps, ZE_RESULT_ERROR_UNSUPPORTED_FEATURE)?;
    }
    let pool = Pool { context, flags, count, counter_flags, signals: Default::default() };
    out.set_with(|| driver.objects.insert_child(context, pool))
}

pub fn destroy(driver: &mut Locked, pool: Handle<Pool>) -> Outcome {
    driver.destroy(pool).map(drop)
}

pub fn context(driver: &mut Locked, pool: Handle<Pool>, out: Out<Handle<Context>>) -> Outcome {
    out.set(driver.objects.get(pool)?.context)
}

pub fn flags(driver: &mut Locked, pool: Handle<Pool>, out: Out<ze_event_pool_flags_t>) -> Outcome {
    out.set(driver.objects.get(pool)?.flags)
}

pub fn ipc_handle(driver: &mut Locked, pool: Handle<Pool>, out: Out<IpcHandle>) -> Outcome {
    ensure(
        driver.objects.get(pool)?.flags & ZE_EVENT_POOL_FLAG_IPC != 0,
        ZE_RESULT_ERROR_UNSUPPORTED_FEATURE,
    )?;
    out.set(IpcHandle([pool.raw(), std::process::id().into(), 0, 0, 0, 0, 0, 0]))
}

pub fn open_ipc_handle(
    driver: &mut Locked,
    context: Handle<Context>,
    ipc: IpcHandle,
    out: Out<Handle<Pool>>,
) -> Outcome {
    let [pool, process, ..] = ipc.0;
    ensure(process == u64::from(std::process::id()), ZE_RESULT_ERROR_UNSUPPORTED_FEATURE)?;
    let pool = Pool { context, ..driver.objects.get(Handle::<Pool>::from_raw(pool))?.clone() };
    out.set_with(|| driver.objects.insert_child(context, pool))
}

/// A handle holds no resource, so there is nothing to give back.
pub fn put_ipc_handle(driver: &mut Locked, context: Handle<Context>, _: IpcHandle) -> Outcome {
    driver.objects.get(context).map(drop)
}
