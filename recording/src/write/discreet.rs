//! Doing the layer's own work inside a program that must not notice it.

use std::ffi::c_int;

const PTHREAD_CANCEL_DISABLE: c_int = 1;

unsafe extern "C" {
    fn pthread_setcancelstate(state: c_int, before: *mut c_int) -> c_int;
}

/// Runs `work`, which may make system calls and take locks, on a thread of the program. Meanwhile no signal
/// handler runs and the thread cannot be cancelled; afterwards `errno` is as it was.
pub fn discreetly<T>(work: impl FnOnce() -> T) -> T {
    let _restore = Saved::new();
    work()
}

/// Starts a thread that takes none of the program's signals.
pub fn spawn_quiet<T: Send + 'static>(
    name: &str,
    work: impl FnOnce() -> T + Send + 'static,
) -> std::io::Result<std::thread::JoinHandle<T>> {
    discreetly(|| std::thread::Builder::new().name(name.into()).spawn(work))
}

pub(super) fn thread_id() -> u32 {
    // SAFETY: takes no argument. Older C libraries have no wrapper for it.
    unsafe { libc::syscall(libc::SYS_gettid) as u32 }
}

/// Puts `errno` back when it is dropped.
pub struct KeptErrno {
    location: *mut c_int,
    value: c_int,
}

impl KeptErrno {
    /// Keeps the present value.
    #[inline]
    pub fn keep() -> Self {
        // SAFETY: always gives this thread's `errno`.
        unsafe {
            let location = libc::__errno_location();
            Self { location, value: *location }
        }
    }
}

impl Drop for KeptErrno {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: this cannot have left its thread.
        unsafe { *self.location = self.value };
    }
}

struct Saved {
    _errno: KeptErrno,
    signals: libc::sigset_t,
    cancel_state: c_int,
}

impl Saved {
    fn new() -> Self {
        // SAFETY: the sets are plain memory that the calls fill.
        unsafe {
            let mut saved = Self { _errno: KeptErrno::keep(), signals: std::mem::zeroed(), cancel_state: 0 };
            let mut blocked = std::mem::zeroed();
            libc::sigfillset(&mut blocked);
            // A driver migrates shared memory in its handler for these, and blocking a fault is fatal.
            libc::sigdelset(&mut blocked, libc::SIGSEGV);
            libc::sigdelset(&mut blocked, libc::SIGBUS);
            libc::pthread_sigmask(libc::SIG_BLOCK, &blocked, &mut saved.signals);
            pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &mut saved.cancel_state);
            saved
        }
    }
}

impl Drop for Saved {
    fn drop(&mut self) {
        // SAFETY: puts back what `new` saved on this thread.
        unsafe {
            pthread_setcancelstate(self.cancel_state, &mut 0);
            libc::pthread_sigmask(libc::SIG_SETMASK, &self.signals, std::ptr::null_mut());
        }
    }
}
