//! Walks two matched runs and names each way in which they differ.

use crate::matching::{Matching, NEW, OLD};
use crate::run::{EntryId, Field, HOST, NONE, Value};
use crate::symbols::{HOST_WAIT, Kind, LabelId, Symbol, WAITS};

/// One line of the two runs side by side: a pair of entries, or one with no partner.
pub type Row = [Option<EntryId>; 2];

#[derive(Clone, Copy)]
pub struct Difference {
    pub label: LabelId,
    pub row: Row,
    /// The field, or `None` if a whole entry was added or removed.
    pub key: Option<Symbol>,
    /// The field's values. For a wait they name commands, and only one is given.
    pub values: [Option<Value>; 2],
}

impl Matching<'_> {
    /// The entries of a stream of each run. [`NONE`] has none.
    pub fn entries_of(&self, streams: [u32; 2]) -> [&[EntryId]; 2] {
        [OLD, NEW].map(|side| {
            self.runs[side].streams.get(streams[side] as usize).map_or(&[][..], |stream| &stream.entries)
        })
    }

    /// The rows of two paired streams, or of their ends from one pair on.
    pub fn rows(&self, entries: [&[EntryId]; 2]) -> impl Iterator<Item = Row> {
        let [mut old, mut new] = entries.map(|entries| entries.iter().copied().peekable());
        std::iter::from_fn(move || {
            (old.next_if(|&id| self.partner(OLD, id).is_none()).map(|id| [Some(id), None]))
                .or_else(|| new.next_if(|&id| self.partner(NEW, id).is_none()).map(|id| [None, Some(id)]))
                .or_else(|| Some([Some(old.next()?), new.next()]))
        })
    }

    /// Gives each difference to `found`, with an id in the new run that tells how early it is.
    pub fn differences(&self, mut found: impl FnMut(Difference, EntryId)) {
        let (old_objects, new_objects) = (&self.runs[OLD].objects, &self.runs[NEW].objects);
        let added = new_objects.iter().filter(|&&id| self.partner(NEW, id).is_none());
        let kept_or_removed = old_objects.iter().map(|&id| [Some(id), self.partner(OLD, id)]);
        self.compare_rows(kept_or_removed.chain(added.map(|&id| [None, Some(id)])), &mut found);
        for (old, &new) in (0..).zip(&self.stream_partners[OLD]) {
            self.compare_rows(self.rows(self.entries_of([old, new])), &mut found);
        }
        for (new, _) in (0..).zip(&self.stream_partners[NEW]).filter(|(_, old)| **old == NONE) {
            self.compare_rows(self.rows(self.entries_of([NONE, new])), &mut found);
        }
    }

    pub fn compare_rows(&self, rows: impl Iterator<Item = Row>, found: &mut impl FnMut(Difference, EntryId)) {
        let mut fields: [Vec<Field>; 2] = Default::default();
        let mut waits = Vec::new();
        let mut when = None;
        for row in rows {
            let (side, id) = present(row);
            let label = self.runs[side].entry(id).label;
            let now = *when.insert(row[NEW].or(when).unwrap_or(id));
            let mut report = |key, values| found(Difference { label, row, key, values }, now);
            match row {
                [Some(old), Some(new)] => {
                    self.compare_fields([old, new], &mut fields, &mut report);
                    self.compare_waits([old, new], &mut waits, &mut report);
                }
                _ if self.symbols[label].kind == Kind::Handle => {}
                _ => report(None, [None; 2]),
            }
        }
    }

    #[inline]
    fn compare_fields(
        &self,
        ids: [EntryId; 2],
        fields: &mut [Vec<Field>; 2],
        report: &mut impl FnMut(Option<Symbol>, [Option<Value>; 2]),
    ) {
        let same = |old: Value, new: Value| match (old, new) {
            (Value::Reference(old, from), Value::Reference(new, to)) => {
                from == to && self.partner(OLD, old) == Some(new)
            }
            _ => old == new,
        };
        if self.runs[OLD].bytes(ids[OLD]) == self.runs[NEW].bytes(ids[NEW])
            && (self.ids_agree || self.runs[OLD].fields(ids[OLD]).all(|(_, value)| same(value, value)))
        {
            return;
        }
        for side in [OLD, NEW] {
            fields[side].clear();
            fields[side].extend(self.runs[side].fields(ids[side]));
        }
        let [old_fields, new_fields] = fields;
        // Fields are mostly in the same order, so the next one to look for is kept last.
        new_fields.reverse();
        for &(key, old) in &*old_fields {
            let new = new_fields.iter().rposition(|field| field.0 == key).map(|at| new_fields.remove(at).1);
            if !new.is_some_and(|new| same(old, new)) {
                report(Some(key), [Some(old), new]);
            }
        }
        new_fields.iter().rev().for_each(|&(key, new)| report(Some(key), [None, Some(new)]));
    }

    /// Runtimes leave out a wait for what they have seen finish, which depends on timing. That is no difference.
    #[inline]
    fn compare_waits(
        &self,
        ids: [EntryId; 2],
        their_waits: &mut Vec<EntryId>,
        report: &mut impl FnMut(Option<Symbol>, [Option<Value>; 2]),
    ) {
        let waits = [OLD, NEW].map(|side| self.runs[side].waits_of(ids[side]));
        for (side, other) in [(OLD, NEW), (NEW, OLD)] {
            let (ours, theirs) = (self.runs[side], self.runs[other]);
            let mut only_ours = |key, value| {
                let mut values = [None; 2];
                values[side] = Some(value);
                report(Some(key), values);
            };
            their_waits.clear();
            their_waits.extend(waits[other].clone());
            their_waits.sort_unstable();
            for target in waits[side].clone() {
                let counterpart = if target >= HOST { Some(target) } else { self.partner(side, target) };
                // A command that only one run has is a difference of its own.
                let Some(counterpart) = counterpart else { continue };
                let here = ours.completion(target);
                let was_needless = match theirs.is_text {
                    true => here.polled,
                    false => {
                        theirs.completion(counterpart).known_from <= ids[other]
                            && (here.polled
                                || here.known_from > ids[side] && !ours.is_text
                                || theirs.completion(counterpart).polled)
                    }
                };
                if !was_needless && their_waits.binary_search(&counterpart).is_err() {
                    only_ours(WAITS, Value::Reference(target, 0));
                }
            }
            let (here, there) = (ours.completion(ids[side]), theirs.completion(ids[other]));
            let was_needless = there.known_from != NONE || theirs.is_text && here.polled;
            if here.awaited && !there.awaited && !was_needless {
                only_ours(HOST_WAIT, Value::Reference(ids[side], 0));
            }
        }
    }
}

/// The side and the id of a row's entry: the baseline's, if it has one.
#[inline]
pub fn present(row: Row) -> (usize, EntryId) {
    row[OLD].map_or((NEW, row[NEW].unwrap_or(NONE)), |id| (OLD, id))
}
