//! An order of a run's streams and objects that does not depend on how its threads interleaved.

use std::hash::{Hash, Hasher};

use rustc_hash::{FxHashMap, FxHasher};

use crate::run::{EntryId, NONE, Run, Value};
use crate::symbols::Symbols;

pub(super) struct Order {
    /// Indexes into [`Run::streams`].
    pub streams: Vec<usize>,
    /// The objects after [`Run::ordered_objects`].
    pub objects: Vec<EntryId>,
}

impl Order {
    /// Streams go by their labels, so that a changed value moves none, then by their contents, and last by the
    /// streams that they are tied to. Objects go by their first use.
    pub fn of(run: &Run, symbols: &Symbols) -> Self {
        let (ordered, unordered) = run.objects.split_at(run.ordered_objects);
        let mut places: FxHashMap<EntryId, usize> = ordered.iter().copied().zip(0..).collect();
        let keys = |entries: &[EntryId], places: &FxHashMap<EntryId, usize>| {
            let (mut labels, mut contents) = (FxHasher::default(), FxHasher::default());
            for &id in entries {
                hash_label(run, id, symbols, &mut labels);
                for (_, value) in run.fields(id) {
                    match value {
                        Value::Word(text) | Value::Text(text) => symbols[text].hash(&mut contents),
                        Value::Reference(id, offset) => {
                            (places.get(&id), offset).hash(&mut contents);
                            hash_label(run, id, symbols, &mut contents);
                        }
                        number => number.hash(&mut contents),
                    }
                }
                (run.waits_of(id).count(), run.completion(id).awaited).hash(&mut contents);
            }
            let first = entries.iter().take(2).map(|&id| &symbols[symbols[run.entry(id).label].name]);
            (first.collect::<Vec<_>>(), labels.finish(), contents.finish())
        };
        let stream_keys: Vec<_> = run.streams.iter().map(|stream| keys(&stream.entries, &places)).collect();
        let mut streams: Vec<usize> = (0..run.streams.len()).collect();
        streams.sort_by_key(|&stream| &stream_keys[stream]);

        // Each placed stream pulls forward, among equals, the streams that it names or waits for, or that wait for it.
        let mut waiters = FxHashMap::<u32, Vec<u32>>::default();
        for &(waiter, target) in run.waits.iter().filter(|wait| (wait.1 as usize) < run.entries.len()) {
            waiters.entry(run.entry(target).stream).or_default().push(run.entry(waiter).stream);
        }
        let mut pulled = FxHashMap::<u32, usize>::default();
        for equals in streams.chunk_by_mut(|&a, &b| stream_keys[a] == stream_keys[b]) {
            equals.sort_by_cached_key(|&stream| {
                let entries = &run.streams[stream].entries;
                let first_known = named(run, entries).filter_map(|id| places.get(&id)).collect::<Vec<_>>();
                (pulled.get(&(stream as u32)).copied().unwrap_or(usize::MAX), first_known)
            });
            for &mut stream in equals {
                let entries = &run.streams[stream].entries;
                let awaited = entries.iter().flat_map(|&id| run.waits_of(id));
                let tied = named(run, entries).chain(awaited).filter_map(|id| run.entries.get(id as usize));
                let waiting = waiters.get(&(stream as u32)).into_iter().flatten().copied();
                for other in tied.map(|entry| entry.stream).chain(waiting) {
                    let next = pulled.len();
                    pulled.entry(other).or_insert(next);
                }
                for id in named(run, entries).filter(|&id| run.entry(id).stream == NONE) {
                    let next = places.len();
                    places.entry(id).or_insert(next);
                }
            }
        }
        let mut objects = unordered.to_vec();
        objects
            .sort_by_cached_key(|&id| (places.get(&id).copied().unwrap_or(usize::MAX), keys(&[id], &places)));
        Self { streams, objects }
    }
}

/// The entries that the fields of these name.
pub(super) fn named(run: &Run, entries: &[EntryId]) -> impl Iterator<Item = EntryId> {
    entries.iter().flat_map(|&id| run.fields(id)).filter_map(|(_, value)| match value {
        Value::Reference(id, _) => Some(id),
        _ => None,
    })
}

fn hash_label(run: &Run, id: EntryId, symbols: &Symbols, hasher: &mut impl Hasher) {
    let label = symbols[run.entry(id).label];
    (&symbols[label.name], &symbols[label.function]).hash(hasher);
}
