//! The log's line for a command that ran.

use serde_json::{Value, json};

use crate::call::function_name;
use crate::log::{hex, merge};
use crate::model::command::{Command, Done, Work};
use crate::model::kernel::{Dimensions, Kernel};
use crate::model::stream::Stream;

pub struct Execution<'a> {
    pub stream: &'a Stream,
    pub done: Done,
    pub submit_ns: u64,
    pub span_ns: [u64; 2],
    /// The true ones, whatever a fault made the event report.
    pub ticks: [u64; 2],
    pub is_falsified: bool,
}

pub fn describe(command: &Command, execution: &Execution) -> Value {
    let Execution { stream, done, submit_ns, span_ns, ticks, is_falsified } = execution;
    let engine = stream.engine;
    let mut line = json!({
        "kind": kind(&command.work),
        "function": function_name(command.function),
        "device": engine.place.device, "tile": engine.place.tile,
        "engine": engine.group().name, "ordinal": engine.ordinal, "index": engine.index,
        "list": command.list.raw(), "queue": stream.owner,
        "submit_ns": submit_ns, "start_ns": span_ns[0], "end_ns": span_ns[1],
        "start_tick": ticks[0], "end_tick": ticks[1],
        "signal": command.signal.as_ref().map(|binding| binding.event.raw()),
        "waits": command.waits.iter().map(|binding| binding.event.raw()).collect::<Value>(),
        "falsified": is_falsified,
    });
    let launches = || command.work.kernels().iter().zip(&done.groups).map(launch);
    merge(&mut line, launches().next().unwrap_or_default());
    let bytes = command.work.bytes();
    let details = match &command.work {
        Work::IndirectLaunch { count: Some(_), .. } => json!({ "launches": launches().collect::<Value>() }),
        Work::Copy { to, from, .. } => {
            json!({ "bytes": bytes, "source": from.buffer.kind.name(), "destination": to.buffer.kind.name() })
        }
        Work::Fill { to, .. } => json!({ "bytes": bytes, "destination": to.kind.name() }),
        Work::Reset(_) | Work::QueryTimestamps { .. } => {
            json!({ "events": command.work.events().iter().map(|binding| binding.event.raw()).collect::<Value>() })
        }
        _ => Value::Null,
    };
    merge(&mut line, details);
    line
}

fn launch((kernel, groups): (&Kernel, &Dimensions)) -> Value {
    let name = &kernel.definition.name;
    let mut fields = json!({
        "kernel": name.to_string_lossy(),
        "group_count": groups, "group_size": kernel.group_size, "global_offset": kernel.global_offset,
        "arguments": kernel.arguments.iter().map(|argument| hex(&argument.bytes)).collect::<Value>(),
    });
    if name.to_str().is_err() {
        fields["kernel_hex"] = hex(name.as_bytes()).into();
    }
    fields
}

fn kind(work: &Work) -> &'static str {
    match work {
        Work::Launch { .. } | Work::IndirectLaunch { .. } => "kernel",
        Work::Copy { .. } => "copy",
        Work::Fill { .. } => "fill",
        Work::Barrier => "barrier",
        Work::Signal => "signal",
        Work::Wait => "wait",
        Work::Reset(_) => "reset",
        Work::Hint => "hint",
        Work::WriteTimestamp(_) => "write_timestamp",
        Work::QueryTimestamps { .. } => "query_timestamps",
        Work::HostFunction(_) => "host_function",
        Work::Lists(_) => "lists",
        Work::Graph(_) => "graph",
    }
}
