//! Each thread's own state, made at its first call and handed in when it ends.
//!
//! The layer's code runs only inside [`Current::with`], which keeps out a signal handler's call and lets no panic
//! escape. The driver runs outside it, so calls from its callbacks are recorded like any other.

use std::cell::Cell;
use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::{null_mut, without_provenance_mut};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering, compiler_fence};

use zetrace_recording::write::{Stream, discreetly};

use crate::readable::Readable;

pub(crate) struct Thread {
    pub stream: Stream,
    pub readable: Readable,
    /// Where structs are put together before they are recorded.
    pub scratch: Vec<u8>,
    /// Where arrays of handles are looked at.
    pub handles: Vec<usize>,
}

/// The thread has made no call yet.
const UNSET: *mut Thread = null_mut();
/// The thread is inside [`Current::with`].
const BUSY: *mut Thread = without_provenance_mut(1);
/// The thread only forwards: there is no recording, or the layer has panicked here.
const OFF: *mut Thread = without_provenance_mut(2);

thread_local! {
    // It has no destructor, so it works in the destructors of the program's own thread-local values too.
    static STATE: Cell<*mut Thread> = const { Cell::new(UNSET) };
}

static INTERRUPTING_CALLS: AtomicU64 = AtomicU64::new(0);

/// The calling thread's state, looked up once for a call's entry and return.
#[derive(Clone, Copy)]
pub(crate) struct Current(*const Cell<*mut Thread>);

#[inline(always)]
pub(crate) fn current() -> Current {
    Current(STATE.with(std::ptr::from_ref))
}

impl Current {
    /// Runs `work` on the state, unless this thread does not record now.
    #[inline(always)]
    pub fn with<T>(self, work: impl FnOnce(&mut Thread) -> T) -> Option<T> {
        // SAFETY: a `Current` cannot leave its thread, and the cell lives as long as that.
        let state = unsafe { &*self.0 };
        let mut thread = state.replace(BUSY);
        compiler_fence(Ordering::SeqCst);
        if thread <= OFF {
            thread = prepare(thread);
            if thread <= OFF {
                state.set(thread);
                return None;
            }
        }
        // SAFETY: the pointer is from `create`, and `BUSY` keeps any other use out.
        let result = catch_unwind(AssertUnwindSafe(|| work(unsafe { &mut *thread }))).ok();
        compiler_fence(Ordering::SeqCst);
        state.set(if result.is_some() { thread } else { OFF });
        result
    }
}

#[cold]
fn prepare(state: *mut Thread) -> *mut Thread {
    if state == BUSY {
        INTERRUPTING_CALLS.fetch_add(1, Ordering::Relaxed);
    }
    if state != UNSET {
        return state;
    }
    discreetly(|| catch_unwind(create)).ok().flatten().unwrap_or(OFF)
}

fn create() -> Option<*mut Thread> {
    static KEY: OnceLock<Option<libc::pthread_key_t>> = OnceLock::new();
    let stream = Stream::new(crate::session::output()?.recorder);
    let thread = Box::into_raw(Box::new(Thread {
        stream,
        readable: Readable::new(),
        scratch: Vec::new(),
        handles: Vec::new(),
    }));
    // Without a key the slot is never handed in, and its records stay readable where they are.
    // SAFETY: the key is written before it is used, and its value only has to be other than null.
    unsafe {
        let mut key = 0;
        if let Some(key) =
            KEY.get_or_init(|| (libc::pthread_key_create(&mut key, Some(on_thread_end)) == 0).then_some(key))
        {
            libc::pthread_setspecific(*key, thread.cast());
        }
    }
    Some(thread)
}

extern "C" fn on_thread_end(_: *mut c_void) {
    discreetly(|| _ = catch_unwind(hand_in));
}

/// Whether the calling thread is in a signal handler that has interrupted the layer.
pub(crate) fn is_in_layer() -> bool {
    STATE.get() == BUSY
}

/// Ends the calling thread's stream; a later call starts another.
pub(crate) fn hand_in() {
    let thread = STATE.get();
    if thread > OFF {
        STATE.set(UNSET);
        // SAFETY: the pointer is from `create`, and was in no use.
        drop(unsafe { Box::from_raw(thread) });
    }
}

/// In the child of a `fork`: the stream is the parent's, and must not be touched again.
pub(crate) fn forget_after_fork() {
    STATE.set(UNSET);
    INTERRUPTING_CALLS.store(0, Ordering::Relaxed);
}

/// How many calls went unrecorded because they interrupted the layer.
pub(crate) fn interrupting_calls() -> u64 {
    INTERRUPTING_CALLS.load(Ordering::Relaxed)
}
