//! The contents of regular lists and graphs, with the changes that the program makes to mutable commands.

use std::collections::VecDeque;
use std::rc::Rc;

use ddi_tables::Role;
use rustc_hash::FxHashMap;
use zetrace_recording::ScriptId;

use super::{Action, Engine, Work};
use crate::kernels::{Kernels, Launch, Update};
use crate::{CallView, ObjectName, Value};

/// A list can be dropped before the call that ran it has returned on another thread, so the last few are kept.
const DROPPED_KEPT: usize = 64;

/// One append.
#[derive(Clone)]
pub(super) struct Item {
    pub list: Option<ObjectName>,
    /// Where it runs, if it is on a fork of a graph.
    pub fork: Option<Engine>,
    pub waits: Vec<ObjectName>,
    /// `None` if it only waits, signals or resets.
    pub work: Option<Rc<Work>>,
    pub signals: Option<ObjectName>,
    pub resets: Option<ObjectName>,
}

impl Item {
    /// One with no events.
    pub fn of(call: &CallView, work: Option<Work>) -> Self {
        let (list, work) = (call.subject(), work.map(Rc::new));
        Self { list, fork: None, waits: Vec::new(), work, signals: None, resets: None }
    }

    pub fn read_events(&mut self, call: &CallView) {
        let with_role = |role| {
            let param = call.function.params.fields.iter().find(|param| param.role == role)?;
            Some(call.raw.params().member(param))
        };
        (self.signals, self.resets) = match with_role(Role::Signals) {
            Some(event) => (call.objects_in(event).next(), None),
            None if call.function.name.ends_with("EventReset") => (None, call.object("hEvent")),
            None => (call.object("hEvent").or_else(|| call.object("hFence")), None),
        };
        if let Some(events) = with_role(Role::Awaits).filter(|events| events.word() != Some(0)) {
            self.waits = call.objects_in(events).collect();
        }
    }
}

#[derive(Clone, Default)]
struct Script {
    items: Vec<Item>,
    /// The item of each mutable command, by its id.
    mutable: FxHashMap<u64, usize>,
}

#[derive(Default)]
pub(super) struct Scripts {
    scripts: FxHashMap<ScriptId, Script>,
    dropped: VecDeque<ScriptId>,
    /// The id that each list's next command will have.
    next_ids: FxHashMap<ObjectName, u64>,
    /// The script of each list that has mutable commands.
    mutable: FxHashMap<ObjectName, ScriptId>,
    /// What the last call changed.
    pub updates: Vec<Update>,
}

impl Scripts {
    pub fn items(&self, id: ScriptId) -> &[Item] {
        self.scripts.get(&id).map_or(&[], |script| &script.items)
    }

    /// `engine` is that of the list, if it is an immediate one.
    pub fn record(&mut self, id: ScriptId, mut item: Item, engine: Option<Engine>) {
        let script = self.scripts.entry(id).or_default();
        item.fork = engine.filter(|_| script.items.first().is_some_and(|first| first.list != item.list));
        if let Some((list, command)) = item.list.and_then(|list| self.next_ids.remove_entry(&list)) {
            script.mutable.insert(command, script.items.len());
            self.mutable.insert(list, id);
        }
        script.items.push(item);
    }

    /// `clone` is the list that has the copy, unless that is a graph.
    pub fn copy(&mut self, from: ScriptId, to: ScriptId, clone: Option<ObjectName>) {
        let mut script = self.scripts.get(&from).cloned().unwrap_or_default();
        if let Some(list) = clone {
            for item in &mut script.items {
                item.list = clone;
                item.work.iter_mut().for_each(|work| Rc::make_mut(work).list = clone);
            }
            self.mutable.insert(list, to);
        }
        self.scripts.insert(to, script);
    }

    pub fn drop_script(&mut self, id: ScriptId) {
        self.dropped.push_back(id);
        if self.dropped.len() > DROPPED_KEPT {
            self.dropped.pop_front().and_then(|oldest| self.scripts.remove(&oldest));
        }
    }

    pub fn forget(&mut self, list: ObjectName) {
        self.next_ids.remove(&list);
        self.mutable.remove(&list);
    }

    /// Follows a successful call that takes a command's id or changes a command.
    pub fn mutate(&mut self, call: &CallView, kernels: &Kernels) -> Option<()> {
        let list = call.subject()?;
        match call.function.name {
            "zeCommandListUpdateMutableCommandsExp" => {
                for change in call.param("desc")?.field("pNext")?.chain() {
                    self.change_launch(list, change, call);
                }
            }
            "zeCommandListUpdateMutableCommandKernelsExp" => {
                let ids = call.param("pCommandId")?.elements().filter_map(Value::word);
                for (id, kernel) in ids.zip(call.objects_in(call.param("phKernels")?)) {
                    let kernel = kernels.launch(kernel, None, call).kernel;
                    let update = self.launch(list, id).map(|launch| launch.change_kernel(id, kernel));
                    self.updates.extend(update);
                }
            }
            "zeCommandListUpdateMutableCommandSignalEventExp" => {
                self.item(list, call.raw.word("commandId")?)?.signals = call.object("hSignalEvent");
            }
            "zeCommandListUpdateMutableCommandWaitEventsExp" => {
                self.item(list, call.raw.word("commandId")?)?.waits =
                    call.objects_in(call.param("phWaitEvents")?).collect();
            }
            _ => _ = self.next_ids.insert(list, call.raw.output("pCommandId")?),
        }
        Some(())
    }

    fn change_launch(&mut self, list: ObjectName, change: Value, call: &CallView) -> Option<()> {
        let command = change.field("commandId")?.word()?;
        let update = self.launch(list, command)?.change(command, change, call)?;
        self.updates.push(update);
        Some(())
    }

    fn item(&mut self, list: ObjectName, command: u64) -> Option<&mut Item> {
        let script = self.scripts.get_mut(self.mutable.get(&list)?)?;
        script.items.get_mut(*script.mutable.get(&command)?)
    }

    /// Executions in flight keep the launch as it was.
    fn launch(&mut self, list: ObjectName, command: u64) -> Option<&mut Launch> {
        let Action::Launch(launch) = &mut Rc::make_mut(self.item(list, command)?.work.as_mut()?).action
        else {
            return None;
        };
        Some(launch)
    }
}
