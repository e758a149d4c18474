//! The ids and names of one recording's rows. Each device is a process of the trace, and each lane of its engines a
//! thread. A process or a row is announced at its first use.
//!
//! Hosts use the same ids, so a merge numbers everything anew, in the order of the recordings.

use rustc_hash::{FxHashMap, FxHashSet};
use zetrace_recording::read::Recording;

use super::writer::{Track, Writer};
use crate::ObjectName;
use crate::device::{Device, Row};

/// No process or thread of Linux has an id this large.
const FIRST_DEVICE_ID: u32 = 100_000_000;
const FIRST_RANGES_ID: u32 = 10_000_000;

pub(super) struct Tracks<'a> {
    recording: &'a Recording,
    /// In a merge, the last id that was given out.
    last_merged: &'a mut Option<u32>,
    pid: u32,
    thread_names: FxHashMap<u32, &'a str>,
    devices: FxHashMap<ObjectName, u32>,
    rows: FxHashMap<Row, Track>,
    lane_ids: FxHashSet<u32>,
    /// Most slices are on the thread of the one before.
    last_thread: Option<(u32, Track)>,
}

impl<'a> Tracks<'a> {
    pub fn new(recording: &'a Recording, last_merged: &'a mut Option<u32>, writer: &mut impl Writer) -> Self {
        let process = recording.process();
        let name = match process.rank {
            _ if last_merged.is_some() => format!("{} (on {})", owner(recording), process.host),
            Some(rank) => format!("{} (on {}, rank {rank})", process.program, process.host),
            None => format!("{} (on {})", process.program, process.host),
        };
        let pid = id(last_merged, process.pid);
        writer.process(pid, &name);
        Self {
            recording,
            last_merged,
            pid,
            thread_names: recording.threads().iter().map(|thread| (thread.tid, &*thread.name)).collect(),
            devices: FxHashMap::default(),
            rows: FxHashMap::default(),
            lane_ids: FxHashSet::default(),
            last_thread: None,
        }
    }

    pub fn add_device(&mut self, device: &Device, writer: &mut impl Writer) {
        let pid = id(self.last_merged, FIRST_DEVICE_ID.wrapping_add(device.object.number as u32));
        self.devices.insert(device.object, pid);
        match self.last_merged {
            Some(_) => writer.process(pid, &format!("{} {}", owner(self.recording), device.label())),
            None => writer.process(pid, &device.label()),
        }
    }

    /// That of a device, or of the traced process.
    pub fn pid(&self, device: Option<ObjectName>) -> u32 {
        device.and_then(|device| self.devices.get(&device).copied()).unwrap_or(self.pid)
    }

    #[inline(always)]
    pub fn of(&mut self, row: Row, writer: &mut impl Writer) -> Track {
        match (row, self.last_thread) {
            (Row::Thread(tid), Some((last, track))) if tid == last => track,
            _ => self.look_up(row, writer),
        }
    }

    fn look_up(&mut self, row: Row, writer: &mut impl Writer) -> Track {
        let track = self.rows.get(&row).copied().unwrap_or_else(|| {
            let (track, name) = self.describe(row);
            writer.thread(track, &name);
            self.rows.insert(row, track);
            track
        });
        if let Row::Thread(tid) = row {
            self.last_thread = Some((tid, track));
        }
        track
    }

    fn describe(&mut self, row: Row) -> (Track, String) {
        match row {
            Row::Thread(own) => {
                let process = self.recording.process();
                let tid = if own == process.pid { self.pid } else { id(self.last_merged, own) };
                let name = self.thread_names.get(&own).copied().unwrap_or(&process.program);
                let name =
                    if self.last_merged.is_some() { format!("{name} (tid {own})") } else { name.into() };
                (Track { pid: self.pid, tid }, name)
            }
            Row::Ranges(own) => {
                let tid = id(self.last_merged, FIRST_RANGES_ID.wrapping_add(own));
                (Track { pid: self.pid, tid }, format!("ranges of thread {own}"))
            }
            Row::Omissions => {
                (Track { pid: self.pid, tid: id(self.last_merged, FIRST_RANGES_ID) }, "not recorded".into())
            }
            Row::Lane(engine, lane) => {
                // A viewer sorts rows by their ids and shows those, so the id spells the row's place.
                let places = [engine.device.number as u32, engine.ordinal, engine.index, lane];
                let mut own =
                    places.into_iter().fold(0, |id, place| id * 100 + place % 100) + FIRST_DEVICE_ID;
                while !self.lane_ids.insert(own) {
                    own += 1;
                }
                let name = if lane == 0 { engine.to_string() } else { format!("{engine} (overlap {lane})") };
                (Track { pid: self.pid(Some(engine.device)), tid: id(self.last_merged, own) }, name)
            }
        }
    }
}

fn id(last_merged: &mut Option<u32>, own: u32) -> u32 {
    last_merged.as_mut().map_or(own, |last| {
        *last += 1;
        *last
    })
}

/// Such as `rank 3: app[4242]`.
fn owner(recording: &Recording) -> String {
    let process = recording.process();
    let rank = process.rank.map_or_default(|rank| format!("rank {rank}: "));
    format!("{rank}{}[{}]", process.program, process.pid)
}
