//! One pass over one recording, and a second over just the device's longest idle gaps.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use ddi_tables::FunctionId;
use rustc_hash::FxHashMap;
use zetrace_recording::Nanos;
use zetrace_recording::read::{ClockLine, Recording};
use zetrace_timeline::device::{Action, Command, Counter, Quantity};
use zetrace_timeline::kernels::Detail;
use zetrace_timeline::{CallView, Event, MemoryKind, ObjectName, UserRange, Wants};

use super::busy::{Busy, Idle, Stretch};
use super::durations::Durations;
use super::report::{DeviceUse, HostCall, IdleGap, Peak, ProcessFigures, Shape};
use crate::job::Reading;

/// The tables of durations.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Table {
    Calls,
    Kernels,
    Copies,
    OtherCommands,
    Ranges,
    Builds,
    Latency,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Key {
    pub table: Table,
    pub name: String,
    pub shape: Option<Shape>,
}

#[derive(Clone, Default)]
pub(super) struct Sums {
    pub durations: Durations,
    pub untimed: u64,
    /// The bytes of the timed copies whose size is known, and the time of those.
    pub moved: (u64, u64),
}

impl Sums {
    pub fn merge(&mut self, other: &Self) {
        self.durations.merge(&other.durations);
        self.untimed += other.untimed;
        self.add_moved(other.moved);
    }

    fn add_moved(&mut self, (bytes, nanos): (u64, u64)) {
        self.moved = (self.moved.0.saturating_add(bytes), self.moved.1.saturating_add(nanos));
    }
}

/// All that one process adds to a summary.
pub(super) struct Tally {
    pub process: ProcessFigures,
    pub rows: Vec<(Key, Sums)>,
    pub untimed: BTreeMap<String, u64>,
    pub memory: Vec<Peak>,
    pub devices: Vec<DeviceUse>,
    pub gaps: Vec<IdleGap>,
}

struct Pass {
    by_shape: bool,
    /// By function.
    calls: Vec<Durations>,
    rows: Vec<(Key, Sums)>,
    places: FxHashMap<Key, usize>,
    /// By table: the key that was last sought, and its place. Finding a row allocates nothing.
    sought: [(Key, Option<usize>); Table::Latency as usize + 1],
    busy: BTreeMap<ObjectName, Busy>,
    /// The bytes now and at the peak.
    memory: BTreeMap<(MemoryKind, Option<ObjectName>), (u64, u64)>,
    peak_bytes: u64,
    /// The last time at which the process is known to have been alive.
    latest: Nanos,
}

pub(super) fn tally(reading: &Reading, by_shape: bool) -> Tally {
    let recording = &reading.recording;
    let functions = recording.schema().functions;
    let mut pass = Pass {
        by_shape,
        calls: vec![Durations::default(); functions.len()],
        rows: Vec::new(),
        places: FxHashMap::default(),
        sought: std::array::from_fn(|_| {
            (Key { table: Table::Calls, name: String::new(), shape: None }, None)
        }),
        busy: BTreeMap::new(),
        memory: BTreeMap::new(),
        peak_bytes: 0,
        latest: recording.last_sample(),
    };
    let totals = reading.replay(
        Wants { arguments: false, flows: false, orders: false },
        #[inline(always)]
        |event| match event {
            Event::Call(call) => pass.call(call),
            &Event::Minor { function, start, end, .. } => _ = pass.add_call(function, start, Some(end)),
            Event::Command(command) => pass.command(command),
            Event::Counter(counter) => pass.counter(counter),
            Event::Range(range) => pass.range(range),
            _ => {}
        },
    );
    for (function, durations) in functions.iter().zip(std::mem::take(&mut pass.calls)) {
        if durations.count > 0 {
            pass.row(Table::Calls, function.name, None).1.durations = durations;
        }
    }
    pass.busy.values_mut().for_each(Busy::finish);

    let source = reading.source();
    let wall_ns = pass.latest.0.saturating_sub(recording.clock().origin().0);
    let (mut devices, mut gaps) = (Vec::new(), Vec::new());
    for device in &totals.devices {
        let Some(busy @ Busy { span: Some((first, last)), .. }) = pass.busy.get(&device.object) else {
            continue;
        };
        devices.push(DeviceUse {
            name: device.label(),
            process: source.name.clone(),
            busy_ns: busy.busy_ns,
            span_ns: last - first,
            busy_share: busy.busy_ns as f64 / (last - first).max(1) as f64,
            wall_share: busy.busy_ns as f64 / wall_ns.max(1) as f64,
        });
        gaps.extend(busy.gaps.iter().map(|idle| {
            let host = host_calls(recording, idle, pass.latest);
            IdleGap {
                device: device.object.to_string(),
                process: source.name.clone(),
                start_ns: idle.start.saturating_sub(recording.clock().origin().0),
                duration_ns: idle.nanos(),
                next: pass.rows[idle.next.row as usize].0.name.clone(),
                tid: idle.next.tid,
                outside_ns: idle.nanos().saturating_sub(host.iter().map(|call| call.total_ns).sum()),
                host,
            }
        }));
    }
    let sum = |table, figure: fn(&Durations) -> u64| {
        let rows = pass.rows.iter().filter(|(key, _)| key.table == table);
        rows.fold(0, |sum: u64, (_, sums)| sum.saturating_add(figure(&sums.durations)))
    };
    let memory = pass.memory.iter().map(|(&(kind, device), &(_, peak_bytes))| Peak {
        name: memory_name(kind),
        device: device.map(|device| device.to_string()),
        process: source.name.clone(),
        peak_bytes,
    });
    Tally {
        memory: memory.collect(),
        process: ProcessFigures {
            wall_ns,
            calls: sum(Table::Calls, |calls| calls.count),
            calls_ns: sum(Table::Calls, |calls| calls.total),
            timed: totals.timed,
            untimed: totals.untimed.values().sum(),
            kernels_ns: sum(Table::Kernels, |kernels| kernels.total),
            busy_ns: devices.iter().fold(0, |sum, device| sum.saturating_add(device.busy_ns)),
            peak_bytes: pass.peak_bytes,
            source,
        },
        untimed: totals.untimed.iter().map(|(reason, &count)| (reason.to_string(), count)).collect(),
        rows: pass.rows,
        devices,
        gaps,
    }
}

impl Pass {
    /// Returns its duration. As in the trace, a call that never returned lasts to the end.
    #[inline(always)]
    fn add_call(&mut self, function: FunctionId, start: Nanos, end: Option<Nanos>) -> u64 {
        self.latest = self.latest.max(end.unwrap_or(start));
        let nanos = end.unwrap_or(self.latest).0.saturating_sub(start.0);
        self.calls[function.index()].add(nanos);
        nanos
    }

    #[inline(always)]
    fn call(&mut self, call: &CallView) {
        let nanos = self.add_call(call.function_id(), call.start, call.end);
        if let Some(Detail::Module(module)) = call.detail {
            let name = if module.object.is_some() { "built" } else { "failed" };
            self.row(Table::Builds, name, None).1.durations.add(nanos);
        }
    }

    #[inline(never)]
    fn command(&mut self, command: &Command) {
        let (table, shape, bytes) = match &command.work.action {
            Action::Launch(launch) => {
                let shape = Shape { group_count: launch.group_count, group_size: launch.group_size };
                (Table::Kernels, self.by_shape.then_some(shape), None)
            }
            Action::Launches(_) => (Table::Kernels, None, None),
            Action::Transfer { bytes, .. } => (Table::Copies, None, *bytes),
            _ => (Table::OtherCommands, None, None),
        };
        let (row, sums) = self.row(table, &command.work.name(), shape);
        let (Ok(span), Some(engine)) = (command.span, command.engine) else {
            sums.untimed += 1;
            return;
        };
        let (start, end) = (span.start.0, span.end.0.max(span.start.0));
        sums.durations.add(end - start);
        bytes.inspect(|&bytes| sums.add_moved((bytes, end - start)));
        let waited = start.saturating_sub(command.submitted.start.0);
        self.row(Table::Latency, command.work.category(), None).1.durations.add(waited);
        let tid = match command.submitted.row {
            zetrace_timeline::device::Row::Thread(tid) => tid,
            _ => 0,
        };
        self.busy.entry(engine.device).or_default().add(Stretch { start, end, tid, row: row as u32 });
    }

    #[inline(never)]
    fn range(&mut self, range: &UserRange) {
        self.latest = self.latest.max(range.end);
        self.row(Table::Ranges, &range.name, None).1.durations.add(range.end.0.saturating_sub(range.start.0));
    }

    #[inline(never)]
    fn counter(&mut self, counter: &Counter) {
        let Quantity::Memory(kind) = counter.quantity else { return };
        let (now, peak) = self.memory.entry((kind, counter.device)).or_default();
        (*now, *peak) = (counter.value, counter.value.max(*peak));
        let owned = self.memory.iter().filter(|((kind, _), _)| *kind <= MemoryKind::Shared);
        self.peak_bytes = self.peak_bytes.max(owned.fold(0, |sum, (_, (now, _))| sum.saturating_add(*now)));
    }

    #[inline(never)]
    fn row(&mut self, table: Table, name: &str, shape: Option<Shape>) -> (usize, &mut Sums) {
        let (sought, place) = &mut self.sought[table as usize];
        if sought.name != name || sought.shape != shape || place.is_none() {
            (sought.table, sought.shape) = (table, shape);
            name.clone_into(&mut sought.name);
            *place = self.places.get(sought).copied();
        }
        let place = *place.get_or_insert_with(|| {
            self.places.insert(sought.clone(), self.rows.len());
            self.rows.push((sought.clone(), Sums::default()));
            self.rows.len() - 1
        });
        (place, &mut self.rows[place].1)
    }
}

fn memory_name(kind: MemoryKind) -> &'static str {
    match kind {
        MemoryKind::Host => "host",
        MemoryKind::Device => "device",
        MemoryKind::Shared => "shared",
        MemoryKind::Virtual => "reserved",
        MemoryKind::Imported => "imported",
    }
}

/// The calls that the thread which ended a gap was inside during it, longest first.
fn host_calls(recording: &Recording, idle: &Idle, latest: Nanos) -> Vec<HostCall> {
    let (clock, mut line) = (recording.clock(), ClockLine::default());
    let every = vec![true; recording.schema().functions.len()];
    let mut times: FxHashMap<usize, (u64, u64)> = FxHashMap::default();
    for thread in recording.threads().iter().filter(|thread| thread.tid == idle.next.tid) {
        let mut calls = recording.calls_from(thread, Nanos(idle.start)).without_arguments_of(&every);
        while let Some(step) = calls.step() {
            let Some(call) = step.call.filter(|call| call.depth == 0 && !call.is_hidden) else { continue };
            let start = clock.nanos_near(call.start, &mut line).0;
            if start >= idle.next.start {
                break;
            }
            let end = call.returned.map_or(latest, |returned| clock.nanos_near(returned.end, &mut line)).0;
            if let inside @ 1.. = end.min(idle.next.start).saturating_sub(start.max(idle.start)) {
                let (count, total) = times.entry(call.function.index()).or_default();
                (*count, *total) = (*count + 1, *total + inside);
            }
        }
    }
    let functions = recording.schema().functions;
    let mut calls: Vec<HostCall> = times
        .into_iter()
        .map(|(function, (count, total_ns))| HostCall { name: functions[function].name, count, total_ns })
        .collect();
    calls.sort_by_key(|call| (Reverse(call.total_ns), call.name));
    calls
}
