//! Functions that a driver hands out by name bypass all tables, so the program is given a shim instead.

use std::ffi::{CStr, c_void};

use ddi_tables::{FunctionId, SCHEMA, ids};
use zetrace_recording::Note;
use zetrace_recording::write::discreetly;

use crate::generated::zeDriverGetExtensionFunctionAddress::Args;

const LOADER_FILE: &[u8] = b"libze_loader.so";

/// If the call was a successful lookup, replaces the address that it returned.
///
/// # Safety
/// `function` has just returned `value` for `params`.
#[inline]
pub(crate) unsafe fn wrap_result(function: FunctionId, params: &[u8], value: u64) {
    if matches!(
        function,
        ids::zeDriverGetExtensionFunctionAddress | ids::zesDriverGetExtensionFunctionAddress
    ) && value == 0
    {
        // SAFETY: both functions have these parameters, and the driver has read the name and written the address.
        unsafe {
            let Args { name, ppFunctionAddress: address, .. } =
                params.as_ptr().cast::<Args>().read_unaligned();
            if !name.is_null() && !address.is_null() {
                *address = discreetly(|| traced(CStr::from_ptr(name), *address)).cast_mut();
            }
        }
    }
}

/// Whether the program has looked up a function that is in no table.
pub(crate) fn is_handed_out(function: FunctionId) -> bool {
    !crate::shim::next(function, 0).is_null()
}

fn traced(name: &CStr, address: *const c_void) -> *const c_void {
    // A driver's reference to a core function can bind to the loader's, which leads to a shim already.
    if address.is_null() || is_in_loader(address) {
        return address;
    }
    let name = name.to_string_lossy();
    if let Some(function) = SCHEMA.function_named(&name) {
        return crate::shim::wrap(function, address);
    }
    let reason = "the driver hands it out by name, and its signature is not published".into();
    crate::session::note(Note::Untraced { function: name.into(), reason });
    address
}

fn is_in_loader(address: *const c_void) -> bool {
    // SAFETY: `dladdr` only looks the address up, and on success gives a file name.
    unsafe {
        let mut found: libc::Dl_info = std::mem::zeroed();
        libc::dladdr(address, &mut found) != 0
            && memchr::memmem::find(CStr::from_ptr(found.dli_fname).to_bytes(), LOADER_FILE).is_some()
    }
}
