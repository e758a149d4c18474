//! Opens the layer that lies beside this library, and calls its entry points.
//!
//! No lock is taken: these functions run inside the dynamic linker, and opening twice does no harm.

use core::ffi::{CStr, c_char, c_void};
use core::ptr;
use core::sync::atomic::{AtomicBool, AtomicPtr, Ordering};

use crate::LOADER_INIT;
use crate::object::Object;

const FILE: &CStr = c"libze_trace_layer.so";
const ENTRY: &CStr = c"zetrace_activate";
const MARK_ENTRY: &CStr = c"zetrace_layer_mark";

type Mark = extern "C" fn(libc::c_int, *const c_char);
type Entry = extern "C" fn(*const c_void, bool);

static ACTIVATE: AtomicPtr<c_void> = AtomicPtr::new(ptr::null_mut());
static MARK: AtomicPtr<c_void> = AtomicPtr::new(ptr::null_mut());
/// Set when the layer cannot be loaded, or is another copy's business.
static RETIRED: AtomicBool = AtomicBool::new(false);

/// Whether this process asks for any layer, or did so earlier. The layer reads the list itself.
pub fn wanted() -> bool {
    // SAFETY: `getenv` returns null or a C string.
    let listed = unsafe { libc::getenv(c"ZE_ENABLE_LAYERS".as_ptr()).as_ref() }.is_some_and(|&c| c != 0);
    (listed || !ACTIVATE.load(Ordering::Acquire).is_null()) && !RETIRED.load(Ordering::Relaxed)
}

/// Starts the layer, and shows it the loader that `in_loader` points into, unless that is null.
/// `constructed` says that the loader's constructors have run.
pub fn activate(in_loader: *const c_void, constructed: bool) {
    // SAFETY: `errno` is this thread's own, and the layer defines its entry with this signature.
    unsafe {
        let errno = *libc::__errno_location();
        match entry() {
            Some(entry) => core::mem::transmute::<*mut c_void, Entry>(entry)(in_loader, constructed),
            None => complain(),
        }
        *libc::__errno_location() = errno;
    }
}

/// Passes a program's own mark on to the layer, if that is loaded.
pub fn mark(action: libc::c_int, name: *const c_char) {
    // SAFETY: the pointer is null, or the layer defines it with this signature.
    let mark = unsafe { core::mem::transmute::<*mut c_void, Option<Mark>>(MARK.load(Ordering::Acquire)) };
    if let Some(mark) = mark {
        mark(action, name);
    }
}

fn entry() -> Option<*mut c_void> {
    let mut entry = ACTIVATE.load(Ordering::Acquire);
    if entry.is_null() {
        let preload = Object::containing(activate as *const c_void)?;
        if is_behind_another_copy(&preload) {
            RETIRED.store(true, Ordering::Relaxed);
            return None;
        }
        let mut path = [0_u8; libc::PATH_MAX as usize];
        let wanted = preload.folder().iter().chain(FILE.to_bytes());
        path.iter_mut().zip(wanted).for_each(|(to, from)| *to = *from);
        let path = CStr::from_bytes_until_nul(&path).ok()?;
        // SAFETY: both names are C strings, and the handle is checked.
        entry = unsafe {
            let layer = ptr::NonNull::new(libc::dlopen(path.as_ptr(), libc::RTLD_LAZY | libc::RTLD_LOCAL))?;
            MARK.store(libc::dlsym(layer.as_ptr(), MARK_ENTRY.as_ptr()), Ordering::Release);
            libc::dlsym(layer.as_ptr(), ENTRY.as_ptr())
        };
        ACTIVATE.store(entry, Ordering::Release);
    }
    (!entry.is_null()).then_some(entry)
}

/// After an upgrade, `LD_PRELOAD` may name two versions. Only the first one acts.
fn is_behind_another_copy(preload: &Object) -> bool {
    // SAFETY: the name is a C string.
    let first = Object::containing(unsafe { libc::dlsym(libc::RTLD_DEFAULT, LOADER_INIT.as_ptr()) });
    first.is_some_and(|first| first.file() == preload.file() && first.folder() != preload.folder())
}

fn complain() {
    unsafe extern "C" {
        fn dprintf(fd: libc::c_int, format: *const c_char, ...) -> libc::c_int;
    }
    const LINE: &CStr = c"zetrace: not tracing: %s; `zetrace env` unpacks the layer again\n";
    if !RETIRED.swap(true, Ordering::Relaxed) {
        // SAFETY: the format takes one C string, and `dlerror` returns null or one.
        unsafe {
            let error = libc::dlerror().cast_const();
            let reason = if error.is_null() { c"the layer was not found".as_ptr() } else { error };
            dprintf(libc::STDERR_FILENO, LINE.as_ptr(), reason);
        }
    }
}
