//! The frames of the calling thread that lie outside the layer.

use std::ffi::{c_int, c_void};
use std::ops::ControlFlow;

use crate::install::Image;

/// No walk looks at more frames, the layer's own included.
const MAX_FRAMES: usize = 72;
/// The objects between a caller and the layer.
const GO_BETWEENS: [&str; 2] = ["libze_loader.so", "libze_tracing_layer.so"];
/// Values of `_Unwind_Reason_Code`.
const GO_ON: c_int = 0;
const STOP: c_int = 4;

/// Is given a return address.
type Visit<'a> = &'a mut dyn FnMut(usize) -> ControlFlow<()>;

unsafe extern "C" {
    fn _Unwind_Backtrace(step: extern "C" fn(*mut c_void, *mut c_void) -> c_int, state: *mut c_void)
    -> c_int;
    fn _Unwind_GetIP(frame: *mut c_void) -> usize;
}

/// Gives `visit` the return addresses, innermost first, until it breaks off.
// Each frame of the layer's costs the unwinder a search.
#[inline(always)]
pub(crate) fn walk(visit: Visit) {
    extern "C" fn step(frame: *mut c_void, visit: *mut c_void) -> c_int {
        // SAFETY: the unwinder passes its present frame, and the state that it was given below.
        let flow = unsafe { (*visit.cast::<Visit>())(_Unwind_GetIP(frame)) };
        if flow.is_continue() { GO_ON } else { STOP }
    }
    let layer = Image::containing(step as *const c_void).map_or_default(|image| image.extent());
    let mut frames = 0;
    let mut outside: Visit = &mut |address| {
        frames += 1;
        match address {
            // The outermost frame has no caller.
            _ if address == 0 || frames > MAX_FRAMES => ControlFlow::Break(()),
            _ if layer.contains(&address) => ControlFlow::Continue(()),
            _ => visit(address),
        }
    };
    // SAFETY: `step` only looks, and `outside` outlives the walk.
    unsafe { _Unwind_Backtrace(step, (&raw mut outside).cast()) };
}

/// The name of the nearest object on the stack that is not the layer or the loader. The program's own is empty.
#[inline(always)]
pub(crate) fn calling_file() -> Option<String> {
    let mut found = None;
    walk(&mut |address| {
        let image = Image::containing(address as _);
        let name = image.as_ref().map(|image| image.path().file_name().unwrap_or_default().to_string_lossy());
        if name.as_ref().is_some_and(|name| GO_BETWEENS.iter().any(|between| name.starts_with(between))) {
            return ControlFlow::Continue(());
        }
        found = name.map(String::from);
        ControlFlow::Break(())
    });
    found
}
