//! Counters. Of the values before a cut's start, or within one grain of a reduced trace, the last stands for all.

use std::collections::BTreeMap;

use super::rows::Rows;
use super::writer::{Head, Track, Writer};
use crate::MemoryKind;
use crate::device::{Counter, Quantity};
use crate::show::Scalar;

/// Process, name and unit.
type Key = (u32, &'static str, &'static str);

/// The last time and value of each counter, where that is not written yet.
#[derive(Default)]
pub(super) struct Counters(BTreeMap<Key, (u64, u64)>);

impl Counters {
    pub fn add(&mut self, counter: &Counter, rows: &mut Rows<impl Writer>) {
        let (name, unit) = match counter.quantity {
            Quantity::InFlight => ("commands in flight", "(count)"),
            Quantity::Memory(MemoryKind::Host) => ("memory: host", "(bytes)"),
            Quantity::Memory(MemoryKind::Device) => ("memory: device", "(bytes)"),
            Quantity::Memory(MemoryKind::Shared) => ("memory: shared", "(bytes)"),
            Quantity::Memory(MemoryKind::Virtual) => ("memory: reserved", "(bytes)"),
            Quantity::Memory(MemoryKind::Imported) => ("memory: imported", "(bytes)"),
        };
        let (key, window) = ((rows.tracks.pid(counter.device), name, unit), &rows.part.cut.time_ns);
        let time_ns = rows.part.time_ns(counter.time).max(*window.start());
        let grain_ns = rows.reduction.grain().map_or(1, |grain| grain.nanos());
        let is_thinned = grain_ns > 1 || *window.start() > 0;
        if time_ns > *window.end() {
            return;
        }
        if !is_thinned {
            write(key, (time_ns, counter.value), rows.writer);
        } else if let Some(last) = self.0.insert(key, (time_ns, counter.value))
            && last.0 / grain_ns != time_ns / grain_ns
        {
            write(key, last, rows.writer);
        }
    }

    pub fn flush(self, writer: &mut impl Writer) {
        self.0.into_iter().for_each(|(key, last)| write(key, last, writer));
    }
}

fn write((pid, name, unit): Key, (time_ns, value): (u64, u64), writer: &mut impl Writer) {
    let head =
        Head { category: "counter", name: Scalar::Name(name), track: Track { pid, tid: pid }, time_ns };
    writer.counter(head, unit, value);
}
