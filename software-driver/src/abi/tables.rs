//! The library's exports: one getter for each dispatch table.
//!
//! A table has no size, and loaders of one version differ in its length. A slot is written only if the
//! version covers it and the loader exports its function.

use std::panic::catch_unwind;

use ddi_tables::TABLES;
use level_zero_sys::*;

use crate::abi::process::loader_lacks;
use crate::api::address_of;
use crate::call::function_name;

/// # Safety
/// `table` is null or the loader's table of this getter.
unsafe fn fill(getter: &str, version: ze_api_version_t, table: *mut usize) -> ze_result_t {
    if table.is_null() {
        return ZE_RESULT_ERROR_INVALID_NULL_POINTER;
    }
    let known = TABLES.iter().filter(|known| known.getter.to_bytes() == getter.as_bytes());
    for (index, slot) in known.flat_map(|known| known.slots).enumerate() {
        if let Some(address) = address_of(slot.function)
            && slot.since <= version
            && !loader_lacks(function_name(slot.function))
        {
            // SAFETY: the loader knows this function, so its table reaches this slot.
            unsafe { table.add(index).write(address) };
        }
    }
    ZE_RESULT_SUCCESS
}

macro_rules! getters {
    ($($getter:ident)*) => {
        $(
            #[unsafe(no_mangle)]
            unsafe extern "C" fn $getter(version: ze_api_version_t, table: *mut usize) -> ze_result_t {
                // SAFETY: the loader passes the table that the getter is named after.
                catch_unwind(|| unsafe { fill(stringify!($getter), version, table) })
                    .unwrap_or(ZE_RESULT_ERROR_UNKNOWN)
            }
        )*

        #[test]
        fn each_table_has_its_getter() {
            let exported = [$(stringify!($getter)),*];
            for table in TABLES {
                assert!(exported.contains(&table.getter.to_str().unwrap()), "{:?}", table.getter);
            }
        }
    };
}

getters! {
    zeGetCommandListExpProcAddrTable zeGetCommandListProcAddrTable zeGetCommandQueueProcAddrTable
    zeGetContextProcAddrTable zeGetDeviceExpProcAddrTable zeGetDeviceProcAddrTable
    zeGetDriverExpProcAddrTable zeGetDriverProcAddrTable zeGetEventExpProcAddrTable
    zeGetEventPoolProcAddrTable zeGetEventProcAddrTable zeGetExecutableGraphProcAddrTable
    zeGetFabricEdgeExpProcAddrTable zeGetFabricVertexExpProcAddrTable zeGetFenceProcAddrTable
    zeGetGlobalProcAddrTable zeGetGraphProcAddrTable zeGetImageExpProcAddrTable zeGetImageProcAddrTable
    zeGetKernelExpProcAddrTable zeGetKernelProcAddrTable zeGetMemExpProcAddrTable zeGetMemProcAddrTable
    zeGetModuleBuildLogProcAddrTable zeGetModuleProcAddrTable zeGetPhysicalMemProcAddrTable
    zeGetRTASBuilderExpProcAddrTable zeGetRTASBuilderProcAddrTable
    zeGetRTASParallelOperationExpProcAddrTable zeGetRTASParallelOperationProcAddrTable
    zeGetSamplerProcAddrTable zeGetVirtualMemProcAddrTable zerGetGlobalProcAddrTable
    zesGetDeviceExpProcAddrTable zesGetDeviceProcAddrTable zesGetDiagnosticsProcAddrTable
    zesGetDriverExpProcAddrTable zesGetDriverProcAddrTable zesGetEngineProcAddrTable
    zesGetFabricPortProcAddrTable zesGetFanProcAddrTable zesGetFirmwareExpProcAddrTable
    zesGetFirmwareProcAddrTable zesGetFrequencyProcAddrTable zesGetGlobalProcAddrTable
    zesGetLedProcAddrTable zesGetMemoryProcAddrTable zesGetOverclockProcAddrTable
    zesGetPerformanceFactorProcAddrTable zesGetPowerProcAddrTable zesGetPsuProcAddrTable
    zesGetRasExpProcAddrTable zesGetRasProcAddrTable zesGetSchedulerProcAddrTable
    zesGetStandbyProcAddrTable zesGetTemperatureProcAddrTable zesGetVFManagementExpProcAddrTable
    zetGetCommandListExpProcAddrTable zetGetCommandListProcAddrTable zetGetContextProcAddrTable
    zetGetDebugProcAddrTable zetGetDeviceExpProcAddrTable zetGetDeviceProcAddrTable
    zetGetKernelProcAddrTable zetGetMetricDecoderExpProcAddrTable zetGetMetricExpProcAddrTable
    zetGetMetricGroupExpProcAddrTable zetGetMetricGroupProcAddrTable zetGetMetricProcAddrTable
    zetGetMetricProgrammableExpProcAddrTable zetGetMetricQueryPoolProcAddrTable
    zetGetMetricQueryProcAddrTable zetGetMetricStreamerProcAddrTable zetGetMetricTracerExpProcAddrTable
    zetGetModuleProcAddrTable zetGetTracerExpProcAddrTable
}
