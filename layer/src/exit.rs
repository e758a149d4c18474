//! The end of the process: finish the recording, write the trace beside it, and name it in one line.
//!
//! This runs after all destructors. The longer it takes, the likelier a thread that is still at work meets what they
//! tore down, so with such a thread the export is left to another process.

use std::ffi::{c_int, c_void};
use std::path::Path;

use zetrace_recording::Note;
use zetrace_recording::write::{discreetly, spawn_quiet};
use zetrace_settings::{Export, report::VARIABLE as REPORT_VARIABLE};

use crate::output::Output;
use crate::{report, say, session, tasks, thread};

/// More calls than this take seconds and gigabytes to export, which the job may not have.
const MAX_CALLS_TO_EXPORT: u64 = 5_000_000;
/// The signals that still end or reach the program while its trace is written. Untraced, it would be gone by then.
const STOPPING_SIGNALS: [c_int; 7] =
    [libc::SIGHUP, libc::SIGINT, libc::SIGQUIT, libc::SIGTERM, libc::SIGTSTP, libc::SIGSEGV, libc::SIGBUS];

unsafe extern "C" {
    /// In the GNU C library this flushes every stream as `exit` is about to, and leaves them usable.
    fn fcloseall() -> c_int;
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
        // SAFETY: it has no precondition.
        unsafe { fcloseall() };
        let blocked = keep_signals_out();
        if thread::is_in_layer() || may_be_in_handler(&blocked) {
            return finish_without_allocating(output);
        }
        discreetly(thread::hand_in);
        output.recorder.note(&Note::AddedCalls(crate::driver::added_calls()));
        // A thread that never calls may still wake one that does.
        let is_at_work = || tasks::others().map_or(true, |mut others| others.any(|task| !task.is_parked()));
        if thread::has_other_callers() && is_at_work() {
            return finish_later(output);
        }
        // The exiting thread may have little stack, and should still take the program's signals.
        match spawn_quiet("zetrace-exit", || finish(output)) {
            Ok(worker) => _ = worker.join(),
            Err(error) => say_how_to_export(&output.path, &format!("no thread could be started: {error}")),
        }
    });
}

/// Returns the signals that were blocked before.
fn keep_signals_out() -> libc::sigset_t {
    // SAFETY: the sets are plain memory that the calls fill.
    unsafe {
        let (mut blocked, mut before) = std::mem::zeroed();
        libc::sigfillset(&mut blocked);
        STOPPING_SIGNALS.into_iter().for_each(|signal| _ = libc::sigdelset(&mut blocked, signal));
        libc::pthread_sigmask(libc::SIG_BLOCK, &blocked, &mut before);
        before
    }
}

/// A signal is blocked while its handler runs, and a handler that has run once may have been reset.
fn may_be_in_handler(blocked: &libc::sigset_t) -> bool {
    // SAFETY: the set is filled, and the action is plain memory that the call fills.
    (1..=libc::SIGRTMAX()).any(|signal| unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigismember(blocked, signal) == 1
            && libc::sigaction(signal, std::ptr::null(), &mut action) == 0
            && (action.sa_sigaction > libc::SIG_IGN || action.sa_flags & libc::SA_RESETHAND != 0)
    })
}

/// A signal handler that calls `exit` may have interrupted `malloc`, which would wait for itself.
fn finish_without_allocating(output: &Output) {
    discreetly(|| output.recorder.mark_exit());
    if !output.exporter.start(output.recorder.calls(), !thread::has_other_callers()) {
        say::fixed_line("zetrace: the recording is whole; `zetrace export` writes its trace\n");
    }
}

fn finish_later(output: &Output) {
    discreetly(|| output.recorder.mark_exit());
    let (path, export, calls) = (&output.path, session::start().settings.export, output.recorder.calls());
    if export == Export::None || calls > MAX_CALLS_TO_EXPORT {
        conclude(path, export, calls);
    } else if std::env::var_os(REPORT_VARIABLE).is_some_and(|report| Path::new(&report).exists()) {
        // `zetrace run` exports a recording that is followed by another of the same process.
        report::recording(path);
    } else if output.exporter.start(calls, false) {
        say_how_to_export(
            path,
            "threads are still running, so the trace follows the exit unless the job is ended",
        );
    } else {
        say_how_to_export(path, "threads are still running");
    }
}

fn finish(output: &Output) {
    output.recorder.finish();
    conclude(&output.path, session::start().settings.export, output.recorder.calls());
}

/// Writes the trace of a finished recording, if that is wanted and wise, and says what there is.
pub(crate) fn conclude(path: &Path, export: Export, calls: u64) {
    zetrace_recording::know_schema(crate::output::SCHEMA_BLOCK, &ddi_tables::SCHEMA);
    match export {
        // The line that ended the recording has said so.
        _ if !path.exists() => {}
        Export::None => say::line(format_args!("wrote {}", path.display())),
        _ if calls > MAX_CALLS_TO_EXPORT => {
            say_how_to_export(path, &format!("{calls} calls are too many to export now"));
        }
        _ => match zetrace_timeline::export_beside(path, export.into()) {
            Ok(trace) => say::line(format_args!("wrote {}", trace.display())),
            Err(error) => say_how_to_export(path, &error.to_string()),
        },
    }
}

fn say_how_to_export(recording: &Path, why: &str) {
    say::line(format_args!("{why}; for the trace, run: {}", zetrace_timeline::export_command(recording)));
}
