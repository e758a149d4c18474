//! Pairs the streams of two runs by what they did: first equal ones, then those with the same labels, then the
//! most alike. Among several that fit, it takes the one that agrees best with the pairs so far.

use std::cmp::Reverse;
use std::hash::{BuildHasher, Hash, Hasher};

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet, FxHasher};

use super::{Matching, NEW, NONE, OLD, groups};
use crate::run::{EntryId, Run, Value};

/// Streams are weighed against each other in windows, of a size that keeps a group's cost linear.
const WINDOW: usize = 64;
const LARGE_GROUP: usize = 1024;
const LARGE_GROUP_WINDOW: usize = 4;
/// How many entries of a stream are looked at to weigh its agreement, and its likeness.
const AGREEMENT_SAMPLE: usize = 64;
const LIKENESS_SAMPLE: usize = 4096;
const MAX_NEIGHBOURS: usize = 16;
/// Likeness counts in this many steps. Agreement decides within one.
const LIKENESS_STEPS: usize = 50;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Round {
    Equal,
    SameLabels,
    Alike,
}

/// What the pairs so far suggest about the rest.
#[derive(Default)]
struct Evidence {
    /// For what the baseline names, what the new run first named in its place.
    named: FxHashMap<EntryId, EntryId>,
    threads: FxHashSet<[u32; 2]>,
    /// For each stream of each run, those that it waits for or that wait for it.
    neighbours: [Vec<Vec<u32>>; 2],
}

impl Matching<'_> {
    pub(super) fn pair_streams(&mut self) {
        let mut evidence = Evidence { neighbours: self.runs.map(neighbours), ..Evidence::default() };
        // Streams that cannot be told apart wait until the others have given their evidence.
        for defers_ties in [true, false] {
            let mut deferred: [FxHashSet<u32>; 2] = Default::default();
            for round in [Round::Equal, Round::SameLabels, Round::Alike] {
                let mut single = self.single_streams();
                for side in [OLD, NEW] {
                    single[side].retain(|stream| !deferred[side].contains(stream));
                }
                let is_last_pair = single.iter().all(|streams| streams.len() == 1);
                let round = if is_last_pair { Round::Alike } else { round };
                for [old, new] in groups(single, |side, stream| self.signature(side, stream, round)) {
                    if defers_ties && round != Round::Alike && old.len() > 1 && old.len() == new.len() {
                        deferred[OLD].extend(old);
                        deferred[NEW].extend(new);
                    } else {
                        self.pair_group([old, new], round, &mut evidence);
                    }
                }
            }
        }
    }

    /// The longest first, since they say most about the others.
    fn single_streams(&self) -> [Vec<u32>; 2] {
        [OLD, NEW].map(|side| {
            let all = 0..self.runs[side].streams.len() as u32;
            let mut single: Vec<u32> = all.filter(|&stream| self.is_single(side, stream)).collect();
            single.sort_by_key(|&stream| Reverse(self.entries(side, stream).len()));
            single
        })
    }

    fn is_single(&self, side: usize, stream: u32) -> bool {
        self.stream_partners[side].get(stream as usize) == Some(&NONE)
    }

    fn entries(&self, side: usize, stream: u32) -> &[EntryId] {
        &self.runs[side].streams[stream as usize].entries
    }

    fn signature(&self, side: usize, stream: u32, round: Round) -> u64 {
        let mut hasher = FxHasher::default();
        let labelled = self.entries(side, stream).iter().map(|&id| (id, self.runs[side].entry(id).label));
        let steady = labelled.filter(|(_, label)| !self.mask.labels.contains(label));
        match round {
            Round::Equal => steady.for_each(|(id, _)| hasher.write_u64(self.fingerprint(side, id))),
            Round::SameLabels => steady.for_each(|(_, label)| label.hash(&mut hasher)),
            Round::Alike => {}
        }
        hasher.finish()
    }

    fn pair_group(&mut self, mut group: [Vec<u32>; 2], round: Round, evidence: &mut Evidence) {
        if group.iter().any(|streams| streams.len() > 1) {
            // A list belongs with the one that was executed in its place, in this round or a later one.
            let members: FxHashSet<u32> = group[NEW].iter().copied().collect();
            for old in std::mem::take(&mut group[OLD]) {
                let named = self.entries(OLD, old).first().and_then(|head| evidence.named.get(head));
                match named
                    .map(|&head| self.runs[NEW].entry(head).stream)
                    .filter(|&new| self.is_single(NEW, new))
                {
                    Some(new) if members.contains(&new) => self.pair_stream([old, new], evidence),
                    Some(_) => {}
                    None => group[OLD].push(old),
                }
            }
            group[NEW].retain(|&new| self.is_single(NEW, new));
        }
        let size = if group[OLD].len() < LARGE_GROUP { WINDOW } else { LARGE_GROUP_WINDOW };
        let mut waiting = group.map(Vec::into_iter);
        let mut window: [Vec<u32>; 2] = Default::default();
        loop {
            for side in [OLD, NEW] {
                window[side].retain(|&stream| self.is_single(side, stream));
                let room = size - window[side].len();
                window[side].extend(waiting[side].by_ref().take(room));
            }
            if window.iter().any(Vec::is_empty) {
                return;
            }
            for [old, new] in self.best_first(&window, round, evidence) {
                if self.is_single(OLD, old) && self.is_single(NEW, new) {
                    self.pair_stream([old, new], evidence);
                }
            }
        }
    }

    fn best_first(&self, window: &[Vec<u32>; 2], round: Round, evidence: &Evidence) -> Vec<[u32; 2]> {
        let mut pairs: Vec<_> =
            window[OLD].iter().flat_map(|&old| window[NEW].iter().map(move |&new| [old, new])).collect();
        let is_weighed = round == Round::Alike && pairs.len() > 1;
        let contents = [OLD, NEW].map(|side| {
            let weighed = window[side].iter().filter(|_| is_weighed);
            weighed.map(|&stream| (stream, self.contents(side, stream))).collect::<FxHashMap<_, _>>()
        });
        pairs.sort_by_cached_key(|&[old, new]| {
            let likeness = is_weighed.then(|| likeness(&contents[OLD][&old], &contents[NEW][&new]));
            Reverse((likeness, self.agreement([old, new], evidence)))
        });
        pairs
    }

    /// How often a stream has each label and each entry.
    fn contents(&self, side: usize, stream: u32) -> FxHashMap<u64, usize> {
        let mut counts = FxHashMap::default();
        for &id in self.entries(side, stream).iter().take(LIKENESS_SAMPLE) {
            for key in [FxBuildHasher.hash_one(self.runs[side].entry(id).label), self.fingerprint(side, id)] {
                *counts.entry(key).or_default() += 1;
            }
        }
        counts
    }

    /// In falling weight: the neighbours that fit less those that do not, the equal fields, and the threads.
    fn agreement(&self, streams: [u32; 2], evidence: &Evidence) -> (i32, usize, bool) {
        let mut neighbours = 0;
        for (side, other) in [(OLD, NEW), (NEW, OLD)] {
            let theirs = &evidence.neighbours[other][streams[other] as usize];
            for &neighbour in &evidence.neighbours[side][streams[side] as usize] {
                neighbours += match self.stream_partners[side][neighbour as usize] {
                    NONE => 0,
                    partner if theirs.contains(&partner) => 1,
                    _ => -1,
                };
            }
        }
        let mut fields = 0;
        for (&old, &new) in
            self.entries(OLD, streams[OLD]).iter().zip(self.entries(NEW, streams[NEW])).take(AGREEMENT_SAMPLE)
        {
            let masked = self.mask.fields.get(&self.runs[OLD].entry(old).label);
            let steady = (self.runs[OLD].fields(old).zip(self.runs[NEW].fields(new)))
                .filter(|((key, _), _)| !masked.is_some_and(|masked| masked.contains(key)));
            let agreeing = steady.filter(|((_, old), (_, new))| match (old, new) {
                (&Value::Reference(old, _), &Value::Reference(new, _)) => {
                    self.partner(OLD, old).or_else(|| evidence.named.get(&old).copied()) == Some(new)
                }
                _ => old == new,
            });
            fields += agreeing.count();
        }
        (neighbours, fields, self.threads(streams).is_some_and(|threads| evidence.threads.contains(&threads)))
    }

    fn threads(&self, streams: [u32; 2]) -> Option<[u32; 2]> {
        let [old, new] = [OLD, NEW].map(|side| self.runs[side].streams[streams[side] as usize].thread);
        Some([old?, new?])
    }

    fn pair_stream(&mut self, streams: [u32; 2], evidence: &mut Evidence) {
        self.stream_partners[OLD][streams[OLD] as usize] = streams[NEW];
        self.stream_partners[NEW][streams[NEW] as usize] = streams[OLD];
        let entries = [OLD, NEW].map(|side| &self.runs[side].streams[streams[side] as usize].entries[..]);
        self.align(entries);
        evidence.threads.extend(self.threads(streams));
        if self.runs[OLD].streams.len() > 1 {
            for &old in entries[OLD] {
                let named =
                    self.partner(OLD, old).into_iter().flat_map(|new| self.named_together([old, new]));
                named.for_each(|[old, new]| _ = evidence.named.entry(old).or_insert(new));
            }
        }
    }
}

/// The share that two multisets have in common, in [`LIKENESS_STEPS`].
fn likeness(old: &FxHashMap<u64, usize>, new: &FxHashMap<u64, usize>) -> usize {
    let common: usize = old.iter().map(|(key, &count)| count.min(new.get(key).copied().unwrap_or(0))).sum();
    2 * common * LIKENESS_STEPS / old.values().chain(new.values()).sum::<usize>().max(1)
}

fn neighbours(run: &Run) -> Vec<Vec<u32>> {
    let mut neighbours = vec![Vec::new(); run.streams.len()];
    for &(waiter, target) in &run.waits {
        let Some(target) = run.entries.get(target as usize) else { continue };
        let ends = [run.entry(waiter).stream, target.stream];
        for [from, to] in [ends, [ends[1], ends[0]]].into_iter().filter(|_| !ends.contains(&NONE)) {
            let known = &mut neighbours[from as usize];
            if from != to && known.len() < MAX_NEIGHBOURS && !known.contains(&to) {
                known.push(to);
            }
        }
    }
    neighbours
}
