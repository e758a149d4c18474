//! Gathers differences into changes, and counts those that are excused. Memory follows the labels, not the entries.

use std::cmp::Reverse;
use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};
use zetrace_present::units::counted;

use super::naming::{brief, clip};
use super::{Change, Edit, Ignored, Line, Sides};
use crate::differences::{Difference, Row, present};
use crate::matching::{Matching, NEW, OLD};
use crate::noise::Excuse;
use crate::rules::Rules;
use crate::rules::allocations::Allocations;
use crate::run::{EntryId, NONE, Value};
use crate::symbols::{HOST_WAIT, LabelId, RESULT, Symbol, WAITS};

/// A field that changed in more ways than this is one change whose values vary.
const MAX_VARIANTS: usize = 3;
/// Entries shown before a change, and after it.
const CONTEXT: usize = 2;
const CHANGES_WITH_CONTEXT: usize = 100;
const SUMMARY_FIELD_CHARS: usize = 100;

/// Why a difference does not count.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Reason {
    Noise(Excuse),
    /// An index into the rules.
    Rule(usize),
    Allocations(Allocations),
}

/// Differences with the same values, and the earliest of them.
#[derive(Clone, Copy)]
struct Variant {
    first: Difference,
    when: EntryId,
    count: u64,
    values_vary: bool,
}

impl Variant {
    fn merge(self, other: Self) -> Self {
        let values_vary = self.values_vary || self.first.values != other.first.values;
        Self {
            count: self.count + other.count,
            values_vary,
            ..if other.when < self.when { other } else { self }
        }
    }
}

pub struct Findings<'a> {
    matching: &'a Matching<'a>,
    reason_for: &'a dyn Fn(&Difference) -> Option<Reason>,
    /// The earliest first.
    variants: Vec<Variant>,
    excused: FxHashMap<Reason, u64>,
}

impl<'a> Findings<'a> {
    pub fn new(matching: &'a Matching, reason_for: &'a dyn Fn(&Difference) -> Option<Reason>) -> Self {
        let mut indexes = FxHashMap::<(LabelId, Option<Symbol>, Edit), usize>::default();
        let mut groups: Vec<Vec<Variant>> = Vec::new();
        let mut excused = FxHashMap::default();
        matching.differences(|first, when| {
            if let Some(reason) = reason_for(&first) {
                *excused.entry(reason).or_default() += 1;
                return;
            }
            let index = *indexes.entry((first.label, first.key, edit_of(&first))).or_insert(groups.len());
            groups.resize_with(indexes.len(), Vec::new);
            let (group, found) = (&mut groups[index], Variant { first, when, count: 1, values_vary: false });
            match group.iter().position(|known| known.values_vary || known.first.values == first.values) {
                Some(at) => group[at] = group[at].merge(found),
                None if group.len() < MAX_VARIANTS => group.push(found),
                None => *group = vec![group.iter().copied().fold(found, Variant::merge)],
            }
        });
        let mut variants = groups.concat();
        variants.sort_by_key(|variant| variant.when);
        Self { matching, reason_for, variants, excused }
    }

    /// The earliest change, and all of them by kind.
    pub fn changes(&self) -> (Option<Change>, Vec<Change>) {
        let indexed = self.variants.iter().enumerate();
        let mut changes: Vec<_> =
            indexed.map(|(at, variant)| self.change(variant, at < CHANGES_WITH_CONTEXT)).collect();
        let first = changes.first().cloned();
        changes.sort_by_key(|change| change.kind);
        (first, changes)
    }

    /// The most frequent first.
    pub fn ignored(&self, rules: &Rules) -> Vec<Ignored> {
        let symbols = self.matching.symbols;
        let name = |label: LabelId| brief(self.matching.label_name(symbols[label]));
        let describe = |(&reason, &count)| {
            let (by, what) = match reason {
                Reason::Rule(index) => ("rule", rules.0[index].to_string()),
                Reason::Allocations(Allocations::Pooled) => {
                    ("pool", "which blocks are used, and how many allocations have each size".to_owned())
                }
                Reason::Allocations(_) => ("rule", "allocations, and pointers into them".to_owned()),
                Reason::Noise(Excuse::Pool) => {
                    ("noise", "which blocks of pooled allocations are used".to_owned())
                }
                Reason::Noise(Excuse::Count(label)) => ("noise", format!("the number of {}", name(label))),
                Reason::Noise(Excuse::Value(label, key)) => {
                    ("noise", format!("{} of {}", &symbols[key], name(label)))
                }
                Reason::Noise(Excuse::Offset(label, key)) => {
                    ("noise", format!("the offset in {} of {}", &symbols[key], name(label)))
                }
            };
            Ignored { by, what, count }
        };
        let mut ignored: Vec<Ignored> = self.excused.iter().map(describe).collect();
        ignored.sort_by_cached_key(|ignored| (Reverse(ignored.count), ignored.what.clone()));
        ignored
    }

    fn change(&self, variant: &Variant, with_context: bool) -> Change {
        let (matching, Variant { first, count, values_vary, .. }) = (self.matching, *variant);
        let (side, id) = present(first.row);
        let (label, edit) = (matching.label(side, id), edit_of(&first));
        let field = first.key.map(|key| matching.symbols[key].to_owned());
        let values = [OLD, NEW].map(|side| Some(matching.value(side, first.key?, first.values[side]?)));
        let what = match (&field, &values) {
            (Some(field), values) => {
                let absent = match first.key {
                    Some(RESULT) => "ZE_RESULT_SUCCESS",
                    Some(HOST_WAIT) => "false",
                    _ => "none",
                };
                let [old, new] = values.each_ref().map(|value| value.as_deref().unwrap_or(absent));
                format!("{field} {old} -> {new}")
            }
            (None, _) => {
                let fields =
                    clip(&self.line(side, id, &FxHashSet::default()).fields.join(" "), SUMMARY_FIELD_CHARS);
                format!("{} {fields}", if edit == Edit::Added { "added" } else { "removed" })
                    .trim_end()
                    .to_owned()
            }
        };
        let stream = matching.stream_name(side, id);
        let mut notes: Vec<String> = stream.iter().map(|stream| format!("on {stream}")).collect();
        notes.extend((count > 1).then(|| counted(count, "time", "times")));
        notes.extend(values_vary.then(|| "values vary".to_owned()));
        let notes = if notes.is_empty() { String::new() } else { format!(" ({})", notes.join(", ")) };
        Change {
            summary: format!("{}: {what}{notes}", matching.title(side, id)),
            change: edit,
            kind: label.kind,
            name: matching.object_name(side, id).unwrap_or_else(|| matching.label_name(label).to_owned()),
            function: matching.symbols[label.function].to_owned(),
            number: stream.is_some().then_some(matching.runs[side].entry(id).ordinal),
            stream,
            field,
            values: values.into(),
            count,
            values_vary,
            context: if with_context { self.context(first.row) } else { Vec::new() },
        }
    }

    fn context(&self, row: Row) -> Vec<Sides<Option<Line>>> {
        let (matching, (side, id)) = (self.matching, present(row));
        let mut streams = [NONE; 2];
        streams[side] = matching.runs[side].entry(id).stream;
        let Some(&partner) = matching.stream_partners[side].get(streams[side] as usize) else {
            return vec![self.lines(row)];
        };
        streams[1 - side] = partner;
        // Ids grow along a stream, so the walk can start at a pair shortly before the row.
        let mut entries = matching.entries_of(streams);
        let earlier = entries[side][..entries[side].partition_point(|&other| other < id)].iter().rev();
        if let Some((own, partner)) =
            earlier.filter_map(|&id| Some((id, matching.partner(side, id)?))).nth(CONTEXT)
        {
            for (side, start) in [(side, own), (1 - side, partner)] {
                entries[side] = &entries[side][entries[side].partition_point(|&id| id < start)..];
            }
        }
        let (mut rows, mut shown) = (matching.rows(entries), VecDeque::new());
        for before in rows.by_ref().take_while(|&other| other != row) {
            shown.push_back(before);
            shown.drain(..shown.len().saturating_sub(CONTEXT));
        }
        shown.into_iter().chain([row]).chain(rows.take(CONTEXT)).map(|row| self.lines(row)).collect()
    }

    fn lines(&self, row: Row) -> Sides<Option<Line>> {
        let mut changed = FxHashSet::default();
        self.matching.compare_rows([row].into_iter(), &mut |difference, _| {
            changed.extend((self.reason_for)(&difference).is_none().then_some(difference.key));
        });
        [OLD, NEW].map(|side| Some(self.line(side, row[side]?, &changed))).into()
    }

    fn line(&self, side: usize, id: EntryId, changed: &FxHashSet<Option<Symbol>>) -> Line {
        let (matching, run) = (self.matching, self.matching.runs[side]);
        let waits = run.waits_of(id).map(|target| (WAITS, Value::Reference(target, 0)));
        let host_wait = run.completion(id).awaited.then_some((HOST_WAIT, Value::Reference(id, 0)));
        let (first, rest): (Vec<_>, Vec<_>) =
            run.fields(id).chain(waits).chain(host_wait).partition(|field| changed.contains(&Some(field.0)));
        let spell =
            |&(key, value): &_| format!("{}={}", &matching.symbols[key], matching.value(side, key, value));
        Line {
            title: matching.title(side, id),
            differs: !changed.is_empty(),
            fields: first.iter().chain(&rest).map(spell).collect(),
            changed_fields: first.len(),
        }
    }
}

fn edit_of(difference: &Difference) -> Edit {
    match difference.row {
        [None, _] => Edit::Added,
        [_, None] => Edit::Removed,
        _ => Edit::Changed,
    }
}
