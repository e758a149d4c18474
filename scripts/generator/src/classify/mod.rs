//! Gives each parameter and field its meaning: the model and the exceptions -> the schema.
//!
//! Nothing is guessed. A pointer that neither the notes nor an exception explain is an error, as is an
//! exception that applies to nothing. Only the structs that a call can reach are classified.

mod enums;
mod exceptions;
mod fields;
mod links;
mod pointers;
mod roles;
#[cfg(test)]
mod tests;
mod types;

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, ensure};

pub use self::enums::Values;
pub use self::exceptions::{EXCEPTIONS, Exceptions};
use self::links::{HANDLE_STEMS, SELECTORS};
use self::types::{Placement, Types};
use crate::member::Member;
use crate::model::Model;

/// The schema, with each `Layout` and `Type` as a Rust expression that names ids by their C types.
pub struct Schema<'a> {
    /// The parameters and the return type of each function.
    pub functions: BTreeMap<&'a str, (String, String)>,
    pub structs: BTreeMap<&'a str, String>,
    pub enums: BTreeMap<&'a str, Values<'a>>,
    pub handles: &'static [(&'static str, &'static str)],
    pub chains: Vec<Values<'a>>,
}

/// A value's `Type` as a Rust expression.
#[derive(Clone, Default)]
struct Shape {
    code: String,
    /// Whether it is or holds a pointer that is followed.
    followed: bool,
}

/// A member among its siblings.
#[derive(Clone, Copy)]
struct Site<'a> {
    owner: &'a str,
    placement: Placement,
    siblings: &'a [Member],
    member: &'a Member,
}

struct Classifier<'a> {
    types: Types<'a>,
    enumerators: BTreeMap<&'a str, u32>,
    exceptions: Exceptions<'a>,
    /// The exceptions that have applied, as (list, path).
    applied: BTreeSet<(&'static str, &'a str)>,
    structs: BTreeMap<&'a str, Shape>,
    /// Collected, so that one run lists all that a new specification needs.
    errors: Vec<String>,
}

pub fn schema<'a>(model: &'a Model, exceptions: Exceptions<'a>) -> Result<Schema<'a>> {
    let types = Types::new(model)?;
    let (enums, chains) = (enums::merged(model, &types)?, enums::chains(model, &types)?);
    let mut classifier = Classifier {
        types,
        enumerators: model.enumerators(),
        exceptions,
        applied: BTreeSet::new(),
        structs: BTreeMap::new(),
        errors: Vec::new(),
    };
    let mut functions = BTreeMap::new();
    for (name, signature) in model.functions() {
        let params = classifier.layout(name, &signature.params, Placement::Params)?;
        functions.insert(name, (params.code, classifier.named(&signature.returns)?.code));
    }
    for name in chains.iter().flat_map(Values::values) {
        classifier.named(name)?;
    }
    classifier.report_stale();
    ensure!(
        classifier.errors.is_empty(),
        "the exceptions in scripts/generator/src/classify need changes:\n{}",
        classifier.errors.join("\n")
    );
    let structs = classifier.structs.into_iter().map(|(name, layout)| (name, layout.code)).collect();
    Ok(Schema { functions, structs, enums, handles: HANDLE_STEMS, chains })
}

impl Site<'_> {
    fn path(&self) -> String {
        format!("{}.{}", self.owner, self.member.name)
    }
}

impl<'a> Classifier<'a> {
    fn exception<T: Copy>(&mut self, list: &'static str, entries: &[(&'a str, T)], site: Site) -> Option<T> {
        let path = site.path();
        let &(path, value) = entries.iter().find(|entry| entry.0 == path)?;
        self.applied.insert((list, path));
        Some(value)
    }

    fn report_stale(&mut self) {
        fn paths<'a, T>(list: &'static str, entries: &[(&'a str, T)]) -> Vec<(&'static str, &'a str)> {
            entries.iter().map(|entry| (list, entry.0)).collect()
        }
        let Exceptions { pointers, access, integers, roles } = self.exceptions;
        let listed = [
            paths("POINTERS", pointers),
            paths("ACCESS", access),
            paths("INTEGERS", integers),
            paths("ROLES", roles),
            SELECTORS.iter().map(|selector| ("SELECTORS", selector.union)).collect(),
        ];
        for (list, path) in listed.concat().into_iter().filter(|entry| !self.applied.contains(entry)) {
            self.errors.push(format!("{path}: stale entry in {list}"));
        }
        for (handle, _) in HANDLE_STEMS.iter().filter(|entry| self.types.kind(entry.0).is_err()) {
            self.errors.push(format!("{handle}: stale entry in HANDLE_STEMS"));
        }
    }
}
