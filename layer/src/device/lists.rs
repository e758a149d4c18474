//! The program's queues and command lists.

use ddi_tables::ids;
use level_zero_sys::*;
use zetrace_recording::ScriptId;

use super::Handle;
use super::intercept::Job;
use super::lane::{Engine, Feeder, Lane, LaneKey};
use super::mutable::MutableId;
use super::script::Script;
use super::shelf::{Kind, Recipe, ShelfId};
use super::tracker::Tracker;

#[derive(Clone, Copy)]
pub(super) struct List {
    pub engine: Engine,
    pub in_order: bool,
    /// The program can read its commands back, events included.
    pub visitable: bool,
    pub events: ShelfId,
    pub target: Target,
    /// The id that the program has taken for its next command.
    pub next_id: Option<MutableId>,
}

/// Where a list's commands go.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Target {
    Lane(LaneKey),
    Script(ScriptId),
}

impl Tracker {
    pub fn event_shelf(&mut self, engine: Engine) -> ShelfId {
        self.shelf(Recipe { context: engine.context, device: engine.device, kind: Kind::Event })
    }

    /// Call it when `zeCommandQueueCreate` or `zeCommandListCreateImmediate` has returned `handle`.
    pub fn feeder_created(&mut self, handle: Handle, job: &mut Job) -> Option<()> {
        let desc: ze_command_queue_desc_t = job.readable.value(job.call.get(job.call.param(2)))?;
        let engine = self.engine(job, desc.ordinal);
        let synchronous = desc.mode == ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS;
        if job.call.id == ids::zeCommandQueueCreate {
            let lane = self.lanes.insert(Lane::new(engine, Feeder::Queue(handle), synchronous));
            self.queues.insert(handle, lane);
        } else {
            let lane = self.lanes.insert(Lane::new(engine, Feeder::ImmediateList(handle), synchronous));
            self.add_list(
                handle,
                engine,
                desc.flags & ZE_COMMAND_QUEUE_FLAG_IN_ORDER != 0,
                false,
                Target::Lane(lane),
            );
        }
        Some(())
    }

    pub fn list_created(&mut self, handle: Handle, job: &mut Job) -> Option<()> {
        let desc: ze_command_list_desc_t = job.call.pointee("desc", job.readable)?;
        let engine = self.engine(job, desc.commandQueueGroupOrdinal);
        let target = Target::Script(self.new_script(Script::default()));
        let has = |flag| desc.flags & flag != 0;
        self.add_list(
            handle,
            engine,
            has(ZE_COMMAND_LIST_FLAG_IN_ORDER),
            has(ZE_COMMAND_LIST_FLAG_ENABLE_CMD_VISITING),
            target,
        );
        Some(())
    }

    pub fn list_cloned(&mut self, handle: Handle, original: Handle) -> Option<()> {
        let list = *self.lists.get(&original)?;
        let target = Target::Script(self.copy_script(self.script_of(original)?));
        self.lists.insert(handle, List { target, ..list });
        Some(())
    }

    pub fn script_of(&self, list: Handle) -> Option<ScriptId> {
        let Target::Script(script) = self.lists.get(&list)?.target else { return None };
        Some(script)
    }

    /// The lane of a queue or an immediate list.
    pub fn lane_of(&self, feeder: Handle) -> Option<LaneKey> {
        match self.lists.get(&feeder) {
            Some(&List { target: Target::Lane(lane), .. }) => Some(lane),
            _ => self.queues.get(&feeder).copied(),
        }
    }

    pub fn list_reset(&mut self, handle: Handle) -> Option<()> {
        self.drop_script(self.script_of(handle)?);
        let target = Target::Script(self.new_script(Script::default()));
        let list = self.lists.get_mut(&handle)?;
        (list.target, list.next_id) = (target, None);
        Some(())
    }

    /// Call it before a queue or a list is destroyed, since another thread may be given its handle at once.
    pub fn take_out(&mut self, handle: Handle) -> Removed {
        self.activity.submitting += 1;
        Removed {
            handle,
            lane: self.lane_of(handle),
            queue: self.queues.remove(&handle),
            list: self.lists.remove(&handle),
        }
    }

    /// The driver has answered the call that destroys it.
    pub fn settle_removed(&mut self, removed: Removed, destroyed: bool) {
        self.activity.submitting -= 1;
        if !destroyed {
            self.queues.extend(removed.queue.map(|lane| (removed.handle, lane)));
            self.lists.extend(removed.list.map(|list| (removed.handle, list)));
        } else if let Some(List { target: Target::Script(script), .. }) = removed.list {
            self.drop_script(script);
        } else if let Some(key) = removed.lane {
            let lane = &mut self.lanes[key];
            // The specification has the program wait for its work first.
            let (end, is_busy) = (lane.end(), lane.is_busy);
            lane.feeder = Feeder::Gone;
            self.show(key, end);
            if is_busy {
                self.sweep();
            } else {
                self.lanes.remove(key);
            }
        }
    }

    fn engine(&mut self, job: &Job, ordinal: u32) -> Engine {
        let device = job.call.word("hDevice");
        self.meet_device(device);
        Engine { context: job.call.subject(), device, ordinal }
    }

    fn add_list(&mut self, handle: Handle, engine: Engine, in_order: bool, visitable: bool, target: Target) {
        let events = self.event_shelf(engine);
        self.lists.insert(handle, List { engine, in_order, visitable, events, target, next_id: None });
    }
}

/// A queue or a list whose destruction is in the driver.
pub(super) struct Removed {
    handle: Handle,
    list: Option<List>,
    queue: Option<LaneKey>,
    lane: Option<LaneKey>,
}
