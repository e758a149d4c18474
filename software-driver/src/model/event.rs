//! Events, and the signals behind them.
//!
//! A pool event has one signal for life, which is set and reset. A counter-based event points to the signal
//! of the last command that was given it; whoever waits on it keeps the signal that it had at that moment.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use level_zero_sys::*;
use rustc_hash::FxHashMap;

use crate::model::Context;
use crate::model::graph::Graph;
use crate::model::objects::Handle;
use crate::model::usage::Usage;

/// What Intel's driver leaves in the timestamps of an event that is reset, and of one that the host signals.
const RESET_TICKS: [u64; 2] = [1, 1];
const HOST_SIGNAL_TICKS: [u64; 2] = [2, 2];

#[derive(Clone)]
pub struct Signal(Arc<Mutex<SignalState>>);

#[derive(Default)]
pub struct SignalState {
    counts: bool,
    is_set: bool,
    /// How many commands that signal it were submitted, and how many of them have finished.
    issued: u64,
    finished: u64,
    /// The start and end of what signalled it last, on the host's clock and as the event reports them.
    pub span_ns: [u64; 2],
    pub ticks: [u64; 2],
    /// The timestamps of an earlier signal can still be read.
    pub is_stale: bool,
}

impl Signal {
    /// One that stays set until it is reset.
    pub fn flag() -> Self {
        Self::new(false)
    }

    /// One that is set when each submitted command that signals it has finished.
    pub fn counter() -> Self {
        Self::new(true)
    }

    fn new(counts: bool) -> Self {
        Self(Arc::new(Mutex::new(SignalState { counts, ticks: RESET_TICKS, ..SignalState::default() })))
    }

    pub fn state(&self) -> MutexGuard<'_, SignalState> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A wait for the submissions so far, or for the first if there is none yet.
    pub fn wait(&self) -> Wait {
        Wait { signal: self.clone(), count: self.state().issued.max(1) }
    }
}

impl SignalState {
    pub fn is_pending(&self) -> bool {
        self.issued > self.finished
    }

    pub fn issue(&mut self) {
        self.issued += 1;
    }

    /// Hardware writes the start at once, so an event that is still set then shows it with the old end.
    pub fn start(&mut self, tick: u64) {
        if self.is_set && !self.counts {
            self.ticks[0] = tick;
        }
    }

    pub fn finish(&mut self, span_ns: [u64; 2], ticks: [u64; 2]) {
        self.finished += 1;
        self.set(span_ns, ticks);
    }

    pub fn set_by_host(&mut self, now_ns: u64) {
        self.set([now_ns; 2], HOST_SIGNAL_TICKS);
    }

    fn set(&mut self, span_ns: [u64; 2], ticks: [u64; 2]) {
        (self.is_set, self.is_stale, self.span_ns, self.ticks) = (true, false, span_ns, ticks);
    }

    pub fn reset(&mut self, keep_ticks: bool) {
        self.is_stale = keep_ticks && (self.is_set || self.is_stale);
        self.is_set = false;
        if !keep_ticks {
            self.ticks = RESET_TICKS;
        }
    }
}

#[derive(Clone)]
pub struct Wait {
    pub signal: Signal,
    count: u64,
}

impl Wait {
    /// When the wait ended, if it has.
    pub fn ended_ns(&self) -> Option<u64> {
        let state = self.signal.state();
        let ended = if state.counts { state.finished >= self.count } else { state.is_set };
        ended.then_some(state.span_ns[1])
    }

    pub fn has_ended(&self) -> bool {
        self.ended_ns().is_some()
    }
}

#[derive(Clone)]
pub struct Pool {
    pub context: Handle<Context>,
    pub flags: ze_event_pool_flags_t,
    pub count: u32,
    /// The kinds of list that may signal its events if they are counter-based, otherwise 0.
    pub counter_flags: ze_event_counter_based_flags_t,
    /// By index. An IPC pool shares them with the pools opened from it.
    pub signals: Arc<Mutex<FxHashMap<u32, Signal>>>,
}

pub struct Event {
    pub signal: Signal,
    /// Null for an event made with no pool.
    pub pool: Handle<Pool>,
    pub has_timestamps: bool,
    /// Not 0 if it is counter-based.
    pub counter_flags: ze_event_counter_based_flags_t,
    pub signal_scope: ze_event_scope_flags_t,
    pub wait_scope: ze_event_scope_flags_t,
    /// None if it is counter-based: such an event may be destroyed at any time.
    pub usage: Option<Usage>,
    /// The node that signals it in a graph whose capture goes on.
    pub captured: Option<(Handle<Graph>, usize)>,
}

impl Event {
    pub fn is_counter_based(&self) -> bool {
        self.counter_flags != 0
    }
}

/// An event as it was when a command was given it.
#[derive(Clone)]
pub struct Binding {
    pub event: Handle<Event>,
    pub signal: Signal,
    pub has_timestamps: bool,
    pub usage: Option<Usage>,
}

impl Binding {
    pub fn is_counter_based(&self) -> bool {
        self.usage.is_none()
    }
}

pub struct Fence {
    pub signal: Signal,
}
