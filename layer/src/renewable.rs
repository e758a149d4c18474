//! Shared state that can be begun afresh without taking its lock, which a forked child may find held for ever.

use std::ptr::null_mut;
use std::sync::Mutex;
use std::sync::atomic::{AtomicPtr, Ordering};

/// A call in progress may still use an earlier value, so none is ever freed.
pub(crate) struct Renewable<T: 'static> {
    /// Null until it is next asked for.
    current: AtomicPtr<Generation<T>>,
    /// The latest that was given up, which holds the one before it.
    retired: AtomicPtr<Generation<T>>,
}

struct Generation<T: 'static> {
    value: Mutex<T>,
    earlier: AtomicPtr<Generation<T>>,
}

impl<T: Default + Send> Renewable<T> {
    pub const fn new() -> Self {
        Self { current: AtomicPtr::new(null_mut()), retired: AtomicPtr::new(null_mut()) }
    }

    /// Gives the value up. It does not allocate, since `exit` may come from a signal handler.
    pub fn renew(&self) {
        let old = self.current.swap(null_mut(), Ordering::AcqRel);
        // SAFETY: it is null or leaked.
        if let Some(generation) = unsafe { old.as_ref() } {
            generation.earlier.store(self.retired.swap(old, Ordering::AcqRel), Ordering::Release);
        }
    }

    /// The value, if it has been asked for since it was last given up.
    #[inline]
    pub fn existing(&self) -> Option<&'static Mutex<T>> {
        // SAFETY: it is null or leaked.
        unsafe { self.current.load(Ordering::Acquire).as_ref() }.map(|generation| &generation.value)
    }

    #[inline]
    pub fn get(&self) -> &'static Mutex<T> {
        self.existing().unwrap_or_else(|| self.begin())
    }

    #[cold]
    fn begin(&self) -> &'static Mutex<T> {
        let _errno = zetrace_recording::write::KeptErrno::keep();
        let new =
            Box::into_raw(Box::new(Generation { value: Mutex::default(), earlier: AtomicPtr::default() }));
        // SAFETY: `new` is leaked if it is published and otherwise still this thread's own; the other is leaked.
        unsafe {
            match self.current.compare_exchange(null_mut(), new, Ordering::AcqRel, Ordering::Acquire) {
                Ok(_) => &(*new).value,
                Err(other) => {
                    drop(Box::from_raw(new));
                    &(*other).value
                }
            }
        }
    }
}
