//! A script: what a regular list or a graph does to watches each time it runs.

use zetrace_recording::{Fact, ScriptId, Untimed};

use super::lane::Signal;
use super::tracker::Tracker;
use super::watch::{Asking, Owner, WatchKey};

#[derive(Clone, Copy)]
pub(super) enum Step {
    /// A command, with the event that times it.
    Command(Result<Signal, Untimed>),
    /// A signal that is no command.
    Mark(Signal),
    /// The device resets an event.
    Reset(WatchKey),
    /// The device copies an event's timestamps to a slot.
    Save { event: WatchKey, slot: WatchKey },
}

impl Step {
    /// What is left of it when its command is not to be timed.
    pub fn hidden(self) -> Option<Self> {
        match self {
            Self::Command(signal) => signal.ok().map(Self::Mark),
            other => Some(other),
        }
    }

    /// The watches that a script keeps a use of for this step.
    pub fn watches(self) -> impl Iterator<Item = WatchKey> {
        let (first, second) = match self {
            Self::Command(signal) => (signal.ok().map(|signal| signal.watch), None),
            Self::Mark(Signal { watch, .. }) | Self::Reset(watch) => (Some(watch), None),
            Self::Save { event, slot } => (Some(event), Some(slot)),
        };
        first.into_iter().chain(second)
    }
}

#[derive(Clone, Default)]
pub(super) struct Script {
    pub steps: Vec<Step>,
    pub commands: usize,
    /// Whether it waits for events, which other lanes may signal.
    pub waits: bool,
    /// The program's events that may hold a command's timestamps at this point of the script.
    pub holding: rustc_hash::FxHashMap<WatchKey, Holding>,
    /// The step of each mutable command, by its id.
    pub mutable: rustc_hash::FxHashMap<u64, usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Holding {
    /// A command of the script has signalled it.
    Signalled,
    /// The script has waited for it, so a command elsewhere has.
    Awaited,
}

impl Tracker {
    pub fn new_script(&mut self, script: Script) -> ScriptId {
        self.last_script.0 += 1;
        self.scripts.insert(self.last_script, script);
        self.last_script
    }

    pub fn record_step(&mut self, id: ScriptId, step: Step) {
        let Some(script) = self.scripts.get_mut(&id) else { return };
        script.steps.push(step);
        if let Step::Command(signal) = step {
            script.commands += 1;
            script.holding.extend(
                signal
                    .iter()
                    .filter(|signal| signal.face != 0)
                    .map(|signal| (signal.watch, Holding::Signalled)),
            );
        }
        step.watches().for_each(|watch| _ = self.retain(watch));
    }

    /// The copy has the same events in it as the original.
    pub fn copy_script(&mut self, from: ScriptId) -> ScriptId {
        let script = self.scripts.get(&from).cloned().unwrap_or_default();
        script.steps.iter().flat_map(|step| step.watches()).for_each(|watch| _ = self.retain(watch));
        let to = self.new_script(script);
        self.facts.push(Fact::Copied { from, to });
        to
    }

    pub fn drop_script(&mut self, id: ScriptId) {
        let Some(script) = self.scripts.remove(&id) else { return };
        self.facts.push(Fact::Dropped(id));
        script.steps.iter().flat_map(|step| step.watches()).for_each(|watch| self.release_from_script(watch));
    }

    /// Lets go of a watch of a script that the device is done with.
    pub fn release_from_script(&mut self, key: WatchKey) {
        // Its other user is then the entry of its last run. With more, a copy of the script may be running.
        if self
            .watches
            .get(key)
            .is_some_and(|watch| matches!(watch.owner, Owner::Shelf(_)) && watch.users == 2)
        {
            self.evict(key, Asking::Status);
        }
        self.release(key);
    }
}
