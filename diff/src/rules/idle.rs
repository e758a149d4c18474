//! Finds the rules that name nothing in any run, as a mistyped one does, and the name that was perhaps meant.

use std::collections::BTreeSet;

use ddi_tables::SCHEMA;
use rustc_hash::FxHashSet;
use wildmatch::WildMatch;

use super::{Rule, kernel_of, matches, names_field, stem};
use crate::Options;
use crate::report::unscoped;
use crate::run::{Run, Scope};
use crate::symbols::{HOST_WAIT, RESULT, Symbols, WAITS};

/// How alike a name must be to be suggested, from 0 to 1.
const LIKENESS: f64 = 0.7;

/// The rules that have named nothing so far.
pub(crate) struct Idle<'a> {
    rules: Vec<&'a Rule>,
    /// The kernels and the fields that were seen meanwhile.
    kernels: BTreeSet<String>,
    fields: BTreeSet<String>,
}

impl<'a> Idle<'a> {
    pub fn new(options: &'a Options) -> Self {
        let rules = &options.rules.0;
        let mut idle =
            Self { rules: rules.iter().collect(), kernels: BTreeSet::new(), fields: BTreeSet::new() };
        // Runs of calls name no kernels, but their times do.
        if options.scope == Scope::Calls && options.timing_threshold.is_some() {
            rules.iter().filter(|rule| rule.kernel.is_some()).for_each(|rule| idle.settle(rule));
        }
        idle
    }

    /// Drops the rules that name something in the runs of one process.
    pub fn look_at(&mut self, runs: &[Run], symbols: &Symbols) {
        let kernels = symbols.labels().filter_map(|(_, label)| kernel_of(label, symbols));
        self.kernels.extend(kernels.map(|name| stem(unscoped(name)).to_owned()));
        for rule in self.rules.clone() {
            if self.rules.contains(&rule) && self.names_something(rule, runs, symbols) {
                self.settle(rule);
            }
        }
    }

    /// A bare pattern is several rules, and one of them is enough.
    fn settle(&mut self, rule: &Rule) {
        self.rules.retain(|other| other.as_written() != rule.as_written());
    }

    fn names_something(&mut self, rule: &Rule, runs: &[Run], symbols: &Symbols) -> bool {
        let selected = symbols
            .labels()
            .filter(|&(_, label)| rule.selects(&symbols[label.function], kernel_of(label, symbols)));
        let selected: FxHashSet<_> = selected.map(|(id, _)| id).collect();
        if selected.is_empty() {
            // A function that these runs did not call is no mistake.
            return rule.kernel.is_none() && rule.function.as_deref().is_some_and(names_function);
        }
        let Some(pattern) = &rule.field else { return true };
        let pattern = WildMatch::new(pattern.trim());
        let keys = runs.iter().flat_map(|run| {
            let entries = (0..).zip(&run.entries).filter(|(_, entry)| selected.contains(&entry.label));
            entries.flat_map(|(id, _)| run.fields(id)).map(|(key, _)| key)
        });
        let mut seen = FxHashSet::default();
        let mut new_keys = [WAITS, HOST_WAIT, RESULT].into_iter().chain(keys).filter(|&key| seen.insert(key));
        new_keys.any(|key| {
            self.fields.insert(symbols[key].to_owned());
            names_field(&pattern, &symbols[key])
        })
    }

    /// A sentence for each rule that is left.
    pub fn warnings(&self) -> Vec<String> {
        let same_text = self.rules.chunk_by(|a, b| a.as_written() == b.as_written());
        let warning = |rules: &[&Rule]| {
            let names = rules.iter().flat_map(|rule| self.near_misses(rule));
            let meant =
                names.filter(|(likeness, _)| *likeness >= LIKENESS).max_by(|a, b| a.0.total_cmp(&b.0));
            let hint = meant.map_or_default(|(_, name)| format!("; did you mean {name}?"));
            format!("the rule `{}` matches nothing in these runs{hint}", rules[0].as_written())
        };
        same_text.map(warning).collect()
    }

    /// The names for each part of a rule that is right for none of them, with their likeness to it.
    fn near_misses(&self, rule: &Rule) -> Vec<(f64, &str)> {
        let functions: Vec<&str> = SCHEMA.functions.iter().map(|function| function.name).collect();
        let [kernels, fields] =
            [&self.kernels, &self.fields].map(|set| set.iter().map(|name| &**name).collect());
        let parts = [(&rule.function, functions), (&rule.kernel, kernels), (&rule.field, fields)];
        let mut found = Vec::new();
        for (pattern, names) in parts {
            if let Some(pattern) =
                pattern.as_deref().filter(|own| !names.iter().any(|name| matches(own, name)))
            {
                let pattern = stem(unscoped(pattern.trim())).to_lowercase();
                let likeness =
                    |name: &str| strsim::normalized_damerau_levenshtein(&pattern, &name.to_lowercase());
                found.extend(names.into_iter().map(|name| (likeness(name), name)));
            }
        }
        found
    }
}

fn names_function(pattern: &str) -> bool {
    SCHEMA.functions.iter().any(|function| matches(pattern, function.name))
}
