//! Appends: choosing the event that times a command, and giving the steps to a lane or a script.

use std::ptr::null_mut;

use ddi_tables::ids;
use zetrace_recording::write::discreetly;
use zetrace_recording::{ExecutionId, Fact, ScriptId, Untimed};

use super::Handle;
use super::hook::{Appended, Shape};
use super::intercept::Job;
use super::lane::{LaneKey, Signal};
use super::lists::{List, Target};
use super::pools::Stamps;
use super::printf::Printer;
use super::script::{Holding, Step};
use super::shelf::{Kind, Recipe};
use super::snapshot::append_save;
use super::submit::Submission;
use super::tracker::Tracker;
use super::watch::WatchKey;
use crate::driver::own;
use crate::select::Hiding;

/// After this many entries that cannot be polled, an in-order lane gets a lent signal that can.
const MARK_EVERY: u32 = 64;

/// An append that is in the driver.
pub(super) struct Append {
    pub list: Handle,
    /// A list of the layer's that goes before it.
    pub snapshot: Option<Handle>,
    /// The program's event, to be signalled after the command, which carries a lent one.
    pub relayed: Option<Handle>,
    /// That lent one, if the command is a kernel that prints.
    printer: Option<Printer>,
    /// A lent event to be signalled after it.
    pub mark: Option<Handle>,
    /// What the driver is given in place of the program's array of lists.
    lists: Vec<Handle>,
    face: Handle,
    /// Each has one use of its watches.
    steps: [Option<Step>; 2],
    destination: Destination,
}

enum Destination {
    /// The layer does not know the list.
    Unknown {
        is_command: bool,
    },
    Lane(Submission),
    Script(ScriptId),
}

impl Append {
    pub fn is_scripted(&self) -> bool {
        matches!(self.destination, Destination::Script(_))
    }
}

impl Tracker {
    pub fn before_append(&mut self, job: &mut Job, shape: &Shape, appended: Appended) -> Append {
        let handle = job.call.subject();
        let face = shape.event.map_or(0, |param| job.original.get(param));
        let is_command = appended == Appended::Command;
        let destination = Destination::Unknown { is_command: is_command && job.hiding == Hiding::Shown };
        let mut append = Append {
            list: handle,
            snapshot: None,
            relayed: None,
            printer: None,
            mark: None,
            lists: Vec::new(),
            face,
            steps: [None; 2],
            destination,
        };
        let Some(&list) = self.lists.get(&handle) else { return append };

        let mut waits = std::mem::take(job.scratch);
        waits.clear();
        waits.extend(shape.waits.into_iter().flat_map(|param| job.original.handles(param, job.readable)));
        // Intel's driver captures no list and no graph: those run at once.
        let may_be_captured = !matches!(appended, Appended::Lists | Appended::Graph);
        let target = match list.target {
            Target::Lane(_)
                if may_be_captured && let Some(script) = self.captures.script_for(handle, &waits) =>
            {
                Target::Script(script)
            }
            target => target,
        };
        self.note_waits(target, &waits);
        *job.scratch = waits;

        // A mutable command may be given another kernel, so no filter hides it.
        let is_hidden = is_command
            && match target {
                Target::Lane(_) => job.hiding != Hiding::Shown,
                Target::Script(_) => job.hiding == Hiding::Filtered && list.next_id.is_none(),
            };
        // A hidden command is only a signal, but must not be given an event that the layer added timestamps to.
        let is_added = || self.events.get(&face).is_some_and(|event| event.stamps == Stamps::Added);
        let chosen = if is_hidden && !is_added() { Appended::Signal } else { appended };
        self.choose_steps(&mut append, job, shape, chosen, List { target, ..list }, target != list.target);
        let appended = if is_hidden { Appended::Signal } else { appended };
        if is_hidden {
            append.steps[0] = append.steps[0].and_then(Step::hidden);
        }
        append.destination = match target {
            Target::Lane(lane) => {
                Destination::Lane(self.submit_append(&mut append, job, appended, list, lane))
            }
            Target::Script(script) => {
                // What is appended to a list before it forks into a capture would run at once.
                let is_recording = target == list.target || self.captures.script_for(handle, &[]).is_some();
                if is_recording && list.next_id.is_none() {
                    self.save_in_list(&append, list, script, appended);
                }
                Destination::Script(script)
            }
        };
        append
    }

    /// The driver has answered the program's append, and those of the layer around it.
    pub fn after_append(&mut self, append: Append, accepted: bool, saved: bool) {
        if let Some(printer) = append.printer.filter(|_| accepted) {
            self.add_printer(append.face, printer);
        }
        let steps = append.steps.into_iter().flatten();
        match append.destination {
            Destination::Unknown { is_command: true } if accepted => {
                let execution = self.new_executions(1);
                self.facts
                    .extend([Fact::Submitted(execution), Fact::Untimed(execution, Untimed::UnknownList)]);
            }
            Destination::Lane(submission) => {
                for step in steps.clone().filter(|_| accepted) {
                    if let Step::Command(Ok(signal)) | Step::Mark(signal) = step {
                        self.make_current(signal.face, Some(signal.watch));
                    }
                }
                self.end_submission(submission, accepted, saved);
            }
            Destination::Script(id) if accepted => {
                let next_id = self.lists.get_mut(&append.list).and_then(|list| list.next_id.take());
                if let (Some(next_id), Some(script), Some(Step::Command(_))) =
                    (next_id, self.scripts.get_mut(&id), append.steps[0])
                {
                    script.mutable.insert(next_id.id, script.steps.len());
                }
                steps.clone().for_each(|step| self.record_step(id, step));
                let is_command = matches!(append.steps[0], Some(Step::Command(_)));
                self.facts.push(if is_command { Fact::Recorded(id) } else { Fact::Sequenced(id) });
                let signals = !matches!(append.steps[0], Some(Step::Reset(_)));
                self.captures.captured(id, append.list, if signals { append.face } else { 0 });
            }
            _ => {}
        }
        steps.flat_map(Step::watches).for_each(|watch| self.release(watch));
    }

    fn note_waits(&mut self, target: Target, waits: &[Handle]) {
        match target {
            Target::Lane(lane) => {
                let is_settled = |event: &Handle| {
                    let watch = self.events.get(event).and_then(|event| self.watches.get(event.current));
                    watch.is_some_and(|watch| watch.holder.map_or(watch.stale, |claim| claim.lane == lane))
                };
                self.lanes[lane].follows_others |= !waits.iter().all(is_settled);
                waits.iter().for_each(|&event| _ = self.await_counter(lane, event));
            }
            Target::Script(id) => {
                for &event in waits {
                    let has_stamps =
                        self.events.get(&event).is_some_and(|event| event.stamps != Stamps::None);
                    let watch = self.pin(event).filter(|_| has_stamps);
                    let Some(script) = self.scripts.get_mut(&id) else { return };
                    script.waits = true;
                    watch.map(|watch| script.holding.entry(watch).or_insert(Holding::Awaited));
                }
            }
        }
    }

    /// Fills in the steps, and puts the event that the driver is to get in the call.
    fn choose_steps(
        &mut self,
        append: &mut Append,
        job: &mut Job,
        shape: &Shape,
        appended: Appended,
        list: List,
        captured: bool,
    ) {
        let (Some(param), face) = (shape.event, append.face) else { return };
        let stamps = self.events.get(&face).map(|event| event.stamps);
        let watch = match list.target {
            _ if face == 0 => None,
            Target::Lane(_) if appended != Appended::Reset => self.next_watch(face),
            Target::Lane(_) => self.events.get(&face).map(|event| event.current).map(|key| self.retain(key)),
            Target::Script(_) => self.pin(face).map(|key| self.retain(key)),
        };
        let passed = watch.and_then(|key| self.watches.get(key)).map_or(face, |watch| watch.place.handle());
        job.call.set(param, passed);
        // A barrier with no waits follows all earlier commands of any list. A graph's forks run side by side.
        let is_barrier = job.call.id == ids::zeCommandListAppendBarrier && job.scratch.is_empty();
        let covers = (list.in_order || is_barrier) && !captured;
        let theirs = watch.map(|watch| Signal { watch, face, covers, passive: list.in_order });
        match appended {
            Appended::Reset => return append.steps[0] = watch.map(Step::Reset),
            Appended::Command => {}
            _ => {
                // Whatever the order of a list, these signal when the work that they follow has finished.
                let covers = covers || matches!(appended, Appended::Lists | Appended::Graph);
                return append.steps[0] = theirs.map(|signal| Step::Mark(Signal { covers, ..signal }));
            }
        }
        // Intel's driver stamps no event for an empty copy, and then waits 5 s in a query of it.
        if job.call.id == ids::zeCommandListAppendMemoryCopy && job.call.word("size") == 0 {
            return append.steps = [Some(Step::Command(Err(Untimed::NoTimestamps))), theirs.map(Step::Mark)];
        }
        let can_relay = list.in_order && !list.next_id.is_some_and(|id| id.keeps_event);
        let relays = can_relay && matches!(stamps, Some(Stamps::None | Stamps::Added));
        append.steps = if (face == 0 || relays) && !list.visitable {
            let lent = self.take_for(list.events, matches!(list.target, Target::Script(_)));
            job.call.set(param, lent.map_or(0, |key| self.watches[key].place.handle()));
            append.relayed = relays.then_some(passed);
            append.printer =
                lent.filter(|_| relays).and_then(|lent| Printer::of(job, lent, list.engine.context));
            let signal = lent.map(|watch| Signal { watch, face: 0, covers, passive: false });
            [Some(Step::Command(signal.ok_or(Untimed::NoEvent))), theirs.map(Step::Mark)]
        } else if let (Some(signal), Some(Stamps::Added | Stamps::Wanted)) = (theirs, stamps) {
            [Some(Step::Command(Ok(signal))), None]
        } else {
            let reason = if list.visitable { Untimed::VisitableList } else { Untimed::PlainEvent };
            [Some(Step::Command(Err(reason))), theirs.map(Step::Mark)]
        };
    }

    fn submit_append(
        &mut self,
        append: &mut Append,
        job: &mut Job,
        appended: Appended,
        list: List,
        lane: LaneKey,
    ) -> Submission {
        let mut submission = self.begin_submission(lane);
        submission.is_hidden = job.hiding != Hiding::Shown;
        let mut execution = ExecutionId::default();
        match appended {
            Appended::Command => {
                execution = self.new_executions(1);
                submission.note(Fact::Submitted(execution));
            }
            Appended::Lists => append.lists = self.submit_lists(&mut submission, job),
            Appended::Graph if let Some(&script) = self.graphs.get(&job.call.word("hGraph")) => {
                self.submit_script(&mut submission, script);
            }
            _ => {}
        }
        for step in append.steps.into_iter().flatten() {
            self.submit_step(&mut submission, step, execution);
        }
        append.snapshot = self.protect(&mut submission);
        if list.in_order
            && self.lanes[lane].passive_run >= MARK_EVERY
            && let Some(watch) = self.take(list.events)
        {
            append.mark = Some(self.watches[watch].place.handle());
            self.submit_step(
                &mut submission,
                Step::Mark(Signal { watch, face: 0, covers: true, passive: false }),
                execution,
            );
            self.release(watch);
        }
        submission
    }

    /// Submits the scripts of a call's `phCommandLists`, and puts snapshots among them where they are needed.
    /// The array that this returns must last until the call has returned.
    pub fn submit_lists(&mut self, submission: &mut Submission, job: &mut Job) -> Vec<Handle> {
        submission.is_hidden = job.hiding != Hiding::Shown;
        let param = job.call.named("phCommandLists");
        let mut passed = std::mem::take(job.scratch);
        passed.clear();
        // Intel's driver chains each list to the next by patching it, even while it runs, so a snapshot goes between
        // two of the program's only where it must.
        let mut part = 0;
        for list in job.original.handles(param, job.readable) {
            if let Some(script) = self.script_of(list) {
                if passed.len() > part && self.needs_own_snapshot(submission, script) {
                    self.protect(submission).inspect(|&snapshot| passed.insert(part, snapshot));
                    part = passed.len();
                }
                self.submit_script(submission, script);
            }
            passed.push(list);
        }
        self.protect(submission).inspect(|&snapshot| passed.insert(part, snapshot));
        if submission.snapshots.is_empty() {
            *job.scratch = passed;
            return Vec::new();
        }
        job.call.set_handles(param, &passed);
        passed
    }

    /// Before a script resets or signals an event that holds a command's timestamps, it saves them in a slot.
    fn save_in_list(&mut self, append: &Append, list: List, id: ScriptId, appended: Appended) -> Option<()> {
        let (event, stamps): (WatchKey, _) =
            self.events.get(&append.face).map(|event| (event.current, event.stamps))?;
        let script = self.scripts.get_mut(&id)?;
        // A mutable command may be given this event later.
        let may_hold = !script.mutable.is_empty() && stamps != Stamps::None;
        let holding = script.holding.remove(&event).or(may_hold.then_some(Holding::Awaited))?;
        if holding == Holding::Awaited && appended != Appended::Reset
            || list.visitable
            || !self.can_compute(list.engine)
        {
            return None;
        }
        let shelf = self.shelf(Recipe { context: list.engine.context, device: 0, kind: Kind::Slot });
        let source = self.watches.get(event)?.place.handle();
        let slot = self.take(shelf)?;
        let memory = self.watches[slot].place.handle();
        // SAFETY: the program is appending to this list with this event, and the slot is the layer's.
        let saved = discreetly(|| unsafe {
            append_save(append.list, &mut [source], memory)?;
            if list.in_order {
                Ok(())
            } else {
                own!(zeCommandListAppendBarrier(append.list as _, null_mut(), 0, null_mut()))
            }
        });
        if saved.is_ok() {
            self.record_step(id, Step::Save { event, slot });
        } else {
            self.watches[slot].tainted = true;
        }
        self.release(slot);
        Some(())
    }
}
