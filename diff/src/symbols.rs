//! Numbers for texts and labels. The runs of one comparison share them, so equal numbers mean equal texts.
//!
//! Runs are read on threads of their own, so the numbers depend on timing and must never decide an order.

use std::hash::Hash;
use std::ops::Index;
use std::sync::{Mutex, PoisonError};

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

/// A text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Symbol(u32);

/// A [`Label`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LabelId(u32);

/// What an entry is. Only entries with the same label are compared field by field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Label {
    pub kind: Kind,
    /// A kernel's name, a copy's direction and so on.
    pub name: Symbol,
    pub function: Symbol,
}

/// The kinds of entry, in the order in which a report lists their changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Error,
    Module,
    Allocation,
    /// An image, a sampler, a graph or physical memory.
    Object,
    /// A list or a queue.
    List,
    Launch,
    Copy,
    Command,
    Call,
    /// Something that calls name. It has no fields, and only the calls that name it can differ.
    Handle,
}

impl Kind {
    pub const WORDS: [(Self, &str); 10] = [
        (Self::Error, "error"),
        (Self::Module, "module"),
        (Self::Allocation, "allocation"),
        (Self::Object, "object"),
        (Self::List, "list"),
        (Self::Launch, "launch"),
        (Self::Copy, "copy"),
        (Self::Command, "command"),
        (Self::Call, "call"),
        (Self::Handle, "handle"),
    ];

    pub fn word(self) -> &'static str {
        Self::WORDS[self as usize].1
    }
}

struct Numbered<T> {
    items: Vec<T>,
    numbers: FxHashMap<T, u32>,
}

impl<T> Default for Numbered<T> {
    fn default() -> Self {
        Self { items: Vec::new(), numbers: FxHashMap::default() }
    }
}

impl<T: Clone + Eq + Hash> Numbered<T> {
    fn number(&mut self, item: T) -> u32 {
        *self.numbers.entry(item).or_insert_with_key(|item| {
            self.items.push(item.clone());
            self.items.len() as u32 - 1
        })
    }
}

/// All texts and labels.
#[derive(Default)]
pub struct Symbols {
    texts: Numbered<Box<str>>,
    labels: Numbered<Label>,
}

impl Symbols {
    pub fn texts(&self) -> impl Iterator<Item = (Symbol, &str)> {
        (0..).map(Symbol).zip(self.texts.items.iter().map(|text| &**text))
    }

    pub fn labels(&self) -> impl Iterator<Item = (LabelId, Label)> {
        (0..).map(LabelId).zip(self.labels.items.iter().copied())
    }

    /// Lets `read` add to a new table from several threads.
    pub fn gather<T>(read: impl FnOnce(&Mutex<Self>) -> T) -> (Self, T) {
        let mut symbols = Self::default();
        for text in [WAITS_TEXT, HOST_WAIT_TEXT, RESULT_TEXT, FREED_TEXT] {
            symbols.texts.number(text.into());
        }
        let shared = Mutex::new(symbols);
        let result = read(&shared);
        (shared.into_inner().unwrap_or_else(PoisonError::into_inner), result)
    }
}

/// The field that holds what a command waits for.
pub const WAITS: Symbol = Symbol(0);
pub const WAITS_TEXT: &str = "waits";
/// The field that says that the host waited for a command.
pub const HOST_WAIT: Symbol = Symbol(1);
pub const HOST_WAIT_TEXT: &str = "host_wait";
/// The field that holds any result but success.
pub const RESULT: Symbol = Symbol(2);
pub const RESULT_TEXT: &str = "result";
/// The field that says whether an allocation was freed.
pub const FREED: Symbol = Symbol(3);
pub const FREED_TEXT: &str = "freed";

impl Index<Symbol> for Symbols {
    type Output = str;

    fn index(&self, symbol: Symbol) -> &str {
        &self.texts.items[symbol.0 as usize]
    }
}

impl Index<LabelId> for Symbols {
    type Output = Label;

    fn index(&self, label: LabelId) -> &Label {
        &self.labels.items[label.0 as usize]
    }
}

/// One thread's way into the shared table, which it locks only for what is new to it.
pub struct Interner<'a> {
    shared: &'a Mutex<Symbols>,
    texts: FxHashMap<Box<[u8]>, Symbol>,
    labels: FxHashMap<Label, LabelId>,
}

impl<'a> Interner<'a> {
    pub fn new(shared: &'a Mutex<Symbols>) -> Self {
        Self { shared, texts: FxHashMap::default(), labels: FxHashMap::default() }
    }

    /// Bytes that are not UTF-8 become escapes, so that they still tell two texts apart.
    #[inline]
    pub fn text(&mut self, text: impl AsRef<[u8]>) -> Symbol {
        let bytes = text.as_ref();
        self.texts.get(bytes).copied().unwrap_or_else(|| self.add(bytes))
    }

    fn add(&mut self, bytes: &[u8]) -> Symbol {
        let pieces =
            bytes.utf8_chunks().map(|chunk| format!("{}{}", chunk.valid(), chunk.invalid().escape_ascii()));
        let text = pieces.collect::<String>().into();
        let symbol = Symbol(self.shared.lock().unwrap_or_else(PoisonError::into_inner).texts.number(text));
        self.texts.insert(bytes.into(), symbol);
        symbol
    }

    pub fn label(&mut self, kind: Kind, name: &str, function: &str) -> LabelId {
        let label = Label { kind, name: self.text(name), function: self.text(function) };
        *self.labels.entry(label).or_insert_with(|| {
            LabelId(self.shared.lock().unwrap_or_else(PoisonError::into_inner).labels.number(label))
        })
    }
}
