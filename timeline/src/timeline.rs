//! The one pass over a recording that every output is made from.

use zetrace_recording::read::Recording;

use crate::call::RawCall;
use crate::device::{Command, Counter, Device, DeviceTotals, Executions, Flow};
use crate::kernels::Kernels;
use crate::{CallView, Objects};

/// Something that happened in the traced process.
pub enum Event<'a> {
    /// A call. They come in the order in which they returned, and those that never did come last.
    Call(CallView<'a>),
    /// A device is used for the first time.
    Device(Device),
    /// A command's time has become known, or that it has none.
    Command(Command),
    /// Both ends of an arrow have become known.
    Flow(Flow),
    /// A counter has changed.
    Counter(Counter),
}

/// Gives each event of a recording to `visit`, until that fails.
pub fn replay<E>(
    recording: &Recording,
    mut visit: impl FnMut(&Event) -> Result<(), E>,
) -> Result<DeviceTotals, E> {
    let (schema, clock) = (recording.schema(), recording.clock());
    let mut objects = Objects::new(schema);
    let mut kernels = Kernels::new(schema);
    let mut executions = Executions::new(recording);
    let mut calls = recording.calls();
    let mut sequence = 0;
    while let Some(step) = calls.step() {
        let now = clock.nanos(step.time);
        if let Some(call) = step.call {
            let raw = RawCall { schema, call };
            objects.track(raw, &step);
            let (function, start, end) =
                (raw.function(), clock.nanos(call.start), call.returned.map(|_| now));
            let call =
                CallView { sequence, thread: step.thread, function, start, end, objects: &objects, raw };
            kernels.track(&call);
            executions.track(Some(&call), step.facts, now, &kernels);
            visit(&Event::Call(call))?;
            sequence += 1;
        } else {
            executions.track(None, step.facts, now, &kernels);
        }
        if !executions.events.is_empty() {
            executions.events.drain(..).try_for_each(|event| visit(&event))?;
        }
    }
    let totals = executions.finish();
    executions.events.iter().try_for_each(visit)?;
    Ok(totals)
}
