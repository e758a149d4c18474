//! The way of a call whose gate is neither open nor shut.

use ddi_tables::FunctionId;
use zetrace_recording::write::now;

use super::{Gate, Match, backtrace};
use crate::call::{Forward, Path};
use crate::capture::Capture;
use crate::device::{self, Intercepted};
use crate::passing::Passing;
use crate::thread;

/// Why a call is not shown.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Hiding {
    Shown,
    /// A command that it adds to a list or a graph is still timed when that runs after the pause.
    Paused,
    Filtered,
}

/// Returns the call's result if it has made the call. Otherwise the shim records it as usual.
///
/// # Safety
/// `path`, `params` and `forward` are those of `function`.
#[inline(never)]
pub(crate) unsafe fn divert(
    function: FunctionId,
    gate: Gate,
    path: Path,
    params: &[u8],
    forward: Forward,
) -> Option<u64> {
    let (thread, call) = (thread::current(), Passing::new(function, params));
    let kernel =
        gate.has(Gate::BY_KERNEL).then(|| thread.with(|thread| thread.kernels.matched(call.word("hKernel"))));
    let hiding = match kernel.flatten().unwrap_or_default() {
        Match::Excluded => Hiding::Filtered,
        Match::Neither if gate.has(Gate::FILTERED) => Hiding::Filtered,
        _ if gate.has(Gate::PAUSED) => Hiding::Paused,
        _ => Hiding::Shown,
    };
    let is_lasting = gate.has(Gate::LASTING);
    let concerns_device = matches!(path, Path::Device | Path::EventQuery) && device::is_on();
    // SAFETY: the caller's promise.
    unsafe {
        match hiding {
            Hiding::Shown if gate.has(Gate::BACKTRACE) => {
                _ = thread.with(|thread| backtrace::record(thread, function))
            }
            Hiding::Shown => {}
            _ if concerns_device && (!is_lasting || device::is_append(function)) => {
                return Some(pass_device(call, hiding, is_lasting, params, forward));
            }
            _ if is_lasting => _ = thread.with(|thread| thread.stream.hide_next()),
            _ => return Some(forward.call(params)),
        }
    }
    None
}

/// Takes a hidden call through device timing, and records it only if later calls need it.
///
/// # Safety
/// `params` and `forward` are those of `call`.
unsafe fn pass_device(
    call: Passing,
    hiding: Hiding,
    is_lasting: bool,
    params: &[u8],
    forward: Forward,
) -> u64 {
    let (thread, function) = (thread::current(), call.id);
    let mut call = Intercepted::new(call, forward);
    call.hiding = hiding;
    let mut capture = None;
    let entered = thread.with(|thread| {
        call.before(thread);
        if is_lasting || call.is_scripted() {
            capture.insert(Capture::new(function, params)).inputs(thread);
            thread.stream.hide_next();
            thread.stream.enter(function, params);
        }
        std::ptr::from_ref(thread)
    });
    // SAFETY: the caller's promise.
    let value = unsafe { call.forward() };
    let Some(entered) = entered else { return value };
    thread.with(|thread| {
        // A callback has forked, and this is the child.
        if !std::ptr::eq(thread, entered) {
            return;
        }
        call.after(thread, value);
        if let Some(capture) = &mut capture {
            capture.outputs(thread, value);
            thread.stream.leave(now(), value);
        } else if call.has_facts {
            thread.stream.mark(now());
        }
    });
    value
}
