//! The call log: one line for each call as it returned, and one for each command as its time became known.

use std::io::{self, Write};

use zetrace_recording::Nanos;
use zetrace_recording::read::Recording;

use crate::device::Command;
use crate::show::{Group, Json, Scalar, Text, Visitor, push_decimal, push_integer};
use crate::{CallView, Event, Wants, relay, replay_with};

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
pub fn write(recording: &Recording, format: Format, sink: impl Write + Send) -> io::Result<()> {
    let (origin, out) = (recording.clock().origin(), &mut Vec::new());
    relay::to(sink, |relay| {
        replay_with(recording, Wants { arguments: true, flows: false, orders: false }, |event| {
            match (event, format) {
                (Event::Call(call), Format::Text) => text_call(out, call, origin),
                (Event::Call(call), Format::JsonLines) => json_call(out, call, origin),
                (Event::Command(command), Format::Text) => text_command(out, command, origin),
                (Event::Command(command), Format::JsonLines) => json_command(out, command, origin),
                _ => return Ok(()),
            }
            out.push(b'\n');
            if out.len() < relay::FULL_BYTES { Ok(()) } else { relay(out) }
        })?;
        relay::write_rest(relay, out)
    })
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
    let mut text = Text::new(out);
    call.show_params(&mut text);
    call.show_detail(&mut text);
    call.show_backtrace(&mut text);
    out.extend_from_slice(b") = ");
    call.shown_result().spell(out);
    call.end.inspect(|end| push_duration(out, end.0 - call.start.0));
}

/// `0.012349000 [device1 compute 0.0] kernel "axpy"(group_count=[4, 1, 1], ...) <2400 ns>`
fn text_command(out: &mut Vec<u8>, command: &Command, origin: Nanos) {
    push_decimal(
        out,
        command.span.unwrap_or(command.submitted).start.0.saturating_sub(origin.0),
        NANOS_PER_SECOND,
    );
    // Writing to a vector cannot fail.
    _ = match command.engine {
        Some(engine) => write!(out, " [{} {engine}] ", engine.device),
        None => write!(out, " [device] "),
    };
    _ = write!(out, "{} {:?}(", command.work.category(), command.work.name());
    command.show(&mut Text::new(out));
    out.push(b')');
    match command.span {
        Ok(span) => push_duration(out, span.end.0 - span.start.0),
        Err(reason) => _ = write!(out, " <untimed: {reason}>"),
    }
}

fn push_duration(out: &mut Vec<u8>, nanos: u64) {
    out.extend_from_slice(b" <");
    push_integer(out, nanos);
    out.extend_from_slice(b" ns>");
}

fn json_command(out: &mut Vec<u8>, command: &Command, origin: Nanos) {
    let since_origin = |time: Nanos| Scalar::Unsigned(time.0.saturating_sub(origin.0));
    let mut json = Json::new(out);
    json.open(Group::Struct);
    json.entry("command", Scalar::text(&command.work.name()));
    json.entry("category", Scalar::Name(command.work.category()));
    json.entry("execution", Scalar::Unsigned(command.execution.0));
    if let Some(engine) = command.engine {
        json.entry("device", Scalar::Object(engine.device));
        json.entry("engine", Scalar::Name(&engine.to_string()));
    }
    json.entry("submit_ns", since_origin(command.submitted.start));
    match command.span {
        Ok(span) => {
            json.entry("start_ns", since_origin(span.start));
            json.entry("end_ns", since_origin(span.end));
        }
        Err(reason) => json.entry("untimed", Scalar::text(&reason.to_string())),
    }
    json.key("args");
    json.open(Group::Struct);
    command.show(&mut json);
    json.close(Group::Struct);
    json.close(Group::Struct);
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
    call.show_detail(&mut json);
    json.close(Group::Struct);
    json.entry("result", call.shown_result());
    call.show_backtrace(&mut json);
    json.close(Group::Struct);
}
