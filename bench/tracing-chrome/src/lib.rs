//! Preloaded, it puts a span with no fields around the cheap calls, and writes them to `tracing-chrome.json`.

use std::ffi::c_void;
use std::sync::{LazyLock, Mutex};

use tracing_chrome::{ChromeLayerBuilder, FlushGuard};
use tracing_subscriber::prelude::*;

static WRITER: Mutex<Option<FlushGuard>> = Mutex::new(None);

/// The harness calls this before it opens the device.
#[unsafe(no_mangle)]
pub extern "C" fn start_baseline() {
    extern "C" fn flush() {
        *WRITER.lock().unwrap() = None;
    }
    let (layer, writer) =
        ChromeLayerBuilder::new().file("tracing-chrome.json").include_locations(false).build();
    tracing_subscriber::registry().with(layer).init();
    *WRITER.lock().unwrap() = Some(writer);
    // SAFETY: a preloaded library stays loaded.
    unsafe { libc::atexit(flush) };
}

macro_rules! traced {
    ($name:ident($($param:ident: $ty:ty),*)) => {
        /// # Safety
        /// As for the loader's function.
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name($($param: $ty),*) -> u32 {
            type Function = unsafe extern "C" fn($($ty),*) -> u32;
            // SAFETY: the name ends with a NUL, and the program is linked to the loader, which has the function.
            static NEXT: LazyLock<Function> = LazyLock::new(|| unsafe {
                let name = concat!(stringify!($name), "\0");
                std::mem::transmute::<*mut c_void, Function>(libc::dlsym(libc::RTLD_NEXT, name.as_ptr().cast()))
            });
            let _span = tracing::info_span!(stringify!($name)).entered();
            // SAFETY: the caller's promise.
            unsafe { NEXT($($param),*) }
        }
    };
}

traced!(zeEventQueryStatus(event: *mut c_void));
traced!(zeKernelSetArgumentValue(kernel: *mut c_void, index: u32, size: usize, value: *const c_void));
