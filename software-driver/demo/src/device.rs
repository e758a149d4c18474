//! Making Level Zero objects, and destroying them in the opposite order.

use std::ptr::null_mut;

use anyhow::{Context as _, Result};
use level_zero_sys::*;

use crate::loader::{Loader, call};

pub const FOREVER: u64 = u64::MAX;
pub const COMPUTE: u32 = ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE;
pub const COPY_ONLY: u32 = 0;
const GROUP_SIZE: u32 = 256;

/// A descriptor with its `stype`, these fields, and zeros.
macro_rules! desc {
    ($type:ident, $stype:ident $(, $field:ident: $value:expr)*) => {
        &$type { stype: $stype, $($field: $value,)* ..Default::default() }
    };
}

/// Calls a function whose last parameter is the new object, and notes how to destroy that.
macro_rules! create {
    ($scope:expr, $create:ident($($argument:expr),*), $destroy:ident($($first:expr)?)) => {{
        let (loader, mut object) = ($scope.loader, null_mut());
        call!(loader, $create($($argument,)* &mut object))?;
        $scope.cleanups.push(Box::new(move || call!(loader, $destroy($($first,)? object))));
        Ok(object)
    }};
}

/// Runs a query in its two steps: the count, then the values.
fn enumerate<T: Clone>(blank: T, query: impl Fn(*mut u32, *mut T) -> Result<()>) -> Result<Vec<T>> {
    let mut count = 0;
    query(&mut count, null_mut())?;
    let mut values = vec![blank; count as usize];
    if count > 0 {
        query(&mut count, values.as_mut_ptr())?;
    }
    Ok(values)
}

#[derive(Clone, Copy)]
pub struct Device(ze_device_handle_t);

pub struct Context<'a> {
    pub loader: &'a Loader,
    driver: ze_driver_handle_t,
    handle: ze_context_handle_t,
}

// SAFETY: the specification lets any thread use a device.
unsafe impl Sync for Device {}
// SAFETY: the specification lets threads use a driver and a context at the same time.
unsafe impl Sync for Context<'_> {}

impl<'a> Context<'a> {
    pub fn create(loader: &'a Loader) -> Result<Self> {
        const NO_DRIVER: &str = "the loader found no driver; run the demo with `zetrace demo`";
        call!(loader, zeInit(0)).context(NO_DRIVER)?;
        let drivers = enumerate(null_mut(), |count, out| call!(loader, zeDriverGet(count, out)))?;
        let (driver, mut handle) = (*drivers.first().context(NO_DRIVER)?, null_mut());
        let desc = desc!(ze_context_desc_t, ZE_STRUCTURE_TYPE_CONTEXT_DESC);
        call!(loader, zeContextCreate(driver, desc, &mut handle))?;
        Ok(Self { loader, driver, handle })
    }

    pub fn devices(&self) -> Result<Vec<Device>> {
        let devices =
            enumerate(null_mut(), |count, out| call!(self.loader, zeDeviceGet(self.driver, count, out)));
        Ok(devices?.into_iter().map(Device).collect())
    }

    pub fn tiles(&self, Device(device): Device) -> Result<Vec<Device>> {
        let tiles =
            enumerate(null_mut(), |count, out| call!(self.loader, zeDeviceGetSubDevices(device, count, out)));
        Ok(tiles?.into_iter().map(Device).collect())
    }

    pub fn scope(&self, Device(device): Device) -> Scope<'a> {
        Scope { loader: self.loader, context: self.handle, device, cleanups: Vec::new() }
    }
}

impl Drop for Context<'_> {
    fn drop(&mut self) {
        // After a failure objects are left in it, and that failure is the one to report.
        let _ = call!(self.loader, zeContextDestroy(self.handle));
    }
}

/// The objects made on one device.
pub struct Scope<'a> {
    pub loader: &'a Loader,
    context: ze_context_handle_t,
    device: ze_device_handle_t,
    cleanups: Vec<Box<dyn FnOnce() -> Result<()> + 'a>>,
}

impl Scope<'_> {
    pub fn destroy_all(self) -> Result<()> {
        self.cleanups.into_iter().rev().try_for_each(|cleanup| cleanup())
    }

    pub fn host_memory(&mut self, bytes: usize) -> Result<*mut c_void> {
        let (context, desc) =
            (self.context, desc!(ze_host_mem_alloc_desc_t, ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC));
        create!(self, zeMemAllocHost(context, desc, bytes, 0), zeMemFree(context))
    }

    pub fn device_memory(&mut self, bytes: usize) -> Result<*mut c_void> {
        let (context, desc) =
            (self.context, desc!(ze_device_mem_alloc_desc_t, ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC));
        create!(self, zeMemAllocDevice(context, desc, bytes, 0, self.device), zeMemFree(context))
    }

    pub fn module(&mut self, text: &str) -> Result<ze_module_handle_t> {
        let desc = desc!(
            ze_module_desc_t, ZE_STRUCTURE_TYPE_MODULE_DESC,
            format: ZE_MODULE_FORMAT_NATIVE, inputSize: text.len(), pInputModule: text.as_ptr()
        );
        let (loader, mut module) = (self.loader, null_mut());
        call!(loader, zeModuleCreate(self.context, self.device, desc, &mut module, null_mut()))?;
        self.cleanups.push(Box::new(move || call!(loader, zeModuleDestroy(module))));
        Ok(module)
    }

    pub fn kernel(&mut self, module: ze_module_handle_t, name: &CStr) -> Result<ze_kernel_handle_t> {
        let desc = desc!(ze_kernel_desc_t, ZE_STRUCTURE_TYPE_KERNEL_DESC, pKernelName: name.as_ptr());
        let kernel: Result<_> = create!(self, zeKernelCreate(module, desc), zeKernelDestroy());
        kernel.and_then(|kernel| {
            call!(self.loader, zeKernelSetGroupSize(kernel, GROUP_SIZE, 1, 1)).map(|()| kernel)
        })
    }

    pub fn set_argument<T>(&self, kernel: ze_kernel_handle_t, index: u32, value: T) -> Result<()> {
        call!(self.loader, zeKernelSetArgumentValue(kernel, index, size_of::<T>(), (&raw const value).cast()))
    }

    /// The first engine group that is [`COMPUTE`] or [`COPY_ONLY`].
    pub fn ordinal(&self, kind: u32) -> Result<u32> {
        let blank =
            *desc!(ze_command_queue_group_properties_t, ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES);
        let groups = enumerate(blank, |count, out| {
            call!(self.loader, zeDeviceGetCommandQueueGroupProperties(self.device, count, out))
        })?;
        let ordinal = groups.iter().position(|group| group.flags & COMPUTE == kind);
        Ok(ordinal.context("the device lacks a compute or a copy engine")? as u32)
    }

    fn queue_desc(ordinal: u32, index: u32) -> ze_command_queue_desc_t {
        *desc!(
            ze_command_queue_desc_t, ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
            ordinal: ordinal, index: index, mode: ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS
        )
    }

    pub fn queue(&mut self, ordinal: u32) -> Result<ze_command_queue_handle_t> {
        let desc = &Self::queue_desc(ordinal, 0);
        create!(self, zeCommandQueueCreate(self.context, self.device, desc), zeCommandQueueDestroy())
    }

    pub fn fence(&mut self, queue: ze_command_queue_handle_t) -> Result<ze_fence_handle_t> {
        create!(
            self,
            zeFenceCreate(queue, desc!(ze_fence_desc_t, ZE_STRUCTURE_TYPE_FENCE_DESC)),
            zeFenceDestroy()
        )
    }

    pub fn list(&mut self, ordinal: u32) -> Result<ze_command_list_handle_t> {
        let desc = desc!(ze_command_list_desc_t, ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC, commandQueueGroupOrdinal: ordinal);
        create!(self, zeCommandListCreate(self.context, self.device, desc), zeCommandListDestroy())
    }

    pub fn immediate_list(&mut self, ordinal: u32, index: u32) -> Result<ze_command_list_handle_t> {
        let desc = &Self::queue_desc(ordinal, index);
        create!(self, zeCommandListCreateImmediate(self.context, self.device, desc), zeCommandListDestroy())
    }

    pub fn event_pool(&mut self, count: u32) -> Result<ze_event_pool_handle_t> {
        let desc = desc!(
            ze_event_pool_desc_t, ZE_STRUCTURE_TYPE_EVENT_POOL_DESC,
            flags: ZE_EVENT_POOL_FLAG_HOST_VISIBLE, count: count
        );
        create!(self, zeEventPoolCreate(self.context, desc, 0, null_mut()), zeEventPoolDestroy())
    }

    pub fn event(&mut self, pool: ze_event_pool_handle_t, index: u32) -> Result<ze_event_handle_t> {
        let desc = desc!(ze_event_desc_t, ZE_STRUCTURE_TYPE_EVENT_DESC, index: index, signal: ZE_EVENT_SCOPE_FLAG_HOST);
        create!(self, zeEventCreate(pool, desc), zeEventDestroy())
    }
}

/// The groups that give each of so many elements a work item.
pub fn groups(elements: usize) -> ze_group_count_t {
    ze_group_count_t { groupCountX: elements as u32 / GROUP_SIZE, groupCountY: 1, groupCountZ: 1 }
}
