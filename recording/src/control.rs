//! Pausing a process from outside, through two words of its recording that both sides map and wait on.
//!
//! Only the file's owner can write it, so only the owner can ask. There is no socket and no daemon.

use std::fs::File;
use std::io;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::time::{Duration, Instant};

use memmap2::{Advice, MmapOptions, MmapRaw};

use crate::block::{BlockHead, FileHead};

/// The control block is the file's first.
const WORDS_OFFSET: usize = size_of::<FileHead>() + size_of::<BlockHead>();
/// The latest request, and the latest that was carried out.
pub(crate) const CONTROL_BYTES: usize = 2 * size_of::<u32>();
/// A request's low bit asks for a pause, and its other bits count requests.
const PAUSE: u32 = 1;

/// The control words of one recording.
pub struct Control(MmapRaw);

impl Control {
    /// Maps the words of a recording that is open for writing. A forked child does not inherit them.
    pub fn map(file: &File) -> io::Result<Self> {
        let mapping = MmapOptions::new().len(WORDS_OFFSET + CONTROL_BYTES).map_raw(file)?;
        mapping.advise(Advice::DontFork)?;
        Ok(Self(mapping))
    }

    /// Asks the process to pause or resume. Says whether it has done so within `patience`.
    pub fn ask(&self, pause: bool, patience: Duration) -> bool {
        let [request, done] = self.words();
        let next = |last: u32| (last | PAUSE).wrapping_add(1) | u32::from(pause);
        request.update(SeqCst, SeqCst, next);
        wake(request);
        let deadline = Instant::now() + patience;
        loop {
            let seen = done.load(SeqCst);
            if seen == request.load(SeqCst) {
                return true;
            }
            let Some(left) = deadline.checked_duration_since(Instant::now()) else { return false };
            wait(done, seen, Some(left));
        }
    }

    /// Gives each request to `pause`, for ever.
    pub fn serve(&self, pause: impl Fn(bool)) -> ! {
        let [request, done] = self.words();
        let mut last = 0;
        loop {
            wait(request, last, None);
            let asked = request.load(SeqCst);
            if std::mem::replace(&mut last, asked) != asked {
                pause(asked & PAUSE != 0);
                done.store(asked, SeqCst);
                wake(done);
            }
        }
    }

    fn words(&self) -> &[AtomicU32; 2] {
        // SAFETY: the words are aligned and inside the mapping, and all who share them use atomics.
        unsafe { &*self.0.as_ptr().add(WORDS_OFFSET).cast() }
    }
}

fn wait(word: &AtomicU32, expected: u32, limit: Option<Duration>) {
    let limit =
        limit.map(|left| libc::timespec { tv_sec: left.as_secs() as _, tv_nsec: left.subsec_nanos().into() });
    let limit = limit.as_ref().map_or(std::ptr::null(), std::ptr::from_ref);
    // SAFETY: the word and the limit outlive the call.
    unsafe { libc::syscall(libc::SYS_futex, word.as_ptr(), libc::FUTEX_WAIT, expected, limit) };
}

fn wake(word: &AtomicU32) {
    // SAFETY: the word outlives the call.
    unsafe { libc::syscall(libc::SYS_futex, word.as_ptr(), libc::FUTEX_WAKE, i32::MAX) };
}
