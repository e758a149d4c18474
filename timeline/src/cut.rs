//! The part of a recording that goes into an export, and its place on the export's clock.

use std::ops::RangeInclusive;

use zetrace_recording::Nanos;
use zetrace_recording::read::Recording;

use crate::device::{Command, DeviceTotals, Row};
use crate::{CallView, Event, replay};

/// Progress is told once in so many calls.
const CALLS_A_REPORT: u64 = 1 << 16;

/// Says whether a name is wanted.
pub type NameTest = Box<dyn Fn(&str) -> bool>;

/// What to keep. A call or a command must pass every test.
pub struct Cut {
    /// What touches this time, from the export's origin, is kept whole.
    pub time_ns: RangeInclusive<u64>,
    /// The ids of the threads whose calls and commands are kept.
    pub threads: Option<Vec<u32>>,
    /// Which calls are kept.
    pub functions: Option<NameTest>,
    /// Which commands are kept.
    pub commands: Option<NameTest>,
}

impl Default for Cut {
    fn default() -> Self {
        Self { time_ns: 0..=u64::MAX, threads: None, functions: None, commands: None }
    }
}

impl Cut {
    /// Whether it keeps everything.
    pub fn is_whole(&self) -> bool {
        self.time_ns == (0..=u64::MAX)
            && self.threads.is_none()
            && self.functions.is_none()
            && self.commands.is_none()
    }
}

/// One recording of an export.
#[derive(Clone, Copy)]
pub struct Part<'a> {
    /// The recording.
    pub recording: &'a Recording,
    /// From the export's origin to the recording's.
    pub offset_ns: u64,
    /// What to keep of it.
    pub cut: &'a Cut,
    /// Is told what share of the recording has been read.
    pub progress: &'a dyn Fn(f64),
}

/// The size of a whole recording.
#[derive(Clone, Copy, Debug)]
pub struct Extent {
    /// How many calls it has.
    pub calls: u64,
    /// The last time at which its process is known to have been alive.
    pub end: Nanos,
}

impl Part<'_> {
    /// A time of the recording, counted from the export's origin.
    #[inline]
    pub fn time_ns(&self, time: Nanos) -> u64 {
        time.0.saturating_sub(self.recording.process().origin.nanos.0).saturating_add(self.offset_ns)
    }

    /// Whether the cut keeps what a thread did between two times.
    #[inline]
    pub fn keeps(&self, tid: u32, start: Nanos, end: Nanos) -> bool {
        self.keeps_time(start, end) && self.cut.threads.as_ref().is_none_or(|threads| threads.contains(&tid))
    }

    /// Whether the cut's time touches that between two times.
    #[inline]
    pub(crate) fn keeps_time(&self, start: Nanos, end: Nanos) -> bool {
        self.time_ns(start) <= *self.cut.time_ns.end() && self.time_ns(end) >= *self.cut.time_ns.start()
    }

    /// As [`replay`], without the calls and commands that are cut away.
    #[inline]
    pub fn replay<E>(&self, visit: impl FnMut(&Event) -> Result<(), E>) -> Result<(DeviceTotals, Extent), E> {
        self.replay_observed(|_| {}, visit)
    }

    /// As [`Self::replay`], and `observe` sees every call, kept or not.
    pub fn replay_observed<E>(
        &self,
        mut observe: impl FnMut(&CallView),
        mut visit: impl FnMut(&Event) -> Result<(), E>,
    ) -> Result<(DeviceTotals, Extent), E> {
        let (recording, is_whole) = (self.recording, self.cut.is_whole());
        let is_wanted = |name| self.cut.functions.as_ref().is_none_or(|test| test(name));
        let wanted =
            Vec::from_iter(recording.schema().functions.iter().map(|function| is_wanted(function.name)));
        let (origin, last_sample) = (recording.clock().origin(), recording.last_sample());
        let mut extent = Extent { calls: 0, end: last_sample };
        let totals = replay(recording, |event| {
            let is_kept = match event {
                Event::Call(call) => {
                    let end = call.end.unwrap_or(call.start);
                    extent = Extent { calls: extent.calls + 1, end: extent.end.max(end) };
                    if extent.calls.is_multiple_of(CALLS_A_REPORT) {
                        let since_origin = |time: Nanos| time.0.saturating_sub(origin.0).max(1) as f64;
                        (self.progress)(since_origin(end) / since_origin(extent.end));
                    }
                    observe(call);
                    is_whole
                        || wanted[call.raw.call.function.index()]
                            && self.keeps(call.thread.tid, call.start, call.end.unwrap_or(extent.end))
                }
                Event::Hidden(call) => {
                    observe(call);
                    false
                }
                Event::Command(command) => is_whole || self.keeps_command(command),
                _ => true,
            };
            if is_kept { visit(event) } else { Ok(()) }
        })?;
        Ok((totals, extent))
    }

    fn keeps_command(&self, command: &Command) -> bool {
        let span = command.span.unwrap_or(command.submitted);
        matches!(command.submitted.row, Row::Thread(tid) if self.keeps(tid, span.start, span.end))
            && self.cut.commands.as_ref().is_none_or(|test| test(&command.work.name()))
    }
}
