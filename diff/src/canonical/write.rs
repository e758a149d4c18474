//! Writes canonical text: one line for each entry, named if it is an object or a list or if another names it.

use std::io::{self, Write};

use rustc_hash::{FxHashMap, FxHashSet};

use super::order::Order;
use super::{END, MAGIC, ORDERED, POLLED, POOLED, SIGNALLERS, STREAM, UNORDERED, VERSION};
use crate::run::{EntryId, NONE, Run, Scope};
use crate::spelling::{quote, spell};
use crate::symbols::{HOST_WAIT_TEXT, Symbols, WAITS_TEXT};

pub fn write(run: &Run, symbols: &Symbols, out: &mut impl Write) -> io::Result<()> {
    let order = Order::of(run, symbols);
    let mut sections = vec![(ORDERED, &run.objects[..run.ordered_objects]), (UNORDERED, &order.objects)];
    sections.extend(order.streams.iter().map(|&stream| (STREAM, &run.streams[stream].entries[..])));
    let names = names(run, symbols, sections.iter().flat_map(|section| section.1).copied());
    let name = |id: EntryId| match SIGNALLERS.iter().find(|signaller| signaller.1 == id) {
        Some((word, _)) => (*word).to_owned(),
        None => format!("@{}", names[&id]),
    };

    write_head(run, out)?;
    for (heading, entries) in sections.into_iter().filter(|section| !section.1.is_empty()) {
        writeln!(out, "{heading}")?;
        for &id in entries {
            let label = symbols[run.entry(id).label];
            let own_name = names.get(&id).map_or_default(|name| format!("@{name} "));
            write!(out, "  {own_name}{} {}", label.kind.word(), &symbols[label.function])?;
            if !symbols[label.name].is_empty() {
                write!(out, " {}", quote(&symbols[label.name]))?;
            }
            for (key, value) in run.fields(id) {
                write!(out, " {}={}", &symbols[key], spell(value, symbols, name))?;
            }
            let mut waits: Vec<String> = run.waits_of(id).map(name).collect();
            waits.sort();
            waits.iter().try_for_each(|target| write!(out, " {WAITS_TEXT}={target}"))?;
            if run.completion(id).awaited {
                write!(out, " {HOST_WAIT_TEXT}=true")?;
            } else if run.completion(id).known_from != NONE {
                write!(out, " {HOST_WAIT_TEXT}={POLLED}")?;
            }
            writeln!(out)?;
        }
    }
    writeln!(out, "{END}")
}

fn write_head(run: &Run, out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "{MAGIC} {VERSION} {}", if run.scope == Scope::Work { "work" } else { "calls" })?;
    run.rank.iter().try_for_each(|rank| writeln!(out, "rank {rank}"))?;
    run.filters.iter().try_for_each(|filter| writeln!(out, "filter {}", quote(filter)))?;
    run.gaps.iter().try_for_each(|gap| writeln!(out, "gap {}", quote(gap)))?;
    if run.has_raced_pool {
        writeln!(out, "{POOLED}")?;
    }
    let totals = run.totals;
    writeln!(out, "launches {}\nbytes_copied {}", totals.launches, totals.bytes_copied)?;
    if run.scope == Scope::Calls {
        writeln!(out, "waits {}", totals.waits)?;
    }
    // Threads make the peak vary, and equal runs should have equal texts. Under a pool they have not, and only the
    // peak shows a leak.
    let states_peak =
        (run.ordered_objects == run.objects.len() || run.has_raced_pool) && run.scope == Scope::Work;
    totals
        .peak_memory
        .filter(|_| states_peak)
        .iter()
        .try_for_each(|bytes| writeln!(out, "peak_memory {bytes}"))
}

/// Each name is a stem and a number, counted in the order of the text.
fn names(run: &Run, symbols: &Symbols, entries: impl Iterator<Item = EntryId>) -> FxHashMap<EntryId, String> {
    let awaited: FxHashSet<EntryId> = run.waits.iter().map(|wait| wait.1).collect();
    let mut counts = FxHashMap::<&str, u64>::default();
    let mut names = FxHashMap::default();
    for id in entries {
        let known = run.names.get(&id);
        let stem = known.map_or(symbols[run.entry(id).label].kind.word(), |name| {
            name.trim_end_matches(|last: char| last.is_ascii_digit())
        });
        // Those without a name count too, so that one more wait renames nothing.
        let count = counts.entry(stem).or_default();
        *count += 1;
        if known.is_some() || awaited.contains(&id) {
            names.insert(id, format!("{stem}{count}"));
        }
    }
    names
}
