//! Objects that are gone, kept while a call that started in their lifetime is still to come.

use std::ops::RangeInclusive;

use zetrace_recording::Ticks;
use zetrace_recording::read::Step;

/// Pruning looks at every thread, so it waits for at least this many new entries.
const PRUNE_AFTER: usize = 64;

pub(super) struct Retired<T> {
    /// With their lifetimes, sorted by the end.
    entries: Vec<(RangeInclusive<Ticks>, T)>,
    prune_at: usize,
}

impl<T> Retired<T> {
    pub fn new() -> Self {
        Self { entries: Vec::new(), prune_at: PRUNE_AFTER }
    }

    pub fn push(&mut self, lifetime: RangeInclusive<Ticks>, object: T, step: &Step) {
        self.entries.push((lifetime, object));
        if self.entries.len() >= self.prune_at {
            let starts = OpenStarts::new(step);
            self.entries.retain(|(lifetime, _)| starts.any_in(lifetime));
            self.prune_at = 2 * self.entries.len() + PRUNE_AFTER;
        }
    }

    /// Those that were alive at a time, newest first.
    #[inline]
    pub fn alive_at(&self, at: Ticks) -> impl Iterator<Item = &T> {
        let recent = self.entries.iter().rev().take_while(move |(lifetime, _)| *lifetime.end() >= at);
        recent.filter(move |(lifetime, _)| *lifetime.start() <= at).map(|(_, object)| object)
    }
}

/// When the calls that are still to come, and may have started already, did start.
pub(super) struct OpenStarts(Vec<Ticks>);

impl OpenStarts {
    pub fn new(step: &Step) -> Self {
        let mut starts: Vec<Ticks> = step.open_starts().collect();
        starts.sort_unstable();
        Self(starts)
    }

    pub fn any_in(&self, lifetime: &RangeInclusive<Ticks>) -> bool {
        let first = self.0.partition_point(|start| start < lifetime.start());
        self.0.get(first).is_some_and(|start| start <= lifetime.end())
    }
}
