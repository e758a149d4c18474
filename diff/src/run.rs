//! What a run did, with nothing left in it that depends on addresses, handle values or clocks.
//!
//! Everything is an entry with a label and fields: an object, a command or a call. Commands and calls are in
//! streams, where their order counts. An entry names another by its id, which grows with time in a recording.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::symbols::{LabelId, Symbol};

/// What is compared.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Scope {
    /// Modules, allocations, the commands of each list, and errors.
    #[default]
    Work,
    /// Every call of each thread.
    Calls,
}

/// An index into [`Run::entries`].
pub type EntryId = u32;
/// No entry. A wait has it when nothing signals its event.
pub const NONE: EntryId = EntryId::MAX;
/// What a wait has in place of a command when the host signals its event.
pub const HOST: EntryId = NONE - 1;

/// The value of a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Value {
    Unsigned(u64),
    /// Always below zero.
    Negative(i64),
    Hex(u64),
    /// The bits of a finite `f32`.
    Single(u32),
    /// The bits of a finite `f64`.
    Double(u64),
    /// Our own or the schema's: no space, no quote, and no number.
    Word(Symbol),
    /// The traced program's.
    Text(Symbol),
    /// An object, or so many bytes into an allocation.
    Reference(EntryId, u64),
}

/// A name and its value.
pub type Field = (Symbol, Value);

pub struct Entry {
    pub label: LabelId,
    /// An index into [`Run::streams`], or [`NONE`] for an object.
    pub stream: u32,
    /// Its number from 1 among the entries of its stream with its label.
    pub ordinal: u32,
    len: u32,
    start: usize,
}

/// The commands of a list after the list's own entry, or the calls of a thread.
pub struct Stream {
    pub name: String,
    pub entries: Vec<EntryId>,
    /// The thread that fed it first, where that is known.
    pub thread: Option<u32>,
}

/// What the host knew of a command's end.
#[derive(Clone, Copy)]
pub struct Completion {
    /// It blocked until then.
    pub awaited: bool,
    /// It asked, whatever the answer.
    pub polled: bool,
    /// The first entry that was made with that knowledge.
    pub known_from: EntryId,
}

const UNKNOWN: Completion = Completion { awaited: false, polled: false, known_from: NONE };

/// A run in figures.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Totals {
    pub launches: u64,
    pub bytes_copied: u64,
    /// Canonical text lacks it where it depends on how threads interleave.
    pub peak_memory: Option<u64>,
    /// Of commands and of the host.
    pub waits: u64,
}

#[derive(Default)]
pub struct Run {
    pub scope: Scope,
    pub rank: Option<u32>,
    /// Why it is not the whole of its process.
    pub gaps: Vec<String>,
    /// What it leaves out on purpose.
    pub filters: Vec<String>,
    pub totals: Totals,
    /// Whether it is chance which blocks of memory its commands were given.
    pub has_raced_pool: bool,
    /// Canonical text does not say what the host polled in vain, nor when it learned of an end.
    pub is_text: bool,
    pub entries: Vec<Entry>,
    /// The fields of all entries, as postcard.
    fields: Vec<u8>,
    pub objects: Vec<EntryId>,
    /// How many of the objects were made before a second thread made any, so that their order is no accident.
    pub ordered_objects: usize,
    pub streams: Vec<Stream>,
    /// Of objects and lists.
    pub names: FxHashMap<EntryId, String>,
    /// Each command with one that it waits for. Sorted once the run is sealed.
    pub waits: Vec<(EntryId, EntryId)>,
    completions: Vec<Completion>,
}

impl Run {
    /// Adds an entry that is not yet an object or in a stream.
    #[inline]
    pub fn push(&mut self, label: LabelId, fields: &[Field]) -> EntryId {
        let (start, len) = self.store(fields);
        self.entries.push(Entry { label, stream: NONE, ordinal: 0, len, start });
        self.entries.len() as EntryId - 1
    }

    /// Replaces or adds one field.
    pub fn set(&mut self, id: EntryId, field: Field) {
        let others = self.fields(id).filter(|(key, _)| *key != field.0);
        let (start, len) = self.store(&others.chain([field]).collect::<Vec<_>>());
        let entry = &mut self.entries[id as usize];
        (entry.start, entry.len) = (start, len);
    }

    #[inline]
    fn store(&mut self, fields: &[Field]) -> (usize, u32) {
        let start = self.fields.len();
        for field in fields {
            postcard::to_extend(field, &mut self.fields).expect("a vector takes any field");
        }
        (start, (self.fields.len() - start) as u32)
    }

    /// Ends the reading.
    pub fn seal(&mut self) {
        for (index, stream) in (0..).zip(&self.streams) {
            let mut counts = FxHashMap::default();
            for &id in &stream.entries {
                let entry = &mut self.entries[id as usize];
                let count = counts.entry(entry.label).or_default();
                *count += 1;
                (entry.stream, entry.ordinal) = (index, *count);
            }
        }
        self.waits.sort_unstable();
        self.waits.dedup();
        // A runtime that polled a command in vain learns of its end from one that waited for it.
        for &(waiter, target) in self.waits.iter().rev() {
            let known_from = self.completion(waiter).known_from;
            if let Some(target) = self.completions.get_mut(target as usize).filter(|target| target.polled) {
                target.known_from = target.known_from.min(known_from);
            }
        }
        let host_waits = self.completions.iter().filter(|completion| completion.awaited).count();
        if self.scope == Scope::Work {
            self.totals.waits = (self.waits.len() + host_waits) as u64;
        }
    }

    #[inline]
    pub fn entry(&self, id: EntryId) -> &Entry {
        &self.entries[id as usize]
    }

    /// An entry's fields as they are stored: equal bytes are equal fields.
    #[inline]
    pub fn bytes(&self, id: EntryId) -> &[u8] {
        let entry = self.entry(id);
        &self.fields[entry.start..][..entry.len as usize]
    }

    #[inline]
    pub fn fields(&self, id: EntryId) -> impl Iterator<Item = Field> {
        let mut bytes = self.bytes(id);
        std::iter::from_fn(move || {
            let field;
            (field, bytes) = postcard::take_from_bytes(bytes).ok()?;
            Some(field)
        })
    }

    /// What a command waits for: commands, [`HOST`] or [`NONE`].
    #[inline]
    pub fn waits_of(&self, id: EntryId) -> impl Iterator<Item = EntryId> + Clone {
        let first = self.waits.partition_point(|wait| wait.0 < id);
        self.waits[first..].iter().take_while(move |wait| wait.0 == id).map(|wait| wait.1)
    }

    #[inline]
    pub fn completion(&self, id: EntryId) -> Completion {
        self.completions.get(id as usize).copied().unwrap_or(UNKNOWN)
    }

    #[inline]
    pub fn completion_mut(&mut self, id: EntryId) -> &mut Completion {
        self.completions.resize(self.entries.len(), UNKNOWN);
        &mut self.completions[id as usize]
    }
}
