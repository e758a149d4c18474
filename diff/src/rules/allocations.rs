//! The rules for programs that take their memory from a pool. Which block they get, and how many the pool takes from
//! the driver, depends on when their threads give blocks back.

use rustc_hash::FxHashSet;

use crate::differences::{Difference, present};
use crate::matching::{Mask, Matching, NEW, OLD, description};
use crate::run::{EntryId, Run, Value};
use crate::symbols::{Kind, RESULT, Symbols};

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
}

/// The descriptions of the allocations of each run.
pub struct Kinds(Vec<FxHashSet<u64>>);

impl Kinds {
    pub fn of(runs: &[Run], symbols: &Symbols) -> Self {
        let kinds = runs.iter().map(|run| {
            let allocations = run.objects.iter().filter(|&&id| is_allocation(run, id, symbols));
            allocations.map(|&id| description(run, id)).collect()
        });
        Self(kinds.collect())
    }

    /// Keeps allocations from guiding the pairing.
    pub fn mask(&self, mask: &mut Mask) {
        mask.pools.extend(self.0.iter().flatten());
    }

    /// Whether a difference does not count under a rule.
    pub fn excuse(&self, rule: Allocations, matching: &Matching, difference: &Difference) -> bool {
        let is_allocation = |side: usize, id| is_allocation(matching.runs[side], id, matching.symbols);
        let kind = |side: usize, id| description(matching.runs[side], id);
        let is_in_both = |side: usize, id| self.0[1 - side].contains(&kind(side, id));
        match (rule, difference.values) {
            (Allocations::Exact, _) => false,
            (_, [Some(Value::Reference(old, _)), Some(Value::Reference(new, _))])
                if is_allocation(OLD, old) && is_allocation(NEW, new) =>
            {
                // A kind that only one run has is a difference of its own.
                rule == Allocations::Ignored
                    || kind(OLD, old) == kind(NEW, new)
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

/// One that failed is an error, whoever pools it.
fn is_allocation(run: &Run, id: EntryId, symbols: &Symbols) -> bool {
    run.entries.get(id as usize).is_some_and(|entry| symbols[entry.label].kind == Kind::Allocation)
        && run.fields(id).all(|(key, _)| key != RESULT)
}
