//! The table of allocations. A row is written when its allocation is freed, or else at the end.

use std::collections::BTreeMap;
use std::io;

use zetrace_recording::Nanos;
use zetrace_timeline::{Allocation, AllocationId, CallView, Part};

use crate::Rows;
use crate::table::Kind::{self, Integer, Text};

pub(crate) const COLUMNS: &[(&str, Kind)] = &[
    ("name", Text),
    ("kind", Text),
    ("device", Text),
    ("address", Text),
    ("bytes", Integer),
    ("function", Text),
    ("tid", Integer),
    ("allocated_ns", Integer),
    ("freed_ns", Integer),
];

pub(crate) struct Allocations<'a> {
    part: Part<'a>,
    rows: Rows<'a>,
    live: BTreeMap<AllocationId, Live>,
    /// The first error in writing.
    written: io::Result<()>,
}

/// An allocation with the call that made it.
struct Live {
    allocation: Allocation,
    function: &'static str,
    tid: u32,
    since: Nanos,
}

impl<'a> Allocations<'a> {
    pub fn new(part: Part<'a>, rows: Rows<'a>) -> Self {
        Self { part, rows, live: BTreeMap::new(), written: Ok(()) }
    }

    pub fn track(&mut self, call: &CallView) {
        let now = call.end.unwrap_or(call.start);
        for &(allocation, freed) in call.objects.changed_allocations() {
            if !freed {
                let new = Live { allocation, function: call.function.name, tid: call.thread.tid, since: now };
                // An imported one learns its size later.
                self.live.entry(allocation.id).or_insert(new).allocation = allocation;
            } else if let Some(live) = self.live.remove(&allocation.id) {
                self.write(&live, now, true);
            }
        }
    }

    pub fn finish(mut self, end: Nanos) -> io::Result<u64> {
        std::mem::take(&mut self.live).values().for_each(|live| self.write(live, end, false));
        self.written.and(self.rows.table.finish())
    }

    fn write(&mut self, &Live { allocation, function, tid, since }: &Live, until: Nanos, freed: bool) {
        if self.written.is_ok() && self.part.keeps(tid, since, until) {
            self.written = self.rows.add(&[&[
                format!("alloc{}", allocation.id.0).as_str().into(),
                format!("{:?}", allocation.kind).to_lowercase().as_str().into(),
                allocation.device.map(|device| device.to_string()).as_deref().into(),
                format!("{:#x}", allocation.base).as_str().into(),
                allocation.bytes.into(),
                function.into(),
                tid.into(),
                self.part.time_ns(since).into(),
                freed.then(|| self.part.time_ns(until)).into(),
            ]]);
        }
    }
}
