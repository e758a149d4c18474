//! The parameters and fields that the headers' notes leave open or get wrong, as `function.parameter` or
//! `struct.field`. An entry that nothing uses fails generation.
//!
//! Privacy comes first: buffer contents, module code, secrets and user data are addresses, never followed.

use crate::schema::{Access, Role};

/// What a pointer points to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Points {
    /// Nothing that is recorded.
    Nowhere,
    /// A single value.
    One,
    /// As many values as this sibling says; bytes, for a `void*`.
    Counted(&'static str),
    /// As many values as this parameter of the function that takes the struct points to.
    CountedByCall(&'static str, &'static str),
    /// NUL-terminated text; for a `char**`, a pointer to that.
    Text,
    /// A struct with an `stype`.
    Chain,
}

/// The meaning of a plain integer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Integer {
    Enum(&'static str),
    Flags(&'static str),
    Address,
}

/// The lists that a classification works from.
#[derive(Clone, Copy)]
pub struct Exceptions<'a> {
    pub pointers: &'a [(&'a str, Points)],
    pub access: &'a [(&'a str, Access)],
    pub integers: &'a [(&'a str, Integer)],
    pub roles: &'a [(&'a str, Role)],
}

pub const EXCEPTIONS: Exceptions =
    Exceptions { pointers: POINTERS, access: ACCESS, integers: INTEGERS, roles: ROLES };

/// A `void*` of one of these names is an address wherever it appears.
pub const ADDRESS_NAMES: [&str; 5] = ["dstptr", "pBuildUserPtr", "pUserData", "ptr", "srcptr"];

use Points::{Chain, Counted, CountedByCall, Nowhere, One, Text};

const POINTERS: &[(&str, Points)] = &[
    // Device memory, whatever its C type.
    ("zeCommandListAppendLaunchKernelIndirect.pLaunchArgumentsBuffer", Nowhere),
    ("zeCommandListAppendLaunchMultipleKernelsIndirect.pCountBuffer", Nowhere),
    ("zeCommandListAppendLaunchMultipleKernelsIndirect.pLaunchArgumentsBuffer", Nowhere),
    ("zeCommandListAppendWriteGlobalTimestamp.dstptr", Nowhere),
    ("zeVirtualMemReserve.pStart", Nowhere),
    ("ze_event_counter_based_external_aggregate_storage_desc_t.deviceAddress", Nowhere),
    ("ze_event_counter_based_external_sync_allocation_desc_t.deviceAddress", Nowhere),
    ("ze_event_counter_based_external_sync_allocation_desc_t.hostAddress", Nowhere),
    ("zexCounterBasedEventCreate.deviceAddress", Nowhere),
    ("zexCounterBasedEventCreate.hostAddress", Nowhere),
    ("zex_counter_based_event_external_storage_properties_t.deviceAddress", Nowhere),
    ("zex_counter_based_event_external_sync_alloc_properties_t.deviceAddress", Nowhere),
    ("zex_counter_based_event_external_sync_alloc_properties_t.hostAddress", Nowhere),
    ("zexCommandListTempMemSet.pTempMem", Nowhere),
    ("zex_operand_desc_t.memory", Nowhere),
    // Module code.
    ("zeIntelKernelGetBinaryExp.pKernelBinary", Nowhere),
    ("zeKernelGetBinaryExp.pKernelBinary", Nowhere),
    ("zeModuleGetNativeBinary.pModuleNativeBinary", Nowhere),
    ("ze_module_desc_t.pInputModule", Nowhere),
    ("zetModuleGetDebugInfo.pDebugInfo", Nowhere),
    // Buffer contents.
    ("zeDeviceGetCompilerInfo.pData", Nowhere),
    ("zeRTASBuilderBuildExp.pRtasBuffer", Nowhere),
    ("zeRTASBuilderBuildExp.pScratchBuffer", Nowhere),
    ("zeRTASBuilderBuildExt.pRtasBuffer", Nowhere),
    ("zeRTASBuilderBuildExt.pScratchBuffer", Nowhere),
    ("ze_external_memmap_sysmem_ext_desc_t.pSystemMemory", Nowhere),
    ("ze_rtas_builder_build_op_exp_desc_t.ppGeometries", Nowhere),
    ("ze_rtas_builder_build_op_ext_desc_t.ppGeometries", Nowhere),
    ("zesFirmwareFlash.pImage", Nowhere),
    ("zesIntelDeviceSetHealthExp.pAuthToken", Nowhere),
    ("zesIntelInfoLogReadExp.pBuffer", Nowhere),
    ("zetDebugReadMemory.buffer", Nowhere),
    ("zetDebugReadRegisters.pRegisterValues", Nowhere),
    ("zetDebugWriteMemory.buffer", Nowhere),
    ("zetDebugWriteRegisters.pRegisterValues", Nowhere),
    ("zexCommandListVerifyMemory.allocationPtr", Nowhere),
    ("zexCommandListVerifyMemory.expectedData", Nowhere),
    // Raw metric data.
    ("zetIntelMetricCalculateValuesExp.pRawData", Nowhere),
    ("zetIntelMetricTracerDecodeCalculateValuesExp.pRawData", Nowhere),
    ("zetIntelMetricTracerDecodeExp2.pRawData", Nowhere),
    ("zetIntelMetricTracerDecodeToBinaryBufferExp.pDecodedBuffer", Nowhere),
    ("zetIntelMetricTracerDecodeToBinaryBufferExp.pRawData", Nowhere),
    ("zetIntelMetricTracerExportExp.pExportData", Nowhere),
    ("zetMetricGroupCalculateMetricExportDataExp.pExportData", Nowhere),
    ("zetMetricGroupCalculateMetricValues.pRawData", Nowhere),
    ("zetMetricGroupCalculateMultipleMetricValuesExp.pRawData", Nowhere),
    ("zetMetricGroupGetExportDataExp.pExportData", Nowhere),
    ("zetMetricGroupGetExportDataExp.pRawData", Nowhere),
    ("zetMetricQueryGetData.pRawData", Nowhere),
    ("zetMetricStreamerReadData.pRawData", Nowhere),
    ("zetMetricTracerDecodeExp.pRawData", Nowhere),
    ("zetMetricTracerReadDataExp.pRawData", Nowhere),
    // Callbacks, user data and objects of Windows.
    ("ze_external_memory_export_win32_handle_t.handle", Nowhere),
    ("ze_external_memory_import_win32_handle_t.handle", Nowhere),
    ("ze_external_memory_import_win32_handle_t.name", Nowhere),
    ("ze_external_semaphore_win32_ext_desc_t.handle", Nowhere),
    ("ze_rtas_geometry_aabbs_exp_cb_params_t.pBoundsOut", Nowhere),
    ("ze_rtas_geometry_aabbs_exp_cb_params_t.pGeomUserPtr", Nowhere),
    ("ze_rtas_geometry_aabbs_ext_cb_params_t.pBoundsOut", Nowhere),
    ("ze_rtas_geometry_aabbs_ext_cb_params_t.pGeomUserPtr", Nowhere),
    ("ze_visit_ext_desc_t.userData", Nowhere),
    ("zetTracerExpSetEpilogues.pCoreCbs", Nowhere),
    ("zetTracerExpSetPrologues.pCoreCbs", Nowhere),
    // No value in reach of the schema gives the length.
    ("zeCommandListAppendLaunchKernelWithArguments.pArguments", Nowhere),
    ("ze_memory_sub_allocations_exp_properties_t.pSubAllocations", Nowhere),
    ("zetIntelMetricCalculateValuesExp.pMetricResults", Nowhere),
    ("zetIntelMetricTracerDecodeCalculateValuesExp.pMetricResults", Nowhere),
    // The specification has an array of pointers where Intel's driver has a pointer to an array.
    ("zesFabricPortGetMultiPortThroughput.pThroughput", Nowhere),
    // Kernel arguments and fill patterns.
    ("zeCommandListAppendMemoryFill.pattern", Counted("pattern_size")),
    ("zeCommandListAppendMemoryFillWithParameters.pattern", Counted("pattern_size")),
    ("zeKernelSetArgumentValue.pArgValue", Counted("argSize")),
    ("ze_mutable_kernel_argument_exp_desc_t.pArgValue", Counted("argSize")),
    ("zexCommandListAppendMemoryFillWithParameters.pattern", Counted("patternSize")),
    ("zexVariableSetValue.pValue", Counted("valueSize")),
    // Text that the driver writes.
    ("zeDeviceGetRuntimeRequirements.pRequirements", Counted("pSize")),
    ("zeIntelGetDriverVersionString.pDriverVersion", Counted("pVersionSize")),
    ("zeKernelGetName.pName", Counted("pSize")),
    ("zeKernelGetSourceAttributes.pString", Text),
    ("zeModuleBuildLogGetString.pBuildLog", Counted("pSize")),
    ("zesFirmwareGetConsoleLogs.pFirmwareLog", Counted("pSize")),
    ("zesFirmwareGetSecurityVersionExp.pVersion", Text),
    ("zetMetricGroupAddMetricExp.pErrorString", Counted("pErrorStringSize")),
    ("zexKernelGetArgumentType.pString", Counted("pSize")),
    // Arrays with no range, or with one that names nothing.
    (
        "ze_event_query_kernel_timestamps_results_ext_properties_t.pKernelTimestampsBuffer",
        CountedByCall("zeEventQueryKernelTimestampsExt", "pCount"),
    ),
    (
        "ze_event_query_kernel_timestamps_results_ext_properties_t.pSynchronizedTimestampsBuffer",
        CountedByCall("zeEventQueryKernelTimestampsExt", "pCount"),
    ),
    ("zesDriverEventListen.pEvents", Counted("count")),
    ("zesDriverEventListenEx.pEvents", Counted("count")),
    ("zesIntelDeviceMemoryGetPageOfflineStateExp.pPageOfflineInfo", Counted("pCount")),
    ("zesIntelDriverEnumInfoLogsExp.phInfoLogs", Counted("pCount")),
    ("zesIntelRasGetConfigExp.pConfig", Counted("count")),
    ("zesIntelRasGetStateExp2.pCategories", Counted("categoryCount")),
    ("zesIntelRasGetStateExp2.pStates", Counted("categoryCount")),
    ("zesIntelRasGetSupportedCategoriesExp.pCategories", Counted("pCount")),
    ("zesIntelRasSetConfigExp.pConfig", Counted("count")),
    ("zetCommandListAppendMetricQueryEnd.phWaitEvents", Counted("numWaitEvents")),
    ("zetDeviceCreateMetricGroupsFromMetricsExp.phMetrics", Counted("metricCount")),
    (
        "zetDeviceGetConcurrentMetricGroupsExp.pMetricGroupsCountPerConcurrentGroup",
        Counted("pConcurrentGroupCount"),
    ),
    ("zetDeviceGetConcurrentMetricGroupsExp.phMetricGroups", Counted("metricGroupCount")),
    ("zetIntelMetricCalculationOperationGetExcludedMetricsExp.phMetrics", Counted("pCount")),
    ("zetIntelMetricTracerDecodeExp2.phMetric", Counted("metricCount")),
    ("zetMetricCreateFromProgrammableExp.pParameterValues", Counted("parameterCount")),
    ("zetMetricCreateFromProgrammableExp2.pParameterValues", Counted("parameterCount")),
    ("zet_intel_metric_calculation_exp_desc_t.phMetrics", Counted("metricCount")),
    ("zeCommandListAppendGraphExp.phWaitEvents", Counted("numWaitEvents")),
    ("zex_device_module_register_file_exp_t.registerFileSizes", Counted("registerFileSizesCount")),
    // One struct, although its note has a range: the range is that of the struct's two buffers.
    ("zeEventQueryKernelTimestampsExt.pResults", One),
    // Single values next to the count of something else.
    ("zetIntelMetricCalculateValuesExp.usedDataSize", One),
    ("zetIntelMetricTracerDecodeCalculateValuesExp.usedDataSize", One),
    ("zetMetricStreamerReadData.pRawDataSize", One),
    // A chain under another name.
    ("zeDeviceGetRuntimeRequirements.pObjDesc", Chain),
];

const ACCESS: &[(&str, Access)] = &[
    // Sizes that are results, not capacities.
    ("zeMemGetAddressRange.pSize", Access::Out),
    ("zeModuleGetGlobalPointer.pSize", Access::Out),
    ("zesDriverEventListen.pNumDeviceEvents", Access::Out),
    ("zesDriverEventListenEx.pNumDeviceEvents", Access::Out),
    // Wrong notes.
    ("zetDeviceGetConcurrentMetricGroupsExp.pConcurrentGroupCount", Access::InOut),
    ("zetDeviceGetConcurrentMetricGroupsExp.phMetricGroups", Access::InOut),
    ("zetIntelMetricTracerDecodeToBinaryBufferExp.pDecodedBufferSize", Access::InOut),
    ("zetIntelMetricTracerDecodeToBinaryBufferExp.pProperties", Access::InOut),
    (
        "ze_intel_device_command_list_wait_on_memory_data_size_exp_desc_t.cmdListWaitOnMemoryDataSizeInBytes",
        Access::Out,
    ),
    // No notes.
    ("zeDeviceGetPriorityLevels.highestPriority", Access::Out),
    ("zeDeviceGetPriorityLevels.lowestPriority", Access::Out),
    ("zeCommandListAppendGraphExp.phWaitEvents", Access::In),
    ("zeCommandListEndGraphCaptureExp.phGraph", Access::Out),
    ("zeCommandListGetGraphExp.phGraph", Access::Out),
    ("zeCommandListInstantiateGraphExp.phExecutableGraph", Access::Out),
    ("zeGraphCreateExp.phGraph", Access::Out),
    ("zexCommandListAppendWaitOnMemory.desc", Access::In),
    ("zexCommandListAppendWaitOnMemory64.desc", Access::In),
    ("zexCommandListAppendWriteToMemory.desc", Access::In),
    ("zexCounterBasedEventCreate.phEvent", Access::Out),
    ("zexCounterBasedEventCreate2.phEvent", Access::Out),
    ("zexCounterBasedEventGetIpcHandle.phIpc", Access::Out),
    ("zexCounterBasedEventOpenIpcHandle.phEvent", Access::Out),
    ("zexDeviceGetAggregatedCopyOffloadIncrementValue.incrementValue", Access::Out),
    ("zexEventGetDeviceAddress.address", Access::Out),
    ("zexEventGetDeviceAddress.completionValue", Access::Out),
    ("zexKernelGetArgumentSize.pArgSize", Access::Out),
    ("zexKernelGetArgumentType.pSize", Access::InOut),
    ("zexKernelGetArgumentType.pString", Access::Out),
    ("zexKernelGetBaseAddress.baseAddress", Access::Out),
    ("zexMemFreeRegisterCallbackExt.hFreeCallbackDesc", Access::In),
];

const INTEGERS: &[(&str, Integer)] = &[
    ("zeEventCounterBasedGetDeviceAddress.deviceAddress", Integer::Address),
    ("ze_context_power_saving_hint_exp_desc_t.hint", Integer::Enum("ze_power_saving_hint_type_t")),
    ("zesDeviceGetOverclockControls.pAvailableControls", Integer::Flags("zes_overclock_control_t")),
    ("zesDeviceGetOverclockDomains.pOverclockDomains", Integer::Flags("zes_overclock_domain_t")),
    ("zes_overclock_properties_t.AvailableControls", Integer::Flags("zes_overclock_control_t")),
    ("zexCommandListAppendMILoadRegMem.address", Integer::Address),
    ("zexCommandListAppendMIStoreRegMem.address", Integer::Address),
    ("zexEventGetDeviceAddress.address", Integer::Address),
    ("zexKernelGetBaseAddress.baseAddress", Integer::Address),
];

const ROLES: &[(&str, Role)] = &[
    ("zeDeviceReleaseExternalSemaphoreExt.hSemaphore", Role::Releases),
    ("zexCounterBasedEventCloseIpcHandle.hEvent", Role::Releases),
    ("zeModuleDynamicLink.phLinkLog", Role::Creates),
    ("zeModuleInspectLinkageExt.phLog", Role::Creates),
    ("zeInitDrivers.phDrivers", Role::Uses),
    ("zePhysicalMemDestroy.hContext", Role::Uses),
    // The program may hold this graph already: it began the capture into it, or asked the list for it.
    ("zeCommandListEndGraphCaptureExp.phGraph", Role::Uses),
    ("zeCommandListEndGraphCaptureExt.phGraph", Role::Uses),
    // These events are what the command acts on, not its completion or its wait list.
    ("zeCommandListAppendEventReset.hEvent", Role::Uses),
    ("zeCommandListAppendQueryKernelTimestamps.phEvents", Role::Uses),
    ("zeCommandListAppendSignalEvent.hEvent", Role::Uses),
    ("zeCommandListAppendSignalEventWithParameters.hEvent", Role::Uses),
];
