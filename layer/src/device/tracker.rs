//! All state of device timing, and the lock around it.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard};

use rustc_hash::FxHashMap;
use slotmap::SlotMap;
use zetrace_recording::write::Stream;
use zetrace_recording::{ExecutionId, Fact, ScriptId};

use super::clocks::Device;
use super::collector::Activity;
use super::events::Event;
use super::graphs::Captures;
use super::lane::{Lane, LaneKey};
use super::lists::List;
use super::pools::Pool;
use super::printf::Printer;
use super::script::Script;
use super::shelf::Shelves;
use super::snapshot::Snapshots;
use super::watch::{Watch, WatchKey};
use super::{Handle, hints};
use crate::renewable::Renewable;

#[derive(Default)]
pub(super) struct Tracker {
    pub devices: FxHashMap<Handle, Device>,
    pub queues: FxHashMap<Handle, LaneKey>,
    pub lists: FxHashMap<Handle, List>,
    /// Each fence's lane, and the position that follows the work that it signals.
    pub fences: FxHashMap<Handle, (LaneKey, u64)>,
    pub pools: FxHashMap<Handle, Pool>,
    pub events: FxHashMap<Handle, Event>,
    /// Those of them that stand for a kernel that prints.
    pub printers: FxHashMap<Handle, Printer>,
    /// How many of them have a stand-in.
    pub redirected: usize,
    /// The scripts of graphs and of executable graphs.
    pub graphs: FxHashMap<Handle, ScriptId>,
    pub captures: Captures,
    pub scripts: FxHashMap<ScriptId, Script>,
    pub watches: SlotMap<WatchKey, Watch>,
    pub shelves: Shelves,
    pub snapshots: Snapshots,
    pub lanes: SlotMap<LaneKey, Lane>,
    /// The lanes that may have entries.
    pub busy: Vec<LaneKey>,
    pub activity: Activity,
    pub next_execution: ExecutionId,
    pub last_script: ScriptId,
    /// To be recorded before the lock is released.
    pub facts: Vec<Fact>,
    /// The events whose hints are to be taken back once those facts are recorded.
    pub spent_hints: Vec<Handle>,
}

static ON: AtomicBool = AtomicBool::new(false);
static TRACKER: Renewable<Tracker> = Renewable::new();

#[inline(always)]
pub(crate) fn is_on() -> bool {
    ON.load(Ordering::Relaxed)
}

/// Starts afresh, and never calls the driver about what came before: at the start, in a forked child, and when the
/// loader is closed.
pub(crate) fn reset(on: bool) {
    ON.store(on, Ordering::Relaxed);
    TRACKER.renew();
}

#[inline]
pub(super) fn current() -> Option<&'static Mutex<Tracker>> {
    is_on().then(|| TRACKER.get())
}

/// [`current`], unless no call has needed it yet.
pub(super) fn existing() -> Option<&'static Mutex<Tracker>> {
    TRACKER.existing()
}

/// `None` after a panic under the lock: the state may be wrong then, so calls are only forwarded.
#[inline]
pub(super) fn lock(tracker: &'static Mutex<Tracker>) -> Option<MutexGuard<'static, Tracker>> {
    tracker.lock().ok()
}

impl Tracker {
    /// Records the facts. Says whether a command has ended among them.
    #[inline]
    pub fn flush(&mut self, stream: &mut Stream) -> bool {
        let mut ended = false;
        for fact in self.facts.drain(..) {
            ended |= matches!(fact, Fact::Timed { .. });
            stream.fact(&fact);
        }
        self.spent_hints.drain(..).for_each(|event| hints::change(event, -1));
        ended
    }

    pub fn new_executions(&mut self, count: usize) -> ExecutionId {
        let first = self.next_execution;
        self.next_execution.0 += count as u64;
        first
    }
}
