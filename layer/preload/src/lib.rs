//! The library that `LD_PRELOAD` names. It loads the layer beside it when `ZE_ENABLE_LAYERS` is set, and
//! shows it each Level Zero loader before that loader initialises.
//!
//! It is mapped into every process of an activated shell. So it has no runtime, never allocates, never
//! changes the environment or `errno`, and exports no name that a program would probe for.

// The profile that ships aborts on panic. The others unwind, which needs `std`.
#![cfg_attr(panic = "abort", no_std)]

#[cfg(not(all(target_os = "linux", target_arch = "x86_64")))]
compile_error!("zetrace runs on x86-64 Linux");

mod layer;
mod object;

use core::arch::naked_asm;
use core::ffi::{CStr, c_char, c_void};

use object::Object;

// Before glibc 2.34, `dlopen` is in a library of its own, which only `std` would link.
#[link(name = "dl")]
unsafe extern "C" {}

/// Also matches the renamed copies in Python wheels, such as `libze_loader-1a2b3c4d.so.1`.
const LOADER_FILE_PREFIX: &[u8] = b"libze_loader";
const LOADER_INIT: &CStr = c"zeLoaderInit";
const ZE_RESULT_ERROR_UNINITIALIZED: u32 = 0x7800_0001;

/// Loads the layer before `main`, so that it sees the starting folder and its exit handler runs last.
#[used]
#[unsafe(link_section = ".init_array")]
static CONSTRUCTOR: extern "C" fn() = {
    extern "C" fn start() {
        if layer::wanted() {
            layer::activate(core::ptr::null(), false);
        }
    }
    start
};

/// The C runtime's start-up code in each shared object calls this name, if anything defines it, just before
/// the object's constructors. That is the one moment that every way to a loader has in common: linked or
/// opened later, with any `dlopen` flags, called directly or through a static loader.
#[unsafe(no_mangle)]
#[unsafe(naked)]
pub extern "C" fn __gmon_start__() {
    naked_asm!("mov rdi, [rsp]", "xor esi, esi", "jmp {}", sym show_if_loader)
}

extern "C" fn show_if_loader(caller: *const c_void, constructed: bool) {
    if layer::wanted()
        && Object::containing(caller).is_some_and(|object| object.file().starts_with(LOADER_FILE_PREFIX))
    {
        layer::activate(caller, constructed);
    }
}

/// The loader's private first step of `zeInit`. It is a second chance, for a program that sets
/// `ZE_ENABLE_LAYERS` after the loader is mapped, or that defines `__gmon_start__` itself (`-pg`).
#[unsafe(no_mangle)]
#[unsafe(naked)]
pub extern "C" fn zeLoaderInit() -> u32 {
    // A jump keeps the return address, by which a further copy of this library finds the loader in its turn.
    naked_asm!("mov rdi, [rsp]", "push rdi", "call {}", "pop rdi", "jmp rax", sym next_loader_init)
}

extern "C" fn next_loader_init(caller: *const c_void) -> *const c_void {
    extern "C" fn no_loader() -> u32 {
        ZE_RESULT_ERROR_UNINITIALIZED
    }
    show_if_loader(caller, true);
    // SAFETY: the name is a C string.
    let mut next = unsafe { libc::dlsym(libc::RTLD_NEXT, LOADER_INIT.as_ptr()) };
    if next.is_null() {
        // A loader opened with `RTLD_LOCAL` is not in the global scope.
        next = Object::containing(caller).map_or(next, |loader| loader.symbol(LOADER_INIT));
    }
    if next.is_null() { no_loader as *const c_void } else { next }
}

/// What `zetrace.h` and `zetrace.py` look for. It does nothing unless the layer is loaded.
#[unsafe(no_mangle)]
pub extern "C" fn zetrace_mark(action: libc::c_int, name: *const c_char) {
    layer::mark(action, name);
}

/// AddressSanitizer refuses to start behind any preload unless told so. This tells it even when a script
/// has replaced `ASAN_OPTIONS`.
#[unsafe(no_mangle)]
pub extern "C" fn __asan_default_options() -> *const c_char {
    c"verify_asan_link_order=0".as_ptr()
}

/// ThreadSanitizer sees the layer's copies but not its locks, and would report races that are none.
#[unsafe(no_mangle)]
pub extern "C" fn __tsan_default_suppressions() -> *const c_char {
    c"called_from_lib:libze_trace_layer.so\n".as_ptr()
}

#[cfg(panic = "abort")]
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    // SAFETY: `abort` has no precondition.
    unsafe { libc::abort() }
}
