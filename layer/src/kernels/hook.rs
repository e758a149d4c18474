//! The calls that make and end modules and kernels, and their way through the layer.

use std::sync::{Arc, Mutex};

use ddi_tables::{FunctionId, ids};
use zetrace_recording::write::{KeptErrno, discreetly, now};

use super::build::Build;
use super::queries::Driver;
use super::registry::{self, Kernel, Module};
use super::{Handle, describe, profile};
use crate::call::Forward;
use crate::capture::Capture;
use crate::passing::Passing;
use crate::thread::{self, Thread};

/// Whether a function goes through [`trace`].
pub(crate) const fn is_hooked(function: FunctionId) -> bool {
    matches!(
        function,
        ids::zeContextCreate
            | ids::zeContextCreateEx
            | ids::zeDriverGetDefaultContext
            | ids::zeModuleCreate
            | ids::zeModuleDestroy
            | ids::zeKernelCreate
            | ids::zeKernelDestroy
            | ids::zetKernelGetProfileInfo
    )
}

/// What is kept from before a call.
enum Pending {
    Nothing,
    Build(Box<Build>),
    /// What the handle stood for. Once the driver has freed it, another thread can be given it again.
    Module(Option<Arc<Mutex<Module>>>),
    Kernel(Option<Arc<Kernel>>),
}

/// Forwards and records a call, and then what it made. The call's time does not include that.
///
/// # Safety
/// `params` and `forward` are those of `function`.
#[inline(never)]
pub(crate) unsafe fn trace(function: FunctionId, params: &[u8], forward: Forward) -> u64 {
    let thread = thread::current();
    let mut capture = Capture::new(function, params);
    let mut call = Passing::new(function, params);
    let pending = thread.with(|thread| {
        let pending = before(thread, &mut call);
        capture.inputs(thread);
        thread.stream.enter(function, params);
        pending
    });
    // SAFETY: the caller's promise. What replaces a parameter is kept in `pending`, or nothing was replaced.
    let value = unsafe { forward.call(if pending.is_some() { call.bytes() } else { params }) };
    if let Some(pending) = pending {
        let end = now();
        if let Pending::Build(build) = &pending {
            // SAFETY: the driver has returned.
            unsafe { build.hand_over_log() };
        }
        thread.with(|thread| {
            after(thread, &Passing::new(function, params), pending, value);
            capture.outputs(thread, value);
            thread.stream.leave(end, value);
        });
    }
    value
}

fn before(thread: &mut Thread, call: &mut Passing) -> Pending {
    match call.id {
        ids::zeModuleCreate => {
            discreetly(|| Build::prepare(call, &mut thread.readable)).map_or(Pending::Nothing, Pending::Build)
        }
        ids::zeModuleDestroy => Pending::Module(registry::lock().modules.get(&call.subject()).cloned()),
        ids::zeKernelDestroy => Pending::Kernel(registry::lock().kernels.get(&call.subject()).cloned()),
        _ => Pending::Nothing,
    }
}

fn after(thread: &mut Thread, call: &Passing, pending: Pending, value: u64) -> Option<()> {
    let (_errno, subject) = (KeptErrno::keep(), call.subject());
    match (call.id, pending) {
        (_, Pending::Build(build)) => discreetly(|| build.finish(thread, call, value)),
        (ids::zeDriverGetDefaultContext, _) if value != 0 => {
            _ = registry::lock().drivers.insert(value as Handle, Driver::new(subject))
        }
        _ if value != 0 => {}
        (_, Pending::Module(Some(module))) => {
            let mut registry = registry::lock();
            if registry.modules.get(&subject).is_some_and(|known| Arc::ptr_eq(known, &module)) {
                registry.modules.remove(&subject);
            }
        }
        (_, Pending::Kernel(Some(kernel))) => {
            let mut registry = registry::lock();
            if registry.kernels.get(&subject).is_some_and(|known| Arc::ptr_eq(known, &kernel)) {
                registry.set_kernel(subject, None);
            }
        }
        (ids::zeContextCreate | ids::zeContextCreateEx, _) => {
            let context = call.pointee("phContext", &mut thread.readable)?;
            registry::lock().drivers.insert(context, Driver::new(subject));
        }
        (ids::zeKernelCreate, _) => {
            let kernel = call.pointee("phKernel", &mut thread.readable)?;
            let described = describe::kernel_created(thread, call, kernel);
            registry::lock().set_kernel(kernel, described);
        }
        (ids::zetKernelGetProfileInfo, _) => profile::record_programs(thread, call)?,
        _ => {}
    }
    Some(())
}
