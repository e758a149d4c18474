//! What a report calls entries and values. An object or a list that both runs have goes by its name in the baseline.

use zetrace_present::table;

use crate::matching::{Matching, NEW, OLD};
use crate::run::{EntryId, HOST, NONE, Value};
use crate::spelling::spell;
use crate::symbols::{HOST_WAIT, Kind, Label, Symbol};

/// The characters of a kernel's name that a line has room for.
const NAME_CHARS: usize = 60;

/// At most so many characters of a text.
pub fn clip(text: &str, chars: usize) -> String {
    match text.chars().count() > chars {
        true => text.chars().take(chars - 1).chain(['…']).collect(),
        false => text.to_owned(),
    }
}

/// A C++ name without its own scope. Its template arguments keep theirs, and a lambda keeps its function.
pub fn unscoped(name: &str) -> &str {
    let head = name[..name.find(['<', '(', '{']).unwrap_or(name.len())].trim_end_matches("::");
    head.rfind("::").map_or(name, |at| &name[at + "::".len()..])
}

/// A name that fits a line. Its scope goes first and then its middle, since a library's kernels differ at the ends.
pub fn brief(name: &str) -> String {
    if name.chars().count() > NAME_CHARS { table::fit(unscoped(name), NAME_CHARS) } else { name.to_owned() }
}

impl Matching<'_> {
    pub(super) fn label(&self, side: usize, id: EntryId) -> Label {
        self.symbols[self.runs[side].entry(id).label]
    }

    /// A kernel's name, a copy's direction, or else the function.
    pub(super) fn label_name(&self, label: Label) -> &str {
        Some(&self.symbols[label.name])
            .filter(|name| !name.is_empty())
            .unwrap_or(&self.symbols[label.function])
    }

    pub(super) fn object_name(&self, side: usize, id: EntryId) -> Option<String> {
        let own = self.runs[side].names.get(&id)?;
        match self.partner(side, id) {
            _ if side == OLD => Some(own.clone()),
            Some(old) => self.object_name(OLD, old),
            None => Some(format!("new:{own}")),
        }
    }

    pub(super) fn stream_name(&self, side: usize, id: EntryId) -> Option<String> {
        let stream = self.runs[side].entry(id).stream;
        Some(match (side, *self.stream_partners[side].get(stream as usize)?) {
            (OLD, _) => self.runs[OLD].streams[stream as usize].name.clone(),
            (_, NONE) => format!("new:{}", self.runs[NEW].streams[stream as usize].name),
            (_, old) => self.runs[OLD].streams[old as usize].name.clone(),
        })
    }

    /// Such as `axpy, launch 138` or `alloc7 (device)`.
    pub(super) fn title(&self, side: usize, id: EntryId) -> String {
        let (label, entry) = (self.label(side, id), self.runs[side].entry(id));
        let name = brief(self.label_name(label));
        match self.object_name(side, id) {
            Some(object) => format!("{object} ({name})"),
            None if entry.stream == NONE => name,
            None => format!("{name}, {} {}", label.kind.word(), entry.ordinal),
        }
    }

    pub(super) fn value(&self, side: usize, key: Symbol, value: Value) -> String {
        if key == HOST_WAIT {
            return true.to_string();
        }
        spell(value, self.symbols, |id| match id {
            HOST => "host".to_owned(),
            NONE => "nothing".to_owned(),
            _ if matches!(self.label(side, id).kind, Kind::Launch | Kind::Copy | Kind::Command) => {
                format!("({} on {})", self.title(side, id), self.stream_name(side, id).unwrap_or_default())
            }
            _ => self.object_name(side, id).unwrap_or_else(|| self.title(side, id)),
        })
    }
}

#[test]
fn a_name_loses_only_its_own_scope() {
    assert_eq!(unscoped("void a::b::fill<c::d>(e::f)::{lambda#1}"), "fill<c::d>(e::f)::{lambda#1}");
    for name in ["axpy", "main::{lambda(sycl::handler&)#1}", "(anonymous namespace)::step"] {
        assert_eq!(unscoped(name), name);
    }
}
