//! Each function that the driver has, with its handler. Any other has a null slot.

use std::sync::LazyLock;

use ddi_tables::{FunctionId, ids};

use super::*;
use crate::abi::shims::{CommandHandler, Entry, Handler};

macro_rules! entries {
    ($method:ident: $($($function:ident)|+ => $handler:path,)*) => {
        [$($($handler.$method::<{ ids::$function.0 }>(),)+)*]
    };
}

static ENTRIES: LazyLock<Vec<Entry>> = LazyLock::new(|| calls().into_iter().chain(commands()).collect());

pub fn address_of(function: FunctionId) -> Option<usize> {
    ENTRIES.iter().find(|entry| entry.function == function).map(|entry| entry.address)
}

fn commands() -> impl IntoIterator<Item = Entry> {
    entries! { command_entry:
        zeCommandListAppendBarrier => list::barrier,
        zeCommandListAppendMemoryRangesBarrier => list::ranges_barrier,
        zeCommandListAppendWriteGlobalTimestamp => list::write_timestamp,
        zeCommandListAppendHostFunction => list::host_function,
        zeCommandListImmediateAppendCommandListsExp => list::lists,
        zeCommandListImmediateAppendCommandListsWithParameters => list::lists_with_parameters,
        zeCommandListAppendGraphExt | zeCommandListAppendGraphExp => graph::replay,
        zeCommandListAppendQueryKernelTimestamps => event::query_timestamps,
        zeCommandListAppendMemoryCopy => transfer::copy,
        zeCommandListAppendMemoryCopyWithParameters => transfer::copy_with_parameters,
        zeCommandListAppendMemoryCopyFromContext => transfer::copy_from_context,
        zeCommandListAppendMemoryCopyRegion => transfer::copy_region,
        zeCommandListAppendMemoryFill => transfer::fill,
        zeCommandListAppendMemoryFillWithParameters => transfer::fill_with_parameters,
        zeCommandListAppendImageCopy => image::copy,
        zeCommandListAppendImageCopyRegion => image::copy_region,
        zeCommandListAppendImageCopyToMemory => image::to_memory,
        zeCommandListAppendImageCopyToMemoryExt => image::to_pitched_memory,
        zeCommandListAppendImageCopyFromMemory => image::from_memory,
        zeCommandListAppendImageCopyFromMemoryExt => image::from_pitched_memory,
        zeCommandListAppendLaunchKernel | zeCommandListAppendLaunchCooperativeKernel => launch::direct,
        zeCommandListAppendLaunchKernelWithParameters => launch::with_parameters,
        zeCommandListAppendLaunchKernelWithArguments => launch::with_arguments,
        zeCommandListAppendLaunchKernelIndirect => launch::indirect,
        zeCommandListAppendLaunchMultipleKernelsIndirect => launch::multiple_indirect,
    }
}

fn calls() -> impl IntoIterator<Item = Entry> {
    entries! { entry:
        zeInit => driver::init,
        zeInitDrivers => driver::init_drivers,
        zeDriverGet | zesDriverGet => driver::get,
        zeDriverGetApiVersion => driver::api_version,
        zeDriverGetProperties => driver::properties,
        zeDriverGetIpcProperties => driver::ipc_properties,
        zeDriverGetExtensionProperties => driver::extensions,
        zeDriverGetExtensionFunctionAddress | zesDriverGetExtensionFunctionAddress => driver::function_address,
        zeDriverGetDefaultContext => driver::default_context,
        zerGetDefaultContext => driver::runtime_context,
        zeContextCreate => driver::create_context,
        zeContextCreateEx => driver::create_context_for_devices,
        zeContextDestroy => driver::destroy_context,
        zeContextGetStatus => driver::context_status,

        zeDeviceGet | zesDeviceGet => device::get,
        zeDeviceGetRootDevice => device::root,
        zeDeviceGetSubDevices => device::tiles,
        zeDeviceGetProperties => device::properties,
        zeDeviceGetComputeProperties => device::compute_properties,
        zeDeviceGetModuleProperties => device::module_properties,
        zeDeviceGetCommandQueueGroupProperties => device::engine_groups,
        zeDeviceGetMemoryProperties => device::memory_properties,
        zeDevicePciGetPropertiesExt => device::pci_properties,
        zeDeviceCanAccessPeer => device::can_access_peer,
        zeDeviceGetStatus => device::status,
        zeDeviceGetGlobalTimestamps => device::timestamps,
        zeDeviceSynchronize => device::synchronize,
        zerTranslateDeviceHandleToIdentifier => device::identifier,
        zerTranslateIdentifierToDeviceHandle => device::identified,

        zesInit => sysman::init,
        zesDeviceGetProperties => sysman::properties,
        zesDevicePciGetProperties => sysman::pci_properties,

        zeMemAllocHost => memory::allocate_host,
        zeMemAllocDevice => memory::allocate_device,
        zeMemAllocShared => memory::allocate_shared,
        zeMemFree => memory::free,
        zeMemFreeExt => memory::free_with_policy,
        zeMemGetAllocProperties => memory::properties,
        zeMemGetAddressRange => memory::address_range,
        zeContextMakeMemoryResident | zeContextEvictMemory => memory::change_residency,
        zeCommandListAppendMemoryPrefetch => transfer::prefetch,
        zeCommandListAppendMemAdvise => transfer::advise,
        zeImageCreate => image::create,
        zeImageDestroy => image::destroy,

        zeModuleCreate => module::create,
        zeModuleDestroy => module::destroy,
        zeModuleGetKernelNames => module::kernel_names,
        zeModuleGetNativeBinary => module::native_binary,
        zeModuleGetProperties => module::properties,
        zeModuleBuildLogGetString => module::log_text,
        zeModuleBuildLogDestroy => module::destroy_log,
        zeKernelCreate => kernel::create,
        zeKernelDestroy => kernel::destroy,
        zeKernelSetArgumentValue => kernel::set_argument,
        zeKernelSetGroupSize => kernel::set_group_size,
        zeKernelSetGlobalOffsetExp => kernel::set_global_offset,
        zeKernelSetIndirectAccess => kernel::set_indirect_access,
        zeKernelGetIndirectAccess => kernel::indirect_access,
        zeKernelSuggestGroupSize => kernel::suggest_group_size,
        zeKernelSuggestMaxCooperativeGroupCount => kernel::max_cooperative_groups,
        zeKernelGetName => kernel::name,
        zeKernelGetProperties => kernel::properties,
        zexKernelGetArgumentSize => kernel::argument_size,
        zexKernelGetArgumentType => kernel::argument_type,
        zetKernelGetProfileInfo => kernel::profile_info,

        zeCommandQueueCreate => queue::create,
        zeCommandQueueDestroy => queue::destroy,
        zeCommandQueueExecuteCommandLists => queue::execute,
        zeCommandQueueSynchronize => queue::synchronize,
        zeCommandQueueGetOrdinal => queue::ordinal,
        zeCommandQueueGetIndex => queue::index,
        zeCommandQueueGetFlags => queue::flags,
        zeCommandQueueGetMode => queue::mode,
        zeCommandQueueGetPriority => queue::priority,
        zeFenceCreate => queue::create_fence,
        zeFenceDestroy => queue::destroy_fence,
        zeFenceHostSynchronize => queue::wait_for_fence,
        zeFenceQueryStatus => queue::fence_status,
        zeFenceReset => queue::reset_fence,

        zeCommandListCreate => list::create,
        zeCommandListCreateImmediate => list::create_immediate,
        zeCommandListCreateCloneExp => list::create_clone,
        zeCommandListDestroy => list::destroy,
        zeCommandListClose => list::close,
        zeCommandListReset => list::reset,
        zeCommandListHostSynchronize => list::synchronize,
        zeCommandListGetDeviceHandle => list::device,
        zeCommandListGetContextHandle => list::context,
        zeCommandListGetOrdinal => list::ordinal,
        zeCommandListGetFlags => list::flags,
        zeCommandListIsImmediate => list::is_immediate,
        zeCommandListImmediateGetIndex => list::index,
        zeCommandListImmediateGetFlags => list::queue_flags,
        zeCommandListImmediateGetMode => list::mode,
        zeCommandListImmediateGetPriority => list::priority,

        zeCommandListIsMutableExp => mutable::is_mutable,
        zeCommandListGetNextCommandIdExp => mutable::next_id,
        zeCommandListGetNextCommandIdWithKernelsExp => mutable::next_id_with_kernels,
        zeCommandListUpdateMutableCommandsExp => mutable::update,
        zeCommandListUpdateMutableCommandKernelsExp => mutable::update_kernels,
        zeCommandListUpdateMutableCommandSignalEventExp => mutable::update_signal,
        zeCommandListUpdateMutableCommandWaitEventsExp => mutable::update_waits,

        zeEventPoolCreate => pool::create,
        zeEventPoolDestroy | zeEventPoolCloseIpcHandle => pool::destroy,
        zeEventPoolGetContextHandle => pool::context,
        zeEventPoolGetFlags => pool::flags,
        zeEventPoolGetIpcHandle => pool::ipc_handle,
        zeEventPoolOpenIpcHandle => pool::open_ipc_handle,
        zeEventPoolPutIpcHandle => pool::put_ipc_handle,
        zeEventCreate => event::create,
        zeEventCounterBasedCreate | zexCounterBasedEventCreate2 => event::create_counter_based,
        zeEventDestroy => event::destroy,
        zeEventHostSignal => event::signal,
        zeEventHostReset => event::reset,
        zeEventHostSynchronize => event::synchronize,
        zeEventQueryStatus => event::status,
        zeEventQueryKernelTimestamp => event::timestamp,
        zeEventQueryTimestampsExp => event::tile_timestamps,
        zeEventQueryKernelTimestampsExt => event::mapped_timestamps,
        zeEventGetEventPool => event::pool,
        zeEventGetSignalScope => event::signal_scope,
        zeEventGetWaitScope => event::wait_scope,
        zeEventGetCounterBasedFlags => event::counter_flags,
        zeCommandListAppendSignalEvent => event::append_signal,
        zeCommandListAppendWaitOnEvents => event::append_wait,
        zeCommandListAppendEventReset => event::append_reset,

        zeGraphCreateExt => graph::create,
        zeGraphCreateExp => graph::create_exp,
        zeCommandListBeginGraphCaptureExt | zeCommandListBeginGraphCaptureExp => graph::begin,
        zeCommandListBeginCaptureIntoGraphExt | zeCommandListBeginCaptureIntoGraphExp => graph::begin_into,
        zeCommandListEndGraphCaptureExt => graph::end,
        zeCommandListEndGraphCaptureExp => graph::end_exp,
        zeCommandListIsGraphCaptureEnabledExt => graph::is_capturing,
        zeCommandListIsGraphCaptureEnabledExp => graph::is_capturing_exp,
        zeCommandListGetGraphExt | zeCommandListGetGraphExp => graph::of_list,
        zeGraphGetPrimaryCommandListExt => graph::primary_list,
        zeGraphIsEmptyExt => graph::is_empty,
        zeGraphIsEmptyExp => graph::is_empty_exp,
        zeGraphInstantiateExt => graph::instantiate,
        zeCommandListInstantiateGraphExp => graph::instantiate_exp,
        zeExecutableGraphGetSourceGraphExt => graph::source,
        zeGraphSetDestructionCallbackExt | zeGraphSetDestructionCallbackExp => graph::on_destruction,
        zeGraphDestroyExt | zeGraphDestroyExp => graph::destroy,
        zeExecutableGraphDestroyExt | zeExecutableGraphDestroyExp => graph::destroy_executable,
    }
}

#[test]
fn each_handler_takes_the_parameters_of_its_function() {
    use ddi_tables::SCHEMA;
    for entry in ENTRIES.iter() {
        let function = &SCHEMA.functions[entry.function.index()];
        let sizes: Vec<_> = function.params.fields.iter().map(|field| SCHEMA.size_of(&field.ty)).collect();
        assert_eq!(entry.sizes, sizes, "{}", function.name);
    }
}
