//! What a trace says about itself: its origin, its processes, and what it lacks.

use serde_json::{Map, Value, json};
use zetrace_recording::{Nanos, Note};

use super::Grain;
use super::rows::{Rows, Slice};
use super::writer::Writer;
use crate::Part;
use crate::device::{Device, DeviceTotals, Row};
use crate::show::{Scalar, Visitor};

/// The category of what zetrace says about its own work.
const CATEGORY: &str = "zetrace";

/// Perfetto does not show `otherData`, so stalls, gaps and a reduction are events too.
pub(super) fn mark_troubles(rows: &mut Rows<impl Writer>, end: Nanos) {
    let (part, recording) = (rows.part, rows.part.recording);
    let (pid, clock) = (recording.process().pid, recording.clock());
    let slice = |name, tid, start, end| Slice {
        category: CATEGORY,
        name: Scalar::Name(name),
        row: Row::Thread(tid),
        start,
        end,
    };
    for note in recording.notes() {
        if let &Note::Stall { tid, from, to } = note
            && let [from, to] = [from, to].map(|ticks| clock.nanos(ticks))
            && part.keeps(tid, from, to)
        {
            rows.add_whole(slice("waiting for the disk", tid, from, Some(to)), |_, _| {});
        }
    }
    // A mark beyond a cut would stretch the view.
    let end = Nanos(end.0 - part.time_ns(end).saturating_sub(*part.cut.time_ns.end()).min(end.0));
    let gaps = recording.gaps().into_iter().map(|gap| ("incomplete recording", gap.to_string()));
    let reduction = rows.reduction.grain().map(|grain| {
        ("reduced trace", format!("runs of slices shorter than {} ns are folded", grain.nanos()))
    });
    for (name, reason) in gaps.chain(reduction) {
        rows.add_whole(slice(name, pid, end, None), |writer, args| {
            writer.args(args).entry("reason", Scalar::text(&reason));
        });
    }
}

/// The one description of a recording, or in a merge a list of them.
pub(super) fn other_data(described: Vec<Value>, grain: Option<Grain>) -> Value {
    let mut data = match <[Value; 1]>::try_from(described) {
        Ok([only]) => only,
        Err(all) => json!({
            "origin_unix_ns": all.first().map(|first| &first["origin_unix_ns"]),
            "calls": all.iter().filter_map(|one| one["calls"].as_u64()).sum::<u64>(),
            "processes": all,
        }),
    };
    if let Some(grain) = grain {
        data["reduced"] = json!({ "grain_ns": grain.nanos(), "full_slices": grain.full_slices });
    }
    data
}

/// The figures are those of the whole recording, whatever the cut.
pub(super) fn describe(Part { recording, offset_ns, .. }: Part, calls: u64, totals: &DeviceTotals) -> Value {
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
        "origin_ns": (i128::from(process.origin.nanos.0) - i128::from(offset_ns)).to_string(),
        "origin_unix_ns": process.origin_unix_ns.saturating_sub(offset_ns).to_string(),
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
        "omissions": recording.coverage().omissions(),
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
