//! Reading the results of the entries that have finished.

use zetrace_recording::Untimed;

use super::Handle;
use super::lane::{Claim, Engine, Entry, Feeder, LaneKey};
use super::tracker::Tracker;
use super::watch::{Asking, Place, Timestamps, WatchKey};

/// A lane is polled when the program has seen some of its work finish, and whenever it has this many new entries.
const POLL_EVERY: u64 = 32;
/// Asked about an unfinished command, Intel's driver gives the core away, for milliseconds if another thread wants
/// it. So a poll that finds one doubles the number of newest entries that later polls leave alone, up to this.
const MAX_LAG: u64 = 1024;
/// Where commands finish in any order, a poll ends at this many unfinished ones.
const MAX_MISSES: u32 = 4;
/// A poll ends at this many entries that cannot be asked.
const MAX_PASSED_OVER: u32 = 512;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Progress {
    Ended,
    Running,
    /// It cannot be asked yet.
    Unknown,
}

impl Tracker {
    /// Ends an entry if it has finished. `known` says that the program has seen its event signalled.
    pub fn try_end(&mut self, claim: Claim, known: bool, asking: Asking) -> Progress {
        let Some(&mut entry) = self.entry(claim) else { return Progress::Ended };
        let lane = &self.lanes[claim.lane];
        let (finished, shown) = (claim.position < lane.finished, claim.position < lane.shown);
        let place = match (entry.saved, self.watches.get(entry.signal.watch)) {
            (Some((snapshot, index)), _) => match self.saved_in(snapshot, index) {
                Some(place) => place,
                None if finished => return self.end_before_saved(claim, entry),
                None => return Progress::Running,
            },
            (None, _) if !known && (entry.tentative || entry.signal.passive && !shown) => {
                return Progress::Unknown;
            }
            (None, watch) => watch.map(|watch| watch.place).ok_or(Untimed::EventGone),
        };
        let is_mark = entry.execution.is_none();
        // A mark that is known to be passed needs no question, unless its event is to be lent again.
        let status = if is_mark && entry.signal.face != 0 && (known || shown) {
            Ok(Ok(true))
        } else {
            place.map(|place| place.is_signalled(asking))
        };
        let result = match status {
            Ok(Ok(false)) if !finished => {
                self.lanes[claim.lane].was_behind = true;
                return Progress::Running;
            }
            Ok(Ok(false)) => Err(Untimed::NotSignalled),
            Ok(Ok(true)) if is_mark => Ok(Timestamps::default()),
            Ok(Ok(true)) => place.ok().and_then(Place::timestamps).ok_or(Untimed::NoTimestamps),
            Ok(Err(_)) => Err(Untimed::NotSignalled),
            Err(reason) => Err(reason),
        };
        // An event that is used again looks signalled, to the program too, until the device gets to it.
        let watch = self.watches.get(entry.signal.watch).filter(|_| !is_mark);
        let is_old = watch.zip(result.ok()).is_some_and(|(watch, read)| !watch.is_new(&read));
        if is_old && !finished && entry.saved.is_none() {
            return Progress::Running;
        }
        if entry.signal.covers && result.is_ok() {
            self.show_with(claim, entry.signal);
        }
        self.end_entry(claim, Some(if is_old { Err(Untimed::NoTimestamps) } else { result }));
        Progress::Ended
    }

    /// Ends a finished entry whose snapshot is still to run, so that its lent event has not been written again.
    fn end_before_saved(&mut self, claim: Claim, entry: Entry) -> Progress {
        let watch = self.watches.get(entry.signal.watch).filter(|_| entry.signal.face == 0);
        let read = watch.and_then(|watch| watch.place.timestamps().filter(|read| watch.is_new(read)));
        match (entry.saved.and_then(|(snapshot, index)| self.saved_in(snapshot, index)), read) {
            (Some(_), _) => return self.try_end(claim, false, Asking::Status),
            (None, Some(timestamps)) => self.end_entry(claim, Some(Ok(timestamps))),
            (None, None) => return Progress::Running,
        }
        Progress::Ended
    }

    /// Reads a watch for the last time: the program is about to reset or destroy it, so its work is meant to be done.
    pub fn evict(&mut self, key: WatchKey, asking: Asking) {
        let Some(claim) = self.watches.get(key).and_then(|watch| watch.holder) else { return };
        if self.try_end(claim, true, asking) != Progress::Ended {
            self.end_entry(claim, Some(Err(Untimed::EventGone)));
        }
    }

    /// The program has seen this watch signalled.
    pub fn seen_signalled(&mut self, key: WatchKey) {
        let Some(claim) = self.watches.get(key).and_then(|watch| watch.holder) else { return };
        // While its append is in the driver, the program can only have seen an earlier signal.
        if self.entry(claim).is_some_and(|entry| !entry.tentative) {
            self.try_end(claim, true, Asking::Status);
        }
        self.poll_before(claim);
    }

    /// Polls what may have finished if this entry has.
    pub fn poll_before(&mut self, claim: Claim) {
        self.poll_with_others(claim.lane, claim.position, true);
    }

    /// The program has seen a lane's work before this position finish.
    pub fn seen_finished(&mut self, key: LaneKey, end: u64) {
        let Some(lane) = self.lanes.get_mut(key) else { return };
        lane.finished = lane.finished.max(end);
        self.show(key, end);
        self.poll_with_others(key, end, true);
    }

    /// Call it after adding to a lane.
    pub fn poll_if_due(&mut self, key: LaneKey) {
        let lane = &mut self.lanes[key];
        if lane.synchronous {
            let end = lane.submitted_end();
            self.seen_finished(key, end);
        } else if lane.end() - lane.polled_at >= POLL_EVERY.max(lane.lag / 2) {
            lane.polled_at = lane.end();
            let end = lane.end().saturating_sub(lane.lag);
            lane.was_behind = false;
            if self.sweep_is_due() {
                return self.sweep();
            }
            self.poll_with_others(key, end, false);
            if let Some(lane) = self.lanes.get_mut(key).filter(|lane| lane.was_behind) {
                lane.lag = (2 * lane.lag).clamp(POLL_EVERY, MAX_LAG);
            }
        }
    }

    /// Polls every lane.
    pub fn sweep(&mut self) {
        // Ending an entry never makes a lane busy, so the list does not change meanwhile.
        for index in 0..self.busy.len() {
            self.poll(self.busy[index], u64::MAX);
        }
        let lanes = &mut self.lanes;
        self.busy.retain(|&key| {
            let Some(lane) = lanes.get_mut(key) else { return false };
            lane.is_busy = !lane.entries.is_empty();
            let is_busy = lane.is_busy;
            if !is_busy && lane.feeder == Feeder::Gone {
                lanes.remove(key);
            }
            is_busy
        });
    }

    /// The lanes that have entries and satisfy `wanted`, each with the end of its submitted work.
    pub fn busy_lanes(&self, wanted: impl Fn(&Engine) -> bool) -> Vec<(LaneKey, u64)> {
        let lanes = self.busy.iter().filter_map(|&key| Some((key, self.lanes.get(key)?)));
        lanes
            .filter(|(_, lane)| wanted(&lane.engine))
            .map(|(key, lane)| (key, lane.submitted_end()))
            .collect()
    }

    /// Gives up on the entries of a context that is about to be destroyed.
    pub fn abandon(&mut self, context: Handle) {
        let lanes = self.lanes.iter().filter(|(_, lane)| lane.engine.context == context);
        for (lane, end) in lanes.map(|(key, lane)| (key, lane.submitted_end())).collect::<Vec<_>>() {
            self.seen_finished(lane, end);
            for position in self.lanes.get(lane).map_or(0..0, |lane| lane.first..end) {
                self.end_entry(Claim { lane, position }, Some(Err(Untimed::EventGone)));
            }
        }
    }

    /// Polls a lane, and if its work may have waited for other lanes', those too.
    fn poll_with_others(&mut self, key: LaneKey, end: u64, seen: bool) {
        let ended = self.poll(key, end);
        let Some(lane) = self.lanes.get_mut(key) else { return };
        if (seen || ended) && lane.follows_others {
            lane.follows_others = !lane.entries.is_empty();
            self.sweep();
        }
    }

    /// Ends the finished entries before `end`. Says whether there were any.
    fn poll(&mut self, key: LaneKey, end: u64) -> bool {
        let mut ended = false;
        while let Some(lane) = self.lanes.get(key) {
            let (positions, shown) = (lane.first..end.min(lane.end()), lane.shown);
            let (mut misses, mut passed_over) = (0, 0);
            for claim in positions.map(|position| Claim { lane: key, position }) {
                let Some(covers) = self.entry(claim).map(|entry| entry.signal.covers) else { continue };
                match self.try_end(claim, false, Asking::Status) {
                    Progress::Ended => ended = true,
                    Progress::Running if claim.position < shown => {}
                    Progress::Running if covers => break,
                    Progress::Running => misses += 1,
                    Progress::Unknown => passed_over += 1,
                }
                if misses == MAX_MISSES || passed_over == MAX_PASSED_OVER {
                    break;
                }
            }
            // A later entry may have shown that those passed over have finished.
            if passed_over == 0 || self.lanes[key].shown == shown {
                break;
            }
        }
        if ended {
            self.sample_if_due(self.lanes[key].engine.device);
        }
        ended
    }
}
