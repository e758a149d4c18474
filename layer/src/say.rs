//! The layer's lines on stderr. Each is one write, is one line whatever it quotes, and cannot raise a signal.

use std::fmt::Arguments;
use std::io::Write;
use std::sync::Once;

use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;
use zetrace_recording::write::discreetly;

/// Says one thing to the user.
pub(crate) fn line(message: Arguments) {
    let line = format!("zetrace: {}\n", zetrace_timeline::printable(&message.to_string()));
    _ = Stderr.write_all(line.as_bytes());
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
