//! When a device had a command running, and the longest gaps between.
//!
//! Commands come as their times become known, which is only roughly in order. So they are held and sorted, and
//! beyond [`MOST_HELD`] the earlier half is settled. One that comes later still counts from the settled edge.

use std::cmp::Reverse;

const MOST_HELD: usize = 1 << 20;
pub(super) const GAPS_KEPT: usize = 5;

/// One command's time on its device.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Stretch {
    pub start: u64,
    pub end: u64,
    /// The thread that submitted it.
    pub tid: u32,
    /// Its row among the process's commands.
    pub row: u32,
}

/// A time with no command running.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Idle {
    pub start: u64,
    pub next: Stretch,
}

impl Idle {
    pub fn nanos(&self) -> u64 {
        self.next.start - self.start
    }
}

#[derive(Default)]
pub(super) struct Busy {
    held: Vec<Stretch>,
    /// From the first settled start to the last settled end.
    pub span: Option<(u64, u64)>,
    pub busy_ns: u64,
    /// Longest first.
    pub gaps: Vec<Idle>,
}

impl Busy {
    #[inline]
    pub fn add(&mut self, stretch: Stretch) {
        self.held.push(stretch);
        if self.held.len() == MOST_HELD {
            self.settle(MOST_HELD / 2);
        }
    }

    pub fn finish(&mut self) {
        self.settle(self.held.len());
    }

    fn settle(&mut self, count: usize) {
        self.held.sort_unstable();
        for next in self.held.drain(..count) {
            let (_, edge) = self.span.get_or_insert((next.start, next.start));
            if next.start < *edge {
                self.gaps.retain(|gap| gap.next.start <= next.start || next.end <= gap.start);
            } else if next.start > *edge {
                let gap = Idle { start: *edge, next };
                if self.gaps.get(GAPS_KEPT - 1).is_none_or(|shortest| shortest.nanos() < gap.nanos()) {
                    self.gaps.push(gap);
                    self.gaps.sort_by_key(|gap| Reverse(gap.nanos()));
                    self.gaps.truncate(GAPS_KEPT);
                }
            }
            self.busy_ns += next.end.saturating_sub(next.start.max(*edge));
            *edge = next.end.max(*edge);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn busy(stretches: impl IntoIterator<Item = (u64, u64)>) -> Busy {
        let mut busy = Busy::default();
        stretches.into_iter().for_each(|(start, end)| busy.add(Stretch { start, end, tid: 1, row: 0 }));
        busy.finish();
        busy
    }

    #[test]
    fn overlaps_count_once_in_any_order() {
        let busy = busy([(50, 60), (12, 15), (10, 20), (18, 25), (30, 31)]);
        assert_eq!((busy.busy_ns, busy.span), (26, Some((10, 60))));
        assert_eq!(Vec::from_iter(busy.gaps.iter().map(|gap| (gap.start, gap.nanos()))), [(31, 19), (25, 5)]);
    }

    #[test]
    fn a_long_run_holds_a_bounded_number_of_commands() {
        let count = MOST_HELD as u64 + 1000;
        let busy = busy((0..count).map(|index| (10 * index, 10 * index + 4)));
        assert_eq!((busy.busy_ns, busy.held.capacity()), (4 * count, MOST_HELD));
    }
}
