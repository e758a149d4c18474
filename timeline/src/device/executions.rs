//! Joins each submitted command with its result.

use ddi_tables::{Function, Role};
use rustc_hash::FxHashMap;
use zetrace_recording::read::Recording;
use zetrace_recording::{DeviceInfo, ExecutionId, Fact, Nanos, Note, Untimed};

use super::clock::DeviceClock;
use super::counters::Counters;
use super::flows::{Flow, FlowKind, Flows};
use super::lanes::Lanes;
use super::scripts::{Item, Scripts};
use super::work::Images;
use super::{Command, Device, DeviceTotals, Engine, Order, Row, Span, Work};
use crate::call::RawCall;
use crate::kernels::{Detail, Kernels};
use crate::{CallView, Event, ObjectName, Objects, Wants};

const COMPUTE_FLAG: u32 = 1 << 0;
const COPY_FLAG: u32 = 1 << 1;

/// What a successful call means here, apart from its facts.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Effect {
    None,
    CreatesFeeder,
    CreatesImage,
    /// It gives a list or a queue something to do.
    Appends,
    Mutates,
    Waits,
    Resets,
    Destroys,
}

fn effect_of(function: &Function) -> Effect {
    match function.name {
        "zeCommandQueueCreate" | "zeCommandListCreateImmediate" => Effect::CreatesFeeder,
        "zeImageCreate" | "zeImageViewCreateExt" | "zeImageViewCreateExp" => Effect::CreatesImage,
        "zeEventQueryStatus" | "zeFenceQueryStatus" => Effect::Waits,
        "zeEventHostReset" | "zeFenceReset" => Effect::Resets,
        "zeCommandQueueExecuteCommandLists" => Effect::Appends,
        name if name.contains("Append") => Effect::Appends,
        name if name.contains("UpdateMutableCommand") || name.contains("GetNextCommandId") => Effect::Mutates,
        name if name.ends_with("Synchronize") => Effect::Waits,
        _ if function.params.fields.first().is_some_and(|first| first.role == Role::Releases) => {
            Effect::Destroys
        }
        _ => Effect::None,
    }
}

/// A result as the layer recorded it, with when it did.
type Reading = (Result<(u64, u64), Untimed>, Nanos);

pub(crate) struct Executions<'r> {
    recording: &'r Recording,
    effects: Vec<Effect>,
    clocks: FxHashMap<ObjectName, Option<DeviceClock>>,
    engines: FxHashMap<ObjectName, Engine>,
    images: Images,
    scripts: Scripts,
    running: FxHashMap<ExecutionId, Command>,
    /// Results that came before their submission's call returned.
    early: FxHashMap<ExecutionId, Reading>,
    flows: Flows,
    lanes: Lanes,
    counters: Counters,
    totals: DeviceTotals,
    wants: Wants,
    /// What the last call gave its queue to do.
    pub orders: Vec<Order>,
    /// What has happened since the caller last emptied this.
    pub events: Vec<Event<'r>>,
}

impl<'r> Executions<'r> {
    pub fn new(recording: &'r Recording, wants: Wants) -> Self {
        Self {
            recording,
            effects: recording.schema().functions.iter().map(effect_of).collect(),
            clocks: FxHashMap::default(),
            engines: FxHashMap::default(),
            images: Images::default(),
            scripts: Scripts::default(),
            running: FxHashMap::default(),
            early: FxHashMap::default(),
            flows: Flows::default(),
            lanes: Lanes::default(),
            counters: Counters::default(),
            totals: DeviceTotals::default(),
            wants,
            orders: Vec::new(),
            events: Vec::new(),
        }
    }

    /// Whether a call that has no facts needs [`Self::track`].
    #[inline(always)]
    pub fn heeds(&self, call: RawCall, objects: &Objects) -> bool {
        match self.effects[call.call.function.index()] {
            Effect::None => !objects.changed_allocations().is_empty(),
            Effect::Waits | Effect::Resets => self.wants.flows && !self.flows.is_empty() && call.succeeded(),
            _ => true,
        }
    }

    /// Follows a call, if there is one, and the facts that were learned by the time `now`.
    #[inline]
    pub fn track(&mut self, call: Option<&CallView>, facts: &[Fact], now: Nanos, kernels: &Kernels) {
        self.orders.clear();
        if let Some(call) = call {
            self.track_call(call, facts, now, kernels);
        }
        for fact in facts {
            match *fact {
                Fact::Timed { execution, start, ticks } => self.read(execution, (Ok((start, ticks)), now)),
                Fact::Untimed(execution, reason) => self.read(execution, (Err(reason), now)),
                Fact::Copied { from, to } => {
                    self.scripts.copy(from, to, call.and_then(|call| call.created("phClonedCommandList")));
                }
                Fact::Dropped(script) => self.scripts.drop_script(script),
                _ => {}
            }
        }
        self.counters.settle(now, &mut self.events);
    }

    /// What the last call changed in mutable commands.
    #[inline]
    pub fn take_updates(&mut self) -> Option<Detail> {
        let updates = &mut self.scripts.updates;
        (!updates.is_empty()).then(|| Detail::Updates(std::mem::take(updates)))
    }

    /// Ends the commands that have no result.
    pub fn finish(&mut self) -> DeviceTotals {
        let mut unfinished: Vec<Command> = self.running.drain().map(|(_, command)| command).collect();
        unfinished.sort_by_key(|command| command.execution);
        unfinished.into_iter().for_each(|command| self.give_out(command));
        std::mem::take(&mut self.totals)
    }

    /// After [`Self::finish`], adds some of the last changes of the counters to `events`.
    pub fn settle_some(&mut self) {
        self.counters.settle(Nanos(u64::MAX), &mut self.events);
    }

    #[inline]
    fn track_call(&mut self, call: &CallView, facts: &[Fact], now: Nanos, kernels: &Kernels) {
        for (allocation, freed) in call.objects.changed_allocations() {
            allocation.device.inspect(|&device| self.meet(device, call));
            self.counters.memory(allocation, *freed, now, &mut self.events);
        }
        let effect = self.effects[call.raw.call.function.index()];
        // A command has run even if the signal that the layer added for the program's event was refused.
        if effect == Effect::None || !call.raw.succeeded() && (effect != Effect::Appends || facts.is_empty())
        {
            return;
        }
        let span = Span { row: Row::Thread(call.thread.tid), start: call.start, end: now };
        match (effect, call.subject()) {
            (Effect::CreatesFeeder, _) => _ = self.feeder_created(call),
            (Effect::CreatesImage, _) => _ = self.images.created(call),
            (Effect::Appends, Some(list)) => self.appended(call, list, span, facts, kernels),
            (Effect::Mutates, _) => _ = self.scripts.mutate(call, kernels),
            (Effect::Waits, Some(object)) => self.flows.host_waited(object, span, &mut self.events),
            (Effect::Resets, Some(object)) => self.flows.forget(object, false),
            (Effect::Destroys, Some(object)) => {
                self.flows.forget(object, true);
                self.engines.remove(&object);
                self.images.forget(object);
                self.scripts.forget(object);
            }
            _ => {}
        }
    }

    fn appended(&mut self, call: &CallView, list: ObjectName, span: Span, facts: &[Fact], kernels: &Kernels) {
        let engine = self.engines.get(&list).copied();
        let is_command = facts.iter().any(|fact| matches!(fact, Fact::Submitted(_) | Fact::Recorded(_)));
        let mut item = Item::of(call, is_command.then(|| Work::of(call, kernels, &self.images)));
        if self.wants.flows || self.wants.orders {
            item.read_events(call);
        }
        let mut next = ExecutionId::default();
        for fact in facts {
            match *fact {
                Fact::Recorded(script) | Fact::Sequenced(script) => {
                    return self.scripts.record(script, item, engine);
                }
                Fact::Submitted(execution) => next = execution,
                _ => {}
            }
        }
        self.wait_for(&item);
        for fact in facts {
            if let &Fact::Replayed { script, mut first } = fact {
                let scripts = std::mem::take(&mut self.scripts);
                for item in scripts.items(script) {
                    self.wait_for(item);
                    self.run(item, &mut first, list, span);
                }
                self.scripts = scripts;
            }
        }
        self.run(&item, &mut next, list, span);
        // Without device timing, nothing else tells an append to a regular list from a submission.
        if engine.is_none() {
            self.orders.clear();
        }
    }

    fn wait_for(&mut self, item: &Item) {
        if self.wants.orders {
            self.orders.extend(item.waits.iter().copied().map(Order::Wait));
        }
        if let Some(list) = item.list.filter(|_| self.wants.flows) {
            item.waits.iter().for_each(|&event| self.flows.wait(list, event));
        }
    }

    /// Submits an item's command as the execution `next`, and then has it signal or reset its event.
    fn run(&mut self, item: &Item, next: &mut ExecutionId, queue: ObjectName, submitted: Span) {
        let list = item.list.unwrap_or(queue);
        if let Some(work) = &item.work {
            let execution = std::mem::replace(next, ExecutionId(next.0.wrapping_add(1)));
            let engine = item.fork.or_else(|| self.engines.get(&queue).copied());
            if self.wants.flows {
                self.flows.follow(list, execution);
                if list != queue {
                    self.flows.follow(queue, execution);
                }
                engine.inspect(|engine| self.counters.in_flight(engine.device, submitted.start, false));
            }
            if self.wants.orders {
                self.orders.push(Order::Run(execution, work.clone()));
            }
            let (work, span) = (work.clone(), Err(Untimed::Unfinished));
            self.running
                .insert(execution, Command { execution, work, queue: Some(queue), engine, submitted, span });
            self.early.remove(&execution).inspect(|&reading| self.read(execution, reading));
        }
        if self.wants.orders {
            self.orders
                .extend(item.signals.map(Order::Signal).into_iter().chain(item.resets.map(Order::Reset)));
        }
        if self.wants.flows {
            item.signals.inspect(|&event| self.flows.signal(list, event, &mut self.events));
            item.resets.inspect(|&event| self.flows.forget(event, false));
        }
    }

    fn read(&mut self, execution: ExecutionId, (result, seen): Reading) {
        let Some(mut command) = self.running.remove(&execution) else {
            self.early.insert(execution, (result, seen));
            return;
        };
        command.span = result.and_then(|(start, ticks)| {
            let engine = command.engine.ok_or(Untimed::UnknownList)?;
            let clock = self.clocks.get(&engine.device).and_then(Option::as_ref).ok_or(Untimed::NoClock)?;
            let (start, end) = clock.place(start, ticks, command.submitted.start, seen)?;
            Ok(self.lanes.place(engine, start, end, clock.tick_ns()))
        });
        let ended = command.span.map_or(seen.max(command.submitted.start), |span| span.end);
        if let Some(engine) = command.engine.filter(|_| self.wants.flows) {
            self.counters.in_flight(engine.device, ended, true);
        }
        self.give_out(command);
    }

    fn give_out(&mut self, command: Command) {
        let Command { execution, queue, submitted, span, .. } = command;
        let lists = [queue, command.work.list.filter(|&list| Some(list) != queue)];
        self.events.push(Event::Command(command));
        match span {
            Ok(_) => self.totals.timed += 1,
            Err(reason) => *self.totals.untimed.entry(reason).or_default() += 1,
        }
        if self.wants.flows {
            self.events
                .extend(span.map(|to| Event::Flow(Flow { kind: FlowKind::Submit, from: submitted, to })));
            self.flows.ended(execution, lists, span.ok(), &mut self.events);
        }
    }

    fn feeder_created(&mut self, call: &CallView) -> Option<()> {
        let (device, desc) = (call.object("hDevice")?, call.param("desc").or_else(|| call.param("altdesc"))?);
        let (ordinal, index) = (desc.field("ordinal")?.word()? as u32, desc.field("index")?.word()? as u32);
        self.meet(device, call);
        let kind = engine_kind(self.recording, call, ordinal).unwrap_or("engine");
        let feeder = call.created("phCommandQueue").or_else(|| call.created("phCommandList"))?;
        self.engines.insert(feeder, Engine { device, ordinal, index, kind });
        Some(())
    }

    /// Announces the device in a call's `hDevice`, unless that is done.
    fn meet(&mut self, object: ObjectName, call: &CallView) {
        if self.clocks.contains_key(&object) {
            return;
        }
        let info = device_info(self.recording, call);
        let clock = info.and_then(|info| {
            let samples = self.recording.notes().iter().filter_map(|note| match note {
                Note::DeviceClock(sample) if sample.device == info.handle => Some(*sample),
                _ => None,
            });
            DeviceClock::new(info, &samples.collect::<Vec<_>>())
        });
        let device =
            Device { object, info: info.cloned(), clock_error_ns: clock.as_ref().map(DeviceClock::error_ns) };
        self.clocks.insert(object, clock);
        self.totals.devices.push(device.clone());
        self.events.push(Event::Device(device));
    }
}

/// What the device in a call's `hDevice` said about itself.
fn device_info<'r>(recording: &'r Recording, call: &CallView) -> Option<&'r DeviceInfo> {
    let handle = call.raw.word("hDevice")?;
    recording.notes().iter().find_map(|note| match note {
        Note::Device(info) if info.handle == handle => Some(info),
        _ => None,
    })
}

/// What the engines of a queue group of that device are for.
pub(crate) fn engine_kind(recording: &Recording, call: &CallView, ordinal: u32) -> Option<&'static str> {
    match device_info(recording, call)?.groups.get(ordinal as usize)? {
        flags if flags & COMPUTE_FLAG != 0 => Some("compute"),
        flags if flags & COPY_FLAG != 0 => Some("copy"),
        _ => None,
    }
}
