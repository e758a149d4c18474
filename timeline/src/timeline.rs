//! The one pass over a recording that every output is made from.

use zetrace_recording::read::Recording;

use crate::call::RawCall;
use crate::{CallView, Objects};

/// Something that happened in the traced process.
pub enum Event<'a> {
    /// A call. They come in the order in which they returned, and those that never did come last.
    Call(CallView<'a>),
}

/// Gives each event of a recording to `visit`, until that fails.
pub fn replay<E>(recording: &Recording, mut visit: impl FnMut(Event) -> Result<(), E>) -> Result<(), E> {
    let (schema, clock) = (recording.schema(), recording.clock());
    let mut objects = Objects::new(schema);
    let mut calls = recording.calls();
    let mut sequence = 0;
    while let Some(step) = calls.step() {
        let Some(call) = step.call else { continue };
        let raw = RawCall { schema, call };
        objects.track(raw, &step);
        visit(Event::Call(CallView {
            sequence,
            thread: step.thread,
            function: raw.function(),
            start: clock.nanos(call.start),
            end: call.returned.map(|returned| clock.nanos(returned.end)),
            objects: &objects,
            raw,
        }))?;
        sequence += 1;
    }
    Ok(())
}
