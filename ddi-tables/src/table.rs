//! The loader's dispatch tables: which function sits in which slot, and since when.

use std::ffi::CStr;

use crate::FunctionId;

/// One `*_dditable_t`: an array of function pointers with no size field.
#[derive(Debug)]
pub struct Table {
    /// The function that fills it, such as `zeGetFenceProcAddrTable`.
    pub getter: &'static CStr,
    /// Its slots, in memory order.
    pub slots: &'static [Slot],
}

/// One function pointer of a [`Table`].
#[derive(Debug)]
pub struct Slot {
    /// The function behind it.
    pub function: FunctionId,
    /// The first `ze_api_version_t` that has it.
    pub since: u32,
}
