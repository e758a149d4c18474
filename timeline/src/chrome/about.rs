//! What a trace says about itself: its tracks' names, its origin, and what it lacks.

use serde_json::{Map, Value, json};
use zetrace_recording::read::Recording;
use zetrace_recording::{Nanos, Note};

use super::events::{Events, Head, Track};
use crate::device::{Device, DeviceTotals};
use crate::show::{Json, Scalar, Visitor};

/// The category of what zetrace says about its own work.
const CATEGORY: &str = "zetrace";

pub(super) fn name_tracks(events: &Events, recording: &Recording, out: &mut Vec<u8>) {
    let process = recording.process();
    let rank = process.rank.map(|rank| format!(", rank {rank}")).unwrap_or_default();
    events.name_process(out, process.pid, &format!("{} (on {}{rank})", process.program, process.host));
    for thread in recording.threads() {
        events.name_track(out, Track { pid: process.pid, tid: thread.tid }, &thread.name);
    }
}

/// Perfetto does not show `otherData`, so stalls and gaps are events too.
pub(super) fn mark_troubles(events: &Events, recording: &Recording, end: Nanos, out: &mut Vec<u8>) {
    let (pid, clock) = (recording.process().pid, recording.clock());
    let head = |name, tid, time| Head {
        category: CATEGORY,
        name: Scalar::Name(name),
        track: Track { pid, tid },
        time,
    };
    for note in recording.notes() {
        if let &Note::Stall { tid, from, to } = note {
            events.slice(out, head("waiting for the disk", tid, clock.nanos(from)), clock.nanos(to), |_| {});
        }
    }
    for gap in recording.gaps() {
        events.instant(out, head("incomplete recording", pid, end), |out| {
            Json::new(out).entry("reason", Scalar::text(&gap.to_string()));
        });
    }
}

pub(super) fn other_data(recording: &Recording, calls: u64, totals: &DeviceTotals) -> Value {
    let process = recording.process();
    let mut loaders = Vec::new();
    let mut untraced = Map::new();
    let mut added_calls = Value::Null;
    for note in recording.notes() {
        match note {
            Note::Loader { path, version } => loaders.push(json!({ "path": path, "version": version })),
            Note::Untraced { function, reason } => _ = untraced.insert(function.clone(), json!(reason)),
            Note::AddedCalls(counts) => added_calls = json!(counts),
            _ => {}
        }
    }
    let untimed: u64 = totals.untimed.values().sum();
    let reasons: Map<_, _> =
        totals.untimed.iter().map(|(reason, count)| (reason.to_string(), json!(count))).collect();
    let environment: Map<_, _> =
        process.environment.iter().map(|(name, value)| (name.clone(), json!(value))).collect();
    json!({
        "origin_ns": process.origin.nanos.0.to_string(),
        "origin_unix_ns": process.origin_unix_ns.to_string(),
        "zetrace": process.recorder,
        "program": process.program,
        "host": process.host,
        "pid": process.pid,
        "rank": process.rank,
        "environment": environment,
        "loaders": loaders,
        "calls": calls,
        "commands": { "executed": totals.timed + untimed, "timed": totals.timed, "untimed": untimed, "reasons": reasons },
        "added_calls": added_calls,
        "devices": totals.devices.iter().map(describe_device).collect::<Vec<_>>(),
        "untraced": untraced,
        "gaps": recording.gaps().iter().map(ToString::to_string).collect::<Vec<_>>(),
    })
}

fn describe_device(device: &Device) -> Value {
    let info = device.info.as_ref();
    json!({
        "device": device.object.to_string(),
        "name": info.map(|info| &info.name),
        "tile": info.and_then(|info| info.tile),
        "clock_hz": info.map(|info| info.hertz),
        "clock_error_ns": device.clock_error_ns,
    })
}
