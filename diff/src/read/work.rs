//! Reads the work of a run: its objects, the commands of each list with what they wait for, and its errors.

use ddi_tables::{Access, Field, Role};
use rustc_hash::FxHashMap;
use zetrace_timeline::device::{Images, Work};
use zetrace_timeline::kernels::Detail;
use zetrace_timeline::show::{Group, Scalar, Visitor};
use zetrace_timeline::{CallView, ObjectName};

use super::effect::Effect;
use super::events::Events;
use super::fields::{Builder, allocation_name};
use super::lists::Lists;
use crate::run::EntryId;
use crate::symbols::{FREED, FREED_TEXT, Kind, LabelId};

/// Results that answer a question.
const ANSWERS: [&str; 3] = ["ZE_RESULT_NOT_READY", "ZE_RESULT_QUERY_TRUE", "ZE_RESULT_QUERY_FALSE"];
/// Parameters that say nothing, or that other fields stand for.
const UNTELLING: [&str; 10] = [
    "hContext",
    "hEvent",
    "hFence",
    "numWaitEvents",
    "numEvents",
    "hKernel",
    "phKernels",
    "pArguments",
    "handle",
    "pIpcHandles",
];
/// Parameters that a launch's descriptor stands for, when it has its group count.
const SHAPES: [&str; 5] =
    ["pLaunchFuncArgs", "pGroupCounts", "pLaunchArgumentsBuffer", "groupCounts", "groupSizes"];
const RENAMED: [(&str, &str); 4] =
    [("dstptr", "destination"), ("ptr", "destination"), ("srcptr", "source"), ("size", "bytes")];

/// What the parameters of a function that gives commands are for.
struct Plan {
    shown: Vec<&'static Field>,
    waits: Option<&'static str>,
    signal: Option<&'static str>,
    /// By the kernel's number.
    launch_labels: FxHashMap<u64, LabelId>,
}

impl Plan {
    fn of(call: &CallView) -> Self {
        let params = call.function.params.fields;
        let with_role = |role| params.iter().find(|param| param.role == role).map(|param| param.name);
        let is_launch = call.function.name.contains("AppendLaunch");
        let is_shown = |param: &&Field| {
            let is_shape = SHAPES.contains(&param.name) && !call.function.name.contains("Indirect");
            !matches!(param.role, Role::Signals | Role::Awaits)
                && !is_shape
                && (!UNTELLING.contains(&param.name) || param.name == "phKernels" && !is_launch)
        };
        let by_name =
            || params.iter().map(|param| param.name).find(|name| matches!(*name, "hEvent" | "hFence"));
        Self {
            shown: params.iter().skip(1).filter(is_shown).collect(),
            waits: with_role(Role::Awaits),
            signal: with_role(Role::Signals).or_else(by_name),
            launch_labels: FxHashMap::default(),
        }
    }
}

pub struct WorkReader {
    plans: Vec<Option<Plan>>,
    lists: Lists,
    events: Events,
    first_thread: Option<u32>,
    /// Whether only the first thread has made objects so far.
    is_alone: bool,
}

impl WorkReader {
    pub fn new(functions: usize, first_thread: Option<u32>) -> Self {
        let plans = (0..functions).map(|_| None).collect();
        Self { plans, lists: Lists::default(), events: Events::default(), first_thread, is_alone: true }
    }

    pub fn finish(self, builder: &mut Builder) {
        self.lists.finish(builder);
    }

    #[inline]
    pub fn track(&mut self, call: &CallView, effect: Effect, images: &Images, builder: &mut Builder) {
        for (allocation, _) in call.objects.changed_allocations().iter().filter(|(_, freed)| *freed) {
            if let Some(id) = builder.known.remove(&allocation_name(allocation)) {
                let field = (FREED, builder.word("true"));
                builder.run.set(id, field);
            }
        }
        match (effect, call.succeeded()) {
            (Effect::Commands, _) => self.command(call, images, builder),
            (Effect::Allocates | Effect::Builds | Effect::Creates(_), _) => {
                self.object(call, effect, builder)
            }
            (Effect::Waits | Effect::Polls, _) if !is_error(call) => _ = self.observe(call, effect, builder),
            (_, false) if is_error(call) => self.object(call, effect, builder),
            (Effect::CreatesList(param), true) if let Some(list) = call.created(param) => {
                put_inputs(call, builder);
                self.create_list(call, list, call.function.name, builder);
            }
            (Effect::Signals, true) if let Some(event) = call.subject() => {
                self.events.signal(&mut builder.run, None, event)
            }
            (Effect::Resets(param), true) if let Some(event) = call.object(param) => {
                self.events.reset(event, |list| self.lists.get(list).is_some_and(|list| list.is_regular));
            }
            (Effect::Releases, true) if let Some(object) = call.subject() => self.events.forget(object),
            _ => {}
        }
    }

    /// An object, the failure to make one, or another error.
    fn object(&mut self, call: &CallView, effect: Effect, builder: &mut Builder) {
        let allocation = call.objects.changed_allocations().iter().find(|(_, freed)| !freed);
        let (kind, object) = match (effect, call.detail) {
            (_, Some(Detail::Module(module))) => {
                builder.visitor(call).put_module(module);
                (Kind::Module, module.object)
            }
            (Effect::Allocates, _) => (Kind::Allocation, allocation.map(|made| allocation_name(&made.0))),
            (Effect::Creates(param), _) => (Kind::Object, call.created(param)),
            _ => (Kind::Error, None),
        };
        if !matches!(kind, Kind::Module | Kind::Error) {
            put_inputs(call, builder);
            self.name_lists(builder, call);
        }
        if kind == Kind::Allocation {
            builder.visitor(call).put(FREED_TEXT, Scalar::Name("false"));
        }
        put_failure(call, builder);
        let label = builder.interner.label(kind, "", call.function.name);
        let id = builder.push(label);
        object.filter(|_| call.succeeded()).inspect(|&object| builder.name(id, object));
        builder.run.objects.push(id);
        self.is_alone &= Some(call.thread.tid) == self.first_thread;
        if self.is_alone {
            builder.run.ordered_objects = builder.run.objects.len();
        }
    }

    /// A list that an entry names must be in the run, even with no commands.
    fn name_lists(&mut self, builder: &Builder, call: &CallView) {
        let params = call.function.params.fields.iter().filter_map(|param| call.param(param.name));
        for object in params
            .flat_map(|value| call.objects_in(value))
            .filter(|object| builder.known.contains_key(object))
        {
            self.lists.get(object).into_iter().for_each(|list| list.is_named = true);
        }
    }

    fn create_list(&mut self, call: &CallView, list: ObjectName, function: &str, builder: &mut Builder) {
        let label = builder.interner.label(Kind::List, "", function);
        let head = builder.push(label);
        builder.name(head, list);
        let is_regular = matches!(function, "zeCommandListCreate" | "zeCommandListCreateCloneExp");
        call.subject()
            .and_then(|source| self.lists.get(source))
            .into_iter()
            .for_each(|source| source.is_named = true);
        self.lists.create(list, head, is_regular, call.thread.tid);
        let flags = call.param("altdesc").and_then(|desc| call.scalar(desc.field("flags")?));
        if let (Some(list), Some(flags)) = (self.lists.get(list), flags) {
            list.is_in_order = flags.spelling().contains("IN_ORDER");
        }
    }

    fn command(&mut self, call: &CallView, images: &Images, builder: &mut Builder) {
        let Some(list) = call.subject() else { return self.object(call, Effect::None, builder) };
        if self.lists.get(list).is_none() {
            self.create_list(call, list, "unknown", builder);
        }
        let plan = self.plans[call.function_id().index()].get_or_insert_with(|| Plan::of(call));
        let label = describe(call, plan, images, builder);
        put_failure(call, builder);
        let id = builder.push(label);
        self.lists.append(list, id, call.thread.tid);
        if call.function.name == "zeCommandListAppendBarrier" {
            self.lists.get(list).into_iter().for_each(|list| list.barriers.push(id));
        }

        for event in plan
            .waits
            .and_then(|param| call.param(param))
            .into_iter()
            .flat_map(|events| call.objects_in(events))
        {
            self.events.wait(&mut builder.run, id, event);
        }
        if let Some(event) = plan.signal.and_then(|param| call.object(param)).filter(|_| call.succeeded()) {
            self.events.signal(&mut builder.run, Some((id, list)), event);
        }
        for param in plan.shown.iter().filter(|param| param.name.contains("CommandList")) {
            for executed in call.param(param.name).into_iter().flat_map(|lists| call.objects_in(lists)) {
                self.lists
                    .get(executed)
                    .into_iter()
                    .for_each(|list| (list.execution, list.is_named) = (Some(id), true));
            }
        }
    }

    /// The host waits for or asks about an event, a fence, a list, a queue or a device.
    #[inline]
    fn observe(&mut self, call: &CallView, effect: Effect, builder: &mut Builder) -> Option<()> {
        let (subject, now) = (call.subject()?, builder.run.entries.len() as EntryId);
        let blocks =
            effect == Effect::Waits && call.param("timeout").and_then(|timeout| timeout.word()) != Some(0);
        let mut observe = |command| {
            let completion = builder.run.completion_mut(command);
            completion.polled |= !blocks;
            if call.succeeded() {
                completion.awaited |= blocks;
                completion.known_from = completion.known_from.min(now);
            }
        };
        match subject.stem {
            "event" | "fence" => {
                let (command, list) = self.events.signaller(subject)?;
                observe(self.lists.get(list)?.execution.unwrap_or(command));
            }
            "device" => self.lists.take_last_commands(call.thread.tid).into_iter().for_each(observe),
            _ => observe(*self.lists.get(subject)?.entries[1..].last()?),
        }
        Some(())
    }
}

/// Adds a command's fields and returns its label.
#[inline]
fn describe(call: &CallView, plan: &mut Plan, images: &Images, builder: &mut Builder) -> LabelId {
    let function = call.function.name;
    let mut transfer = None;
    let label = match call.detail {
        Some(Detail::Launches(launches)) if let [launch] = &launches[..] => {
            builder.visitor(call).put_launch(launch);
            let new_label =
                || builder.interner.label(Kind::Launch, &launch.kernel.description.name, function);
            *plan.launch_labels.entry(launch.kernel.object.number).or_insert_with(new_label)
        }
        Some(Detail::Launches(launches)) => {
            builder.visitor(call).list("launches", launches, |fields, launch| {
                fields.group(Group::Struct, |fields| fields.put_launch(launch));
            });
            builder.interner.label(Kind::Launch, &super::names_of(launches), function)
        }
        _ => {
            transfer = Work::of_transfer(call, images);
            match &transfer {
                Some(work) if work.category() == "copy" => builder.interner.label(
                    Kind::Copy,
                    &work.name().replace("copy ", "").replace('→', " to "),
                    function,
                ),
                _ => builder.interner.label(Kind::Command, "", function),
            }
        }
    };
    let mut fields = builder.visitor(call);
    for param in &plan.shown {
        match RENAMED.iter().find(|renamed| transfer.is_some() && renamed.0 == param.name) {
            Some((_, key)) => fields.put_param(key, param.name),
            None if param.name == "pNext"
                && call.param(param.name).and_then(|next| next.word()) == Some(0) => {}
            None => call.show_param(param, &mut fields),
        }
    }
    label
}

fn put_inputs(call: &CallView, builder: &mut Builder) {
    let is_telling = |param: &&Field| param.access == Access::In && !UNTELLING.contains(&param.name);
    let mut params: Vec<_> = call.function.params.fields.iter().filter(is_telling).collect();
    params.sort_by_key(|param| param.name != "size");
    let mut fields = builder.visitor(call);
    params.into_iter().for_each(|param| call.show_param(param, &mut fields));
}

#[inline]
fn put_failure(call: &CallView, builder: &mut Builder) {
    if !call.succeeded() {
        builder.visitor(call).put(crate::symbols::RESULT_TEXT, call.shown_result());
    }
}

#[inline]
fn is_error(call: &CallView) -> bool {
    // A thread can be inside a call when another ends the process.
    call.end.is_some()
        && !call.succeeded()
        && !matches!(call.shown_result(), Scalar::Name(name) if ANSWERS.contains(&name))
}
