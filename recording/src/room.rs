//! How much more a file of ours may grow before it would take disk space that the program needs.

use std::fs::File;
use std::io;
use std::mem::MaybeUninit;
use std::os::fd::AsRawFd;

/// At most this much is left free for the program; on a fuller disk, half of what was free at first.
const MAX_RESERVE_BYTES: u64 = 1 << 30;
/// The program and other ranks write too, so the disk is asked again after this many bytes.
const RECHECK_BYTES: u64 = 4 << 20;

/// The allowance of one growing file.
#[derive(Debug, Default)]
pub struct Room {
    reserve: Option<u64>,
    granted_len: u64,
}

impl Room {
    /// Succeeds if `file`, now `len` bytes long, may grow by `more`.
    pub fn claim(&mut self, file: &File, len: u64, more: u64) -> io::Result<()> {
        // Writing past this limit would raise SIGXFSZ, which kills the program. It may lower the limit at any time.
        let size_limit = file_size_limit()?;
        if len + more > size_limit {
            return Err(io::Error::other(format!("the file size limit (ulimit -f) is {size_limit} bytes")));
        }
        if len + more <= self.granted_len {
            return Ok(());
        }
        let spare = match free_bytes(file)? {
            Some(free) => free.saturating_sub(*self.reserve.get_or_insert((free / 2).min(MAX_RESERVE_BYTES))),
            None => u64::MAX,
        };
        if more > spare {
            return Err(io::Error::other("the disk is nearly full, and the rest is left to the program"));
        }
        self.granted_len = len + spare.min(more + RECHECK_BYTES);
        Ok(())
    }
}

fn file_size_limit() -> io::Result<u64> {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: `limit` is writable.
    match unsafe { libc::getrlimit(libc::RLIMIT_FSIZE, &mut limit) } {
        0 => Ok(limit.rlim_cur),
        _ => Err(io::Error::last_os_error()),
    }
}

/// `None` on a file system that reports no size.
fn free_bytes(file: &File) -> io::Result<Option<u64>> {
    let mut stats = MaybeUninit::<libc::statvfs>::uninit();
    // SAFETY: `stats` is writable.
    if unsafe { libc::fstatvfs(file.as_raw_fd(), stats.as_mut_ptr()) } != 0 {
        return Err(io::Error::last_os_error());
    }
    // SAFETY: the call succeeded, so it filled `stats`.
    let stats = unsafe { stats.assume_init() };
    Ok((stats.f_blocks > 0).then(|| stats.f_bavail.saturating_mul(stats.f_frsize)))
}
