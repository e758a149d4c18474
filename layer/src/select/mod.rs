//! Chooses what is recorded in a long job: filters, pauses, backtraces and the program's own ranges.
//!
//! Each function has a [`Gate`], which its shim loads once. An open gate costs that load and a branch, and a shut
//! one makes the shim a jump to the driver. Everything else goes through [`divert`]. A call keeps the gate that it
//! found, so a pause that begins inside it changes nothing for it.

mod backtrace;
mod divert;
mod gate;
mod marks;

use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

use zetrace_recording::write::{Recorder, now, spawn_quiet};
use zetrace_recording::{Filter, Note, Ticks};
use zetrace_settings::Settings;

use crate::session;
pub(crate) use divert::{Hiding, divert};
pub(crate) use gate::{Gate, Match};

/// When the present pause began, or [`RUNNING`].
static PAUSED_SINCE: AtomicU64 = AtomicU64::new(RUNNING);
const RUNNING: u64 = 0;

/// Call it once, before any shim is handed out.
pub(crate) fn start(settings: &Settings, origin: Ticks) {
    if settings.paused {
        PAUSED_SINCE.store(origin.0, SeqCst);
    }
    gate::choose(settings);
}

/// Tells a new recording what it will lack, and lets `zetrace ctl` reach it.
pub(crate) fn attach(recorder: &'static Recorder, settings: &Settings) {
    let (include, exclude) = (settings.include.patterns().into(), settings.exclude.patterns().into());
    let filter = Filter { include, exclude };
    if filter != Filter::default() {
        recorder.note(&Note::Filter(filter));
    }
    if let since @ 1.. = PAUSED_SINCE.load(SeqCst) {
        recorder.note(&Note::Paused(Ticks(since)));
    }
    let serve = recorder.control().and_then(|control| {
        spawn_quiet("zetrace-ctl", move || control.serve(|pause| set_paused(pause, Some(recorder))))
    });
    if let Err(error) = serve {
        tracing::debug!(%error, "zetrace ctl cannot reach this process");
    }
}

fn is_paused() -> bool {
    PAUSED_SINCE.load(SeqCst) != RUNNING
}

fn set_paused(pause: bool, recorder: Option<&Recorder>) {
    let time = now();
    let toggle = |since| ((since == RUNNING) == pause).then_some(if pause { time.0 } else { RUNNING });
    if PAUSED_SINCE.try_update(SeqCst, SeqCst, toggle).is_ok() {
        gate::apply();
        if let Some(recorder) = recorder.or_else(|| Some(session::existing_output()?.recorder)) {
            recorder.note(&if pause { Note::Paused(now()) } else { Note::Resumed(time) });
        }
    }
}
