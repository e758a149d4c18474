//! Snapshots: when submitted work will overwrite timestamps that are not read yet, the host must not wait for
//! them. A list of the layer's goes first instead, and has the device copy them to host memory.

use std::ptr::{null, null_mut};

use level_zero_sys::*;
use slotmap::SlotMap;
use zetrace_recording::Untimed;
use zetrace_recording::write::discreetly;

use super::Handle;
use super::lane::{Claim, Engine, LaneKey};
use super::shelf::host_memory;
use super::tracker::Tracker;
use super::watch::{Asking, Place, Timestamps, WatchKey};
use crate::driver::own;

/// Each is a command list of the driver's, so only so many are kept.
const MAX_SNAPSHOTS: usize = 256;

slotmap::new_key_type! { pub(super) struct SnapshotKey; }

#[derive(Default)]
pub(super) struct Snapshots(SlotMap<SnapshotKey, Snapshot>);

struct Snapshot {
    engine: Engine,
    list: Handle,
    memory: usize,
    capacity: usize,
    state: State,
    /// The entries that will read it.
    readers: usize,
    /// The first entry behind it. Until that has ended, the device may be running the last words of its list.
    followed_by: Option<Claim>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    /// Its call is still in the driver. It signals this watch last.
    Tentative(WatchKey),
    Running(WatchKey),
    Done,
    /// It never ran.
    Failed,
}

impl Snapshots {
    pub fn list(&self, key: SnapshotKey) -> Handle {
        self.0[key].list
    }
}

impl Tracker {
    /// Prepares a list to go before `next`, which saves the timestamps of these entries. They then read them from it.
    pub fn take_snapshot(&mut self, next: Claim, entries: &[Claim]) -> Option<SnapshotKey> {
        let engine = self.lanes[next.lane].engine;
        // The copy is a kernel.
        if !self.can_compute(engine) {
            return None;
        }
        let mut sources: Vec<(Claim, Place)> = Vec::new();
        for &claim in entries {
            if self.would_add_wait(next.lane, claim) {
                self.end_entry(claim, Some(Err(Untimed::Overwritten)));
            }
            let watch = self.entry(claim).map(|entry| entry.signal.watch);
            sources.extend(watch.and_then(|watch| self.watches.get(watch)).map(|watch| (claim, watch.place)));
        }
        if sources.is_empty() {
            return None;
        }
        sources.sort_by_key(|(_, place)| matches!(place, Place::Slot(_)));
        let key = discreetly(|| self.idle_snapshot(engine, sources.len()))?;
        let shelf = self.event_shelf(engine);
        let done = self.take(shelf)?;
        let (snapshot, signal) = (&mut self.snapshots.0[key], self.watches[done].place.handle());
        if discreetly(|| snapshot.record(&sources, signal)).is_err() {
            self.release(done);
            return None;
        }
        (snapshot.state, snapshot.readers) = (State::Tentative(done), sources.len());
        snapshot.followed_by = Some(next);
        self.watches[done].stale = true;
        for (index, (claim, _)) in sources.into_iter().enumerate() {
            self.entry(claim)?.saved = Some((key, index));
        }
        Some(key)
    }

    pub fn snapshot_submitted(&mut self, key: SnapshotKey, submitted: bool) {
        let Some(snapshot) = self.snapshots.0.get_mut(key) else { return };
        let State::Tentative(done) = snapshot.state else { return };
        snapshot.state = if submitted { State::Running(done) } else { State::Failed };
        if !submitted {
            self.release(done);
        }
    }

    /// Where a snapshot has put its timestamps of this index. `None` while it is running.
    pub fn saved_in(&mut self, key: SnapshotKey, index: usize) -> Option<Result<Place, Untimed>> {
        self.update_snapshot(key);
        match self.snapshots.0.get(key) {
            Some(Snapshot { state: State::Tentative(_) | State::Running(_), .. }) => None,
            Some(Snapshot { state: State::Done, memory, .. }) => {
                Some(Ok(Place::Slot(memory + index * size_of::<Timestamps>())))
            }
            _ => Some(Err(Untimed::Overwritten)),
        }
    }

    pub fn release_snapshot(&mut self, key: SnapshotKey) {
        if let Some(snapshot) = self.snapshots.0.get_mut(key) {
            snapshot.readers -= 1;
        }
    }

    /// Destroys the idle snapshots of a context, or of all. Those of one context are all forgotten.
    pub fn clear_snapshots(&mut self, context: Option<Handle>) {
        for key in self.snapshots.0.keys().collect::<Vec<_>>() {
            let owner = self.snapshots.0[key].engine.context;
            if context.is_some_and(|context| context != owner) {
                continue;
            }
            self.update_snapshot(key);
            if self.snapshots.0[key].is_idle() {
                self.snapshots.0[key].destroy();
            } else if context.is_none() {
                continue;
            }
            self.snapshots.0.remove(key);
        }
    }

    /// Intel's driver waits for a counter before it copies its timestamps. So a lane saves those of another only if
    /// the program has it wait for them.
    fn would_add_wait(&mut self, lane: LaneKey, claim: Claim) -> bool {
        let face = self.entry(claim).map_or(0, |entry| entry.signal.face);
        claim.lane != lane
            && self.events.get(&face).is_some_and(|event| event.is_counter)
            && self.lanes[lane].counters.iter().all(|&(_, awaited)| awaited != claim)
    }

    fn update_snapshot(&mut self, key: SnapshotKey) {
        if let Some(snapshot) = self.snapshots.0.get_mut(key)
            && let State::Running(done) = snapshot.state
        {
            match self.watches.get(done).map(|watch| watch.place.is_signalled(Asking::Status)) {
                Some(Ok(false)) => return,
                Some(Ok(true)) => snapshot.state = State::Done,
                _ => snapshot.state = State::Failed,
            }
            self.release(done);
        }
    }

    fn idle_snapshot(&mut self, engine: Engine, count: usize) -> Option<SnapshotKey> {
        let is_unread =
            |snapshot: &Snapshot| snapshot.readers == 0 && matches!(snapshot.state, State::Running(_));
        let unread = self.snapshots.0.iter().filter_map(|(key, snapshot)| is_unread(snapshot).then_some(key));
        unread.collect::<Vec<_>>().into_iter().for_each(|key| self.update_snapshot(key));

        let (snapshots, lanes) = (&mut self.snapshots.0, &self.lanes);
        let has_ended = |next: Claim| lanes.get(next.lane).is_none_or(|lane| next.position < lane.first);
        let is_free = |snapshot: &Snapshot| {
            snapshot.is_idle()
                && (snapshot.state == State::Failed || snapshot.followed_by.is_none_or(has_ended))
        };
        let fits = |snapshot: &Snapshot| snapshot.engine == engine && snapshot.capacity >= count;
        if let Some((key, _)) = snapshots.iter().find(|(_, snapshot)| is_free(snapshot) && fits(snapshot)) {
            return Some(key);
        }
        if snapshots.len() >= MAX_SNAPSHOTS {
            let (unfit, _) = snapshots.iter().find(|(_, snapshot)| is_free(snapshot))?;
            snapshots.remove(unfit)?.destroy();
        }
        Some(snapshots.insert(Snapshot::new(engine, count.next_power_of_two())?))
    }
}

impl Snapshot {
    fn new(engine: Engine, capacity: usize) -> Option<Self> {
        let stype = ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC;
        let desc =
            ze_command_list_desc_t { stype, commandQueueGroupOrdinal: engine.ordinal, ..Default::default() };
        let memory = host_memory(engine.context, capacity)?;
        let mut list = null_mut();
        // SAFETY: the program is using this context and device, and the memory is the layer's.
        unsafe {
            if own!(zeCommandListCreate(engine.context as _, engine.device as _, &desc, &mut list)).is_err() {
                _ = own!(zeMemFree(engine.context as _, memory as _));
                return None;
            }
        }
        Some(Self {
            engine,
            list: list as _,
            memory,
            capacity,
            state: State::Done,
            readers: 0,
            followed_by: None,
        })
    }

    fn is_idle(&self) -> bool {
        self.readers == 0 && matches!(self.state, State::Done | State::Failed)
    }

    /// `sources` has the events first.
    fn record(&mut self, sources: &[(Claim, Place)], signal: Handle) -> Result<(), ze_result_t> {
        let (list, size) = (self.list as _, size_of::<Timestamps>());
        let events =
            sources.iter().map_while(|(_, place)| matches!(place, Place::Event(_)).then(|| place.handle()));
        let mut events: Vec<Handle> = events.collect();
        // SAFETY: the list and its memory are the layer's and idle; the sources outlive the work that follows it.
        unsafe {
            (self.memory as *mut Timestamps).write_bytes(0, sources.len());
            own!(zeCommandListReset(list))?;
            own!(zeCommandListAppendBarrier(list, null_mut(), 0, null_mut()))?;
            if !events.is_empty() {
                append_save(self.list, &mut events, self.memory)?;
            }
            for (index, (_, slot)) in sources.iter().enumerate().skip(events.len()) {
                let to = (self.memory + index * size) as _;
                own!(zeCommandListAppendMemoryCopy(
                    list,
                    to,
                    slot.handle() as _,
                    size,
                    null_mut(),
                    0,
                    null_mut()
                ))?;
            }
            own!(zeCommandListAppendBarrier(list, signal as _, 0, null_mut()))?;
            own!(zeCommandListClose(list))
        }
    }

    fn destroy(&self) {
        // SAFETY: both are the layer's, and idle.
        unsafe {
            _ = own!(zeCommandListDestroy(self.list as _));
            _ = own!(zeMemFree(self.engine.context as _, self.memory as _));
        }
    }
}

/// Appends a copy of the events' timestamps. It names none as a wait, since one may never be signalled.
///
/// # Safety
/// The list is open, the events are alive, and `memory` has room for them.
pub(super) unsafe fn append_save(
    list: Handle,
    events: &mut [Handle],
    memory: usize,
) -> Result<(), ze_result_t> {
    let (count, events) = (events.len() as u32, events.as_mut_ptr().cast());
    // SAFETY: the caller's promise.
    unsafe {
        own!(zeCommandListAppendQueryKernelTimestamps(
            list as _,
            count,
            events,
            memory as _,
            null(),
            null_mut(),
            0,
            null_mut()
        ))
    }
}
