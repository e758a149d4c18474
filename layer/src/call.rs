//! The path of one call: record its entry, forward it, record its return.

use std::ffi::c_void;

use ddi_tables::{FunctionId, SCHEMA};
use zetrace_recording::write::now;

use crate::capture::Capture;
use crate::{extension, thread};

/// A call's parameters, laid out as the schema says.
#[repr(align(8))]
pub(crate) struct Params<const SIZE: usize>(pub [u8; SIZE]);

/// How to pass a call on.
#[derive(Clone, Copy)]
pub(crate) struct Forward {
    pub next: *const c_void,
    pub invoke: unsafe fn(next: *const c_void, params: *const u8) -> u64,
}

impl Forward {
    /// # Safety
    /// `params` are valid parameters of the function.
    #[inline(always)]
    pub unsafe fn call(self, params: &[u8]) -> u64 {
        // SAFETY: the caller's promise.
        unsafe { (self.invoke)(self.next, params.as_ptr()) }
    }
}

/// Whether a function's parameters are all there is to record, and the layer has nothing else to do.
pub(crate) const fn is_plain(function: FunctionId) -> bool {
    SCHEMA.functions[function.index()].params.followed.is_empty()
}

/// [`trace`] for a function that [`is_plain`].
///
/// # Safety
/// `params` and `forward` are those of `function`.
#[inline(never)]
pub(crate) unsafe fn trace_plain<const SIZE: usize>(
    function: FunctionId,
    params: &Params<SIZE>,
    forward: Forward,
) -> u64 {
    let thread = thread::current();
    let entered = thread.with(|thread| thread.stream.enter(function, &params.0));
    // SAFETY: the caller's promise.
    let value = unsafe { forward.call(&params.0) };
    if entered.is_some() {
        let end = now();
        thread.with(|thread| thread.stream.leave(end, value));
    }
    value
}

/// Forwards a call and records it with all that its pointers lead to.
///
/// # Safety
/// `params` and `forward` are those of `function`.
#[inline(never)]
pub(crate) unsafe fn trace(function: FunctionId, params: &[u8], forward: Forward) -> u64 {
    let thread = thread::current();
    let mut capture = Capture::new(function, params);
    let entered = thread.with(|thread| {
        capture.inputs(thread);
        thread.stream.enter(function, params);
    });
    // SAFETY: the caller's promise.
    let value = unsafe { forward.call(params) };
    if entered.is_some() {
        let end = now();
        thread.with(|thread| {
            capture.outputs(thread, value);
            thread.stream.leave(end, value);
            // SAFETY: the call has returned `value` for these parameters.
            unsafe { extension::wrap_result(function, params, value) };
        });
    }
    value
}
