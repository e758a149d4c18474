//! The rule for programs that take their memory from a pool. Which block they get, and how many the pool takes from
//! the driver, depends on when their threads give blocks back.

use crate::differences::{Difference, present};
use crate::matching::{Mask, Matching, NEW, OLD, description};
use crate::run::{EntryId, Run, Value};
use crate::symbols::{Kind, RESULT, Symbols};

/// One that failed is an error, whoever pools it.
fn is_allocation(run: &Run, id: EntryId, symbols: &Symbols) -> bool {
    run.entries.get(id as usize).is_some_and(|entry| symbols[entry.label].kind == Kind::Allocation)
        && run.fields(id).all(|(key, _)| key != RESULT)
}

/// Keeps allocations from guiding the pairing.
pub fn mask(runs: &[Run], symbols: &Symbols, mask: &mut Mask) {
    for run in runs {
        let allocations = run.objects.iter().filter(|&&id| is_allocation(run, id, symbols));
        mask.pools.extend(allocations.map(|&id| description(run, id)));
    }
}

/// Whether a difference is in an allocation, or in where a pointer into one points.
pub fn explain(matching: &Matching, difference: &Difference) -> bool {
    let is_allocation = |side: usize, id| is_allocation(matching.runs[side], id, matching.symbols);
    match difference.values {
        [Some(Value::Reference(old, _)), Some(Value::Reference(new, _))]
            if is_allocation(OLD, old) && is_allocation(NEW, new) =>
        {
            true
        }
        _ => {
            let (side, id) = present(difference.row);
            difference.key != Some(RESULT) && is_allocation(side, id)
        }
    }
}
