//! A lane: the commands given to one queue or immediate list that have no result yet, oldest first.

use std::collections::VecDeque;

use zetrace_recording::{ExecutionId, Fact, Untimed};

use super::snapshot::SnapshotKey;
use super::tracker::Tracker;
use super::watch::{Timestamps, WatchKey};
use super::{Handle, hints};

/// Beyond this many entries the oldest is given up, which bounds memory.
pub(super) const MAX_ENTRIES: usize = 1 << 17;

/// A lane forgets its earlier waits, whose entries are then read when their own lanes get on.
const MAX_COUNTERS: usize = 64;

slotmap::new_key_type! { pub(super) struct LaneKey; }

/// Where work runs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Engine {
    pub context: Handle,
    pub device: Handle,
    pub ordinal: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Feeder {
    Queue(Handle),
    ImmediateList(Handle),
    /// It was destroyed, perhaps with work in flight.
    Gone,
}

pub(super) struct Lane {
    pub engine: Engine,
    pub feeder: Feeder,
    /// Whether a submission returns only when its work has finished.
    pub synchronous: bool,
    /// `None` where an entry has its result and an earlier one does not.
    pub entries: VecDeque<Option<Entry>>,
    /// The position of the first of them. Positions are never used again.
    pub first: u64,
    /// The entries before this position have finished, if the event that showed it was not stale.
    pub shown: u64,
    /// The entries before this position have finished for certain.
    pub finished: u64,
    /// Whether its work has waited for other lanes', which then has finished too when its own has.
    pub follows_others: bool,
    /// The latest counters of other lanes that it waits for, each with the position of the work behind the wait.
    pub counters: VecDeque<(u64, Claim)>,
    /// Where it ended when it was last polled.
    pub polled_at: u64,
    /// How many of its newest entries such a poll leaves alone.
    pub lag: u64,
    /// Whether the driver has said since then that one of its entries is unfinished.
    pub was_behind: bool,
    /// How many entries in a row at its end cannot be polled.
    pub passive_run: u32,
    /// The lent event of the latest entry known to have ended, with its position. An in-order list waits on such an
    /// event before it goes on, and would wait for ever if the host reset it first.
    pub awaited: Option<(u64, WatchKey)>,
    pub is_busy: bool,
}

/// Names an entry.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Claim {
    pub lane: LaneKey,
    pub position: u64,
}

/// An event that some work signals.
#[derive(Clone, Copy)]
pub(super) struct Signal {
    pub watch: WatchKey,
    /// The program's handle for it; 0 if it is lent.
    pub face: Handle,
    /// Whether all earlier work of the lane has finished when it is signalled.
    pub covers: bool,
    /// Whether asking it too early can wait for the device, so that it is read only when known to be signalled.
    pub passive: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Entry {
    /// `None` for a signal that is no command, and only tells how far the lane is.
    pub execution: Option<ExecutionId>,
    pub signal: Signal,
    /// Where a snapshot has put its timestamps, if the watch has moved on.
    pub saved: Option<(SnapshotKey, usize)>,
    /// Its call is still in the driver, and may fail.
    pub tentative: bool,
}

/// `None` for an entry that was never submitted after all.
pub(super) type Outcome = Option<Result<Timestamps, Untimed>>;

impl Lane {
    pub fn new(engine: Engine, feeder: Feeder, synchronous: bool) -> Self {
        Self {
            engine,
            feeder,
            synchronous,
            entries: VecDeque::new(),
            first: 0,
            shown: 0,
            finished: 0,
            follows_others: false,
            counters: VecDeque::new(),
            polled_at: 0,
            lag: 0,
            was_behind: false,
            passive_run: 0,
            awaited: None,
            is_busy: false,
        }
    }

    pub fn end(&self) -> u64 {
        self.first + self.entries.len() as u64
    }

    /// The end of the entries whose calls have returned.
    pub fn submitted_end(&self) -> u64 {
        let tentative =
            self.entries.iter().rev().take_while(|entry| entry.is_none_or(|entry| entry.tentative));
        self.end() - tentative.count() as u64
    }

    pub fn slot(&mut self, position: u64) -> Option<&mut Option<Entry>> {
        self.entries.get_mut(position.checked_sub(self.first)? as usize)
    }
}

impl Tracker {
    pub fn entry(&mut self, claim: Claim) -> Option<&mut Entry> {
        self.lanes.get_mut(claim.lane)?.slot(claim.position)?.as_mut()
    }

    /// Adds a tentative entry, as the holder of a watch that has none.
    pub fn push(&mut self, key: LaneKey, execution: Option<ExecutionId>, signal: Signal) {
        if self.lanes[key].entries.len() >= MAX_ENTRIES {
            self.end_entry(Claim { lane: key, position: self.lanes[key].first }, Some(Err(Untimed::NoEvent)));
        }
        let lane = &mut self.lanes[key];
        let mut passive = signal.passive;
        if let Some(watch) = self.watches.get_mut(signal.watch) {
            watch.users += 1;
            watch.holder = Some(Claim { lane: key, position: lane.end() });
            passive |= std::mem::replace(&mut watch.stale, true);
            watch.read_for = None;
        }
        hints::change(signal.face, 1);
        lane.passive_run = if passive { lane.passive_run + 1 } else { 0 };
        lane.entries.push_back(Some(Entry {
            execution,
            signal: Signal { passive, ..signal },
            saved: None,
            tentative: true,
        }));
        if !std::mem::replace(&mut lane.is_busy, true) {
            self.busy.push(key);
        }
    }

    /// Records an entry's result and forgets it.
    pub fn end_entry(&mut self, claim: Claim, outcome: Outcome) {
        let Some(lane) = self.lanes.get_mut(claim.lane) else { return };
        let Some(entry) = lane.slot(claim.position).and_then(Option::take) else { return };
        while let Some(None) = lane.entries.front() {
            lane.entries.pop_front();
            lane.first += 1;
        }
        if let (Some(execution), Some(result)) = (entry.execution, outcome) {
            self.facts.push(match result {
                Ok(Timestamps { global, .. }) => Fact::Timed {
                    execution,
                    start: global.kernelStart,
                    ticks: global.kernelEnd.wrapping_sub(global.kernelStart),
                },
                Err(reason) => Fact::Untimed(execution, reason),
            });
        }
        if let (Some(Ok(timestamps)), Some(_), Some(watch)) =
            (outcome, entry.execution, self.watches.get_mut(entry.signal.watch))
        {
            watch.last_end = Some(timestamps.global.kernelEnd);
        }
        if entry.signal.face != 0 {
            self.spent_hints.push(entry.signal.face);
        }
        if let Some(watch) =
            self.watches.get_mut(entry.signal.watch).filter(|watch| watch.holder == Some(claim))
        {
            watch.holder = None;
            match outcome {
                Some(Ok(_) | Err(Untimed::NoTimestamps)) => watch.read_for = Some(claim),
                Some(Err(Untimed::Overwritten)) | None => {}
                Some(Err(_)) => watch.tainted = true,
            }
        }
        if let Some((snapshot, _)) = entry.saved {
            self.release_snapshot(snapshot);
        }
        self.release(entry.signal.watch);
    }

    /// Notes that a lane's entries before this position have finished.
    pub fn show(&mut self, key: LaneKey, position: u64) {
        let lane = &mut self.lanes[key];
        lane.shown = lane.shown.max(position);
        if let Some((_, watch)) = lane.awaited.take_if(|(awaited, _)| *awaited < position) {
            self.release(watch);
        }
        while let Some((_, claim)) = self.lanes[key].counters.pop_front_if(|(behind, _)| *behind <= position)
        {
            if let Some(entry) = self.entry(claim) {
                entry.signal.passive = false;
            }
        }
    }

    /// Notes that a lane's next work waits for an event, whose counter can be asked once that work has finished.
    pub fn await_counter(&mut self, key: LaneKey, event: Handle) -> Option<()> {
        let event = self.events.get(&event).filter(|event| event.is_counter)?;
        let claim = self.watches.get(event.current)?.holder.filter(|claim| claim.lane != key)?;
        let lane = &mut self.lanes[key];
        if lane.counters.len() == MAX_COUNTERS {
            lane.counters.pop_front();
        }
        lane.counters.push_back((lane.end(), claim));
        Some(())
    }

    /// Notes that an entry has finished, and all before it.
    pub fn show_with(&mut self, claim: Claim, signal: Signal) {
        self.show(claim.lane, claim.position);
        let returns_to_shelf =
            signal.face == 0 && self.watches.get(signal.watch).is_some_and(|watch| watch.users == 1);
        if returns_to_shelf && claim.position == self.lanes[claim.lane].shown {
            self.lanes[claim.lane].awaited = Some((claim.position, self.retain(signal.watch)));
        }
    }

    /// The driver has answered the call that added the entries at these positions.
    pub fn confirm(&mut self, lane: LaneKey, positions: std::ops::Range<u64>, submitted: bool) {
        for claim in positions.map(|position| Claim { lane, position }) {
            match self.entry(claim) {
                Some(entry) if submitted => entry.tentative = false,
                _ => self.end_entry(claim, None),
            }
        }
    }
}
