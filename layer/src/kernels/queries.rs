//! The layer's questions to the driver about a kernel. An answer that is refused is `None`.

use std::ffi::CStr;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicUsize, Ordering};

use ddi_tables::ids;
use level_zero_sys::*;
use zetrace_modules::parameter_from_driver;
use zetrace_recording::{KernelProperties, Parameter};

use super::Handle;
use crate::driver::{self, check, own};

/// The loader's function that gives the driver's own handle for one of the program's.
pub(crate) const TRANSLATOR: &str = "zelLoaderTranslateHandleInternal";
/// Values of `zel_handle_type_t`.
const DRIVER_HANDLE: u32 = 0;
const KERNEL_HANDLE: u32 = 11;
const MAX_TEXT_BYTES: usize = 64 << 10;

static TRANSLATE: AtomicUsize = AtomicUsize::new(0);

/// Takes the address of the present loader's [`TRANSLATOR`].
pub(crate) fn set_translator(address: Option<usize>) {
    TRANSLATE.store(address.unwrap_or(0), Ordering::Release);
}

/// # Safety
/// `handle` is a live one of this kind.
unsafe fn translate(kind: u32, handle: Handle) -> Option<Handle> {
    type Translate = unsafe extern "C" fn(u32, Handle, *mut Handle) -> ze_result_t;
    let mut own = 0;
    // SAFETY: this is the signature of `TRANSLATOR`, and 0 becomes `None`.
    unsafe {
        let translate = std::mem::transmute::<usize, Option<Translate>>(TRANSLATE.load(Ordering::Acquire))?;
        check(translate(kind, handle, &mut own)).ok().map(|()| own)
    }
}

/// A driver that a call has just succeeded with.
#[derive(Clone, Copy)]
pub(super) struct Driver {
    handle: Handle,
    /// Whether the loader wraps its handles, or may for all that it tells.
    pub is_wrapped: bool,
}

impl Driver {
    pub fn new(handle: Handle) -> Self {
        // SAFETY: the loader has just accepted the handle.
        Self { handle, is_wrapped: unsafe { translate(DRIVER_HANDLE, handle) } != Some(handle) }
    }
}

/// Why [`fetch`] has nothing.
pub(super) enum Unfetched {
    Refused,
    /// It has this many bytes.
    TooLarge(usize),
}

/// Asks for a size, and then for the bytes. `ask` is given the place of the size, and null or the buffer.
pub(super) fn fetch<Size: Copy + Default + TryInto<usize>>(
    limit: usize,
    mut ask: impl FnMut(*mut Size, *mut u8) -> Result<(), ze_result_t>,
) -> Result<Vec<u8>, Unfetched> {
    let mut size = Size::default();
    ask(&mut size, null_mut()).or(Err(Unfetched::Refused))?;
    let (len, mut bytes) = (size.try_into().unwrap_or(usize::MAX), Vec::new());
    if len > limit || bytes.try_reserve_exact(len).is_err() {
        return Err(Unfetched::TooLarge(len));
    }
    bytes.resize(len, 0);
    if len > 0 {
        ask(&mut size, bytes.as_mut_ptr()).or(Err(Unfetched::Refused))?;
    }
    Ok(bytes)
}

pub(super) fn until_nul(mut text: Vec<u8>) -> Vec<u8> {
    text.truncate(memchr::memchr(0, &text).unwrap_or(text.len()));
    text
}

/// A kernel that the driver has just made, and that the program does not have yet.
#[derive(Clone, Copy)]
pub(super) struct NewKernel(pub ze_kernel_handle_t);

impl NewKernel {
    fn basic_properties(self, next: *mut c_void) -> Option<ze_kernel_properties_t> {
        let mut found = ze_kernel_properties_t {
            stype: ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES,
            pNext: next,
            ..Default::default()
        };
        // SAFETY: the kernel is alive, and `next` is null or a chain of the caller's.
        unsafe { own!(zeKernelGetProperties(self.0, &mut found)) }.ok().map(|()| found)
    }

    pub fn properties(self) -> Option<KernelProperties> {
        let mut largest = ze_kernel_max_group_size_properties_ext_t {
            stype: ZE_STRUCTURE_TYPE_KERNEL_MAX_GROUP_SIZE_EXT_PROPERTIES,
            ..Default::default()
        };
        let mut preferred = ze_kernel_preferred_group_size_properties_t {
            stype: ZE_STRUCTURE_TYPE_KERNEL_PREFERRED_GROUP_SIZE_PROPERTIES,
            pNext: (&raw mut largest).cast(),
            ..Default::default()
        };
        // A driver or a validation layer may refuse an extension that it does not know.
        let found = self
            .basic_properties((&raw mut preferred).cast())
            .or_else(|| self.basic_properties(null_mut()))?;
        Some(KernelProperties {
            arguments: found.numKernelArgs,
            required_group_size: [
                found.requiredGroupSizeX,
                found.requiredGroupSizeY,
                found.requiredGroupSizeZ,
            ],
            max_group_size: largest.maxGroupSize,
            preferred_multiple: preferred.preferredMultiple,
            required_subgroup_size: found.requiredSubgroupSize,
            required_subgroups: found.requiredNumSubGroups,
            max_subgroup_size: found.maxSubgroupSize,
            max_subgroups: found.maxNumSubgroups,
            local_bytes: found.localMemSize,
            private_bytes: found.privateMemSize,
            spill_bytes: found.spillMemSize,
        })
    }

    pub fn registers(self) -> Option<u32> {
        let mut found = zex_kernel_register_file_size_exp_t {
            stype: ZEX_STRUCTURE_KERNEL_REGISTER_FILE_SIZE_EXP,
            ..Default::default()
        };
        self.basic_properties((&raw mut found).cast())?;
        Some(found.registerFileSize).filter(|&registers| registers > 0)
    }

    pub fn attributes(self) -> Option<String> {
        let text = fetch(MAX_TEXT_BYTES, |size, buffer| {
            let mut buffer = buffer.cast::<c_char>();
            let place = if buffer.is_null() { null_mut() } else { &raw mut buffer };
            // SAFETY: the kernel is alive, and the buffer has the size that the driver asked for.
            unsafe { own!(zeKernelGetSourceAttributes(self.0, size, place)) }
        });
        Some(String::from_utf8_lossy(&until_nul(text.ok()?)).trim().into())
    }

    /// Intel's extension functions, which describe the parameter at an index. They bypass the loader.
    pub fn parameters(self, driver: Driver) -> Option<impl Fn(u32) -> Parameter> {
        let look_up = |name: &CStr| {
            let mut address = null_mut();
            // SAFETY: the kernel's context has this driver.
            let found = unsafe {
                own!(zeDriverGetExtensionFunctionAddress(driver.handle as _, name.as_ptr(), &mut address))
            };
            found.map_or(null_mut(), |()| address)
        };
        // SAFETY: the kernel is alive. The functions have these signatures, and null becomes `None`.
        let (kernel, size_of, type_of) = unsafe {
            (
                translate(KERNEL_HANDLE, self.0 as Handle)? as ze_kernel_handle_t,
                std::mem::transmute::<*mut c_void, Option<pfn::zexKernelGetArgumentSize>>(look_up(
                    c"zexKernelGetArgumentSize",
                ))?,
                std::mem::transmute::<*mut c_void, Option<pfn::zexKernelGetArgumentType>>(look_up(
                    c"zexKernelGetArgumentType",
                )),
            )
        };
        Some(move |index| {
            let mut size = 0;
            driver::count(ids::zexKernelGetArgumentSize);
            // SAFETY: the handle is the driver's own.
            let size = check(unsafe { size_of(kernel, index, &mut size) }).ok().map(|()| size);
            let name = type_of.and_then(|type_of| {
                let ask = |size, buffer: *mut u8| {
                    driver::count(ids::zexKernelGetArgumentType);
                    // SAFETY: as above, and the buffer has the size that the driver asked for.
                    check(unsafe { type_of(kernel, index, size, buffer.cast()) })
                };
                fetch(MAX_TEXT_BYTES, ask).ok()
            });
            parameter_from_driver(size, name.as_deref())
        })
    }
}
