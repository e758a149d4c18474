//! Learns from further runs of the baseline what differs by chance, and excuses just that.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::differences::{Difference, present};
use crate::matching::{Mask, Matching, NEW, OLD, description};
use crate::rules::allocations::{Allocations, Kinds};
use crate::run::{EntryId, Run, Value};
use crate::symbols::{Kind, LabelId, Symbol, Symbols};

/// What varies.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Excuse {
    /// How many entries have this label.
    Count(LabelId),
    /// This field's value.
    Value(LabelId, Symbol),
    /// Where this pointer points within its allocation.
    Offset(LabelId, Symbol),
    /// Which blocks of a pooled allocation, and how many such allocations, the threads get.
    Pool,
}

#[derive(Default)]
struct Variation {
    /// For each of the baseline's entries, in how many runs the field differed.
    entries: FxHashMap<EntryId, usize>,
    beyond_offset: bool,
    names_entries: bool,
    /// It differs in the same few entries each time, as a seed does. In the others it still counts.
    is_local: bool,
}

#[derive(Default)]
pub struct Noise {
    counts: FxHashSet<LabelId>,
    fields: FxHashMap<(LabelId, Symbol), Variation>,
    /// The baseline's allocations in which the addresses of more than one stream varied.
    pools: FxHashSet<EntryId>,
    pool_descriptions: FxHashSet<u64>,
}

impl Noise {
    /// `mask` has what rules ignore, and gains what is learned. Nothing is learned from what `rule` excuses.
    pub fn learn(
        baseline: &Run,
        others: &[Run],
        symbols: &Symbols,
        rule: Allocations,
        mask: &mut Mask,
    ) -> Self {
        mask.in_step = true;
        let mut noise = Self::observe(baseline, others, symbols, rule, mask);
        // Entries that come and go can put the others out of step, so that these seem to vary too.
        if !noise.counts.is_empty() {
            let before = mask.labels.clone();
            mask.labels.extend(&noise.counts);
            noise = Self::observe(baseline, others, symbols, rule, mask);
            mask.labels = before;
        }
        mask.in_step = false;
        mask.labels.extend(&noise.counts);
        mask.pools.extend(&noise.pool_descriptions);
        noise.fields.keys().for_each(|&(label, key)| _ = mask.fields.entry(label).or_default().insert(key));
        noise
    }

    fn observe(baseline: &Run, others: &[Run], symbols: &Symbols, rule: Allocations, mask: &Mask) -> Self {
        let mut noise = Self::default();
        let mut streams_by_allocation = FxHashMap::<EntryId, FxHashSet<u32>>::default();
        let mut extra_allocations = Vec::new();
        for other in others {
            let matching = Matching::new([baseline, other], symbols, mask);
            let kinds = Kinds::of(&matching);
            matching.differences(|difference @ Difference { label, row, key, values }, _| {
                if kinds.excuse(rule, &difference) {
                    return;
                }
                let (side, id) = present(row);
                let Some(key) = key else {
                    match symbols[label].kind {
                        Kind::Allocation => {
                            extra_allocations.push((label, description(matching.runs[side], id)))
                        }
                        _ => _ = noise.counts.insert(label),
                    }
                    return;
                };
                let variation = noise.fields.entry((label, key)).or_default();
                *variation.entries.entry(id).or_default() += 1;
                variation.beyond_offset |= !is_offset(&matching, values);
                variation.names_entries |=
                    values.iter().any(|value| matches!(value, Some(Value::Reference(..))));
                if let [Some(Value::Reference(old, _)), Some(Value::Reference(..))] = values
                    && symbols[baseline.entry(old).label].kind == Kind::Allocation
                {
                    streams_by_allocation.entry(old).or_default().insert(baseline.entry(id).stream);
                }
            });
        }
        let mut streams_by_description = FxHashMap::<u64, FxHashSet<u32>>::default();
        for (&id, streams) in &streams_by_allocation {
            streams_by_description.entry(description(baseline, id)).or_default().extend(streams);
        }
        streams_by_description.retain(|_, streams| streams.len() > 1);
        noise.pool_descriptions = streams_by_description.into_keys().collect();
        let is_pool = |description| noise.pool_descriptions.contains(&description);
        noise.pools =
            streams_by_allocation.into_keys().filter(|&id| is_pool(description(baseline, id))).collect();
        noise.counts.extend(extra_allocations.iter().filter(|extra| !is_pool(extra.1)).map(|extra| extra.0));

        let mut totals = FxHashMap::<LabelId, usize>::default();
        if !noise.fields.is_empty() {
            baseline.entries.iter().for_each(|entry| *totals.entry(entry.label).or_default() += 1);
        }
        for ((label, _), variation) in &mut noise.fields {
            variation.is_local = !variation.names_entries
                && 2 * variation.entries.len() <= totals[label]
                && variation.entries.values().all(|&runs| runs == others.len());
        }
        noise
    }

    pub fn excuse(&self, matching: &Matching, difference: &Difference) -> Option<Excuse> {
        let Difference { label, row, key, values } = *difference;
        let (side, id) = present(row);
        let is_pooled =
            |side: usize, id| self.pool_descriptions.contains(&description(matching.runs[side], id));
        let Some(key) = key else {
            let count = self.counts.contains(&label).then_some(Excuse::Count(label));
            return is_pooled(side, id).then_some(Excuse::Pool).or(count);
        };
        if let [Some(Value::Reference(old, _)), Some(Value::Reference(new, _))] = values
            && self.pools.contains(&old)
            && is_pooled(NEW, new)
        {
            return Some(Excuse::Pool);
        }
        let variation = self.fields.get(&(label, key))?;
        match variation.beyond_offset {
            true => (!variation.is_local || variation.entries.contains_key(&id))
                .then_some(Excuse::Value(label, key)),
            false => is_offset(matching, values).then_some(Excuse::Offset(label, key)),
        }
    }
}

fn is_offset(matching: &Matching, values: [Option<Value>; 2]) -> bool {
    matches!(values, [Some(Value::Reference(old, _)), Some(Value::Reference(new, _))]
        if matching.partner(OLD, old) == Some(new))
}
