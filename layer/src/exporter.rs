//! Writes the trace from another process, for an exit at which this one must not linger or allocate.
//!
//! That process is this library, which the dynamic linker runs as a program.

use std::ffi::{CStr, CString, c_char};
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::ptr::{null, null_mut};

/// The x86-64 ABI fixes this path.
const DYNAMIC_LINKER: &CStr = c"/lib64/ld-linux-x86-64.so.2";
/// Room for any number and its NUL.
const NUMBER_BYTES: usize = 24;

/// All that starting the process needs, prepared ahead.
pub(crate) struct Exporter {
    library: CString,
    recording: CString,
    /// The one setting that it reads, as `NAME=value`.
    setting: CString,
}

impl Exporter {
    pub fn new(recording: &Path) -> Self {
        // SAFETY: `dladdr` only looks the address up, and on success gives a file name.
        let library = unsafe {
            let mut found: libc::Dl_info = std::mem::zeroed();
            (libc::dladdr(Self::new as _, &mut found) != 0)
                .then(|| CStr::from_ptr(found.dli_fname).to_owned())
        };
        Self {
            library: library.unwrap_or_default(),
            recording: CString::new(recording.as_os_str().as_bytes()).unwrap_or_default(),
            setting: CString::new(format!("ZETRACE_EXPORT={:?}", crate::session::start().settings.export))
                .unwrap_or_default(),
        }
    }

    /// Starts the process, without allocating. With `wait` it has finished when this returns; without, it begins
    /// when this process has ended. Says whether it started.
    pub fn start(&self, calls: u64, wait: bool) -> bool {
        let [calls, parent] = [calls, if wait { 0 } else { std::process::id().into() }].map(|number| {
            let mut text = [0; NUMBER_BYTES];
            _ = write!(&mut text[..], "{number}");
            text
        });
        let [linker, library, recording] = [DYNAMIC_LINKER, &self.library, &self.recording].map(CStr::as_ptr);
        let arguments = [linker, library, recording, calls.as_ptr().cast(), parent.as_ptr().cast(), null()];
        let environment: [*const c_char; _] = [self.setting.as_ptr(), null()];
        let mut pid = 0;
        // SAFETY: both lists hold C strings and end in null.
        unsafe {
            // The process has a stderr only if it is one that the layer may write to.
            if !crate::say::may_use_stderr() {
                libc::fcntl(libc::STDERR_FILENO, libc::F_SETFD, libc::FD_CLOEXEC);
            }
            let (arguments, environment) = (arguments.as_ptr().cast(), environment.as_ptr().cast());
            let started = libc::posix_spawn(&mut pid, linker, null(), null(), arguments, environment) == 0;
            if started && wait {
                libc::waitpid(pid, null_mut(), 0);
            }
            started
        }
    }
}

/// A test program has an entry point of its own.
#[cfg(not(test))]
mod program {
    use std::ffi::{CStr, OsStr, c_char};
    use std::os::unix::ffi::OsStrExt;
    use std::os::unix::process::parent_id;
    use std::path::Path;
    use std::time::Duration;

    use zetrace_settings::Settings;

    const LOOK_EVERY: Duration = Duration::from_millis(5);

    // Linkers take this name for the entry point. The stack holds the number of arguments, then the arguments.
    std::arch::global_asm!(
        ".pushsection .text._start, \"ax\"",
        ".globl _start",
        ".hidden _start",
        "_start: lea rdi, [rsp + 8]",
        "mov rsi, [rsp]",
        "and rsp, -16",
        "call {main}",
        ".popsection",
        main = sym main,
    );

    unsafe extern "C" fn main(arguments: *const *const c_char, count: usize) -> ! {
        // SAFETY: the kernel has put that many C strings there.
        let arguments: Vec<_> =
            (0..count).map(|index| unsafe { CStr::from_ptr(*arguments.add(index)) }).collect();
        let number = |text: &CStr| text.to_str().ok()?.parse::<u64>().ok();
        if let [_, recording, calls, parent] = arguments[..] {
            // Whoever waits for the program's files and sockets to close must not wait for the export.
            // SAFETY: nothing here uses those descriptors.
            unsafe {
                libc::close(libc::STDIN_FILENO);
                libc::close(libc::STDOUT_FILENO);
                libc::syscall(libc::SYS_close_range, libc::STDERR_FILENO + 1, u32::MAX, 0);
            }
            while number(parent) == Some(parent_id().into()) {
                std::thread::sleep(LOOK_EVERY);
            }
            let recording = Path::new(OsStr::from_bytes(recording.to_bytes()));
            crate::exit::conclude(recording, Settings::from_env().0.export, number(calls).unwrap_or(0));
        }
        std::process::exit(0)
    }
}
