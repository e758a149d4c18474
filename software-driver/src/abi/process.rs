//! What the driver asks of the operating system.

use std::ffi::{CStr, CString};
use std::mem::MaybeUninit;
use std::sync::atomic::{AtomicBool, Ordering};

pub const NS_PER_SECOND: u64 = 1_000_000_000;

static TORN_DOWN: AtomicBool = AtomicBool::new(false);

/// `CLOCK_MONOTONIC_RAW`, the host clock of Intel's driver.
pub fn now_ns() -> u64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` is valid for writing.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC_RAW, &mut time) };
    time.tv_sec as u64 * NS_PER_SECOND + time.tv_nsec as u64
}

/// glibc has no `gettid` before 2.30.
pub fn thread_id() -> i32 {
    // SAFETY: it has no preconditions.
    unsafe { libc::syscall(libc::SYS_gettid) as i32 }
}

/// Dies of `SIGSEGV`, after any handler of the program has had its turn.
pub fn crash() -> ! {
    // SAFETY: raising a signal and restoring its default action have no preconditions.
    unsafe {
        libc::raise(libc::SIGSEGV);
        libc::signal(libc::SIGSEGV, libc::SIG_DFL);
        libc::raise(libc::SIGSEGV);
    }
    std::process::abort()
}

/// Notes the moment at exit when a C++ driver's static destructors would run.
pub fn watch_for_teardown() {
    extern "C" fn tear_down() {
        TORN_DOWN.store(true, Ordering::Relaxed);
    }
    // SAFETY: the handler stays mapped, since the library is never unloaded.
    unsafe { libc::atexit(tear_down) };
}

pub fn is_torn_down() -> bool {
    TORN_DOWN.load(Ordering::Relaxed)
}

/// An address that differs between copies of this library in one process.
pub fn library_address() -> usize {
    (&raw const TORN_DOWN).addr()
}

/// The name of this library's file.
pub fn library_name() -> String {
    let mut info = MaybeUninit::<libc::Dl_info>::zeroed();
    // SAFETY: `info` is valid for writing, and on success its file name is a C string of the dynamic linker's.
    let path = unsafe {
        if libc::dladdr((&raw const TORN_DOWN).cast(), info.as_mut_ptr()) == 0 {
            return String::new();
        }
        CStr::from_ptr(info.assume_init().dli_fname)
    };
    path.to_string_lossy().rsplit('/').next().unwrap_or_default().to_owned()
}

/// Whether the process has a shared loader that does not export this function.
pub fn loader_lacks(function: &str) -> bool {
    let Ok(function) = CString::new(function) else { return true };
    // SAFETY: the names are C strings, `RTLD_NOLOAD` runs no code, and the handle is closed once.
    unsafe {
        let loader = libc::dlopen(c"libze_loader.so.1".as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD);
        if loader.is_null() {
            return false;
        }
        let lacks = libc::dlsym(loader, function.as_ptr()).is_null();
        libc::dlclose(loader);
        lacks
    }
}
