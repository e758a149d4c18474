//! The Chrome trace: a JSON object with `traceEvents`, one a line, and `otherData`.

mod about;
mod calls;
mod devices;
mod events;

use std::io::{self, Write};

use zetrace_recording::read::Recording;

use crate::spool::Spool;
use crate::{Event, replay};
use calls::CallSlices;
use devices::DeviceTracks;
use events::Events;

/// Writes a recording's trace.
pub fn write(recording: &Recording, sink: impl Write) -> io::Result<()> {
    let mut spool = Spool::new(sink);
    let events = Events::new(recording.clock().origin());
    spool.buffer.extend_from_slice(b"{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n");
    about::name_tracks(&events, recording, &mut spool.buffer);
    let mut calls = CallSlices::new(recording);
    let mut devices = DeviceTracks::new(recording.process().pid);
    let totals = replay(recording, |event| {
        let out = &mut spool.buffer;
        match event {
            Event::Call(call) => calls.add(&events, call, out),
            Event::Device(device) => devices.device(&events, device, out),
            Event::Command(command) => devices.command(&events, command, out),
            Event::Flow(flow) => devices.flow(&events, flow, out),
            Event::Counter(counter) => devices.counter(&events, counter, out),
        }
        spool.spill_if_full()
    })?;
    let (count, end) = calls.finish(&events, &mut spool.buffer);
    about::mark_troubles(&events, recording, end, &mut spool.buffer);
    spool.buffer.extend_from_slice(b"\n],\"otherData\":");
    serde_json::to_writer(&mut spool.buffer, &about::other_data(recording, count, &totals))?;
    spool.buffer.extend_from_slice(b"}\n");
    spool.finish()
}
