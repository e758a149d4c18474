//! Mutable commands, whose signal event the program can change after the append.

use level_zero_sys::*;
use zetrace_recording::{ScriptId, Untimed};

use super::intercept::Job;
use super::lane::Signal;
use super::pools::Stamps;
use super::script::Step;
use super::tracker::Tracker;

#[derive(Clone, Copy)]
pub(super) struct MutableId {
    pub id: u64,
    /// Whether the command's signal event can be changed, so that it must stay on the command.
    pub keeps_event: bool,
}

/// A change of signal event that is in the driver.
pub(super) struct NewSignal {
    script: ScriptId,
    step: usize,
    signal: Result<Signal, Untimed>,
}

impl Tracker {
    /// Call it when the program has been given the id of a list's next command.
    pub fn command_id_taken(&mut self, job: &mut Job) -> Option<()> {
        let desc: ze_mutable_command_id_exp_desc_t = job.call.pointee("desc", job.readable)?;
        // No flags stand for all but the kernel.
        let keeps_event = desc.flags == 0 || desc.flags & ZE_MUTABLE_COMMAND_EXP_FLAG_SIGNAL_EVENT != 0;
        let id = job.call.pointee("pCommandId", job.readable)?;
        self.lists.get_mut(&job.call.subject())?.next_id = Some(MutableId { id, keeps_event });
        Some(())
    }

    pub fn before_signal_change(&mut self, job: &mut Job) -> Option<NewSignal> {
        let list = *self.lists.get(&job.call.subject())?;
        let script = self.script_of(job.call.subject())?;
        let step = *self.scripts.get(&script)?.mutable.get(&(job.call.word("commandId") as u64))?;
        let (param, face) = (job.call.named("hSignalEvent"), job.original.word("hSignalEvent"));
        let watch = match self.events.get(&face).map(|event| event.stamps) {
            _ if face == 0 => self.take(list.events).ok_or(Untimed::NoEvent),
            Some(Stamps::Added | Stamps::Wanted) => {
                self.pin(face).map(|key| self.retain(key)).ok_or(Untimed::PlainEvent)
            }
            _ => Err(Untimed::PlainEvent),
        };
        if let Ok(key) = watch {
            job.call.set(param, self.watches.get(key)?.place.handle());
        }
        let signal = watch.map(|watch| Signal {
            watch,
            face,
            covers: list.in_order,
            passive: face != 0 && list.in_order,
        });
        Some(NewSignal { script, step, signal })
    }

    pub fn after_signal_change(&mut self, change: NewSignal, changed: bool) {
        let mut unused = Step::Command(change.signal);
        if changed && let Some(script) = self.scripts.get_mut(&change.script) {
            std::mem::swap(&mut script.steps[change.step], &mut unused);
        }
        unused.watches().for_each(|watch| self.release_from_script(watch));
    }

    pub fn before_waits_change(&mut self, job: &mut Job) -> Option<()> {
        let events = job.original.handles(job.call.named("phWaitEvents"), job.readable);
        events.for_each(|event| _ = self.pin(event));
        self.scripts.get_mut(&self.script_of(job.call.subject())?)?.waits = true;
        Some(())
    }
}
