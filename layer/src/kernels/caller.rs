//! Which library makes and which ends a queue or an immediate list: ownership passes between programs and runtimes.

use std::ffi::{c_int, c_void};

use ddi_tables::{FunctionId, ids};
use zetrace_recording::Fact;
use zetrace_recording::write::discreetly;

use super::registry;
use crate::call::{Forward, Params, trace_with_device};
use crate::install::Image;
use crate::passing::Passing;
use crate::thread;

/// The objects between a caller and the layer.
const GO_BETWEENS: [&str; 2] = ["libze_loader.so", "libze_tracing_layer.so"];
const MAX_FRAMES: usize = 64;
/// Values of `_Unwind_Reason_Code`.
const GO_ON: c_int = 0;
const STOP: c_int = 4;

unsafe extern "C" {
    fn _Unwind_Backtrace(
        visit: extern "C" fn(*mut c_void, &mut Search) -> c_int,
        search: &mut Search,
    ) -> c_int;
    fn _Unwind_GetIP(frame: *mut c_void) -> usize;
}

/// Forwards and records a call that makes or ends a queue or a list, with who made the call.
///
/// # Safety
/// `params` and `forward` are those of `function`.
#[inline(never)]
pub(crate) unsafe fn trace_owned<const SIZE: usize>(
    function: FunctionId,
    params: &Params<SIZE>,
    forward: Forward,
) -> u64 {
    let (thread, call) = (thread::current(), Passing::new(function, &params.0));
    let is_listed = thread.with(|thread| {
        // Regular lists come and go often, and belong to no engine.
        let is_listed =
            function == ids::zeCommandListDestroy && registry::lock().immediate_lists.remove(&call.subject());
        if (is_listed || function != ids::zeCommandListDestroy)
            && let Some(file) = discreetly(calling_file)
        {
            thread.stream.fact(&Fact::Caller(file.into()));
        }
        is_listed
    });
    // SAFETY: the caller's promise.
    let value = unsafe { trace_with_device(function, params, forward) };
    if let Some(is_listed) = is_listed {
        thread.with(|thread| {
            let alive = match (function, value) {
                (ids::zeCommandListCreateImmediate, 0) => call.pointee("phCommandList", &mut thread.readable),
                (_, 1..) if is_listed => Some(call.subject()),
                _ => None,
            };
            alive.map(|list| registry::lock().immediate_lists.insert(list))
        });
    }
    value
}

#[repr(C)]
struct Search {
    layer: [usize; 2],
    frames: usize,
    found: *mut c_void,
}

/// The name of the nearest object on the stack that is not the layer or the loader. The program's own is empty.
pub(crate) fn calling_file() -> Option<String> {
    extern "C" fn visit(frame: *mut c_void, search: &mut Search) -> c_int {
        // SAFETY: the unwinder passes its present frame.
        let address = unsafe { _Unwind_GetIP(frame) };
        search.frames += 1;
        let is_between = |image: Image| GO_BETWEENS.iter().any(|name| file_name(&image).starts_with(name));
        if (search.layer[0]..search.layer[1]).contains(&address)
            || Image::containing(address as _).is_some_and(is_between)
        {
            return if search.frames < MAX_FRAMES { GO_ON } else { STOP };
        }
        search.found = address as _;
        STOP
    }
    let layer = Image::containing(calling_file as *const c_void)?.extent();
    let mut search = Search { layer: [layer.start, layer.end], frames: 0, found: std::ptr::null_mut() };
    // SAFETY: `visit` only looks, and stops at the first frame of the program's.
    unsafe { _Unwind_Backtrace(visit, &mut search) };
    Image::containing(search.found).as_ref().map(file_name)
}

fn file_name(image: &Image) -> String {
    image.path().file_name().unwrap_or_default().to_string_lossy().into()
}
