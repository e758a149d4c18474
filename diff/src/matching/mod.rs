//! Decides which entry of the new run stands for which of the baseline.
//!
//! Objects that both runs made in the same order are paired first, then streams by their contents, then the
//! entries within them, and last the other objects by how the paired entries use them. Hashes only guide this:
//! paired entries are still compared field by field, so a bad pairing can lengthen a report but hide nothing.

mod align;
mod objects;
mod streams;

use std::hash::{Hash, Hasher};
use std::time::{Duration, Instant};

use rustc_hash::{FxHashMap, FxHashSet, FxHasher};

use crate::run::{EntryId, NONE, Run, Value};
use crate::symbols::{LabelId, Symbol, Symbols};

/// Indexes of the two runs.
pub const OLD: usize = 0;
pub const NEW: usize = 1;

/// After this, streams that share little are no longer searched for their shortest difference.
const PATIENCE: Duration = Duration::from_secs(5);

/// What is expected to differ, and so must not guide the pairing.
#[derive(Default)]
pub struct Mask {
    pub fields: FxHashMap<LabelId, FxHashSet<Symbol>>,
    /// Entries that come and go.
    pub labels: FxHashSet<LabelId>,
    /// The [`description`]s of allocations in which any address is as good as another.
    pub pools: FxHashSet<u64>,
    /// The runs are of one program, so streams with the same labels are paired entry by entry.
    pub in_step: bool,
}

pub struct Matching<'a> {
    pub runs: [&'a Run; 2],
    pub symbols: &'a Symbols,
    /// For each entry of each run, its partner or [`NONE`].
    partners: [Vec<EntryId>; 2],
    /// The streams of each run, each with its partner or [`NONE`].
    pub stream_partners: [Vec<u32>; 2],
    /// Whether all that a field can name has the same id as its partner, so that equal bytes are equal fields.
    pub ids_agree: bool,
    mask: &'a Mask,
    /// The allocations that are like those of [`Mask::pools`].
    pooled: [FxHashSet<EntryId>; 2],
    deadline: Instant,
}

impl<'a> Matching<'a> {
    pub fn new(runs: [&'a Run; 2], symbols: &'a Symbols, mask: &'a Mask) -> Self {
        let pooled = |run: &Run| {
            let is_pooled =
                |id: &EntryId| !mask.pools.is_empty() && mask.pools.contains(&description(run, *id));
            run.objects.iter().copied().filter(is_pooled).collect()
        };
        let mut matching = Self {
            runs,
            symbols,
            partners: runs.map(|run| vec![NONE; run.entries.len()]),
            stream_partners: runs.map(|run| vec![NONE; run.streams.len()]),
            ids_agree: false,
            mask,
            pooled: runs.map(pooled),
            deadline: Instant::now() + PATIENCE,
        };
        matching.pair_ordered_objects();
        matching.pair_streams();
        if matching.pair_objects_by_use() {
            // Entries that differ only in these objects can now be told apart.
            matching.realign_uneven_streams();
        }
        let agrees = |&id| matching.partner(OLD, id) == Some(id);
        matching.ids_agree = !runs[OLD].is_text && runs[OLD].names.keys().all(agrees);
        matching
    }

    #[inline]
    pub fn partner(&self, side: usize, id: EntryId) -> Option<EntryId> {
        self.partners[side].get(id as usize).copied().filter(|&partner| partner != NONE)
    }

    /// Whether the search for the shortest difference may have been given up.
    pub fn ran_out_of_time(&self) -> bool {
        Instant::now() > self.deadline
    }

    #[inline]
    fn pair(&mut self, old: EntryId, new: EntryId) {
        self.partners[OLD][old as usize] = new;
        self.partners[NEW][new as usize] = old;
    }

    /// Equal for entries that are equal as far as the pairs so far can tell.
    #[inline]
    fn fingerprint(&self, side: usize, id: EntryId) -> u64 {
        let label = self.runs[side].entry(id).label;
        let masked = self.mask.fields.get(&label);
        let mut hasher = FxHasher::default();
        label.hash(&mut hasher);
        for (key, value) in self.runs[side].fields(id) {
            if !masked.is_some_and(|masked| masked.contains(&key)) {
                self.in_common_terms(side, value).hash(&mut hasher);
            }
        }
        hasher.finish()
    }

    /// A value with what it names given by the baseline's id, or by none while that has no partner.
    #[inline]
    fn in_common_terms(&self, side: usize, value: Value) -> Value {
        let Value::Reference(id, offset) = value else { return value };
        if self.pooled[side].contains(&id) {
            return Value::Reference(NONE, 0);
        }
        let old = self.partner(side, id).map(|partner| if side == OLD { id } else { partner });
        Value::Reference(old.unwrap_or(NONE), offset)
    }
}

/// Equal for objects with the same label and fields, whatever other entries they name.
pub fn description(run: &Run, id: EntryId) -> u64 {
    description_without(None, run, id)
}

pub fn description_without(key: Option<Symbol>, run: &Run, id: EntryId) -> u64 {
    let mut hasher = FxHasher::default();
    run.entry(id).label.hash(&mut hasher);
    run.fields(id)
        .filter(|field| Some(field.0) != key && !matches!(field.1, Value::Reference(..)))
        .for_each(|field| field.hash(&mut hasher));
    hasher.finish()
}

/// Sorts the items of both runs into groups by a key, in the order of each key's first item. Only groups with
/// items of both runs remain.
fn groups<K: Eq + Hash>(items: [Vec<u32>; 2], mut key: impl FnMut(usize, u32) -> K) -> Vec<[Vec<u32>; 2]> {
    let mut indexes = FxHashMap::default();
    let mut groups: Vec<[Vec<u32>; 2]> = Vec::new();
    for (side, items) in items.into_iter().enumerate() {
        for item in items {
            let index = *indexes.entry(key(side, item)).or_insert(groups.len());
            groups.resize_with(indexes.len(), Default::default);
            groups[index][side].push(item);
        }
    }
    groups.retain(|group| group.iter().all(|items| !items.is_empty()));
    groups
}
