//! The work that each queue and immediate list has not been seen to get past, and what holds it back.
//!
//! A wait holds back all that follows it on its queue, and is for the signal that its event had, or got next, when
//! the wait was submitted.

use std::cell::Cell;
use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;

use rustc_hash::FxHashMap;
use serde::Serialize;
use zetrace_recording::{ExecutionId, Nanos};
use zetrace_timeline::device::{Command, Order};
use zetrace_timeline::{CallView, Change, ObjectName};

use super::finding::{Evidence, Witness};

/// Orders kept for each queue. More are pending only where nothing tells that they finish.
const MOST_PENDING: usize = 1 << 16;
const LONGEST_CHAIN: usize = 64;

/// Where a signal comes from.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Origin {
    #[default]
    Nowhere,
    Given,
    /// A queue, and the number of its entry.
    Queued(ObjectName, u64),
}

struct Entry {
    number: u64,
    order: Order,
    /// What a wait waits for.
    awaits: Option<Rc<Cell<Origin>>>,
    submitted: Nanos,
    call: Rc<Evidence>,
}

/// One wait of a chain.
#[derive(Clone, Debug, Serialize)]
pub(super) struct Link {
    pub waiter: String,
    pub event: String,
    /// `None` if nothing was submitted to signal it.
    pub signaller: Option<String>,
    /// Whether that is held back by an earlier link.
    pub closes_cycle: bool,
    #[serde(skip)]
    pub call: Option<Evidence>,
}

/// Whether a chain ends in something that no amount of waiting resolves.
fn is_stuck(chain: &[Link]) -> bool {
    chain.last().is_some_and(|link| link.signaller.is_none() || link.closes_cycle)
}

/// The search for a chain.
#[derive(Default)]
struct Search {
    /// The waits that are being followed.
    path: Vec<(ObjectName, u64)>,
    /// The entry of each queue before which no wait is stuck.
    cleared: FxHashMap<ObjectName, u64>,
}

#[derive(Default)]
pub(super) struct Pending {
    queues: BTreeMap<ObjectName, VecDeque<Entry>>,
    signals: FxHashMap<ObjectName, Rc<Cell<Origin>>>,
    entries: u64,
}

impl Pending {
    #[inline]
    pub fn track(&mut self, call: &CallView, witness: Witness) -> Option<()> {
        if !call.orders.is_empty() {
            // Finding it reads all the call's facts, and a replay has as many of those as orders.
            let (queue, evidence) = (call.subject()?, Rc::new(witness.brief(call)));
            call.orders.iter().for_each(|order| self.add(queue, order, call, &evidence));
        }
        for (object, _) in call.objects.changed().iter().filter(|(_, change)| *change == Change::Destroyed) {
            self.queues.remove(object);
            self.signals.remove(object);
        }
        match call.function.name {
            _ if !call.succeeded() => {}
            "zeEventHostReset" | "zeFenceReset" => self.reset(call.subject()?),
            "zeEventHostSignal" => self.signals.entry(call.subject()?).or_default().set(Origin::Given),
            "zeEventHostSynchronize"
            | "zeEventQueryStatus"
            | "zeFenceHostSynchronize"
            | "zeFenceQueryStatus" => {
                if let Origin::Queued(queue, number) =
                    self.signals.get(&call.subject()?)?.replace(Origin::Given)
                {
                    drop_while(self.queues.get_mut(&queue)?, |entry| entry.number <= number);
                }
            }
            "zeCommandListHostSynchronize" | "zeCommandQueueSynchronize" => {
                drop_while(self.queues.get_mut(&call.subject()?)?, |entry| entry.submitted <= call.start);
            }
            _ => {}
        }
        Some(())
    }

    /// A command has its time, so its queue has got past it.
    pub fn finished(&mut self, command: &Command) -> Option<()> {
        let entries = self.queues.get_mut(&command.queue?)?;
        let run = |entry: &Entry| -> Option<(ExecutionId, u64)> {
            let Order::Run(execution, _) = entry.order else { return None };
            Some((execution, entry.number))
        };
        let (execution, number) = entries.iter().filter_map(run).find(|run| run.0 >= command.execution)?;
        drop_while(entries, |entry| execution == command.execution && entry.number <= number);
        Some(())
    }

    fn add(&mut self, queue: ObjectName, order: &Order, call: &CallView, evidence: &Rc<Evidence>) {
        self.entries += 1;
        let (number, mut awaits) = (self.entries, None);
        match *order {
            Order::Wait(event) => awaits = Some(self.signals.entry(event).or_default().clone()),
            Order::Signal(event) => {
                self.reset(event);
                self.signals.entry(event).or_default().set(Origin::Queued(queue, number));
            }
            Order::Reset(event) => return self.reset(event),
            Order::Run(..) => {}
        }
        let entries = self.queues.entry(queue).or_default();
        if entries.len() == MOST_PENDING {
            entries.pop_front();
        }
        let submitted = call.end.unwrap_or(call.start);
        entries.push_back(Entry { number, order: order.clone(), awaits, submitted, call: evidence.clone() });
    }

    /// Those that wait for a signal from nowhere are waiting for the next one.
    fn reset(&mut self, event: ObjectName) {
        if self.signals.get(&event).is_some_and(|origin| origin.get() != Origin::Nowhere) {
            self.signals.remove(&event);
        }
    }

    /// What a call of the host waits for, from these objects on. One that is no event, fence, queue or list
    /// stands for every queue.
    pub fn chain(&self, function: &str, objects: &[ObjectName]) -> Vec<Link> {
        let mut chains = Vec::new();
        for &object in objects {
            let search = &mut Search::default();
            match object.stem {
                "event" | "fence" => {
                    let origin = self.signals.get(&object).map_or_default(|origin| origin.get());
                    chains.push(self.follow(function.into(), object, origin, None, search));
                }
                "queue" | "list" => chains.push(self.held_back(object, u64::MAX, search)),
                _ => chains.extend(self.queues.keys().map(|&queue| self.held_back(queue, u64::MAX, search))),
            }
        }
        chains.into_iter().min_by_key(|chain| (!is_stuck(chain), chain.is_empty())).unwrap_or_default()
    }

    /// The chain from a wait before the entry `until`: the first that is stuck, or else the first that is open.
    fn held_back(&self, queue: ObjectName, until: u64, search: &mut Search) -> Vec<Link> {
        let Some(entries) = self.queues.get(&queue).filter(|_| search.path.len() < LONGEST_CHAIN) else {
            return Vec::new();
        };
        let cleared = search.cleared.get(&queue).copied().unwrap_or(0);
        let mut open = Vec::new();
        for index in entries.partition_point(|entry| entry.number < cleared)..entries.len() {
            let entry = &entries[index];
            if entry.number >= until {
                break;
            }
            let (&Order::Wait(event), Some(origin)) = (&entry.order, &entry.awaits) else { continue };
            let waiter = name(entries.range(index..), entry, queue);
            search.path.push((queue, entry.number));
            let chain = self.follow(waiter, event, origin.get(), Some(&entry.call), search);
            search.path.pop();
            if is_stuck(&chain) {
                return chain;
            }
            search.cleared.insert(queue, entry.number + 1);
            if open.is_empty() {
                open = chain;
            }
        }
        open
    }

    /// The chain from one wait. It is empty if the signal has come, or has nothing before it.
    fn follow(
        &self,
        waiter: String,
        event: ObjectName,
        origin: Origin,
        call: Option<&Evidence>,
        search: &mut Search,
    ) -> Vec<Link> {
        let mut link = Link {
            waiter,
            event: event.to_string(),
            signaller: None,
            closes_cycle: false,
            call: call.cloned(),
        };
        let (queue, number) = match origin {
            Origin::Given => return Vec::new(),
            Origin::Nowhere => return vec![link],
            Origin::Queued(queue, number) => (queue, number),
        };
        let Some(entries) = self.queues.get(&queue) else { return Vec::new() };
        let Ok(index) = entries.binary_search_by_key(&number, |entry| entry.number) else {
            return Vec::new();
        };
        link.signaller = Some(name(entries.range(..index).rev(), &entries[index], queue));
        link.closes_cycle = search.path.iter().any(|&(on, wait)| on == queue && wait < number);
        let rest = if link.closes_cycle { Vec::new() } else { self.held_back(queue, number, search) };
        let is_running = entries.range(..index).rev().any(|entry| matches!(entry.order, Order::Run(..)));
        match link.closes_cycle || is_running || !rest.is_empty() {
            true => std::iter::once(link).chain(rest).collect(),
            false => Vec::new(),
        }
    }
}

/// Names a wait or a signal by the nearest command that the same call submitted, or else by that call.
fn name<'a>(nearby: impl Iterator<Item = &'a Entry>, entry: &Entry, queue: ObjectName) -> String {
    let command =
        nearby.take_while(|other| other.call.seq == entry.call.seq).find_map(|other| match &other.order {
            Order::Run(_, work) => Some(work.name()),
            _ => None,
        });
    format!("{} on {queue}", command.unwrap_or(entry.call.function.into()))
}

fn drop_while(entries: &mut VecDeque<Entry>, is_past: impl Fn(&Entry) -> bool) {
    while entries.pop_front_if(|entry| is_past(entry)).is_some() {}
}
