//! Undoes the Rust runtime's choice to ignore `SIGPIPE`, for this command and for the program that it runs.

use std::sync::OnceLock;

use nix::sys::signal::{SigHandler, Signal, signal};

static INHERITED: OnceLock<SigHandler> = OnceLock::new();

// SAFETY: it makes one system call, and needs nothing that the runtime sets up.
#[ctor::ctor(unsafe)]
fn before_the_runtime() {
    INHERITED.get_or_init(end_quietly);
}

/// Makes a closed pipe end the command without a word, as it ends `cat`. Returns the earlier handling.
pub fn end_quietly() -> SigHandler {
    // SAFETY: no handler function is involved.
    unsafe { signal(Signal::SIGPIPE, SigHandler::SigDfl) }.unwrap_or(SigHandler::SigDfl)
}

/// For a server, which outlives a client that leaves.
pub fn ignore() {
    // SAFETY: no handler function is involved.
    _ = unsafe { signal(Signal::SIGPIPE, SigHandler::SigIgn) };
}

/// How the signal was handled when the command started.
pub fn inherited() -> SigHandler {
    INHERITED.get().copied().unwrap_or(SigHandler::SigDfl)
}
