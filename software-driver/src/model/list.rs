//! Command lists and command queues.

use std::sync::Arc;

use level_zero_sys::*;

use crate::model::command::{Batch, Command};
use crate::model::device::{Device, Engine};
use crate::model::graph::Graph;
use crate::model::kernel::Kernel;
use crate::model::objects::Handle;
use crate::model::stream::StreamId;
use crate::model::usage::Usage;
use crate::model::{Context, Driver};
use crate::refusal::{Outcome, Refusal, require};

/// A command queue, or the one inside an immediate list.
#[derive(Clone, Copy)]
pub struct Queue {
    pub stream: StreamId,
    pub engine: Engine,
    pub flags: ze_command_queue_flags_t,
    pub mode: ze_command_queue_mode_t,
    pub priority: ze_command_queue_priority_t,
}

/// A command of a mutable list that has an id: its position in [`List::mutables`], plus one.
#[derive(Clone)]
pub struct Mutable {
    /// Its position in the list.
    pub index: usize,
    pub flags: ze_mutable_command_exp_flags_t,
    /// The kernels that it may change to.
    pub kernels: Vec<Handle<Kernel>>,
    /// The command as it was appended, kept from its first change.
    pub original: Option<Arc<Command>>,
}

#[derive(Clone)]
pub struct List {
    pub context: Handle<Context>,
    pub device: Handle<Device>,
    pub engine: Engine,
    pub flags: ze_command_list_flags_t,
    /// Only an immediate list has one.
    pub queue: Option<Queue>,
    pub commands: Vec<Arc<Command>>,
    pub is_closed: bool,
    /// Only a mutable list has them.
    pub mutables: Option<Vec<Mutable>>,
    /// The graph that takes its commands for now.
    pub capture: Option<Handle<Graph>>,
    pub usage: Usage,
}

impl List {
    pub fn is_in_order(&self) -> bool {
        self.flags & ZE_COMMAND_LIST_FLAG_IN_ORDER != 0
    }

    pub fn immediate(&self) -> Outcome<Queue> {
        self.queue.ok_or_else(|| Refusal::invalid("the list is not immediate"))
    }

    pub fn batch(&self) -> Outcome<Batch> {
        if self.queue.is_some() {
            let rule = "an immediate list cannot be executed";
            return Err(Refusal::misuse(ZE_RESULT_ERROR_INVALID_COMMAND_LIST_TYPE, rule));
        }
        require(self.is_closed, "the list is not closed")?;
        Ok(Batch { commands: self.commands.clone(), usage: self.usage.clone() })
    }
}

impl Driver {
    pub fn insert_list(&mut self, list: List) -> Outcome<Handle<List>> {
        let handle = self.objects.insert_child(list.context, list)?;
        self.objects.get_mut(handle)?.usage = Usage::new("list", handle.raw());
        Ok(handle)
    }

    pub fn batches(&self, lists: &[Handle<List>]) -> Outcome<Vec<(Handle<List>, Batch)>> {
        lists.iter().map(|&list| Ok((list, self.objects.get(list)?.batch()?))).collect()
    }

    pub fn check_engine(&self, engine: &Engine, batches: &[(Handle<List>, Batch)]) -> Outcome {
        for (list, _) in batches {
            if !engine.runs_lists_of(&self.objects.get(*list)?.engine) {
                let rule = format!("{list} was made for another device or engine group");
                return Err(Refusal::misuse(ZE_RESULT_ERROR_INVALID_COMMAND_LIST_TYPE, rule));
            }
        }
        Ok(())
    }
}
