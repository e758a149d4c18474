//! The driver itself, its extensions and its contexts.

use ddi_tables::SCHEMA;
use level_zero_sys::*;

use super::{address_of, c_text};
use crate::abi::pointers::{In, Out};
use crate::call::Locked;
use crate::model::device::Device;
use crate::model::objects::Handle;
use crate::model::{Context, Root};
use crate::refusal::{Outcome, ensure, require};

const FIRST: u32 = ZE_MAKE_VERSION(1, 0);
const EXTENSIONS: [(&CStr, u32); 9] = [
    (ZE_GLOBAL_OFFSET_EXP_NAME, FIRST),
    (ZE_EVENT_QUERY_TIMESTAMPS_EXP_NAME, FIRST),
    (ZE_EVENT_QUERY_KERNEL_TIMESTAMPS_EXT_NAME, FIRST),
    (ZE_EVENT_POOL_COUNTER_BASED_EXP_NAME, FIRST),
    (ZE_MEMORY_FREE_POLICIES_EXT_NAME, FIRST),
    (ZE_COMMAND_LIST_CLONE_EXP_NAME, FIRST),
    (ZE_IMMEDIATE_COMMAND_LIST_APPEND_EXP_NAME, FIRST),
    (ZE_MUTABLE_COMMAND_LIST_EXP_NAME, ZE_MUTABLE_COMMAND_LIST_EXP_VERSION_1_1),
    (ZE_RECORD_REPLAY_GRAPH_EXT_NAME, FIRST),
];

pub fn init(_: &mut Locked, flags: ze_init_flags_t) -> Outcome {
    ensure(flags == 0 || flags & ZE_INIT_FLAG_GPU_ONLY != 0, ZE_RESULT_ERROR_UNINITIALIZED)
}

pub fn init_drivers(
    driver: &mut Locked,
    count: Out<u32>,
    out: Out<Handle<Root>>,
    desc: In<ze_init_driver_type_desc_t>,
) -> Outcome {
    if desc.get()?.flags & ZE_INIT_DRIVER_TYPE_FLAG_GPU == 0 { count.set(0) } else { get(driver, count, out) }
}

pub fn get(driver: &mut Locked, count: Out<u32>, out: Out<Handle<Root>>) -> Outcome {
    out.enumerate(&count, &[driver.root])
}

pub fn api_version(driver: &mut Locked, root: Handle<Root>, out: Out<ze_api_version_t>) -> Outcome {
    driver.objects.get(root)?;
    out.set(ZE_API_VERSION_CURRENT)
}

pub fn properties(driver: &mut Locked, root: Handle<Root>, out: Out<ze_driver_properties_t>) -> Outcome {
    driver.objects.get(root)?;
    out.update(|properties| (properties.uuid.id, properties.driverVersion) = (*b"zetrace software", 1))
}

pub fn ipc_properties(
    driver: &mut Locked,
    root: Handle<Root>,
    out: Out<ze_driver_ipc_properties_t>,
) -> Outcome {
    driver.objects.get(root)?;
    out.update(|properties| properties.flags = ZE_IPC_PROPERTY_FLAG_EVENT_POOL)
}

pub fn extensions(
    driver: &mut Locked,
    root: Handle<Root>,
    count: Out<u32>,
    out: Out<ze_driver_extension_properties_t>,
) -> Outcome {
    driver.objects.get(root)?;
    out.describe_each(&count, EXTENSIONS.len(), |index, extension| {
        let (name, version) = EXTENSIONS[index];
        (extension.name, extension.version) = (c_text(&name.to_string_lossy()), version);
    })
}

/// Serves each function that the driver has, the core ones too.
pub fn function_address(
    driver: &mut Locked,
    root: Handle<Root>,
    name: In<c_char>,
    out: Out<usize>,
) -> Outcome {
    driver.objects.get(root)?;
    let address = SCHEMA.function_named(&String::from_utf8_lossy(&name.text()?)).and_then(address_of);
    out.set(address.unwrap_or(0))?;
    ensure(address.is_some(), ZE_RESULT_ERROR_INVALID_ARGUMENT)
}

pub fn default_context(driver: &mut Locked, root: Handle<Root>) -> Outcome<Handle<Context>> {
    driver.objects.get(root)?;
    runtime_context(driver)
}

pub fn runtime_context(driver: &mut Locked) -> Outcome<Handle<Context>> {
    Ok(driver.default_context)
}

pub fn create_context(
    driver: &mut Locked,
    root: Handle<Root>,
    desc: In<ze_context_desc_t>,
    out: Out<Handle<Context>>,
) -> Outcome {
    desc.get()?;
    out.set_with(|| driver.objects.insert_child(root, Context))
}

pub fn create_context_for_devices(
    driver: &mut Locked,
    root: Handle<Root>,
    desc: In<ze_context_desc_t>,
    count: u32,
    devices: In<Handle<Device>>,
    out: Out<Handle<Context>>,
) -> Outcome {
    super::device::check_all(driver, count, devices)?;
    create_context(driver, root, desc, out)
}

pub fn destroy_context(driver: &mut Locked, context: Handle<Context>) -> Outcome {
    require(context != driver.default_context, "the default context cannot be destroyed")?;
    driver.destroy(context).map(drop)
}

pub fn context_status(driver: &mut Locked, context: Handle<Context>) -> Outcome {
    driver.objects.get(context)?;
    driver.check_device()
}
