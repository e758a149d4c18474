//! What a ring keeps of the calls that it drops: those that made what is still alive, and what they depend on.
//!
//! It is a garbage collection. The roots are the live objects and allocations, their latest settings, the contents
//! of live lists and graphs, unfinished commands and open ranges. So its size follows those, not the run's length.

mod entry;
mod flights;

use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};
use std::rc::Rc;

use ddi_tables::Schema;
use rustc_hash::{FxHashMap, FxHasher};
use zetrace_recording::read::{Recording, Step};
use zetrace_recording::write::{Keeper, Kept};
use zetrace_recording::{Fact, ScriptId};

use crate::call::RawCall;
use crate::{AllocationId, Change, ObjectName, Objects, Relevance, Value};
use entry::{Entries, Entry};
use flights::Flights;

/// The parameters and fields that say which part of an object a setting is for.
const PART_NAMES: [&str; 4] = ["argIndex", "commandId", "pCommandId", "stype"];

/// Makes the keeper for one turn of a ring.
pub fn keeper(recording: &Recording) -> Box<dyn Keeper> {
    let schema = recording.schema();
    Box::new(Collector {
        schema,
        relevance: schema.functions.iter().map(Relevance::of).collect(),
        names: Objects::new(schema),
        entries: Entries::default(),
        roots: Roots::default(),
        flights: Flights::new(recording),
    })
}

struct Collector {
    schema: &'static Schema,
    relevance: Vec<Relevance>,
    names: Objects,
    entries: Entries,
    roots: Roots,
    flights: Flights,
}

#[derive(Default)]
struct Roots {
    objects: FxHashMap<ObjectName, Object>,
    allocations: FxHashMap<AllocationId, Rc<Entry>>,
    /// By the first object that each lists.
    listings: FxHashMap<ObjectName, Rc<Entry>>,
    scripts: FxHashMap<ScriptId, Script>,
    /// By thread.
    ranges: FxHashMap<u32, Vec<Rc<Entry>>>,
}

struct Object {
    made: Rc<Entry>,
    /// By [`part`].
    settings: FxHashMap<u64, Rc<Entry>>,
}

#[derive(Default)]
struct Script {
    entries: Vec<Rc<Entry>>,
    commands: u64,
}

impl Keeper for Collector {
    fn see(&mut self, step: &Step) {
        if let Some(call) = step.call {
            let (call, relevance) =
                (RawCall { schema: self.schema, call }, self.relevance[call.function.index()]);
            if relevance != Relevance::None && call.succeeded() || step.facts.iter().any(is_about_a_command) {
                self.see_call(call, relevance, step);
            }
        }
        for fact in step.facts {
            match *fact {
                Fact::Timed { execution, .. } | Fact::Untimed(execution, _) => {
                    self.flights.end(execution, || self.entries.of_fact(step, fact));
                }
                // What is kept of a script for another's sake must not pass for a live one at the next turn.
                Fact::Dropped(script) if let Some(script) = self.roots.scripts.remove(&script) => {
                    let end = self.entries.of_fact(step, fact);
                    script.entries.iter().for_each(|entry| entry.end_with(&end));
                }
                Fact::RangeBegun(_) => {
                    self.roots
                        .ranges
                        .entry(step.thread.tid)
                        .or_default()
                        .push(self.entries.of_fact(step, fact));
                }
                Fact::RangeEnded => _ = self.roots.ranges.get_mut(&step.thread.tid).map(Vec::pop),
                _ => {}
            }
        }
    }

    fn finish(self: Box<Self>, keep: &mut dyn FnMut(Kept)) {
        let Roots { objects, allocations, listings, scripts, ranges } = &self.roots;
        let roots = (objects.values().flat_map(|object| object.settings.values().chain([&object.made])))
            .chain(allocations.values())
            .chain(listings.values())
            .chain(scripts.values().flat_map(|script| &script.entries))
            .chain(ranges.values().flatten())
            .chain(self.flights.entries());
        let kept: BTreeMap<_, _> = entry::reachable(roots);
        kept.values().for_each(|entry| entry.give(|first| self.flights.has(first), keep));
    }
}

impl Collector {
    fn see_call(&mut self, call: RawCall, relevance: Relevance, step: &Step) {
        self.names.track(call, step);
        let name_of = |value| self.names.name_of(value?, call.call.start);
        let subject = name_of(call.params().members().next());
        let setting = (relevance == Relevance::Setting && call.succeeded()).then(|| part(call));
        let owner = name_of(call.param("hKernel")).or(subject);
        let entry = self.entries.of_call(step, self.needs(call, subject, setting, step));

        let roots = &mut self.roots;
        for &(name, change) in self.names.changed() {
            match change {
                Change::Created => {
                    roots
                        .objects
                        .insert(name, Object { made: entry.clone(), settings: FxHashMap::default() });
                }
                Change::Destroyed if let Some(object) = roots.objects.remove(&name) => {
                    object.made.end_with(&entry)
                }
                _ => {}
            }
        }
        for (allocation, freed) in self.names.changed_allocations() {
            match freed {
                true => _ = roots.allocations.remove(&allocation.id),
                false => _ = roots.allocations.insert(allocation.id, entry.clone()),
            }
        }
        match (relevance, setting, owner.and_then(|owner| roots.objects.get_mut(&owner))) {
            (_, Some(part), Some(object)) => _ = object.settings.insert(part, entry.clone()),
            (Relevance::Reset, _, Some(list)) => list.settings.clear(),
            (Relevance::Listing, ..) => {
                let mut listed = call.params().members().flat_map(Value::elements);
                let first = listed.find_map(|handle| self.names.name_of(handle, call.end()));
                first.map(|first| roots.listings.entry(first).or_insert_with(|| entry.clone()));
            }
            _ => {}
        }
        step.facts.iter().for_each(|fact| self.see_command(fact, &entry));
    }

    fn see_command(&mut self, fact: &Fact, entry: &Rc<Entry>) {
        let scripts = &mut self.roots.scripts;
        let commands = |script| scripts.get(&script).map_or(0, |script| script.commands);
        match *fact {
            Fact::Submitted(execution) => self.flights.begin(execution, 1, entry),
            Fact::Replayed { script, first } => self.flights.begin(first, commands(script), entry),
            Fact::Copied { from, to } => {
                _ = scripts.insert(to, Script { entries: vec![entry.clone()], commands: commands(from) });
            }
            Fact::Recorded(script) | Fact::Sequenced(script) => {
                let script = scripts.entry(script).or_default();
                script.entries.push(entry.clone());
                script.commands += u64::from(matches!(fact, Fact::Recorded(_)));
            }
            _ => {}
        }
    }

    /// The calls that made a call's objects what they are now. `replaced` is the setting that it makes itself.
    fn needs(
        &self,
        call: RawCall,
        subject: Option<ObjectName>,
        replaced: Option<u64>,
        step: &Step,
    ) -> Vec<Rc<Entry>> {
        let mut needs = Vec::new();
        // The call that ends an object is kept by the one that made it, which it must not keep in turn.
        if self.names.changed().iter().any(|(_, change)| *change == Change::Destroyed) {
            return needs;
        }
        let is_copy = step.facts.iter().any(|fact| matches!(fact, Fact::Copied { .. }));
        let handles =
            call.params().members().flat_map(|param| std::iter::once(param).chain(param.elements()));
        for name in handles.filter_map(|handle| self.names.name_of(handle, call.call.start)) {
            let Some(object) = self.roots.objects.get(&name) else { continue };
            needs.push(object.made.clone());
            if is_copy || Some(name) != subject {
                let settings = object.settings.iter().filter(|(part, _)| Some(**part) != replaced);
                needs.extend(settings.map(|(_, entry)| entry.clone()));
            }
        }
        for fact in step.facts {
            if let Fact::Copied { from: script, .. } | Fact::Replayed { script, .. } = fact {
                needs.extend(
                    self.roots.scripts.get(script).into_iter().flat_map(|script| &script.entries).cloned(),
                );
            }
        }
        needs
    }
}

fn is_about_a_command(fact: &Fact) -> bool {
    use Fact::{Copied, Recorded, Replayed, Sequenced, Submitted};
    matches!(fact, Submitted(_) | Recorded(_) | Sequenced(_) | Replayed { .. } | Copied { .. })
}

/// Equal for two calls on one object if the second overrides all of the first.
fn part(call: RawCall) -> u64 {
    let mut hasher = FxHasher::default();
    call.call.function.hash(&mut hasher);
    let changes = call.param("desc").and_then(|desc| desc.field("pNext")).into_iter().flat_map(Value::chain);
    for owner in std::iter::once(call.params()).chain(changes) {
        for part in PART_NAMES.iter().filter_map(|name| owner.field(name)) {
            part.pointed_bytes().or_else(|| part.bytes()).hash(&mut hasher);
        }
    }
    hasher.finish()
}
