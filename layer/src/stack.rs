//! Where the calling thread's stack is. `pthread_getattr_np` would say, but it allocates, which a call from a
//! signal handler must not.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use zetrace_recording::write::KeptErrno;

use crate::readable::PAGE_BYTES;

/// The kernel maps nothing else this close below the main stack's top.
const MAIN_STACK_GAP: usize = 128 << 20;
/// A frame further than this below the known part is taken to be on another stack.
const MAX_GROWTH: usize = 8 << 20;

static MAIN_THREAD: AtomicUsize = AtomicUsize::new(0);

unsafe extern "C" {
    static __libc_stack_end: usize;
}

/// The part of a thread's stack that is known.
pub(crate) struct Stack {
    pub known: Range<usize>,
    is_whole: bool,
}

/// Call it on the main thread.
pub(crate) fn remember_main_thread() {
    MAIN_THREAD.store(descriptor(), Relaxed);
}

impl Stack {
    pub fn of_this_thread() -> Self {
        if descriptor() != MAIN_THREAD.load(Relaxed) {
            // The C library puts a thread's descriptor at the top of its stack.
            return Self { known: descriptor() / PAGE_BYTES * PAGE_BYTES..descriptor(), is_whole: false };
        }
        let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
        // SAFETY: `limit` is writable, and the dynamic linker set the variable before any code ran.
        let top = unsafe {
            libc::getrlimit(libc::RLIMIT_STACK, &mut limit);
            __libc_stack_end
        };
        Self { known: top.saturating_sub(MAIN_STACK_GAP.min(limit.rlim_cur as usize))..top, is_whole: true }
    }

    /// If `address` may be in a live frame, learns the stack down to the caller's frame, or to its guard page.
    #[cold]
    pub fn explore(&mut self, address: usize) {
        let marker = 0_u8;
        let here = &raw const marker as usize;
        if !(here..self.known.end).contains(&address) || self.known.start.saturating_sub(here) > MAX_GROWTH {
            return;
        }
        while here < self.known.start && !self.is_whole {
            let below = self.known.start - PAGE_BYTES;
            if is_writable(below) {
                self.known.start = below;
            } else {
                self.is_whole = true;
            }
        }
    }
}

fn descriptor() -> usize {
    // SAFETY: it has no precondition.
    unsafe { libc::pthread_self() as usize }
}

/// A shared futex's key is its page, so the kernel looks the page up. It reads no byte, so Valgrind has no
/// uninitialised one to report.
fn is_writable(page: usize) -> bool {
    let _errno = KeptErrno::keep();
    // SAFETY: the kernel checks the address and writes nothing.
    unsafe { libc::syscall(libc::SYS_futex, page, libc::FUTEX_WAKE, 0_usize) >= 0 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_threads_stack_is_learned_down_to_a_deep_frame_and_no_further() {
        let deep = [1_u8; 16 * PAGE_BYTES];
        let address = std::hint::black_box(&deep).as_ptr() as usize;
        let mut stack = Stack::of_this_thread();
        stack.explore(address);
        assert!(stack.known.contains(&address) && address - stack.known.start < 32 * PAGE_BYTES);
    }
}
