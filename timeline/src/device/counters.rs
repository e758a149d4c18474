//! Quantities that change over time: live memory, and commands in flight.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;
use zetrace_recording::Nanos;

use crate::{Allocation, Event, MemoryKind, ObjectName};

/// A command's end is learned after later submissions, so changes wait this long to be put in order.
const SORTING_NS: u64 = 500_000_000;
/// At most so many wait, which bounds memory. One that comes too late counts from when it came.
const MAX_WAITING: usize = 1 << 17;

/// What a counter counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Quantity {
    /// Bytes in live allocations of a kind.
    Memory(MemoryKind),
    /// Commands that are submitted and have not finished.
    InFlight,
}

/// A counter's value from a time on.
#[derive(Clone, Copy, Debug)]
pub struct Counter {
    /// What it counts.
    pub quantity: Quantity,
    /// Its device; `None` for the host.
    pub device: Option<ObjectName>,
    /// When it changed.
    pub time: Nanos,
    /// Its new value.
    pub value: u64,
}

#[derive(Default)]
pub(super) struct Counters {
    values: FxHashMap<(Quantity, Option<ObjectName>), u64>,
    /// Changes of commands in flight: when, whether it is an end, and the device's number.
    waiting: BinaryHeap<Reverse<(Nanos, bool, u64)>>,
    device_stem: &'static str,
    given_until: Nanos,
}

impl Counters {
    pub fn memory(&mut self, allocation: &Allocation, freed: bool, time: Nanos, out: &mut Vec<Event>) {
        let (quantity, device) = (Quantity::Memory(allocation.kind), allocation.device);
        let value = self.values.entry((quantity, device)).or_default();
        *value = if freed {
            value.saturating_sub(allocation.bytes)
        } else {
            value.saturating_add(allocation.bytes)
        };
        out.push(Event::Counter(Counter { quantity, device, time, value: *value }));
    }

    pub fn in_flight(&mut self, device: ObjectName, time: Nanos, ended: bool) {
        self.device_stem = device.stem;
        self.waiting.push(Reverse((time, ended, device.number)));
    }

    /// Gives out the changes that no later call can come before.
    #[inline]
    pub fn settle(&mut self, now: Nanos, out: &mut Vec<Event>) {
        while let Some(&Reverse((time, ended, number))) = self.waiting.peek()
            && (time.0 < now.0.saturating_sub(SORTING_NS) || self.waiting.len() > MAX_WAITING)
        {
            self.waiting.pop();
            let (quantity, device) =
                (Quantity::InFlight, Some(ObjectName { stem: self.device_stem, number }));
            let value = self.values.entry((quantity, device)).or_default();
            *value = if ended { value.saturating_sub(1) } else { *value + 1 };
            self.given_until = self.given_until.max(time);
            // A replay submits all its commands at once.
            if self.waiting.peek() != Some(&Reverse((time, ended, number))) {
                out.push(Event::Counter(Counter { quantity, device, time: self.given_until, value: *value }));
            }
        }
    }
}
