//! Pairs the objects of two runs.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::{Matching, NEW, NONE, OLD, description, groups};
use crate::run::{EntryId, Value};

impl Matching<'_> {
    /// Use alone could not tell that a launch was given two buffers the other way round.
    pub(super) fn pair_ordered_objects(&mut self) {
        let (runs, symbols) = (self.runs, self.symbols);
        let ordered = runs.map(|run| run.objects[..run.ordered_objects].to_vec());
        for [old, new] in groups(ordered, |side, id| symbols[runs[side].entry(id).label].kind) {
            let descriptions = old.iter().map(|&id| description(runs[OLD], id));
            if descriptions.eq(new.iter().map(|&id| description(runs[NEW], id))) {
                old.into_iter().zip(new).for_each(|(old, new)| self.pair(old, new));
            }
        }
    }

    /// Says whether it had anything to do.
    pub(super) fn pair_objects_by_use(&mut self) -> bool {
        if self.single_objects().iter().any(Vec::is_empty) {
            return false;
        }
        let (runs, candidates) = (self.runs, self.candidates());
        let keys: [&dyn Fn(usize, EntryId) -> (_, u64); 2] =
            [&|side, id| (runs[side].entry(id).label, description(runs[side], id)), &|side, id| {
                (runs[side].entry(id).label, 0)
            }];
        for key in keys {
            for &[old, new] in &candidates {
                let are_single = self.partner(OLD, old).is_none() && self.partner(NEW, new).is_none();
                if are_single && key(OLD, old) == key(NEW, new) {
                    self.pair(old, new);
                }
            }
            for [old, new] in groups(self.single_objects(), key) {
                old.into_iter().zip(new).for_each(|(old, new)| self.pair(old, new));
            }
        }
        true
    }

    fn single_objects(&self) -> [Vec<EntryId>; 2] {
        [OLD, NEW].map(|side| {
            self.runs[side].objects.iter().copied().filter(|&id| self.partner(side, id).is_none()).collect()
        })
    }

    /// The objects that paired entries have in the same field, the most frequent first.
    fn candidates(&self) -> Vec<[EntryId; 2]> {
        let mut votes = FxHashMap::<[EntryId; 2], u64>::default();
        for &old in self.runs[OLD].streams.iter().flat_map(|stream| &stream.entries) {
            let Some(new) = self.partner(OLD, old) else { continue };
            for named in self.named_together([old, new]) {
                if [OLD, NEW].iter().all(|&side| self.runs[side].entry(named[side]).stream == NONE) {
                    *votes.entry(named).or_default() += 1;
                }
            }
        }
        let mut candidates: Vec<_> = votes.keys().copied().collect();
        candidates.sort_by_cached_key(|objects| (Reverse(votes[objects]), *objects));
        candidates
    }

    /// What two entries name in the same fields.
    #[inline]
    pub(super) fn named_together(&self, ids: [EntryId; 2]) -> impl Iterator<Item = [EntryId; 2]> {
        self.runs[OLD].fields(ids[OLD]).zip(self.runs[NEW].fields(ids[NEW])).filter_map(|fields| match fields
        {
            ((old_key, Value::Reference(old, _)), (new_key, Value::Reference(new, _)))
                if old_key == new_key =>
            {
                Some([old, new])
            }
            _ => None,
        })
    }
}
