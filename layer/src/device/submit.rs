//! Submitting steps to a lane: each signal gets an entry, after the watch's earlier timestamps are made safe.

use std::ops::Range;

use zetrace_recording::{ExecutionId, Fact, ScriptId, Untimed};

use super::Handle;
use super::lane::{Claim, LaneKey, Signal};
use super::poll::Progress;
use super::script::Step;
use super::snapshot::SnapshotKey;
use super::tracker::Tracker;
use super::watch::{Asking, Owner, WatchKey};

/// What one call is giving to a lane.
pub(super) struct Submission {
    pub lane: LaneKey,
    pub positions: Range<u64>,
    /// What to record if the driver accepts it. The first is apart, so that one command needs no allocation.
    first_fact: Option<Fact>,
    more_facts: Vec<Fact>,
    /// Entries whose timestamps the steps since the last snapshot would overwrite.
    at_risk: Vec<Claim>,
    /// Where those steps start.
    part_start: u64,
    /// One of those entries was still running, so the later ones are not asked.
    missed: bool,
    pub snapshots: Vec<SnapshotKey>,
    /// Its scripts run unrecorded, so their commands only tell how far the lane is.
    pub is_hidden: bool,
}

impl Submission {
    pub fn note(&mut self, fact: Fact) {
        match self.first_fact {
            None => self.first_fact = Some(fact),
            Some(_) => self.more_facts.push(fact),
        }
    }
}

impl Tracker {
    pub fn begin_submission(&mut self, lane: LaneKey) -> Submission {
        let end = self.lanes[lane].end();
        if !self.lanes[lane].is_busy || self.lanes[lane].entries.is_empty() {
            self.wake(self.lanes[lane].engine.device);
        }
        self.activity.submitting += 1;
        Submission {
            lane,
            positions: end..end,
            first_fact: None,
            more_facts: Vec::new(),
            at_risk: Vec::new(),
            part_start: end,
            missed: false,
            snapshots: Vec::new(),
            is_hidden: false,
        }
    }

    /// `execution` is used if the step is a command.
    pub fn submit_step(&mut self, submission: &mut Submission, step: Step, execution: ExecutionId) {
        let lane = submission.lane;
        match step {
            Step::Command(Err(reason)) => submission.note(Fact::Untimed(execution, reason)),
            Step::Command(Ok(signal)) | Step::Mark(signal) => {
                self.vacate(submission, signal.watch);
                self.push(lane, matches!(step, Step::Command(_)).then_some(execution), signal);
            }
            Step::Reset(watch) => self.vacate(submission, watch),
            Step::Save { event, slot } => {
                self.vacate(submission, slot);
                self.move_to_slot(lane, event, slot);
            }
        }
        submission.positions.end = self.lanes[lane].end();
    }

    pub fn submit_script(&mut self, submission: &mut Submission, id: ScriptId) {
        let Some(script) = self.scripts.get_mut(&id) else { return };
        self.lanes[submission.lane].follows_others |= script.waits;
        let (steps, commands) = (std::mem::take(&mut script.steps), script.commands);
        let mut execution = self.new_executions(commands);
        if !submission.is_hidden {
            submission.note(Fact::Replayed { script: id, first: execution });
        }
        for &step in &steps {
            let taken = self.unless_contended(submission.lane, id, step);
            if let Some(taken) = if submission.is_hidden { taken.hidden() } else { Some(taken) } {
                self.submit_step(submission, taken, execution);
            }
            execution.0 += u64::from(matches!(step, Step::Command(_)));
        }
        self.scripts.entry(id).or_default().steps = steps;
    }

    /// Whether a script overwrites timestamps that cannot be saved before the steps since the last snapshot, because
    /// those steps make them or may wait for them.
    pub fn needs_own_snapshot(&self, submission: &Submission, id: ScriptId) -> bool {
        let watches = self
            .scripts
            .get(&id)
            .into_iter()
            .flat_map(|script| &script.steps)
            .flat_map(|step| step.watches());
        let mut holders = watches.filter_map(|key| self.watches.get(key)?.holder);
        holders.any(|claim| claim.lane != submission.lane || claim.position >= submission.part_start)
    }

    /// The list that must run before the steps submitted since this was last called, if they put any entry at risk.
    pub fn protect(&mut self, submission: &mut Submission) -> Option<Handle> {
        let next = Claim { lane: submission.lane, position: submission.part_start };
        (submission.part_start, submission.missed) = (submission.positions.end, false);
        if submission.at_risk.is_empty() {
            return None;
        }
        let at_risk = std::mem::take(&mut submission.at_risk);
        let snapshot = self.take_snapshot(next, &at_risk);
        if snapshot.is_none() {
            at_risk.iter().for_each(|&claim| self.end_entry(claim, Some(Err(Untimed::Overwritten))));
        }
        submission.snapshots.extend(snapshot);
        snapshot.map(|snapshot| self.snapshots.list(snapshot))
    }

    /// The driver has answered. `saved` says whether the snapshots were submitted.
    pub fn end_submission(&mut self, submission: Submission, accepted: bool, saved: bool) {
        self.activity.submitting -= 1;
        submission.snapshots.iter().for_each(|&snapshot| self.snapshot_submitted(snapshot, saved));
        if accepted {
            self.facts.extend(submission.first_fact);
            self.facts.extend(submission.more_facts);
        }
        if self.lanes.contains_key(submission.lane) {
            self.confirm(submission.lane, submission.positions, accepted);
            self.poll_if_due(submission.lane);
        }
    }

    /// Copies of a script have the same lent events. When two may run at once, neither's timestamps can be trusted.
    fn unless_contended(&mut self, lane: LaneKey, script: ScriptId, step: Step) -> Step {
        let Step::Command(Ok(Signal { watch: key, face: 0, .. })) = step else { return step };
        let Some(watch) = self.watches.get_mut(key) else { return step };
        let is_copy = watch.script.replace(script).is_some_and(|earlier| earlier != script);
        if let Some(claim) = watch.holder.filter(|claim| is_copy && claim.lane != lane)
            && self.try_end(claim, false, Asking::Status) != Progress::Ended
        {
            (self.watches[key].contended, self.watches[key].tainted) = (true, true);
            self.end_entry(claim, Some(Err(Untimed::Overwritten)));
        }
        if self.watches[key].contended { Step::Command(Err(Untimed::Overwritten)) } else { step }
    }

    /// Takes a watch from its holder, since the device is about to write it again.
    fn vacate(&mut self, submission: &mut Submission, key: WatchKey) {
        if let Some(claim) = self.watches.get(key).and_then(|watch| watch.holder) {
            let is_mark = self.entry(claim).is_some_and(|entry| entry.execution.is_none());
            let in_this_part = claim.lane == submission.lane && claim.position >= submission.part_start;
            if is_mark || in_this_part {
                self.end_entry(claim, Some(Err(Untimed::Overwritten)));
            } else if submission.missed || self.try_end(claim, false, Asking::Status) != Progress::Ended {
                submission.missed = true;
                submission.at_risk.push(claim);
                self.watches[key].holder = None;
            }
        }
        self.freshen_if_passed(key);
    }

    /// An in-order list waits on its own events, so one is reset only when later work is known to have finished.
    fn freshen_if_passed(&mut self, key: WatchKey) {
        if let Some(watch) = self.watches.get(key)
            && let (Owner::Shelf(shelf), Some(claim)) = (watch.owner, watch.read_for)
            && self.shelves.is_of_events(shelf)
            && self.lanes.get(claim.lane).is_none_or(|lane| claim.position < lane.shown)
        {
            self.freshen(key);
        }
    }

    fn move_to_slot(&mut self, lane: LaneKey, event: WatchKey, slot: WatchKey) {
        let Some(claim) = self.watches.get(event).and_then(|watch| watch.holder) else { return };
        if !self.watches.contains_key(slot) {
            return;
        }
        if claim.lane != lane && self.try_end(claim, false, Asking::Status) == Progress::Ended {
            return;
        }
        let Some(entry) = self.entry(claim).filter(|entry| entry.execution.is_some()) else { return };
        // Only work that follows the copy tells when the slot can be read, so the entry takes the copy's place.
        let execution = entry.execution;
        self.end_entry(claim, None);
        self.push(lane, execution, Signal { watch: slot, face: 0, covers: false, passive: true });
    }
}
