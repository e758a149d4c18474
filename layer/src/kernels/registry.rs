//! The live modules and kernels. Launches find a kernel through their thread's own cache, with no lock.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashMap;
use zetrace_recording::Fact;
use zetrace_recording::write::KeptErrno;

use super::Handle;
use super::queries::Driver;
use crate::renewable::Renewable;

#[derive(Default)]
pub(super) struct Registry {
    /// The driver of each context.
    pub drivers: FxHashMap<Handle, Driver>,
    /// Each has its own lock, which is held while one of its kernels is described.
    pub modules: FxHashMap<Handle, Arc<Mutex<Module>>>,
    pub kernels: FxHashMap<Handle, Arc<Kernel>>,
}

#[derive(Default)]
pub(super) struct Module {
    pub driver: Option<Driver>,
    pub has_profile_flags: bool,
    pub contents: zetrace_modules::Module,
    /// What went wrong in reading the native code. `None` until a kernel has needed that.
    pub native_problems: Option<Vec<String>>,
    pub described: HashMap<Vec<u8>, Arc<Described>>,
}

/// What all kernel objects of one module and name share.
pub(super) struct Described {
    pub facts: Vec<Fact>,
    /// How many bytes each element of `pArguments` points to: 0 where that is not known.
    pub sizes: Box<[u16]>,
    pub may_print: bool,
    pub matched: crate::select::Match,
}

pub(super) struct Kernel {
    pub described: Arc<Described>,
    /// Tells the threads' caches that the handle has lost this meaning.
    pub is_gone: AtomicBool,
}

static REGISTRY: Renewable<Registry> = Renewable::new();

static ANY_PRINTS: AtomicBool = AtomicBool::new(false);

/// Whether any kernel so far may print. In most programs none does, and launches need not ask about theirs.
#[inline(always)]
pub(crate) fn any_prints() -> bool {
    ANY_PRINTS.load(Ordering::Relaxed)
}

/// Starts afresh: at the start, in a forked child, and when the loader is closed.
pub(crate) fn reset() {
    REGISTRY.renew();
}

pub(super) fn lock() -> MutexGuard<'static, Registry> {
    let _errno = KeptErrno::keep();
    REGISTRY.get().lock().unwrap_or_else(PoisonError::into_inner)
}

impl Registry {
    /// Gives a handle a new meaning, or none.
    pub fn set_kernel(&mut self, handle: Handle, described: Option<Arc<Described>>) {
        if described.as_ref().is_some_and(|described| described.may_print) {
            ANY_PRINTS.store(true, Ordering::Relaxed);
        }
        let old = match described {
            Some(described) => {
                self.kernels.insert(handle, Arc::new(Kernel { described, is_gone: false.into() }))
            }
            None => self.kernels.remove(&handle),
        };
        old.inspect(|old| old.is_gone.store(true, Ordering::Release));
    }
}

/// The kernels that one thread has launched.
#[derive(Default)]
pub(crate) struct KnownKernels {
    all: FxHashMap<Handle, Arc<Kernel>>,
    /// Whether the thread has passed arguments that are cheaper to read after the call. It is likely to go on.
    pub(super) postpones: bool,
}

impl KnownKernels {
    #[inline]
    pub(super) fn with<T>(&mut self, handle: Handle, work: impl FnOnce(&Described) -> T) -> Option<T> {
        let kernel = match self.all.get(&handle) {
            Some(kernel) if !kernel.is_gone.load(Ordering::Acquire) => kernel,
            _ => self.learn(handle)?,
        };
        Some(work(&kernel.described))
    }

    /// Whether a kernel has a `printf` buffer, or may have one for all that its module shows.
    #[inline]
    pub fn may_print(&mut self, handle: Handle) -> bool {
        self.with(handle, |kernel| kernel.may_print).unwrap_or(false)
    }

    /// What the filter says about a kernel's name.
    pub fn matched(&mut self, handle: Handle) -> crate::select::Match {
        self.with(handle, |kernel| kernel.matched).unwrap_or_default()
    }

    #[cold]
    fn learn(&mut self, handle: Handle) -> Option<&Arc<Kernel>> {
        let _errno = KeptErrno::keep();
        let kernel = lock().kernels.get(&handle)?.clone();
        if self.all.len() == self.all.capacity() {
            self.all.retain(|_, kernel| !kernel.is_gone.load(Ordering::Acquire));
            self.all.reserve(self.all.len());
        }
        Some(self.all.entry(handle).insert_entry(kernel).into_mut())
    }
}
