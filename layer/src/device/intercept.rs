//! One call's way through device timing: what is decided before it, the layer's calls around it, and what follows.

use std::ptr::null_mut;
use std::sync::Mutex;

use ddi_tables::{FunctionId, ids};
use level_zero_sys::{ZE_RESULT_ERROR_GRAPH_UNJOINED_FORKS, ZE_RESULT_SUCCESS};
use zetrace_recording::ScriptId;

use super::append::Append;
use super::events::Replaced;
use super::hook::{Hook, SHAPES, creates_event};
use super::lane::LaneKey;
use super::lists::Removed;
use super::mutable::NewSignal;
use super::pools::NewPool;
use super::submit::Submission;
use super::tracker::{self, Tracker};
use super::{Handle, concerns, hints};
use crate::call::Forward;
use crate::driver::{self, own};
use crate::kernels::KnownKernels;
use crate::passing::Passing;
use crate::readable::Readable;
use crate::select::Hiding;
use crate::thread::Thread;

/// A call, with what its hooks need of its thread.
pub(super) struct Job<'a> {
    /// What the driver gets.
    pub call: &'a mut Passing,
    /// What the program passed.
    pub original: &'a Passing,
    /// The driver's function.
    pub next: usize,
    pub hiding: Hiding,
    pub readable: &'a mut Readable,
    pub scratch: &'a mut Vec<Handle>,
    pub kernels: &'a mut KnownKernels,
}

/// What is left to do when the driver has answered.
enum Pending {
    Nothing,
    Append(Append),
    /// With the array of lists that the driver was given.
    Execute(Submission, #[allow(dead_code)] Vec<Handle>),
    /// Success shows that these lanes have finished up to these positions.
    Wait(Option<(LaneKey, u64)>, Vec<(LaneKey, u64)>),
    Pool(NewPool),
    Remove(Removed),
    RemoveGraph(Option<ScriptId>),
    Signal(NewSignal),
    /// The layer will destroy the event later, so the driver is not called.
    Bequeathed,
}

/// A call that concerns device timing.
pub(crate) struct Intercepted {
    original: Passing,
    call: Passing,
    forward: Forward,
    tracker: Option<&'static Mutex<Tracker>>,
    pending: Pending,
    replaced: Replaced,
    /// Whether the layer's snapshots were submitted.
    saved: bool,
    /// Whether the driver accepted the program's own call.
    accepted: bool,
    /// Whether commands have been seen to end during the call.
    collected: bool,
    /// Whether the call is shown. A command that is not gets no execution.
    pub hiding: Hiding,
    /// Whether any fact has been recorded during the call.
    pub has_facts: bool,
}

impl Intercepted {
    #[inline]
    pub fn new(original: Passing, forward: Forward) -> Self {
        Self {
            call: original.clone(),
            original,
            forward,
            tracker: tracker::current(),
            pending: Pending::Nothing,
            replaced: Replaced::default(),
            saved: false,
            accepted: false,
            collected: false,
            hiding: Hiding::Shown,
            has_facts: false,
        }
    }

    /// Call it before the driver runs.
    pub fn before(&mut self, thread: &mut Thread) {
        let shape = &SHAPES[self.call.id.index()];
        if shape.hook == Hook::QueryEvent && !(hints::any_stand_in() && concerns(self.call.subject())) {
            return;
        }
        self.locked(thread, |tracker, job, pending, replaced| {
            let subject = job.call.subject();
            if !releases_event(job.call) {
                tracker.replace_events(job, replaced);
            }
            *pending = match shape.hook {
                Hook::Append(appended) => Pending::Append(tracker.before_append(job, shape, appended)),
                Hook::Execute if let Some(&lane) = tracker.queues.get(&subject) => {
                    let mut submission = tracker.begin_submission(lane);
                    let lists = tracker.submit_lists(&mut submission, job);
                    if let fence @ 1.. = job.call.word("hFence") {
                        tracker.fences.insert(fence, (lane, submission.positions.end));
                    }
                    Pending::Execute(submission, lists)
                }
                Hook::Synchronize if job.call.id == ids::zeDeviceSynchronize => {
                    Pending::Wait(None, tracker.busy_lanes(|engine| engine.device == subject))
                }
                Hook::Synchronize => {
                    let lane =
                        tracker.lane_of(subject).map(|lane| (lane, tracker.lanes[lane].submitted_end()));
                    Pending::Wait(lane, Vec::new())
                }
                Hook::Manage => before_managing(tracker, job).unwrap_or(Pending::Nothing),
                _ => Pending::Nothing,
            };
        });
    }

    /// Whether it adds to a regular list or a graph. Call it after [`Self::before`].
    pub fn is_scripted(&self) -> bool {
        matches!(&self.pending, Pending::Append(append) if append.is_scripted())
    }

    /// Makes the call, and those of the layer that go around it. No lock is held.
    ///
    /// # Safety
    /// The parameters and `forward` are those of the function.
    pub unsafe fn forward(&mut self) -> u64 {
        // SAFETY: the caller's promise. The layer's calls are on the list that the program is appending to.
        unsafe {
            let mut inside = true;
            if let Pending::Append(Append { list, snapshot: Some(mut snapshot), .. }) = self.pending {
                let lists = (&raw mut snapshot).cast();
                self.saved = own!(zeCommandListImmediateAppendCommandListsExp(
                    list as _,
                    1,
                    lists,
                    null_mut(),
                    0,
                    null_mut()
                ))
                .is_ok();
                inside = false;
            }
            let mut value = match self.pending {
                Pending::Bequeathed => ZE_RESULT_SUCCESS.into(),
                _ => self.forward.call(self.call.bytes()),
            };
            if value != 0
                && let Pending::Pool(pool) = &mut self.pending
                && pool.take_back_flag()
            {
                driver::count(self.call.id);
                value = self.forward.call(self.call.bytes());
            }
            self.accepted = value == 0;
            self.saved |= inside && self.accepted;
            if self.accepted
                && let Pending::Append(append) = &self.pending
            {
                let signal =
                    |event: Handle| own!(zeCommandListAppendSignalEvent(append.list as _, event as _));
                // The driver's verdict on the program's event is the program's to see.
                value = append.relayed.and_then(|event| signal(event).err()).map_or(value, u64::from);
                append.mark.map(signal);
            }
            value
        }
    }

    /// Call it when the driver has returned `value`. Says whether commands were seen to end during the call.
    pub fn after(&mut self, thread: &mut Thread, value: u64) -> bool {
        let (hook, accepted, saved) = (SHAPES[self.call.id.index()].hook, self.accepted, self.saved);
        let value = if ends_capture_anyway(self.call.id, value) { 0 } else { value };
        let shows_progress = value == 0 && (hook != Hook::QueryEvent || concerns(self.original.subject()));
        let is_open =
            !matches!(self.pending, Pending::Nothing | Pending::Wait(..)) || !self.replaced.is_empty();
        if !is_open && (!shows_progress || hook == Hook::UseEvents || self.call.id == ids::zeEventHostReset) {
            return self.collected;
        }
        self.locked(thread, |tracker, job, pending, replaced| {
            match std::mem::replace(pending, Pending::Nothing) {
                Pending::Append(append) => tracker.after_append(append, accepted, saved),
                Pending::Execute(submission, _) => tracker.end_submission(submission, accepted, saved),
                Pending::Wait(lane, lanes) => {
                    let fence = tracker.fences.get(&job.call.subject()).copied();
                    for (lane, end) in lane.or(fence).into_iter().chain(lanes) {
                        tracker.seen_finished(lane, end);
                    }
                    if job.call.id == ids::zeDeviceSynchronize {
                        tracker.sweep();
                    }
                }
                Pending::Remove(removed) => tracker.settle_removed(removed, accepted),
                Pending::RemoveGraph(Some(script)) if accepted => tracker.drop_script(script),
                Pending::RemoveGraph(Some(script)) => _ = tracker.graphs.insert(job.call.subject(), script),
                Pending::Signal(change) => tracker.after_signal_change(change, accepted),
                Pending::Pool(pool) if accepted && let Some(handle) = created(job) => {
                    tracker.pool_created(handle, &pool)
                }
                _ if value != 0 => {}
                _ if hook == Hook::QueryEvent => {
                    if job.call.id == ids::zeEventHostSynchronize {
                        tracker.flush_printer(job.original.subject());
                    }
                    tracker.event_seen(job.original.subject(), job.call.subject())
                }
                _ if hook == Hook::Manage => _ = after_managing(tracker, job),
                _ => {}
            }
            tracker.release_replaced(replaced);
        });
        self.collected
    }

    #[inline]
    fn locked(
        &mut self,
        thread: &mut Thread,
        work: impl FnOnce(&mut Tracker, &mut Job, &mut Pending, &mut Replaced),
    ) {
        let _errno = zetrace_recording::write::KeptErrno::keep();
        let Some(mut tracker) = self.tracker.and_then(tracker::lock) else { return };
        let mut job = Job {
            call: &mut self.call,
            original: &self.original,
            next: self.forward.next as usize,
            hiding: self.hiding,
            readable: &mut thread.readable,
            scratch: &mut thread.handles,
            kernels: &mut thread.kernels,
        };
        work(&mut tracker, &mut job, &mut self.pending, &mut self.replaced);
        self.has_facts |= !tracker.facts.is_empty();
        self.collected |= tracker.flush(&mut thread.stream);
    }
}

/// A capture with forks that were not joined fails, and ends all the same.
fn ends_capture_anyway(function: FunctionId, value: u64) -> bool {
    value == u64::from(ZE_RESULT_ERROR_GRAPH_UNJOINED_FORKS)
        && matches!(function, ids::zeCommandListEndGraphCaptureExp | ids::zeCommandListEndGraphCaptureExt)
}

fn releases_event(call: &Passing) -> bool {
    matches!(
        call.id,
        ids::zeEventDestroy
            | ids::zeEventCounterBasedCloseIpcHandle
            | ids::zexCounterBasedEventCloseIpcHandle
    )
}

/// The handle that the call has returned in its last parameter.
fn created(job: &mut Job) -> Option<Handle> {
    job.readable.value(job.call.get(job.call.function().params.fields.last()?))
}

fn before_managing(tracker: &mut Tracker, job: &mut Job) -> Option<Pending> {
    let subject = job.original.subject();
    match job.call.id {
        ids::zeEventPoolCreate => return NewPool::prepare(job).map(Pending::Pool),
        ids::zeCommandQueueDestroy | ids::zeCommandListDestroy => {
            return Some(Pending::Remove(tracker.take_out(subject)));
        }
        ids::zeGraphDestroyExp
        | ids::zeGraphDestroyExt
        | ids::zeExecutableGraphDestroyExp
        | ids::zeExecutableGraphDestroyExt => {
            return Some(Pending::RemoveGraph(tracker.graphs.remove(&subject)));
        }
        ids::zeCommandListUpdateMutableCommandSignalEventExp => {
            return tracker.before_signal_change(job).map(Pending::Signal);
        }
        _ if releases_event(job.call) => return tracker.forget_event(subject).then_some(Pending::Bequeathed),
        ids::zeCommandListUpdateMutableCommandWaitEventsExp => tracker.before_waits_change(job)?,
        ids::zeEventHostReset => tracker.before_host_reset(subject),
        ids::zeEventPoolDestroy | ids::zeEventPoolCloseIpcHandle => tracker.forget_pool(subject),
        ids::zeFenceDestroy => _ = tracker.fences.remove(&subject),
        ids::zeContextDestroy => {
            tracker.abandon(subject);
            tracker.forget_printers(subject);
            tracker.sample_used();
            tracker.clear_snapshots(Some(subject));
            tracker.clear_shelves(Some(subject));
            tracker.close_shelves(subject);
        }
        _ => {}
    }
    None
}

/// The call has succeeded.
fn after_managing(tracker: &mut Tracker, job: &mut Job) -> Option<()> {
    let subject = job.call.subject();
    match job.call.id {
        ids::zeCommandQueueCreate | ids::zeCommandListCreateImmediate => {
            tracker.feeder_created(created(job)?, job)?
        }
        ids::zeCommandListCreate => tracker.list_created(created(job)?, job)?,
        ids::zeCommandListCreateCloneExp => tracker.list_cloned(created(job)?, subject)?,
        ids::zeCommandListReset => tracker.list_reset(subject)?,
        ids::zeCommandListGetNextCommandIdExp | ids::zeCommandListGetNextCommandIdWithKernelsExp => {
            tracker.command_id_taken(job)?
        }
        ids::zeEventPoolOpenIpcHandle => tracker.pool_opened(created(job)?, subject),
        ids::zeEventPoolGetFlags => tracker.hide_pool_flag(job),
        ids::zeCommandListBeginGraphCaptureExp | ids::zeCommandListBeginGraphCaptureExt => {
            tracker.capture_begun(subject, None)
        }
        ids::zeCommandListBeginCaptureIntoGraphExp | ids::zeCommandListBeginCaptureIntoGraphExt => {
            tracker.capture_begun(subject, Some(job.call.word("hGraph")));
        }
        ids::zeCommandListEndGraphCaptureExp | ids::zeCommandListEndGraphCaptureExt => {
            tracker.capture_ended(subject, job.call.pointee("phGraph", job.readable))?;
        }
        ids::zeGraphPauseCaptureExt | ids::zeGraphResumeCaptureExt => {
            tracker.captures.set_paused(subject, job.call.id == ids::zeGraphPauseCaptureExt);
        }
        ids::zeCommandListInstantiateGraphExp | ids::zeGraphInstantiateExt => {
            tracker.graph_instantiated(subject, job.call.pointee("phExecutableGraph", job.readable)?)?;
        }
        _ => {
            let param = job.call.function().params.fields.iter().find(|param| creates_event(param))?;
            tracker.event_created(job.readable.value(job.call.get(param))?, job);
        }
    }
    Some(())
}
