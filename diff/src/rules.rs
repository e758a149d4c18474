//! The user's rules for what not to compare.

pub(crate) mod allocations;
mod idle;

use std::fmt;
use std::path::Path;
use std::str::FromStr;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Deserialize;
use wildmatch::WildMatch;

use crate::Error;
use crate::differences::Difference;
use crate::matching::Mask;
use crate::report::unscoped;
use crate::symbols::{Kind, Label, LabelId, Symbol, Symbols};
pub(crate) use idle::Idle;

/// Ignores what matches all of its patterns, in which `*` and `?` are wild.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    function: Option<String>,
    kernel: Option<String>,
    field: Option<String>,
    /// Whether it is one of the readings of a pattern that names no part.
    #[serde(skip)]
    is_bare: bool,
}

/// The rules of one `--ignore` or of one file.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rules(pub Vec<Rule>);

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct File {
    ignore: Vec<Rule>,
    functions: Vec<String>,
    kernels: Vec<String>,
    fields: Vec<String>,
}

const PARTS: [&str; 3] = ["function", "kernel", "field"];

impl Rule {
    fn parts(&self) -> impl Iterator<Item = (&str, &String)> {
        let patterns = [&self.function, &self.kernel, &self.field];
        PARTS.into_iter().zip(patterns).filter_map(|(part, pattern)| Some((part, pattern.as_ref()?)))
    }

    fn part_mut(&mut self, part: usize) -> &mut Option<String> {
        [&mut self.function, &mut self.kernel, &mut self.field].into_iter().nth(part).expect("one of PARTS")
    }

    fn of(part: usize, pattern: &str) -> Self {
        let mut rule = Self::default();
        *rule.part_mut(part) = Some(pattern.to_owned());
        rule
    }

    /// Whether it is about the calls of a function or the launches of a kernel.
    fn selects(&self, function: &str, kernel: Option<&str>) -> bool {
        self.function.as_ref().is_none_or(|pattern| matches(pattern, function))
            && self.kernel.as_ref().is_none_or(|pattern| {
                // `summary` shows names without their scope, and a template also stands for its instances.
                let names = kernel.into_iter().flat_map(|name| [name, unscoped(name)]);
                names.flat_map(|name| [name, stem(name)]).any(|name| matches(pattern, name))
            })
    }

    fn as_written(&self) -> String {
        match self.parts().next() {
            Some((_, pattern)) if self.is_bare => pattern.clone(),
            _ => self.to_string(),
        }
    }
}

/// A name without its template arguments.
fn stem(name: &str) -> &str {
    name.split_once('<').map_or(name, |(stem, _)| stem)
}

fn kernel_of(label: Label, symbols: &Symbols) -> Option<&str> {
    (label.kind == Kind::Launch).then(|| &symbols[label.name])
}

impl fmt::Display for Rule {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let parts: Vec<_> = self.parts().map(|(part, pattern)| format!("{part}={pattern}")).collect();
        formatter.write_str(&parts.join(","))
    }
}

fn matches(pattern: &str, text: &str) -> bool {
    WildMatch::new(pattern.trim()).matches(text)
}

/// A pattern names a field by its path, or by any run of the path's steps.
fn names_field(pattern: &WildMatch, path: &str) -> bool {
    let starts = path.match_indices('.').map(|(at, _)| at + 1).chain([0]);
    starts.map(|start| &path[start..]).any(|rest| {
        let ends = rest.match_indices(['.', '+', '[']).map(|(at, _)| at).chain([rest.len()]);
        ends.map(|end| &rest[..end]).any(|steps| pattern.matches(steps))
    })
}

impl FromStr for Rules {
    type Err = String;

    /// `kernel=axpy,field=arg2`, or a bare pattern for a function, a kernel or a field.
    fn from_str(text: &str) -> Result<Self, String> {
        const USAGE: &str =
            "write function=, kernel= or field= and a pattern, or several of them with commas";
        let mut rule = Rule::default();
        let mut last = None;
        for piece in text.split(',') {
            let named = piece.split_once(['=', ':']).and_then(|(name, pattern)| {
                let part = PARTS.iter().position(|part| part.eq_ignore_ascii_case(name.trim()))?;
                (!pattern.starts_with(':')).then_some((part, pattern))
            });
            match (named, last) {
                (Some((part, pattern)), _) => {
                    if rule.part_mut(part).replace(pattern.to_owned()).is_some() {
                        return Err(format!("it names {} twice; give one --ignore for each", PARTS[part]));
                    }
                    last = Some(part);
                }
                (None, _) if piece.contains('=') || text.trim().is_empty() => return Err(USAGE.to_owned()),
                // The name of a template has commas of its own.
                (None, Some(part)) => rule.part_mut(part).get_or_insert_default().extend([",", piece]),
                (None, None) if text.contains('=') => return Err(USAGE.to_owned()),
                (None, None) => {
                    let reading = |part| Rule { is_bare: true, ..Rule::of(part, text) };
                    return Ok(Self((0..PARTS.len()).map(reading).collect()));
                }
            }
        }
        if rule.parts().any(|(_, pattern)| pattern.trim().is_empty()) {
            return Err(USAGE.to_owned());
        }
        Ok(Self(vec![rule]))
    }
}

impl Rules {
    /// Reads a TOML file.
    pub fn read(path: &Path) -> Result<Self, Error> {
        let invalid = |reason: String| Error::File(path.to_owned(), reason);
        let file: File =
            toml::from_str(&crate::read_text(path)?).map_err(|error| invalid(error.to_string()))?;
        if let Some(index) = file.ignore.iter().position(|rule| rule.parts().next().is_none()) {
            return Err(invalid(format!(
                "[[ignore]] number {} names no function, kernel or field",
                index + 1
            )));
        }
        let mut rules = file.ignore;
        for (part, patterns) in [file.functions, file.kernels, file.fields].iter().enumerate() {
            rules.extend(patterns.iter().map(|pattern| Rule::of(part, pattern)));
        }
        if let Some((part, _)) =
            rules.iter().flat_map(Rule::parts).find(|(_, pattern)| pattern.trim().is_empty())
        {
            return Err(invalid(format!("a pattern for a {part} is empty")));
        }
        Ok(Self(rules))
    }

    /// Whether all of a function or of a kernel is ignored.
    pub(crate) fn cover(&self, function: &str, kernel: Option<&str>) -> bool {
        self.0.iter().any(|rule| rule.field.is_none() && rule.selects(function, kernel))
    }
}

/// The rules as they apply to the runs of one comparison.
pub(crate) struct Applied {
    /// The index of the rule that ignores each field, or with `None` the whole entry.
    ignored: FxHashMap<(LabelId, Option<Symbol>), usize>,
}

impl Applied {
    pub fn new(rules: &Rules, symbols: &Symbols, mask: &mut Mask) -> Self {
        let mut ignored = FxHashMap::default();
        for (index, rule) in rules.0.iter().enumerate() {
            let keys: Option<FxHashSet<Symbol>> = rule.field.as_ref().map(|pattern| {
                let pattern = WildMatch::new(pattern.trim());
                symbols.texts().filter(|(_, text)| names_field(&pattern, text)).map(|(key, _)| key).collect()
            });
            for (id, label) in symbols.labels() {
                match &keys {
                    _ if !rule.selects(&symbols[label.function], kernel_of(label, symbols)) => {}
                    Some(keys) => {
                        ignored.extend(keys.iter().map(|&key| ((id, Some(key)), index)));
                        mask.fields.entry(id).or_default().extend(keys);
                    }
                    None => {
                        ignored.insert((id, None), index);
                        mask.labels.insert(id);
                    }
                }
            }
        }
        Self { ignored }
    }

    /// The index of a rule that ignores a difference.
    pub fn rule_for(&self, difference: &Difference) -> Option<usize> {
        [None, difference.key].iter().find_map(|&key| self.ignored.get(&(difference.label, key))).copied()
    }
}
