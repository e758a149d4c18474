//! The call log: one line for each call, in the order in which they returned.

use std::io::{self, Write};

use zetrace_recording::Nanos;
use zetrace_recording::read::Recording;

use crate::show::{Group, Json, Scalar, Text, Visitor, push_decimal, push_integer};
use crate::spool::Spool;
use crate::{CallView, Event, replay};

const NANOS_PER_SECOND: u64 = 1_000_000_000;

/// How the log is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// For people.
    Text,
    /// One JSON object a line.
    JsonLines,
}

/// Writes a recording's log.
pub fn write(recording: &Recording, format: Format, sink: impl Write) -> io::Result<()> {
    let origin = recording.clock().origin();
    let mut spool = Spool::new(sink);
    replay(recording, |event| {
        match (event, format) {
            (Event::Call(call), Format::Text) => text_call(&mut spool.buffer, &call, origin),
            (Event::Call(call), Format::JsonLines) => json_call(&mut spool.buffer, &call, origin),
        }
        spool.buffer.push(b'\n');
        spool.spill_if_full()
    })?;
    spool.finish()
}

/// `0.012345678 [4242] zeFenceReset(hFence=fence1) = ZE_RESULT_SUCCESS <85 ns>`
fn text_call(out: &mut Vec<u8>, call: &CallView, origin: Nanos) {
    push_decimal(out, call.start.0 - origin.0, NANOS_PER_SECOND);
    out.extend_from_slice(b" [");
    push_integer(out, call.thread.tid);
    out.extend_from_slice(b"] ");
    out.extend(std::iter::repeat_n(b' ', 2 * call.raw.call.depth));
    out.extend_from_slice(call.function.name.as_bytes());
    out.push(b'(');
    call.show_params(&mut Text::new(out));
    out.extend_from_slice(b") = ");
    call.shown_result().spell(out);
    if let Some(end) = call.end {
        out.extend_from_slice(b" <");
        push_integer(out, end.0 - call.start.0);
        out.extend_from_slice(b" ns>");
    }
}

fn json_call(out: &mut Vec<u8>, call: &CallView, origin: Nanos) {
    let mut json = Json::new(out);
    json.open(Group::Struct);
    json.entry("seq", Scalar::Unsigned(call.sequence));
    json.entry("tid", Scalar::Unsigned(call.thread.tid.into()));
    json.entry("start_ns", Scalar::Unsigned(call.start.0 - origin.0));
    if let Some(end) = call.end {
        json.entry("end_ns", Scalar::Unsigned(end.0 - origin.0));
    }
    json.entry("function", Scalar::Name(call.function.name));
    json.key("args");
    json.open(Group::Struct);
    call.show_params(&mut json);
    json.close(Group::Struct);
    json.entry("result", call.shown_result());
    json.close(Group::Struct);
}
