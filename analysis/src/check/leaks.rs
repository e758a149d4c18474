//! Objects and allocations that were made and never given back.

use std::collections::{BTreeMap, BTreeSet};

use ddi_tables::{Role, Schema, Type};
use rustc_hash::FxHashMap;
use serde_json::json;
use zetrace_present::units;
use zetrace_timeline::{CallView, Change, ObjectName};

use super::finding::{Cases, Evidence, Finding, Witness};
use super::name_of;

/// Runtimes that keep pools of objects and memory to the end. What a program leaks through one looks the same.
const POOLING_RUNTIMES: [&str; 4] =
    ["libur_adapter_level_zero", "libumf.", "libpi_level_zero", "libomptarget"];

pub(super) struct Leaks {
    /// The kinds of object that some function destroys.
    mortal: BTreeSet<&'static str>,
    /// Each with the call that made it, and its size if it is an allocation.
    live: FxHashMap<ObjectName, (Evidence, Option<u64>)>,
    has_runtime: bool,
}

fn is_runtime(library: &str) -> bool {
    POOLING_RUNTIMES.iter().any(|runtime| library.starts_with(runtime))
}

impl Leaks {
    pub fn new(schema: &'static Schema) -> Self {
        let params = schema.functions.iter().flat_map(|function| function.params.fields);
        let mortal = params.filter_map(|param| match param.ty {
            Type::Handle(kind) if param.role == Role::Releases => Some(schema.handles[kind.index()]),
            _ => None,
        });
        Self { mortal: mortal.collect(), live: FxHashMap::default(), has_runtime: false }
    }

    #[inline]
    pub fn track(&mut self, call: &CallView, witness: Witness) {
        for &(object, change) in call.objects.changed() {
            match change {
                Change::Created if self.mortal.contains(object.stem) => {
                    self.add(object, witness.of(call), None)
                }
                Change::Destroyed => _ = self.live.remove(&object),
                _ => {}
            }
        }
        for (allocation, freed) in call.objects.changed_allocations() {
            match self.live.get_mut(&name_of(allocation)) {
                _ if *freed => _ = self.live.remove(&name_of(allocation)),
                Some((_, bytes)) => *bytes = Some(allocation.bytes),
                None => self.add(name_of(allocation), witness.of(call), Some(allocation.bytes)),
            }
        }
    }

    fn add(&mut self, object: ObjectName, made: Evidence, bytes: Option<u64>) {
        self.has_runtime |= made.library.as_deref().is_some_and(is_runtime);
        self.live.insert(object, (made, bytes));
    }

    /// One finding for all that one function made for one library in one size. What a pooling runtime may have
    /// made is advice of the kind `pooled`.
    pub fn finish(self) -> impl Iterator<Item = Finding> {
        let mut live = Vec::from_iter(self.live);
        live.sort_by_key(|(object, (made, _))| (made.seq, *object));
        let mut groups = BTreeMap::<_, (ObjectName, Cases)>::new();
        for (object, (made, bytes)) in live {
            let key = (std::cmp::Reverse(bytes), made.function, made.library.clone());
            groups.entry(key).or_insert((object, Cases::default())).1.add(|| made);
        }
        groups.into_iter().map(move |((each, function, library), (first, cases))| {
            let size = each.0.map_or_default(|bytes| format!(" of {}", units::bytes(bytes)));
            let (noun, ended) =
                if each.0.is_some() { ("allocation", "freed") } else { (first.stem, "destroyed") };
            let maker =
                library.as_ref().map_or(function.into(), |library| format!("{function} in {library}"));
            let message = match cases.count {
                1 => format!("{first}{size}, made by {maker}, was never {ended}"),
                count => {
                    format!("{} {noun}s{size}, made by {maker}, were never {ended}", units::count(count))
                }
            };
            let bytes = each.0.map(|bytes| bytes.saturating_mul(cases.count));
            let details = json!({"object": first.to_string(), "function": function, "bytes": bytes});
            match library.as_deref().map_or(self.has_runtime, is_runtime) {
                true => Finding::advice(super::POOLED, message, cases, details),
                false => Finding::error("leak", message, cases, details),
            }
        })
    }
}
