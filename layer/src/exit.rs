//! The end of the process: finish the recording, write the trace beside it, and name it in one line.

use std::ffi::{c_int, c_void};
use std::path::Path;

use zetrace_recording::Note;
use zetrace_recording::write::spawn_quiet;
use zetrace_settings::Export;

use crate::output::Output;
use crate::{say, session, thread};

/// More calls than this take seconds and gigabytes to export, which the job may not have.
const MAX_CALLS_TO_EXPORT: u64 = 5_000_000;

unsafe extern "C" {
    fn __cxa_atexit(
        handler: extern "C" fn(*mut c_void),
        argument: *mut c_void,
        library: *mut c_void,
    ) -> c_int;
}

/// Has `handler` run at exit, before all that is registered already. Unlike one from `atexit`, it is not run early
/// with the layer's own destructors.
pub(crate) fn register(handler: extern "C" fn(*mut c_void)) {
    // SAFETY: the layer is never unloaded.
    unsafe { __cxa_atexit(handler, std::ptr::null_mut(), std::ptr::null_mut()) };
}

pub(crate) extern "C" fn on_exit(_: *mut c_void) {
    _ = std::panic::catch_unwind(|| {
        // A child made without the C library's `fork` still has its parent's output.
        let Some(output) = session::existing_output().filter(|output| output.pid == std::process::id())
        else {
            return;
        };
        zetrace_recording::write::discreetly(thread::hand_in);
        // The exiting thread may have little stack, and should still take the program's signals.
        match spawn_quiet("zetrace-exit", || finish(output)) {
            Ok(worker) => _ = worker.join(),
            Err(error) => say_how_to_export(&output.path, &format!("no thread could be started: {error}")),
        }
    });
}

fn finish(output: &Output) {
    let calls = thread::interrupting_calls();
    if calls > 0 {
        output.recorder.note(&Note::Interrupting { calls });
    }
    output.recorder.note(&Note::AddedCalls(crate::driver::added_calls()));
    output.recorder.finish();
    let path = &output.path;
    match session::start().settings.export {
        Export::None => say::line(format_args!("wrote {}", path.display())),
        Export::Json if output.recorder.calls() > MAX_CALLS_TO_EXPORT => {
            say_how_to_export(path, &format!("{} calls are too many to export now", output.recorder.calls()));
        }
        Export::Json => match zetrace_timeline::export_beside(path) {
            Ok(trace) => say::line(format_args!("wrote {}", trace.display())),
            Err(error) => say_how_to_export(path, &error.to_string()),
        },
    }
}

fn say_how_to_export(recording: &Path, why: &str) {
    let quote = |path: &Path| shlex::try_quote(&path.to_string_lossy()).unwrap_or_default().into_owned();
    let (from, to) = (quote(recording), quote(&zetrace_timeline::trace_beside(recording)));
    say::line(format_args!("{why}; for the trace, run: zetrace export {from} -o {to}"));
}
