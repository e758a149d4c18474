//! Each thread's own state, made at its first call and handed in when it ends.
//!
//! The layer's code runs only inside [`Current::with`], which lets no panic escape. The driver runs outside it, so
//! calls from its callbacks are recorded like any other. A signal handler that interrupts it gets a second state,
//! with a stream of its own. The handler may have interrupted `malloc` too, so making a state does not use that.

use std::cell::Cell;
use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::{null_mut, without_provenance_mut};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering, compiler_fence};

use zetrace_recording::write::{Recorder, Stream, discreetly};

use crate::kernels::KnownKernels;
use crate::readable::Readable;

const SMALL_SCRATCH_BYTES: usize = 1536;

pub(crate) struct Thread {
    pub stream: Stream,
    pub readable: Readable,
    /// Where structs are put together before they are recorded, if they fit.
    pub small_scratch: [u8; SMALL_SCRATCH_BYTES],
    /// Where anything larger is.
    pub scratch: Vec<u8>,
    /// Where arrays of handles are looked at.
    pub handles: Vec<usize>,
    pub kernels: KnownKernels,
}

/// The thread has made no call yet.
const UNSET: *mut Thread = null_mut();
/// The thread is inside [`Current::with`].
const BUSY: *mut Thread = without_provenance_mut(1);
/// The thread only forwards: there is no recording, or the layer has panicked here.
const OFF: *mut Thread = without_provenance_mut(2);

/// It has no destructor, so it works in the destructors of the program's own thread-local values too.
#[repr(C)]
struct Local {
    state: Cell<*mut Thread>,
    /// The state for signal handlers, while none of them uses it.
    spare: Cell<*mut Thread>,
}

// In a library that was opened, `thread_local!` allocates at each thread's first use. A TLS descriptor does not
// while the dynamic linker has static room to spare, as it has before `main` for 512 bytes: all of this
// library's thread-local values must fit in that.
std::arch::global_asm!(
    ".pushsection .tbss, \"awT\", @nobits",
    ".balign 8",
    ".globl zetrace_local",
    ".hidden zetrace_local",
    ".type zetrace_local, @tls_object",
    "zetrace_local: .zero {size}",
    ".popsection",
    size = const size_of::<Local>(),
);

#[inline(always)]
fn local() -> &'static Local {
    let local: *const Local;
    // SAFETY: this is the ABI's sequence for a TLS descriptor. Zeros are a valid `Local`, which is not `Sync`.
    unsafe {
        std::arch::asm!(
            "lea zetrace_local@tlsdesc(%rip), %rax",
            "call *zetrace_local@tlscall(%rax)",
            "add %fs:0, %rax",
            out("rax") local,
            clobber_abi("C"),
            options(att_syntax),
        );
        &*local
    }
}

/// Its value is a thread's first state, and its destructor hands that in.
static KEY: OnceLock<libc::pthread_key_t> = OnceLock::new();
/// How many threads have a value under [`KEY`].
static CALLERS: AtomicUsize = AtomicUsize::new(0);

/// The calling thread's state, looked up once for a call's entry and return.
#[derive(Clone, Copy)]
pub(crate) struct Current(*const Cell<*mut Thread>);

#[inline(always)]
pub(crate) fn current() -> Current {
    Current(&local().state)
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
        let own = unsafe { &mut *thread };
        own.readable.begin_visit();
        let result = catch_unwind(AssertUnwindSafe(|| work(own))).ok();
        compiler_fence(Ordering::SeqCst);
        state.set(if result.is_some() { thread } else { OFF });
        result
    }
}

/// Runs a call that has interrupted the layer, so that [`Current::with`] finds the spare state.
pub(crate) fn interrupting<T>(call: impl FnOnce() -> T) -> T {
    let local = local();
    discreetly(|| local.state.set(local.spare.replace(UNSET)));
    let value = call();
    // A handler that interrupted this one has left a spare of its own.
    discreetly(|| destroy(local.spare.replace(local.state.replace(BUSY))));
    value
}

/// Call it at the start: the C library stores the values of its first keys without allocating.
pub(crate) fn start() {
    let mut key = 0;
    // Without a key no slot is handed in at a thread's end, and its records stay readable where they are.
    // SAFETY: `key` is writable, and the layer is never unloaded.
    if unsafe { libc::pthread_key_create(&mut key, Some(on_thread_end)) } == 0 {
        KEY.get_or_init(|| key);
    }
}

#[cold]
fn prepare(state: *mut Thread) -> *mut Thread {
    if state != UNSET {
        return state;
    }
    discreetly(|| catch_unwind(create)).ok().flatten().unwrap_or(OFF)
}

fn create() -> Option<*mut Thread> {
    Some(create_for(crate::session::output()?.recorder))
}

// Its frame holds a whole state, and must not be on a small stack while the recording is created.
#[inline(never)]
fn create_for(recorder: &'static Recorder) -> *mut Thread {
    let (access, flags) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
    // SAFETY: the pages are new, and large enough.
    let thread = unsafe {
        let pages = libc::mmap(null_mut(), size_of::<Thread>(), access, flags, -1, 0);
        assert!(pages != libc::MAP_FAILED, "no memory is left for a thread's state");
        pages.cast::<Thread>().write(Thread {
            stream: Stream::new(recorder),
            readable: Readable::new(),
            small_scratch: [0; _],
            scratch: Vec::new(),
            kernels: KnownKernels::default(),
            handles: Vec::new(),
        });
        pages.cast()
    };
    if first_state().is_null() {
        set_first_state(thread);
        CALLERS.fetch_add(1, Ordering::Relaxed);
    }
    thread
}

fn destroy(thread: *mut Thread) {
    if thread > OFF {
        // SAFETY: the pointer is from `create`, and was in no use.
        unsafe {
            thread.drop_in_place();
            libc::munmap(thread.cast(), size_of::<Thread>());
        }
    }
}

fn first_state() -> *mut Thread {
    // SAFETY: the key is never deleted.
    KEY.get().map_or(UNSET, |&key| unsafe { libc::pthread_getspecific(key) }.cast())
}

fn set_first_state(thread: *mut Thread) {
    // SAFETY: the key is never deleted.
    KEY.get().map(|&key| unsafe { libc::pthread_setspecific(key, thread.cast()) });
}

extern "C" fn on_thread_end(thread: *mut c_void) {
    set_first_state(thread.cast());
    discreetly(|| _ = catch_unwind(hand_in));
}

/// Whether the calling thread is in a signal handler that has interrupted the layer.
pub(crate) fn is_in_layer() -> bool {
    local().state.get() == BUSY
}

/// Whether another thread that has made a call is still alive.
pub(crate) fn has_other_callers() -> bool {
    CALLERS.load(Ordering::Relaxed) > usize::from(!first_state().is_null())
}

/// Ends the calling thread's streams; a later call starts another.
pub(crate) fn hand_in() {
    if !first_state().is_null() {
        set_first_state(UNSET);
        CALLERS.fetch_sub(1, Ordering::Relaxed);
    }
    for state in [&local().state, &local().spare].into_iter().filter(|state| state.get() > OFF) {
        destroy(state.replace(UNSET));
    }
}

/// In the child of a `fork`: the streams are the parent's, and must not be written again.
pub(crate) fn forget_after_fork() {
    if !is_in_layer() {
        local().state.set(UNSET);
    }
    // The layer's code that a signal handler has interrupted goes on with this state when the handler returns.
    // SAFETY: the pointer is null or from `create`, and that code is not running now.
    if let Some(thread) = unsafe { first_state().as_mut() } {
        thread.stream.disown();
    }
    local().spare.set(UNSET);
    set_first_state(UNSET);
    CALLERS.store(0, Ordering::Relaxed);
}
