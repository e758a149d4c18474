//! The layer's state for one process. The recording is created at the first call, and anew in a forked child.

use std::path::PathBuf;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, Ordering};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::SystemTime;

use zetrace_recording::write::{choose_clock, discreetly, sample_clocks};
use zetrace_recording::{ClockSample, Note};
use zetrace_settings::{Problem, Settings};

use crate::output::Output;

/// What holds from the start of the program, in its forked children too.
pub(crate) struct Start {
    pub settings: Settings,
    pub problems: Vec<Problem>,
    pub folder: PathBuf,
    pub origin: ClockSample,
    pub origin_unix_ns: u64,
}

/// A forked child gets a new one, since the locks in its parent's may be held for ever.
#[derive(Default)]
struct Session {
    output: OnceLock<Option<Output>>,
    /// All notes so far, and whether the recording has them.
    notes: Mutex<(Vec<Note>, bool)>,
}

static START: OnceLock<Start> = OnceLock::new();
static SESSION: AtomicPtr<Session> = AtomicPtr::new(null_mut());

/// Prepares for tracing, once. Call it before `main`: an exit handler that is registered then runs after all
/// destructors, which may still call Level Zero.
pub(crate) fn start() -> &'static Start {
    START.get_or_init(|| {
        let (settings, problems) = Settings::from_env();
        crate::say::route_diagnostics(settings.log.as_deref());
        crate::say::remember_stderr();
        crate::thread::start();
        // SAFETY: takes no argument.
        if unsafe { libc::syscall(libc::SYS_gettid) } == i64::from(std::process::id()) {
            crate::stack::remember_main_thread();
            crate::last_thread::watch_main();
        }
        choose_clock();
        let origin = sample_clocks();
        let since_1970 = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        SESSION.store(Box::into_raw(Box::default()), Ordering::Release);
        crate::device::reset(settings.device);
        crate::select::start(&settings, origin.ticks);
        crate::kernels::reset();
        crate::exit::register(crate::exit::on_exit);
        // SAFETY: the layer is never unloaded.
        unsafe { libc::pthread_atfork(None, None, Some(on_fork_in_child)) };
        let folder = std::env::current_dir().unwrap_or_default();
        Start { settings, problems, folder, origin, origin_unix_ns: since_1970.as_nanos() as u64 }
    })
}

/// Whether this process is traced.
pub(crate) fn has_started() -> bool {
    START.get().is_some()
}

fn session() -> &'static Session {
    start();
    // SAFETY: `start` has stored one, and none is ever freed.
    unsafe { &*SESSION.load(Ordering::Acquire) }
}

/// This process's recording, created if this is its first call. `None` if that failed.
pub(crate) fn output() -> Option<&'static Output> {
    let session = session();
    let create = || {
        let output = Output::create(start())?;
        let (notes, recorded) = &mut *session.notes.lock().unwrap_or_else(PoisonError::into_inner);
        notes.iter().for_each(|note| output.recorder.note(note));
        *recorded = true;
        Some(output)
    };
    session.output.get_or_init(create).as_ref()
}

/// This process's recording, if it has one.
pub(crate) fn existing_output() -> Option<&'static Output> {
    session().output.get()?.as_ref()
}

/// Puts a note in the recording, now or when there is one. An equal note is written once.
pub(crate) fn note(note: Note) {
    discreetly(|| note_once(note));
}

fn note_once(note: Note) {
    let session = session();
    let mut guard = session.notes.lock().unwrap_or_else(PoisonError::into_inner);
    let (notes, recorded) = &mut *guard;
    if notes.contains(&note) {
        return;
    }
    notes.push(note.clone());
    if *recorded {
        drop(guard);
        output().inspect(|output| output.recorder.note(&note));
    }
}

extern "C" fn on_fork_in_child() {
    crate::thread::forget_after_fork();
    crate::last_thread::watch_main();
    crate::device::reset(crate::device::is_on());
    crate::kernels::reset();
    crate::driver::added_calls();
    let notes = session().notes.try_lock().map_or_default(|notes| notes.0.clone());
    let child = Session { output: OnceLock::new(), notes: Mutex::new((notes, false)) };
    SESSION.store(Box::into_raw(Box::new(child)), Ordering::Release);
}
