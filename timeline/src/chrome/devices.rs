//! Commands, arrows and counters. Each device is a process of the trace, and each lane of its engines a thread.

use rustc_hash::{FxHashMap, FxHashSet};
use zetrace_recording::Nanos;

use super::events::{Events, Head, Track};
use crate::device::{Command, Counter, Device, Engine, Flow, FlowKind, Quantity, Row};
use crate::show::{Json, Scalar, Visitor};
use crate::{MemoryKind, ObjectName};

/// No process or thread of Linux has an id this large.
const FIRST_DEVICE_ID: u32 = 100_000_000;

pub(super) struct DeviceTracks {
    pid: u32,
    lanes: FxHashMap<(Engine, u32), u32>,
    lane_ids: FxHashSet<u32>,
    flows: u64,
}

impl DeviceTracks {
    pub fn new(pid: u32) -> Self {
        Self { pid, lanes: FxHashMap::default(), lane_ids: FxHashSet::default(), flows: 0 }
    }

    pub fn device(&self, events: &Events, device: &Device, out: &mut Vec<u8>) {
        events.name_process(out, pid_of(device.object), &device.label());
    }

    pub fn command(&mut self, events: &Events, command: &Command, out: &mut Vec<u8>) {
        let name = command.work.name();
        let name = Scalar::text(&name);
        let args = |out: &mut Vec<u8>| {
            let mut json = Json::for_perfetto(out);
            if let Err(reason) = command.span {
                json.entry("reason", Scalar::text(&reason.to_string()));
            }
            command.show(&mut json);
        };
        match command.span {
            Ok(span) => {
                let track = self.track(events, span.row, out);
                events.slice(
                    out,
                    Head { category: command.work.category(), name, track, time: span.start },
                    span.end,
                    args,
                );
            }
            Err(_) => {
                let track = self.track(events, command.submitted.row, out);
                events.instant(
                    out,
                    Head { category: "untimed", name, track, time: command.submitted.start },
                    args,
                );
            }
        }
    }

    /// Each end is bound to the slice around an instant, which must be inside it and not go back in time.
    pub fn flow(&mut self, events: &Events, flow: &Flow, out: &mut Vec<u8>) {
        let Flow { kind, from, to } = *flow;
        let tail = Nanos(from.start.0.saturating_add(1));
        let (name, tip) = match kind {
            FlowKind::Submit => ("submit", Nanos(to.start.0.saturating_add(1))),
            FlowKind::Event => ("event", Nanos(to.start.0.saturating_add(1))),
            FlowKind::Wait => ("wait", Nanos(to.end.0.saturating_sub(1))),
        };
        if tail < from.end && to.start < tip && tail <= tip {
            self.flows += 1;
            let [from, to] = [(from.row, tail), (to.row, tip)].map(|(row, time)| Head {
                category: "flow",
                name: Scalar::Name(name),
                track: self.track(events, row, out),
                time,
            });
            events.flow(out, self.flows, from, to);
        }
    }

    pub fn counter(&self, events: &Events, counter: &Counter, out: &mut Vec<u8>) {
        let (name, unit) = match counter.quantity {
            Quantity::InFlight => ("commands in flight", "(count)"),
            Quantity::Memory(MemoryKind::Host) => ("memory: host", "(bytes)"),
            Quantity::Memory(MemoryKind::Device) => ("memory: device", "(bytes)"),
            Quantity::Memory(MemoryKind::Shared) => ("memory: shared", "(bytes)"),
            Quantity::Memory(MemoryKind::Virtual) => ("memory: reserved", "(bytes)"),
            Quantity::Memory(MemoryKind::Imported) => ("memory: imported", "(bytes)"),
        };
        let pid = counter.device.map_or(self.pid, pid_of);
        let head = Head {
            category: "counter",
            name: Scalar::Name(name),
            track: Track { pid, tid: pid },
            time: counter.time,
        };
        events.counter(out, head, unit, counter.value);
    }

    /// Names a lane when it is first used.
    #[inline]
    fn track(&mut self, events: &Events, row: Row, out: &mut Vec<u8>) -> Track {
        let (engine, lane) = match row {
            Row::Thread(tid) => return Track { pid: self.pid, tid },
            Row::Lane(engine, lane) => (engine, lane),
        };
        let pid = pid_of(engine.device);
        let tid = *self.lanes.entry((engine, lane)).or_insert_with(|| {
            // A viewer sorts rows by their ids and shows those, so the id spells the row's place.
            let places = [engine.device.number as u32, engine.ordinal, engine.index, lane];
            let mut tid = places.into_iter().fold(0, |tid, place| tid * 100 + place % 100) + FIRST_DEVICE_ID;
            while !self.lane_ids.insert(tid) {
                tid += 1;
            }
            let name = if lane == 0 { engine.to_string() } else { format!("{engine} (overlap {lane})") };
            events.name_track(out, Track { pid, tid }, &name);
            tid
        });
        Track { pid, tid }
    }
}

fn pid_of(device: ObjectName) -> u32 {
    FIRST_DEVICE_ID.wrapping_add(device.number as u32)
}
