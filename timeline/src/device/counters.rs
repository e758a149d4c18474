//! Quantities that change over time: live memory, and commands in flight.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use rustc_hash::FxHashMap;
use zetrace_recording::Nanos;

use crate::{Allocation, Event, MemoryKind, ObjectName};

/// A command's end is learned after later submissions, so changes wait this long to be put in order.
const SORTING_NS: u64 = 500_000_000;
/// At most so many wait, which bounds memory. One that comes too late counts from when it came.
const MAX_WAITING: usize = 1 << 17;
/// An event takes many times the memory of a waiting change.
const MAX_GIVEN: usize = 256;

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
    bytes: FxHashMap<(MemoryKind, Option<ObjectName>), u64>,
    /// Commands in flight, by the device's number.
    in_flight: FxHashMap<u64, u64>,
    waiting: Waiting,
    device_stem: &'static str,
    given_until: Nanos,
}

/// A change of the commands in flight: when, whether it is an end, and the device's number.
type Change = (Nanos, bool, u64);

/// Changes, earliest first. Starts come nearly in order, and so do ends, so few of them need the heap.
#[derive(Default)]
struct Waiting {
    first: Option<Change>,
    starts_and_ends: [VecDeque<Change>; 2],
    late: BinaryHeap<Reverse<Change>>,
}

impl Waiting {
    fn len(&self) -> usize {
        self.starts_and_ends.iter().map(VecDeque::len).sum::<usize>() + self.late.len()
    }

    fn push(&mut self, change: Change) {
        self.first = Some(self.first.map_or(change, |first| first.min(change)));
        match &mut self.starts_and_ends[usize::from(change.1)] {
            sorted if sorted.back().is_none_or(|last| *last <= change) => sorted.push_back(change),
            _ => self.late.push(Reverse(change)),
        }
    }

    fn pop(&mut self) {
        let Some(first) = self.first else { return };
        if self.starts_and_ends[usize::from(first.1)].pop_front_if(|front| *front == first).is_none() {
            self.late.pop();
        }
        let [starts, ends] = &self.starts_and_ends;
        let fronts = [starts.front(), ends.front(), self.late.peek().map(|late| &late.0)];
        self.first = fronts.into_iter().flatten().min().copied();
    }
}

impl Counters {
    pub fn memory(&mut self, allocation: &Allocation, freed: bool, time: Nanos, out: &mut Vec<Event>) {
        let (quantity, device) = (Quantity::Memory(allocation.kind), allocation.device);
        let value = self.bytes.entry((allocation.kind, device)).or_default();
        *value = if freed {
            value.saturating_sub(allocation.bytes)
        } else {
            value.saturating_add(allocation.bytes)
        };
        out.push(Event::Counter(Counter { quantity, device, time, value: *value }));
    }

    pub fn in_flight(&mut self, device: ObjectName, time: Nanos, ended: bool) {
        self.device_stem = device.stem;
        self.waiting.push((time, ended, device.number));
    }

    /// Gives out changes that no later call can come before: all, or enough to make [`MAX_GIVEN`] events.
    #[inline]
    pub fn settle(&mut self, now: Nanos, out: &mut Vec<Event>) {
        while let Some(change @ (time, ended, number)) = self.waiting.first
            && (time.0 < now.0.saturating_sub(SORTING_NS) && out.len() < MAX_GIVEN
                || self.waiting.len() > MAX_WAITING)
        {
            self.waiting.pop();
            let (quantity, device) =
                (Quantity::InFlight, Some(ObjectName { stem: self.device_stem, number }));
            let value = self.in_flight.entry(number).or_default();
            *value = if ended { value.saturating_sub(1) } else { *value + 1 };
            self.given_until = self.given_until.max(time);
            // A replay submits all its commands at once.
            if self.waiting.first != Some(change) {
                out.push(Event::Counter(Counter { quantity, device, time: self.given_until, value: *value }));
            }
        }
    }
}

#[test]
fn changes_leave_in_order_however_they_came() {
    let (mut random, mut waiting) = (fastrand::Rng::with_seed(1), Waiting::default());
    let mut changes = Vec::from_iter(
        (0..1000).map(|time| (Nanos(time / 3 + random.u64(..4)), random.bool(), random.u64(..2))),
    );
    changes.iter().for_each(|&change| waiting.push(change));
    changes.sort();
    assert_eq!(Vec::from_iter(std::iter::from_fn(|| waiting.first.inspect(|_| waiting.pop()))), changes);
}
