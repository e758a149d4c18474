//! What the program's other threads are doing, as `/proc` tells it.

use std::path::{Path, PathBuf};
use std::{fs, io};

/// The name of each thread that the layer starts begins with this.
const OWN_NAME: &str = "zetrace";
/// Where a system call's fourth argument is in `/proc/PID/syscall`.
const TIMEOUT_COLUMN: usize = 4;

/// A live thread of the program.
pub(crate) struct Task(PathBuf);

/// The program's threads, without the calling one.
pub(crate) fn others() -> io::Result<impl Iterator<Item = Task>> {
    let own = fs::read_link("/proc/thread-self")?;
    let folders = fs::read_dir("/proc/self/task")?.flatten().map(|entry| entry.path());
    let program = String::from_utf8_lossy(fs::read("/proc/self/comm")?.trim_ascii_end()).into_owned();
    Ok(folders
        .filter(move |folder| folder.file_name() != own.file_name() && is_programs(folder, &program))
        .map(Task))
}

/// Threads inherit the program's name, which may begin as the layer's do.
fn is_programs(folder: &Path, program: &str) -> bool {
    let is_own_name = |name: &str| name.starts_with(OWN_NAME) && name != program;
    let stat = fs::read(folder.join("stat")).unwrap_or_default();
    let stat = String::from_utf8_lossy(&stat);
    let fields = stat.split_once(" (").and_then(|(_, rest)| rest.rsplit_once(") "));
    fields.is_some_and(|(name, state)| !state.starts_with(['Z', 'X']) && !is_own_name(name))
}

impl Task {
    /// Whether it sleeps until another thread wakes it.
    pub fn is_parked(&self) -> bool {
        let call = fs::read_to_string(self.0.join("syscall")).unwrap_or_default();
        let column = |index| call.split(' ').nth(index);
        column(0).and_then(|number| number.parse().ok()) == Some(libc::SYS_futex)
            && column(TIMEOUT_COLUMN) == Some("0x0")
    }
}
