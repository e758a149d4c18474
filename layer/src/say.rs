//! The layer's lines on stderr. Each is one write, is one line whatever it quotes, and cannot raise a signal.

use std::fmt::Arguments;
use std::io::{IsTerminal, Write};
use std::sync::{Once, OnceLock};

use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;
use zetrace_recording::write::discreetly;

/// Says one thing to the user.
pub(crate) fn line(message: Arguments) {
    let line = format!("zetrace: {}\n", zetrace_timeline::printable(&message.to_string()));
    _ = Stderr.write_all(line.as_bytes());
}

/// Writes a whole line as it is, without allocating.
pub(crate) fn fixed_line(line: &'static str) {
    _ = Stderr.write_all(line.as_bytes());
}

/// What stderr was when the program started.
static FIRST_STDERR: OnceLock<Option<(u64, u64)>> = OnceLock::new();

/// Call it at the start.
pub(crate) fn remember_stderr() {
    FIRST_STDERR.get_or_init(stderr_identity);
}

/// A program that has closed stderr may have opened a file of data under its number.
pub(crate) fn may_use_stderr() -> bool {
    FIRST_STDERR.get().is_none_or(|first| *first == stderr_identity()) || std::io::stderr().is_terminal()
}

fn stderr_identity() -> Option<(u64, u64)> {
    // SAFETY: `status` is plain memory that the call fills.
    unsafe {
        let mut status = std::mem::zeroed();
        (libc::fstat(libc::STDERR_FILENO, &mut status) == 0).then_some((status.st_dev, status.st_ino))
    }
}

/// Sends panics to [`line`], and the diagnostics that `filter` selects to stderr.
pub(crate) fn route_diagnostics(filter: Option<&str>) {
    std::panic::set_hook(Box::new(|panic| {
        static ONCE: Once = Once::new();
        ONCE.call_once(|| {
            line(format_args!("internal error; the program runs on, not fully traced: {panic}"))
        });
    }));
    let Some(filter) = filter else { return };
    match filter.parse::<Targets>() {
        Ok(targets) => {
            let format = tracing_subscriber::fmt::layer().with_writer(|| Stderr);
            _ = tracing_subscriber::registry().with(format).with(targets).try_init();
        }
        Err(error) => line(format_args!("ZETRACE_LOG={filter:?} is not a filter such as `debug`: {error}")),
    }
}

/// Unlike the standard library's, it has no lock that a forked child could inherit.
struct Stderr;

impl Write for Stderr {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        discreetly(|| {
            if !may_use_stderr() {
                return Ok(bytes.len());
            }
            // SAFETY: `bytes` is a slice, and the set is filled before it is read.
            unsafe {
                if let Ok(written) =
                    libc::write(libc::STDERR_FILENO, bytes.as_ptr().cast(), bytes.len()).try_into()
                {
                    return Ok(written);
                }
                let error = std::io::Error::last_os_error();
                // The signal that this write raised is blocked for now, and would kill the program afterwards.
                let mut raised = std::mem::zeroed();
                libc::sigemptyset(&mut raised);
                match error.raw_os_error() {
                    Some(libc::EPIPE) => libc::sigaddset(&mut raised, libc::SIGPIPE),
                    Some(libc::EFBIG) => libc::sigaddset(&mut raised, libc::SIGXFSZ),
                    _ => 0,
                };
                libc::sigtimedwait(&raised, std::ptr::null_mut(), &libc::timespec { tv_sec: 0, tv_nsec: 0 });
                Err(error)
            }
        })
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}
