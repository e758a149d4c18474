//! Merges the threads into one sequence. Only threads that are alive at the current time take memory.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use ddi_tables::FunctionId;

use super::cursor::{Cursor, Unpacker};
use super::{Call, Recording, Thread};
use crate::{Fact, Nanos, Ticks};

/// All calls of a recording in the order in which they returned; those that never did come last.
pub struct Calls<'r> {
    recording: &'r Recording,
    unpacker: Unpacker,
    unopened: &'r [Thread],
    cursors: Vec<Option<Cursor<'r>>>,
    vacant: Vec<usize>,
    /// The time of each cursor's call, its thread's number to break ties, and its index in `cursors`.
    waiting: BinaryHeap<Reverse<(Ticks, usize, usize)>>,
    /// The thread's number and the cursor's index of the step last given out.
    current: Option<(usize, usize)>,
    /// No other thread has a step before this.
    horizon: Ticks,
}

/// One call with the facts learned during it, or facts that were learned outside any call.
pub struct Step<'a> {
    /// The thread.
    pub thread: &'a Thread,
    /// When the call returned, or else the time of the thread's last record.
    pub time: Ticks,
    /// The call.
    pub call: Option<&'a Call>,
    /// The facts.
    pub facts: &'a [Fact],
    cursors: &'a [Option<Cursor<'a>>],
}

impl Step<'_> {
    /// The start of this call and of each later one that may have started before this one returned.
    pub fn open_starts(&self) -> impl Iterator<Item = Ticks> {
        self.cursors.iter().flatten().flat_map(|cursor| cursor.assembly.starts())
    }
}

impl<'r> Calls<'r> {
    pub(super) fn new(recording: &'r Recording) -> Self {
        Self {
            recording,
            unpacker: Unpacker::new(recording),
            unopened: &recording.threads,
            cursors: Vec::new(),
            vacant: Vec::new(),
            waiting: BinaryHeap::new(),
            current: None,
            horizon: Ticks(0),
        }
    }

    /// One thread's calls, less most of those that returned before `from`.
    pub(super) fn of_thread(recording: &'r Recording, thread: &'r Thread, from: Nanos) -> Self {
        let mut cursor = Cursor::new(recording, thread);
        cursor.skip_to(from);
        Self { unopened: &[], cursors: vec![Some(cursor)], current: Some((0, 0)), ..Self::new(recording) }
    }

    /// Saves the time of copying the arguments of the functions that are marked, by their place in the schema.
    pub fn without_arguments_of(mut self, functions: &[bool]) -> Self {
        self.unpacker.entries.iter_mut().zip(functions).for_each(|(entry, &is_bare)| entry.is_bare = is_bare);
        self
    }

    /// The next step, which lasts until this is called again.
    // A step that is returned through memory stalls the loads that follow.
    #[inline(always)]
    pub fn step(&mut self) -> Option<Step<'_>> {
        let index = match self.current {
            Some((number, index)) => match self.advance(index) {
                Some(time) if time < self.horizon => index,
                time => self.choose(time.map(|time| (time, number, index)))?,
            },
            None => self.choose(None)?,
        };
        let cursor = self.cursors[index].as_ref()?;
        Some(Step {
            thread: cursor.thread,
            time: cursor.assembly.latest,
            call: cursor.assembly.call(),
            facts: &cursor.assembly.facts,
            cursors: &self.cursors,
        })
    }

    /// Gives the next calls to `visit`, with their starts and ends, for as long as they go [without
    /// arguments](Self::without_arguments_of) and their steps would say no more. It is faster than those steps, and may
    /// stop at any call.
    #[inline(always)]
    pub fn skim<E>(&mut self, visit: impl FnMut(FunctionId, [Ticks; 2]) -> Result<(), E>) -> Result<(), E> {
        match self.current.and_then(|(_, index)| self.cursors[index].as_mut()) {
            Some(cursor) => cursor.skim(&self.unpacker, self.horizon, visit),
            None => Ok(()),
        }
    }

    /// Makes current the cursor with the earliest step: `best`, or one that is waiting or unopened.
    #[inline(never)]
    fn choose(&mut self, mut best: Option<(Ticks, usize, usize)>) -> Option<usize> {
        self.current = None;
        loop {
            if let Some(mut top) = self.waiting.peek_mut()
                && let Some(best) = &mut best
                && top.0 < *best
            {
                std::mem::swap(&mut top.0, best);
            }
            best = best.or_else(|| self.waiting.pop().map(|top| top.0));
            match self.unopened.first() {
                Some(thread) if best.is_none_or(|(time, ..)| thread.first_ticks <= time) => self.open_next(),
                _ => break,
            }
        }
        let (_, number, index) = best?;
        self.current = Some((number, index));
        let others =
            [self.waiting.peek().map(|top| top.0.0), self.unopened.first().map(|next| next.first_ticks)];
        self.horizon = others.into_iter().flatten().min().unwrap_or(Ticks(u64::MAX));
        Some(index)
    }

    #[inline(always)]
    fn advance(&mut self, index: usize) -> Option<Ticks> {
        let time = self.cursors[index].as_mut()?.advance(&mut self.unpacker);
        if time.is_none() {
            self.close(index);
        }
        time
    }

    #[cold]
    fn close(&mut self, index: usize) {
        self.cursors[index] = None;
        self.vacant.push(index);
    }

    fn open_next(&mut self) {
        let number = self.recording.threads.len() - self.unopened.len();
        let cursor = self.unopened.split_off_first().map(|thread| Cursor::new(self.recording, thread));
        let index = self.vacant.pop().unwrap_or_else(|| {
            self.cursors.push(None);
            self.cursors.len() - 1
        });
        self.cursors[index] = cursor;
        let first = self.advance(index);
        self.waiting.extend(first.map(|time| Reverse((time, number, index))));
    }
}
