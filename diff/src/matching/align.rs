//! Pairs the entries of two streams, keeping their order.

use std::hash::{BuildHasher, Hash};
use std::time::Instant;

use rustc_hash::{FxBuildHasher, FxHashSet};
use similar::algorithms::{DiffHook, myers};

use super::{Matching, NEW, NONE, OLD};
use crate::run::EntryId;

/// From this many entries on, the two runs are hashed side by side.
const WORTH_A_THREAD: usize = 50_000;

/// Each pass pairs what it can in the gaps that the earlier ones left.
#[derive(Clone, Copy)]
struct Pass {
    /// Whether entries that come and go take part. They must not push the others out of step.
    takes_all: bool,
    by_fields: bool,
}

const PASSES: [Pass; 4] = [
    Pass { takes_all: false, by_fields: true },
    Pass { takes_all: false, by_fields: false },
    Pass { takes_all: true, by_fields: true },
    Pass { takes_all: true, by_fields: false },
];

impl Matching<'_> {
    pub(super) fn align(&mut self, entries: [&[EntryId]; 2]) {
        let passes = if self.mask.labels.is_empty() { &PASSES[2..] } else { &PASSES };
        self.refine(entries, passes);
        if self.mask.labels.is_empty() && self.seems_to_move(entries) && !self.ran_out_of_time() {
            self.try_labels_alone(entries);
        }
    }

    /// Whether an entry was removed and one with its label added.
    fn seems_to_move(&self, entries: [&[EntryId]; 2]) -> bool {
        let labels = |side: usize| {
            let unpaired = entries[side].iter().filter(move |&&id| self.partner(side, id).is_none());
            unpaired.map(move |&id| self.runs[side].entry(id).label)
        };
        let removed: FxHashSet<_> = labels(OLD).collect();
        !removed.is_empty() && labels(NEW).any(|label| removed.contains(&label))
    }

    /// In a loop over pooled buffers, equal fields can pair one turn with another. The pairing by labels alone
    /// takes over unless it leaves more entries that differ.
    fn try_labels_alone(&mut self, entries: [&[EntryId]; 2]) {
        let by_fields = self.differing(entries);
        let saved: Vec<_> =
            entries[OLD].iter().filter_map(|&id| Some((id, self.partner(OLD, id)?))).collect();
        self.unpair(entries);
        self.refine(entries, &[Pass { takes_all: true, by_fields: false }]);
        if self.differing(entries) > by_fields {
            self.unpair(entries);
            saved.into_iter().for_each(|(old, new)| self.pair(old, new));
        }
    }

    /// The entries with no partner, and the pairs whose fields differ.
    fn differing(&self, entries: [&[EntryId]; 2]) -> usize {
        let is_equal = |old, new| self.fingerprint(OLD, old) == self.fingerprint(NEW, new);
        let old =
            entries[OLD].iter().filter(|&&id| !self.partner(OLD, id).is_some_and(|new| is_equal(id, new)));
        old.count() + entries[NEW].iter().filter(|&&id| self.partner(NEW, id).is_none()).count()
    }

    fn unpair(&mut self, entries: [&[EntryId]; 2]) {
        for side in [OLD, NEW] {
            entries[side].iter().for_each(|&id| self.partners[side][id as usize] = NONE);
        }
    }

    pub(super) fn realign_uneven_streams(&mut self) {
        for (old, new) in self.runs[OLD].streams.iter().zip(self.stream_partners[OLD].clone()) {
            let Some(new) = self.runs[NEW].streams.get(new as usize) else { continue };
            let entries = [&old.entries[..], &new.entries[..]];
            let is_uneven = |side: usize| entries[side].iter().any(|&id| self.partner(side, id).is_none());
            if (is_uneven(OLD) || is_uneven(NEW)) && !self.ran_out_of_time() {
                self.unpair(entries);
                self.align(entries);
            }
        }
    }

    fn refine(&mut self, entries: [&[EntryId]; 2], passes: &[Pass]) {
        let Some((&pass, later)) = passes.split_first() else { return };
        if entries.iter().any(|entries| entries.is_empty()) {
            return;
        }
        let positions = [OLD, NEW].map(|side| {
            let is_steady = |&id: &EntryId| !self.mask.labels.contains(&self.runs[side].entry(id).label);
            let taking_part = (0..).zip(entries[side]).filter(|(_, id)| pass.takes_all || is_steady(id));
            taking_part.map(|(position, _)| position).collect::<Vec<u32>>()
        });
        let ids = |side: usize| positions[side].iter().map(move |&position| entries[side][position as usize]);
        let mut next = [0, 0];
        for indexes in self.pairs(ids, pass) {
            let at = [OLD, NEW].map(|side| positions[side][indexes[side] as usize] as usize);
            self.pair(entries[OLD][at[OLD]], entries[NEW][at[NEW]]);
            if next != at {
                self.refine([OLD, NEW].map(|side| &entries[side][next[side]..at[side]]), later);
            }
            next = at.map(|at| at + 1);
        }
        self.refine([OLD, NEW].map(|side| &entries[side][next[side]..]), later);
    }

    /// The indexes of the pairs among the entries that `ids` gives for each run.
    fn pairs<I>(&self, ids: impl Fn(usize) -> I + Sync, pass: Pass) -> Vec<[u32; 2]>
    where
        I: ExactSizeIterator<Item = EntryId>,
    {
        let labels = |side: usize| ids(side).map(move |id| self.runs[side].entry(id).label);
        let in_step = || (0..ids(OLD).len() as u32).map(|index| [index; 2]).collect();
        let same_labels = labels(OLD).eq(labels(NEW));
        if same_labels && (self.mask.in_step || !pass.by_fields) {
            return in_step();
        }
        let keys_of = |side| -> Vec<u64> {
            match pass.by_fields {
                true => ids(side).map(|id| self.fingerprint(side, id)).collect(),
                false => labels(side).map(|label| FxBuildHasher.hash_one(label)).collect(),
            }
        };
        let keys = match ids(OLD).len() {
            ..WORTH_A_THREAD => [OLD, NEW].map(keys_of),
            _ => crate::side_by_side([OLD, NEW], keys_of).try_into().expect("one result for each side"),
        };
        let changed = keys[OLD].iter().zip(&keys[NEW]).filter(|(old, new)| old != new).count();
        // Moving an entry takes a removal and an addition, so it explains no fewer than three changes.
        if same_labels && changed <= 2 {
            return in_step();
        }
        let mut pairs = common_subsequence([&keys[OLD], &keys[NEW]], self.deadline);
        if same_labels && changed <= 2 * (keys[OLD].len() - pairs.len()) {
            return in_step();
        }
        // Hashes can collide.
        let labels = [OLD, NEW].map(|side| labels(side).collect::<Vec<_>>());
        pairs.retain(|&[old, new]| labels[OLD][old as usize] == labels[NEW][new as usize]);
        pairs
    }
}

/// The indexes of the items of a common subsequence: the longest, unless the deadline passes.
fn common_subsequence<T: Copy + Eq + Hash>(items: [&[T]; 2], deadline: Instant) -> Vec<[u32; 2]> {
    let head = items[OLD].iter().zip(items[NEW]).take_while(|(old, new)| old == new).count();
    let rest = items.map(|items| &items[head..]);
    let tail = rest[OLD].iter().rev().zip(rest[NEW].iter().rev()).take_while(|(old, new)| old == new).count();
    let middle = rest.map(|items| &items[..items.len() - tail]);
    // The search takes time by the square of the differences, and what only one side has needs no search.
    let shared = [(OLD, NEW), (NEW, OLD)].map(|(side, other)| {
        let theirs: FxHashSet<T> = middle[other].iter().copied().collect();
        let indexed = (head as u32..).zip(middle[side].iter().copied());
        indexed.filter(|(_, item)| theirs.contains(item)).unzip::<_, _, Vec<u32>, Vec<T>>()
    });
    let mut found = Found {
        indexes: [&shared[OLD].0, &shared[NEW].0],
        pairs: (0..head as u32).map(|index| [index; 2]).collect(),
    };
    let (old, new) = (&shared[OLD].1, &shared[NEW].1);
    let Ok(()) = myers::diff_deadline_raw(&mut found, old, 0..old.len(), new, 0..new.len(), Some(deadline));
    found.pairs.extend((1..=tail).rev().map(|back| items.map(|items| (items.len() - back) as u32)));
    found.pairs
}

struct Found<'a> {
    indexes: [&'a [u32]; 2],
    pairs: Vec<[u32; 2]>,
}

impl DiffHook for Found<'_> {
    type Error = !;

    fn equal(&mut self, old: usize, new: usize, len: usize) -> Result<(), !> {
        let pairs = self.indexes[OLD][old..old + len].iter().zip(&self.indexes[NEW][new..]);
        self.pairs.extend(pairs.map(|(&old, &new)| [old, new]));
        Ok(())
    }
}
