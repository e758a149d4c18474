//! Spreads an engine's commands over lanes, since a viewer drops a slice that overlaps another on its row.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;
use zetrace_recording::Nanos;

use super::{Engine, Row, Span};

/// Commands of several lists are collected out of order, so a lane remembers the gaps between so many.
const REMEMBERED: usize = 1 << 14;
/// A flow arrow needs an instant inside its slice.
const MIN_DURATION_NS: u64 = 2;

#[derive(Default)]
pub(super) struct Lanes(FxHashMap<Engine, Vec<Lane>>);

#[derive(Default)]
struct Lane {
    /// Nothing is known before this.
    floor: u64,
    /// Starts and ends, sorted.
    taken: VecDeque<(u64, u64)>,
}

impl Lanes {
    /// Finds a command its row. An overlap of at most `slack_ns` comes from rounding, and moves it that much later.
    pub fn place(&mut self, engine: Engine, start: Nanos, end: Nanos, slack_ns: u64) -> Span {
        let lanes = self.0.entry(engine).or_default();
        let duration = (end.0 - start.0).max(MIN_DURATION_NS);
        let found = lanes
            .iter_mut()
            .zip(0..)
            .find_map(|(lane, number)| Some((number, lane.take(start.0, duration, slack_ns)?)));
        let (number, start) = found.unwrap_or_else(|| {
            lanes.push(Lane { floor: 0, taken: [(start.0, start.0.saturating_add(duration))].into() });
            (lanes.len() as u32 - 1, start.0)
        });
        Span {
            row: Row::Lane(engine, number),
            start: Nanos(start),
            end: Nanos(start.saturating_add(duration)),
        }
    }
}

impl Lane {
    fn take(&mut self, wanted: u64, duration: u64, slack_ns: u64) -> Option<u64> {
        let limit = wanted.saturating_add(slack_ns);
        let is_last = self.taken.back().is_none_or(|last| last.1 <= limit);
        let index =
            if is_last { self.taken.len() } else { self.taken.partition_point(|taken| taken.1 <= limit) };
        let start = wanted.max(index.checked_sub(1).map_or(self.floor, |before| self.taken[before].1));
        let end = start.saturating_add(duration);
        // In protobuf, an end that is written after a start of the same time would end that slice.
        if start > limit || self.taken.get(index).is_some_and(|next| next.0 <= end) {
            return None;
        }
        self.taken.insert(index, (start, end));
        if self.taken.len() > REMEMBERED {
            self.floor = self.taken.pop_front()?.1;
        }
        Some(start)
    }
}
