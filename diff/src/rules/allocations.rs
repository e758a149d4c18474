//! The rules for programs that take their memory from a pool. Which block they get, and how many the pool takes from
//! the driver, depends on when their threads give blocks back.

use rustc_hash::FxHashSet;

use crate::differences::{Difference, present};
use crate::matching::{Mask, Matching, NEW, OLD, description, description_without};
use crate::run::{EntryId, Run, Value};
use crate::symbols::{FREED, Kind, RESULT, Symbols};

/// Chance makes the peak of a pool vary severalfold. It takes both of these to tell a leak from that.
const LEAK_FACTOR: u64 = 4;
const LEAK_BYTES: u64 = 16 << 20;

/// How allocations, and pointers into them, are compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Allocations {
    /// Each one counts, and each pointer with its offset.
    Exact,
    /// Those with the same parameters stand for each other, however many there are.
    Pooled,
    /// All stand for each other.
    Ignored,
}

impl Allocations {
    /// What suits runs of one program.
    pub(crate) fn suiting(runs: &[Run]) -> Self {
        if runs.iter().any(|run| run.has_raced_pool) { Self::Pooled } else { Self::Exact }
    }

    /// The highest peak memory of the baseline's runs and the new run's, if that is more than a pool explains.
    pub(crate) fn leak(self, pair: [&Run; 2], noise: &[Run]) -> Option<[u64; 2]> {
        let old = noise.iter().chain([pair[OLD]]).filter_map(|run| run.totals.peak_memory).max()?;
        let new = pair[NEW].totals.peak_memory.filter(|_| self == Self::Pooled)?;
        (new > old.saturating_mul(LEAK_FACTOR).max(old.saturating_add(LEAK_BYTES))).then_some([old, new])
    }

    /// Keeps allocations that stand for each other from guiding the pairing.
    pub(crate) fn mask(self, runs: &[Run], symbols: &Symbols, mask: &mut Mask) {
        for run in runs.iter().filter(|_| self != Self::Exact) {
            mask.pools.extend(allocations(run, symbols).map(|id| description(run, id)));
        }
    }
}

/// The kinds of allocation that each of two runs has. Allocations with the same parameters are of one kind.
pub struct Kinds<'a> {
    matching: &'a Matching<'a>,
    kinds: [FxHashSet<u64>; 2],
}

impl<'a> Kinds<'a> {
    pub fn of(matching: &'a Matching<'a>) -> Self {
        let kinds = |run| allocations(run, matching.symbols).map(|id| kind(run, id)).collect();
        Self { matching, kinds: matching.runs.map(kinds) }
    }

    /// Whether a difference does not count under a rule.
    pub fn excuse(&self, rule: Allocations, difference: &Difference) -> bool {
        let runs = self.matching.runs;
        let is_allocation = |side: usize, id| is_allocation(runs[side], id, self.matching.symbols);
        let is_in_both = |side: usize, id| self.kinds[1 - side].contains(&kind(runs[side], id));
        match (rule, difference.values) {
            (Allocations::Exact, _) => false,
            (_, [Some(Value::Reference(old, _)), Some(Value::Reference(new, _))])
                if is_allocation(OLD, old) && is_allocation(NEW, new) =>
            {
                // A kind that only one run has is a difference of its own.
                rule == Allocations::Ignored
                    || kind(runs[OLD], old) == kind(runs[NEW], new)
                    || !is_in_both(OLD, old)
                    || !is_in_both(NEW, new)
            }
            _ => {
                let (side, id) = present(difference.row);
                let is_known = |side: usize| difference.row[side].is_none_or(|id| is_in_both(side, id));
                difference.key != Some(RESULT)
                    && is_allocation(side, id)
                    && (rule == Allocations::Ignored || is_known(OLD) && is_known(NEW))
            }
        }
    }
}

/// A pool frees what it has no room for, so whether a block was freed is chance too.
fn kind(run: &Run, id: EntryId) -> u64 {
    description_without(Some(FREED), run, id)
}

fn allocations(run: &Run, symbols: &Symbols) -> impl Iterator<Item = EntryId> {
    run.objects.iter().copied().filter(|&id| is_allocation(run, id, symbols))
}

/// One that failed is an error, whoever pools it.
fn is_allocation(run: &Run, id: EntryId, symbols: &Symbols) -> bool {
    run.entries.get(id as usize).is_some_and(|entry| symbols[entry.label].kind == Kind::Allocation)
        && run.fields(id).all(|(key, _)| key != RESULT)
}
