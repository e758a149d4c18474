//! Where each thread was when a process that did not exit was last seen, and what it waited for.

use std::collections::BTreeMap;

use ddi_tables::Role;
use serde_json::json;
use zetrace_present::units;
use zetrace_recording::Untimed;
use zetrace_timeline::device::Command;
use zetrace_timeline::{CallView, ObjectName};

use super::errors::NOT_READY;
use super::finding::{Cases, Evidence, Finding, Witness};
use super::pending::{Link, Pending};

/// Any call that was seen to be open for so long hangs. One that was not may have crashed.
const HANG_NS: u64 = 1_000_000_000;
/// A thread that has done nothing but poll so many times is waiting.
const POLLS_OF_A_WAIT: u64 = 3;
const COMMANDS_LISTED: usize = 20;

struct Open {
    call: Evidence,
    awaited: Vec<ObjectName>,
    /// How many polls it stands for; 0 for a call that did not return.
    polls: u64,
}

impl Open {
    fn new(call: &CallView, witness: Witness) -> Self {
        let events = call.function.params.fields.iter().filter(|param| param.role == Role::Awaits);
        let events =
            events.filter_map(|param| call.param(param.name)).flat_map(|events| call.objects_in(events));
        Self { call: witness.of(call), awaited: events.chain(call.subject()).collect(), polls: 0 }
    }
}

#[derive(Default)]
pub(super) struct Hangs {
    pending: Pending,
    open: Vec<Open>,
    /// The threads whose last call found something not ready.
    polling: BTreeMap<u32, Open>,
    /// By name and queue: the first one's number, and how many there are.
    unfinished: BTreeMap<(String, Option<ObjectName>), (u64, u64)>,
}

impl Hangs {
    #[inline]
    pub fn call(&mut self, call: &CallView, witness: Witness) {
        self.pending.track(call, witness);
        if call.result() == Some(NOT_READY) && !call.succeeded() {
            self.polling.entry(call.thread.tid).or_insert_with(|| Open::new(call, witness)).polls += 1;
        } else if call.end.is_some() {
            self.polling.remove(&call.thread.tid);
        } else {
            // A process that is killed while it polls is often inside one of the polls.
            let polls =
                self.polling.remove(&call.thread.tid).filter(|run| run.call.function == call.function.name);
            self.open.push(
                polls.filter(|run| run.polls >= POLLS_OF_A_WAIT).unwrap_or_else(|| Open::new(call, witness)),
            );
        }
    }

    pub fn command(&mut self, command: &Command) {
        match command.span {
            Ok(_) => _ = self.pending.finished(command),
            Err(Untimed::Unfinished) => {
                let key = (command.work.name().into_owned(), command.queue);
                self.unfinished.entry(key).or_insert((command.execution.0, 0)).1 += 1;
            }
            Err(_) => {}
        }
    }

    /// A sound process is in some call most of the time. Only a snapshot tells that a call had just begun.
    pub fn forget_brief(&mut self, snapshot_ns: u64) {
        let is_long = |open: &Open| snapshot_ns.saturating_sub(open.call.start_ns) >= HANG_NS;
        self.open.retain(is_long);
        self.polling.retain(|_, open| is_long(open));
    }

    /// `alive_ns` is when the process was last known to be alive, from the origin. Unless the recording
    /// `sees_signals`, it may lack the call that gave one, or that ended a run of polls.
    pub fn finish(self, alive_ns: u64, sees_signals: bool) -> Vec<Finding> {
        let mut unfinished = Vec::from_iter(self.unfinished);
        unfinished.sort_by_key(|(_, (first, _))| *first);
        let commands = Vec::from_iter(unfinished.iter().map(|((name, queue), (_, count))| {
            json!({"name": name, "queue": queue.map(|queue| queue.to_string()), "count": count})
        }));
        let listed = unfinished.iter().take(COMMANDS_LISTED).map(|((name, queue), (_, count))| {
            let queue = queue.map_or_default(|queue| format!(" on {queue}"));
            let times = if *count > 1 { format!(", {} times", units::count(*count)) } else { String::new() };
            format!("not seen to finish: {name}{queue}{times}")
        });
        let listed: Vec<String> = listed.collect();

        let polling = self.polling.into_values().filter(|run| sees_signals && run.polls >= POLLS_OF_A_WAIT);
        let finding = |Open { call, awaited, polls }| {
            let (function, open_ns) = (call.function, alive_ns.saturating_sub(call.start_ns));
            let waits = polls > 0 || function.ends_with("Synchronize");
            let hangs = waits || open_ns >= HANG_NS;
            let queues = ["Append", "Execute", "Free"].iter().any(|word| function.contains(word));
            let chain = if sees_signals && (waits || queues && hangs) {
                self.pending.chain(function, &awaited)
            } else {
                Vec::new()
            };
            let subject = awaited.last().map_or_default(|object| format!(" on {object}"));
            let message = match polls {
                0 => format!("{function}{subject} had not returned when the recording ended"),
                _ => format!("{function}{subject} was still being polled when the recording ended"),
            };
            let mut notes = Vec::from_iter(
                (open_ns > 0).then(|| format!("it had lasted at least {}", units::duration(open_ns as f64))),
            );
            notes.extend(chain.iter().map(sentence).chain(listed.iter().cloned()));
            let details =
                json!({"function": function, "open_ns": open_ns, "commands": commands, "chain": chain});
            let calls =
                Cases::one(std::iter::once(call).chain(chain.into_iter().filter_map(|link| link.call)));
            let kind = if hangs { "hang" } else { "unfinished_call" };
            Finding { notes, ..Finding::error(kind, message, calls, details) }
        };
        self.open.into_iter().chain(polling).map(finding).collect()
    }
}

fn sentence(Link { waiter, event, signaller, closes_cycle, .. }: &Link) -> String {
    match signaller {
        None => format!("{waiter} waits for {event}, which no recorded call signals"),
        Some(signaller) if *closes_cycle => {
            format!("{waiter} waits for {event} from {signaller}: a deadlock")
        }
        Some(signaller) => format!("{waiter} waits for {event} from {signaller}"),
    }
}
