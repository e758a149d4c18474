//! The path of one call: record its entry, forward it, record its return.

use std::ffi::c_void;

use ddi_tables::{FunctionId, SCHEMA};
use zetrace_recording::write::now;

use crate::capture::Capture;
use crate::device::{self, Intercepted};
use crate::passing::Passing;
use crate::{extension, kernels, thread};

/// A call's parameters, laid out as the schema says.
#[derive(Clone, Copy)]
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

/// The cheapest way that records all there is of a function.
#[derive(Clone, Copy)]
pub(crate) enum Path {
    /// Its parameters are all there is.
    Plain,
    /// Likewise, unless device timing has an interest in its event.
    EventQuery,
    Pointers,
    Device,
    /// It makes, ends or asks about a module or a kernel.
    Kernels,
}

impl Path {
    pub const fn of(function: FunctionId) -> Self {
        match (SCHEMA.functions[function.index()].params.followed, device::is_hooked(function)) {
            _ if kernels::is_hooked(function) => Self::Kernels,
            ([], true) if device::is_event_query(function) => Self::EventQuery,
            (_, true) => Self::Device,
            ([], false) => Self::Plain,
            (_, false) => Self::Pointers,
        }
    }
}

/// [`trace`] for a function that has no pointer to follow.
///
/// # Safety
/// `params` and `forward` are those of `function`.
#[inline(never)]
pub(crate) unsafe fn trace_plain<const SIZE: usize, const EVENT_QUERY: bool>(
    function: FunctionId,
    params: &Params<SIZE>,
    forward: Forward,
) -> u64 {
    let concerns_device = || {
        EVENT_QUERY
            && params.0.first_chunk().is_some_and(|event| device::concerns(usize::from_ne_bytes(*event)))
    };
    if concerns_device() {
        // SAFETY: the caller's promise.
        return unsafe { trace_with_device(function, params, forward) };
    }
    let thread = thread::current();
    let entered = thread.with(|thread| thread.stream.enter(function, &params.0));
    if entered.is_none() && thread::is_in_layer() {
        // SAFETY: the caller's promise.
        return unsafe { trace_interrupting(function, *params, forward) };
    }
    // SAFETY: the caller's promise.
    let value = unsafe { forward.call(&params.0) };
    if entered.is_some() {
        // The command that it waited for may have been appended meanwhile.
        if concerns_device() {
            collect_late(function, &params.0, forward, value);
        }
        let end = now();
        thread.with(|thread| thread.stream.leave(end, value));
    }
    value
}

/// [`trace`] for a signal handler that has interrupted the layer, which may hold the lock of device timing.
///
/// # Safety
/// `params` and `forward` are those of `function`.
#[cold]
pub(crate) unsafe fn trace_interrupting<const SIZE: usize>(
    function: FunctionId,
    params: Params<SIZE>,
    forward: Forward,
) -> u64 {
    // SAFETY: the caller's promise.
    thread::interrupting(|| unsafe { trace(function, &params, forward) })
}

#[cold]
fn collect_late(function: FunctionId, params: &[u8], forward: Forward, value: u64) {
    thread::current()
        .with(|thread| Intercepted::new(Passing::new(function, params), forward).after(thread, value));
}

/// [`trace`] for a function that concerns device timing. The recording has the program's own arguments.
///
/// # Safety
/// `params` and `forward` are those of `function`.
#[inline(never)]
pub(crate) unsafe fn trace_with_device<const SIZE: usize>(
    function: FunctionId,
    params: &Params<SIZE>,
    forward: Forward,
) -> u64 {
    if !device::is_on() {
        // SAFETY: the caller's promise.
        return unsafe { trace(function, params, forward) };
    }
    let (thread, params) = (thread::current(), &params.0);
    let mut capture = Capture::new(function, params);
    let mut call = Intercepted::new(Passing::new(function, params), forward);
    let entered = thread.with(|thread| {
        call.before(thread);
        capture.inputs(thread);
        thread.stream.enter(function, params);
        std::ptr::from_ref(thread)
    });
    if entered.is_none() && thread::is_in_layer() {
        // SAFETY: the caller's promise.
        return unsafe { trace_interrupting(function, Params(*params), forward) };
    }
    // SAFETY: the caller's promise.
    let value = unsafe { call.forward() };
    if let Some(entered) = entered {
        let returned = now();
        thread.with(|thread| {
            // A callback has forked, and this is the child. The call and its locks are the parent's.
            if !std::ptr::eq(thread, entered) {
                return;
            }
            // A call's end is also the time by which the commands in its facts had finished.
            let end = if call.after(thread, value) { now() } else { returned };
            capture.outputs(thread, value);
            thread.stream.leave(end, value);
        });
    }
    value
}

/// Forwards a call and records it with all that its pointers lead to.
///
/// # Safety
/// `params` and `forward` are those of `function`.
#[inline(never)]
pub(crate) unsafe fn trace<const SIZE: usize>(
    function: FunctionId,
    params: &Params<SIZE>,
    forward: Forward,
) -> u64 {
    let (thread, params) = (thread::current(), &params.0);
    let mut capture = Capture::new(function, params);
    let entered = thread.with(|thread| {
        capture.inputs(thread);
        thread.stream.enter(function, params);
    });
    if entered.is_none() && thread::is_in_layer() {
        // SAFETY: the caller's promise.
        return unsafe { trace_interrupting(function, Params(*params), forward) };
    }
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
