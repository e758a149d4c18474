//! Perfetto's own format: track events on one sequence, with their names interned.

mod annotations;
mod wire;

use rustc_hash::FxHashMap;
use serde_json::Value;

use super::writer::{Head, Track, Writer};
use crate::show::{Group, Scalar, Visitor};
use annotations::Annotations;
use wire::{event, interned, legacy, metadata, packet, track};

const SEQUENCE: u32 = 1;
const STATE_CLEARED: u32 = 1;
const NEEDS_STATE: u32 = 2;

const SLICE_BEGIN: u32 = 1;
const SLICE_END: u32 = 2;
const INSTANT: u32 = 3;
const COUNTER: u32 = 4;

/// A thread's track has its `tid` as its id. These are added to a `pid`, and to the number of a counter.
const PROCESS_TRACKS: u64 = 1 << 32;
const COUNTER_TRACKS: u64 = 2 << 32;

pub(super) struct Protobuf {
    packets: Packets,
    open_groups: Vec<(Group, usize)>,
    /// An event's arguments are put together first, since the names in them are announced before it.
    args: Vec<u8>,
    /// Tracks, by process and name.
    counters: FxHashMap<(u32, u64), u64>,
}

#[derive(Default)]
struct Packets {
    out: Vec<u8>,
    /// By the field of `InternedData`, less one.
    names: [FxHashMap<Box<[u8]>, u64>; 3],
}

impl Packets {
    #[inline]
    fn packet(&mut self, time_ns: u64, field: u32, content: impl FnOnce(&mut Vec<u8>)) {
        wire::nested(&mut self.out, wire::TRACE_PACKET, |out| {
            wire::number(out, packet::TIMESTAMP, time_ns);
            wire::number(out, packet::SEQUENCE_ID, SEQUENCE);
            wire::number(out, packet::SEQUENCE_FLAGS, NEEDS_STATE);
            wire::nested(out, field, content);
        });
    }

    /// The number of a name, which is announced at its first use.
    #[inline]
    fn intern(&mut self, table: u32, name: &[u8]) -> u64 {
        let names = &mut self.names[table as usize - 1];
        if let Some(&number) = names.get(name) {
            return number;
        }
        let number = names.len() as u64 + 1;
        names.insert(name.into(), number);
        self.packet(0, packet::INTERNED_DATA, |out| {
            wire::nested(out, table, |out| {
                wire::number(out, interned::IID, number);
                wire::text(out, interned::NAME, &String::from_utf8_lossy(name));
            });
        });
        number
    }

    #[inline]
    fn event_name(&mut self, name: Scalar) -> u64 {
        match name {
            Scalar::Name(name) => self.intern(interned::EVENT_NAMES, name.as_bytes()),
            Scalar::Text(name, false) => self.intern(interned::EVENT_NAMES, name),
            _ => self.intern(interned::EVENT_NAMES, name.spelling().as_bytes()),
        }
    }

    #[inline]
    fn event(&mut self, time_ns: u64, uuid: u64, content: impl FnOnce(&mut Vec<u8>)) {
        self.packet(time_ns, packet::TRACK_EVENT, |out| {
            wire::number(out, event::TRACK_UUID, uuid);
            content(out);
        });
    }

    #[inline]
    fn named_event(&mut self, head: Head, content: impl FnOnce(&mut Vec<u8>)) {
        let category = self.intern(interned::CATEGORIES, head.category.as_bytes());
        let name = self.event_name(head.name);
        self.event(head.time_ns, head.track.tid.into(), |out| {
            wire::number(out, event::CATEGORY_IID, category);
            wire::number(out, event::NAME_IID, name);
            content(out);
        });
    }

    fn track(&mut self, uuid: u64, content: impl FnOnce(&mut Vec<u8>)) {
        self.packet(0, packet::TRACK_DESCRIPTOR, |out| {
            wire::number(out, track::UUID, uuid);
            content(out);
        });
    }
}

impl Protobuf {
    pub fn new() -> Self {
        let mut packets = Packets::default();
        wire::nested(&mut packets.out, wire::TRACE_PACKET, |out| {
            wire::number(out, packet::SEQUENCE_ID, SEQUENCE);
            wire::number(out, packet::SEQUENCE_FLAGS, STATE_CLEARED);
        });
        Self { packets, open_groups: Vec::new(), args: Vec::new(), counters: FxHashMap::default() }
    }

    #[inline]
    fn annotated_event(&mut self, head: Head, kind: u32, write_args: impl FnOnce(&mut Self, &mut Vec<u8>)) {
        let mut args = std::mem::take(&mut self.args);
        args.clear();
        write_args(self, &mut args);
        self.packets.named_event(head, |out| {
            wire::number(out, event::TYPE, kind);
            out.extend_from_slice(&args);
        });
        self.args = args;
    }
}

impl Writer for Protobuf {
    #[inline]
    fn args<'a>(&'a mut self, args: &'a mut Vec<u8>) -> impl Visitor {
        Annotations { packets: &mut self.packets, args, open: &mut self.open_groups, key: 0 }
    }

    fn process(&mut self, pid: u32, name: &str) {
        self.packets.track(PROCESS_TRACKS + u64::from(pid), |out| {
            wire::nested(out, track::PROCESS, |out| {
                wire::number(out, track::PID, pid);
                wire::text(out, track::PROCESS_NAME, name);
            });
        });
    }

    fn thread(&mut self, Track { pid, tid }: Track, name: &str) {
        self.packets.track(tid.into(), |out| {
            wire::nested(out, track::THREAD, |out| {
                wire::number(out, track::PID, pid);
                wire::number(out, track::TID, tid);
                wire::text(out, track::THREAD_NAME, name);
            });
        });
    }

    #[inline]
    fn slice(&mut self, head: Head, duration_ns: u64, args: impl FnOnce(&mut Self, &mut Vec<u8>)) {
        self.annotated_event(head, SLICE_BEGIN, args);
        self.packets.event(head.time_ns.saturating_add(duration_ns), head.track.tid.into(), |out| {
            wire::number(out, event::TYPE, SLICE_END);
        });
    }

    fn instant(&mut self, head: Head, args: impl FnOnce(&mut Self, &mut Vec<u8>)) {
        self.annotated_event(head, INSTANT, args);
    }

    /// `flow_ids` must be in the slices themselves, which are written long before an arrow is known.
    fn flow(&mut self, id: u64, from: Head, to: Head) {
        for (phase, head) in [(b's', from), (b'f', to)] {
            self.packets.named_event(head, |out| {
                wire::nested(out, event::LEGACY, |out| {
                    wire::number(out, legacy::PHASE, phase);
                    wire::number(out, legacy::ID, id);
                    wire::number(out, legacy::BIND_TO_ENCLOSING, true);
                });
            });
        }
    }

    fn counter(&mut self, head: Head, unit: &str, value: u64) {
        let (pid, new) = (head.track.pid, COUNTER_TRACKS + self.counters.len() as u64);
        let uuid = *self.counters.entry((pid, self.packets.event_name(head.name))).or_insert(new);
        if uuid == new {
            self.packets.track(uuid, |out| {
                wire::text(out, track::NAME, &format!("{} {unit}", head.name.spelling()));
                wire::number(out, track::PARENT_UUID, PROCESS_TRACKS + u64::from(pid));
                wire::nested(out, track::COUNTER, |_| {});
            });
        }
        self.packets.event(head.time_ns, uuid, |out| {
            wire::number(out, event::TYPE, COUNTER);
            wire::number(out, event::COUNTER_VALUE, value.min(i64::MAX as u64));
        });
    }

    fn finish(&mut self, about: &Value) {
        self.packets.packet(0, packet::CHROME_EVENTS, |out| {
            wire::nested(out, metadata::ENTRY, |out| {
                wire::text(out, metadata::NAME, "zetrace");
                wire::text(out, metadata::STRING, &about.to_string());
            });
        });
    }

    #[inline]
    fn out(&mut self) -> &mut Vec<u8> {
        &mut self.packets.out
    }
}
