//! The layer's own calls to the driver. They pass no shim, so they are counted and not recorded as the program's.

use std::collections::BTreeMap;
use std::ffi::c_void;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use ddi_tables::{FUNCTION_COUNT, FunctionId, SCHEMA};
use level_zero_sys::{ZE_RESULT_SUCCESS, ze_result_t};

static COUNTS: [AtomicU64; FUNCTION_COUNT] = [const { AtomicU64::new(0) }; FUNCTION_COUNT];

/// Counts one added call of a function.
pub(crate) fn count(function: FunctionId) {
    COUNTS[function.index()].fetch_add(1, Relaxed);
}

/// The function below the layer, if the loader has it. It is counted as called.
pub(crate) fn counted(function: FunctionId) -> Option<*const c_void> {
    let address = crate::shim::in_table(function);
    (!address.is_null()).then(|| count(function)).map(|()| address)
}

/// How often the layer has called each function. The counts start again from zero.
pub(crate) fn added_calls() -> BTreeMap<String, u64> {
    let counts =
        SCHEMA.functions.iter().zip(&COUNTS).map(|(function, count)| (function.name, count.swap(0, Relaxed)));
    counts.filter(|(_, count)| *count > 0).map(|(name, count)| (name.into(), count)).collect()
}

pub(crate) fn check(result: ze_result_t) -> Result<(), ze_result_t> {
    if result == ZE_RESULT_SUCCESS { Ok(()) } else { Err(result) }
}

/// Calls a function of the loader's tables, and gives a `Result`. It is as unsafe as the function.
macro_rules! own {
    ($name:ident($($argument:expr),* $(,)?)) => {
        match $crate::driver::counted(ddi_tables::ids::$name) {
            Some(address) => {
                let function = std::mem::transmute::<*const std::ffi::c_void, level_zero_sys::pfn::$name>(address);
                $crate::driver::check(function($($argument),*))
            }
            None => Err(level_zero_sys::ZE_RESULT_ERROR_UNSUPPORTED_FEATURE),
        }
    };
}

pub(crate) use own;
