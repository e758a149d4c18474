//! Tells `zetrace run` how far this process got, so that it can say why nothing was traced and finish the
//! trace of a process that died. Outside `run` nothing here writes, and a failure to write is ignored.

use std::ffi::{OsStr, c_int, c_void};
use std::fs::OpenOptions;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::ptr;
use std::sync::OnceLock;

use zetrace_settings::report::{Record, Step, VARIABLE};
use zetrace_settings::{Export, Settings};

static FILE: OnceLock<PathBuf> = OnceLock::new();

unsafe extern "C" {
    fn __cxa_atexit(run: extern "C" fn(*mut c_void), argument: *mut c_void, object: *mut c_void) -> c_int;
}

/// Call it before the session starts: exit handlers run in reverse, and this one must follow the export.
pub fn start() {
    extern "C" fn exited(_: *mut c_void) {
        step(Step::ExportSettled, "");
    }
    let Some(file) = std::env::var_os(VARIABLE) else { return };
    FILE.get_or_init(|| file.into());
    let program = std::env::args_os().next().unwrap_or_default();
    step(Step::Started, Path::new(&program).file_name().unwrap_or_default());
    // SAFETY: the layer is never unloaded. With no object, the handler runs at exit and not at our teardown.
    unsafe { __cxa_atexit(exited, ptr::null_mut(), ptr::null_mut()) };
}

/// This process records into `path`.
pub fn recording(path: &Path) {
    step(Step::Recording, std::path::absolute(path).as_deref().unwrap_or(path));
    if FILE.get().is_some() && Settings::from_env().0.export == Export::None {
        step(Step::ExportSettled, "");
    }
}

/// This process cannot be traced.
pub fn failure(reason: &str) {
    step(Step::Failed, reason);
}

/// The file is opened each time, so that the program never sees a descriptor of ours.
pub fn step(step: Step, detail: impl AsRef<OsStr>) {
    if let Some(file) = FILE.get() {
        let record = Record { step, pid: std::process::id(), detail: detail.as_ref().into() };
        let _ =
            OpenOptions::new().append(true).open(file).and_then(|mut file| file.write_all(&record.encode()));
    }
}
