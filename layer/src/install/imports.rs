//! What a loader calls in place of `getenv` and the `dl` functions. Each answers the loader's questions about
//! its validation layer, and forwards all others unchanged. No other object of the process is affected.

use std::arch::naked_asm;
use std::ffi::{CStr, CString, OsStr, c_char, c_int, c_void};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::sync::atomic::Ordering::Relaxed;
use std::{io, ptr};

use zetrace_settings::report::Step;

use super::image::Image;
use super::loader::{Loader, Slot};
use super::{TRACE, VALIDATION, contain, tables};
use crate::{report, say};

const VALIDATION_SWITCH: &CStr = c"ZE_ENABLE_VALIDATION_LAYER";
const VALIDATION_FILE: &str = "libze_validation_layer.so.1";
/// The only value that the loader takes for "on".
const ON: &CStr = c"1";
/// Every loader reads this as it starts to look for drivers.
const DRIVER_LIST: &CStr = c"ZE_ENABLE_ALT_DRIVERS";

/// Returns whether this is the first time for this loader.
pub fn redirect(loader: &Image) -> io::Result<bool> {
    if TRACE.load(Relaxed) {
        loader.redirect(c"dlsym", dlsym as *const c_void)?;
        loader.redirect(c"dlclose", dlclose as *const c_void)?;
        loader.redirect(c"dlopen", dlopen as *const c_void)?;
    }
    // Last, so that after a failure the loader does not switch on a layer that nobody asked for.
    loader.redirect(c"getenv", getenv as *const c_void)
}

unsafe extern "C" fn getenv(name: *const c_char) -> *const c_char {
    // SAFETY: the loader passes a C string.
    let variable = unsafe { CStr::from_ptr(name) };
    if variable == VALIDATION_SWITCH {
        return ON.as_ptr();
    }
    if variable == DRIVER_LIST {
        contain(|| report::step(Step::DriversSought, ""));
    }
    // SAFETY: as above.
    unsafe { libc::getenv(name) }
}

/// The real `dlopen` searches the `RPATH` of the object that its return address lies in. So it is reached
/// by a jump, and the loader finds its drivers and its tracing layer where it always does.
#[unsafe(naked)]
unsafe extern "C" fn dlopen(name: *const c_char, flags: c_int) -> *mut c_void {
    naked_asm!(
        "mov rdx, [rsp]",
        "push rdi",
        "push rsi",
        "push rdx", // Aligns the stack.
        "call {open_slot}",
        "pop rdx",
        "pop rsi",
        "pop rdi",
        "test rax, rax",
        "jz 2f",
        "ret",
        "2: jmp [rip + {dlopen}@GOTPCREL]",
        open_slot = sym open_slot,
        dlopen = sym libc::dlopen,
    )
}

/// The handle for the loader's validation slot, or null when `name` is some other library.
unsafe extern "C" fn open_slot(name: *const c_char, flags: c_int, caller: *const c_void) -> *mut c_void {
    let open_slot = || {
        // SAFETY: `dlopen` takes null or a C string.
        let name = unsafe { CStr::from_ptr(name.as_ref()?) };
        // With `ZEL_LIBRARY_PATH` the name has a folder.
        if !name.to_bytes().ends_with(VALIDATION_FILE.as_bytes()) {
            return None;
        }
        let image = Image::containing(caller)?;
        let slot = match validation_wanted().then(|| open_validation(&image, name, flags)).flatten() {
            Some(handle) => Slot { handle, validation: true },
            None => {
                let layer = Image::containing(redirect as *const c_void)?;
                Slot { handle: open(layer.name(), flags)?, validation: false }
            }
        };
        report::step(Step::LayerTaken, "");
        Loader::register(&image, slot);
        Some(slot.handle)
    };
    contain(open_slot).flatten().map_or(ptr::null_mut(), |handle| handle as *mut c_void)
}

/// The switch is read now, as the loader would: runtimes set it themselves just before `zeInit`.
fn validation_wanted() -> bool {
    let switch = std::env::var_os(OsStr::from_bytes(VALIDATION_SWITCH.to_bytes()));
    VALIDATION.load(Relaxed) || switch.is_some_and(|value| value.as_bytes() == ON.to_bytes())
}

/// The loader gets this handle, so it closes the real layer just when it would without us.
fn open_validation(loader: &Image, name: &CStr, flags: c_int) -> Option<usize> {
    let beside_loader = || {
        let path = loader.path().with_file_name(VALIDATION_FILE).into_os_string();
        open(&CString::new(path.into_vec()).ok()?, flags)
    };
    let has_folder = name.to_bytes().contains(&b'/');
    let handle = (!has_folder).then(beside_loader).flatten().or_else(|| open(name, flags));
    if handle.is_none() {
        say::line(format_args!("cannot open the validation layer {name:?}; tracing without it"));
    }
    handle
}

fn open(name: &CStr, flags: c_int) -> Option<usize> {
    // SAFETY: the name is a C string.
    let handle = unsafe { libc::dlopen(name.as_ptr(), flags) };
    (!handle.is_null()).then_some(handle as usize)
}

#[unsafe(naked)]
unsafe extern "C" fn dlclose(handle: *mut c_void) -> c_int {
    naked_asm!("mov rsi, [rsp]", "jmp {}", sym close)
}

/// A loader that ends closes its layers first, and then the drivers that device timing would call.
unsafe extern "C" fn close(handle: *mut c_void, caller: *const c_void) -> c_int {
    contain(|| {
        if Loader::containing(caller).is_some_and(|loader| loader.slot.handle == handle as usize) {
            crate::device::stop();
            crate::device::reset(crate::device::is_on());
            crate::kernels::reset();
        }
    });
    // SAFETY: this is the loader's own argument.
    unsafe { libc::dlclose(handle) }
}

#[unsafe(naked)]
unsafe extern "C" fn dlsym(handle: *mut c_void, name: *const c_char) -> *const c_void {
    naked_asm!("mov rdx, [rsp]", "jmp {}", sym look_up)
}

unsafe extern "C" fn look_up(
    handle: *mut c_void,
    name: *const c_char,
    caller: *const c_void,
) -> *const c_void {
    // SAFETY: the loader passes a C string.
    let name = unsafe { CStr::from_ptr(name) };
    let in_slot = || {
        let loader = Loader::containing(caller).filter(|loader| loader.slot.handle == handle as usize)?;
        // The rest, such as the logger and the version, is for the real layer. The loader can do without.
        Some(tables::getter(loader, name).unwrap_or_else(|| loader.slot.validation_symbol(name)))
    };
    // SAFETY: these are the loader's own arguments.
    contain(in_slot).flatten().unwrap_or_else(|| unsafe { libc::dlsym(handle, name.as_ptr()) })
}
