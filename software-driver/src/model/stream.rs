//! The submitted work of one queue or immediate list, and the rules for when a job starts.
//!
//! Jobs start in the order of submission, so one that waits holds back its own stream and no other.
//! Times are simulated: a job starts at the moment it could have, however late the engine's thread gets to
//! it. It is never reported finished before its end has really come.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::thread::Thread;

use crate::model::command::Command;
use crate::model::device::Engine;
use crate::model::event::{Signal, Wait};
use crate::model::usage::Hold;

/// How many commands of an out-of-order list run at once.
const LANES: usize = 2;
/// The pause before each command, so that no two of them touch.
const DISPATCH_NS: u64 = 500;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct StreamId(u64);

/// One execution of a command, or a mark that only orders others.
#[derive(Default)]
pub struct Job {
    pub command: Option<Arc<Command>>,
    pub is_exclusive: bool,
    pub waits: Vec<Wait>,
    /// A fence or an edge of a graph, beside the command's own event.
    pub signal: Option<Signal>,
    /// For a command that ends a run of others, the mark that began it.
    pub since: Option<Signal>,
    pub holds: Vec<Hold>,
    pub submit_ns: u64,
}

/// A job that has started.
#[derive(Clone, Copy)]
pub struct Turn {
    /// Its position among the jobs of its stream.
    pub number: u64,
    pub start_ns: u64,
    is_exclusive: bool,
}

pub struct Stream {
    pub engine: Engine,
    /// The handle of its queue or immediate list.
    pub owner: u64,
    pub thread: Option<Thread>,
    /// No more work will come.
    pub is_closed: bool,
    pub pending: VecDeque<Job>,
    running: Vec<Turn>,
    started: u64,
    last_start_ns: u64,
    lane_free_ns: [u64; LANES],
}

impl Stream {
    /// How many jobs it has been given.
    pub fn submitted(&self) -> u64 {
        self.started + self.pending.len() as u64
    }

    pub fn has_finished(&self, jobs: u64) -> bool {
        self.started >= jobs && self.running.iter().all(|turn| turn.number >= jobs)
    }

    /// Whether nothing runs and nothing can start.
    pub fn is_at_rest(&self) -> bool {
        let is_blocked = |job: &Job| !job.waits.iter().all(Wait::has_ended);
        self.running.is_empty() && self.pending.front().is_none_or(is_blocked)
    }

    pub fn start_next(&mut self) -> Option<(Job, Turn)> {
        let job = self.pending.front()?;
        let lanes = if job.is_exclusive { 1 } else { LANES };
        if self.running.len() >= lanes || self.running.iter().any(|turn| turn.is_exclusive) {
            return None;
        }
        let lane_free_ns = self.lane_free_ns[if job.is_exclusive { LANES - 1 } else { 0 }];
        let mut start_ns = job.submit_ns.max(self.last_start_ns).max(lane_free_ns);
        for wait in &job.waits {
            start_ns = start_ns.max(wait.ended_ns()?);
        }
        if job.command.is_some() {
            start_ns += DISPATCH_NS;
        }
        let turn = Turn { number: self.started, start_ns, is_exclusive: job.is_exclusive };
        self.started += 1;
        self.last_start_ns = start_ns;
        self.running.push(turn);
        Some((self.pending.pop_front()?, turn))
    }

    /// Books the lanes of a job whose end is now known. The lane that is free first stays in front.
    pub fn book(&mut self, turn: Turn, end_ns: u64) {
        let lanes = if turn.is_exclusive { LANES } else { 1 };
        self.lane_free_ns[..lanes].fill(end_ns);
        self.lane_free_ns.sort_unstable();
    }

    pub fn finish(&mut self, turn: Turn) {
        self.running.retain(|running| running.number != turn.number);
    }

    pub fn wake(&self) {
        if let Some(thread) = &self.thread {
            thread.unpark();
        }
    }
}

#[derive(Default)]
pub struct Streams {
    pub by_id: BTreeMap<StreamId, Stream>,
    opened: u64,
}

impl Streams {
    pub fn open(&mut self, engine: Engine, owner: u64) -> StreamId {
        self.opened += 1;
        let stream = Stream {
            engine,
            owner,
            thread: None,
            is_closed: false,
            pending: VecDeque::new(),
            running: Vec::new(),
            started: 0,
            last_start_ns: 0,
            lane_free_ns: [0; LANES],
        };
        self.by_id.insert(StreamId(self.opened), stream);
        StreamId(self.opened)
    }

    /// A stream lives until it is closed and its thread has done its work.
    pub fn get_mut(&mut self, id: StreamId) -> &mut Stream {
        self.by_id.get_mut(&id).expect("an open stream")
    }

    /// Lets the stream finish its work and go.
    pub fn close(&mut self, id: StreamId) {
        let stream = self.get_mut(id);
        stream.is_closed = true;
        stream.wake();
        if stream.thread.is_none() {
            self.by_id.remove(&id);
        }
    }

    /// Lets each stream whose next job waits for a signal look again.
    pub fn wake_waiting(&self) {
        let waits = |stream: &&Stream| stream.pending.front().is_some_and(|job| !job.waits.is_empty());
        self.by_id.values().filter(waits).for_each(Stream::wake);
    }
}
