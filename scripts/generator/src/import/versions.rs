//! The version of the specification that added each slot, which the headers do not state.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::model::Api;

/// The specification's folders, each with its API.
const FOLDERS: [(&str, &str); 4] = [("core", "ze"), ("tools", "zet"), ("sysman", "zes"), ("runtime", "zer")];
/// What a function with no `version` has.
const FIRST_VERSION: &str = "1.0";
/// Functions whose `version` is that of a later change, not of their slot.
const CORRECTED: [(&str, &str); 1] = [("zesEngineGetActivity", FIRST_VERSION)];

pub fn fill(spec: &Path, apis: &mut [Api]) -> Result<()> {
    let mut versions = read(spec)?;
    versions.extend(CORRECTED.map(|(function, since)| (function.to_owned(), since.to_owned())));
    for slot in apis.iter_mut().flat_map(|api| &mut api.tables).flat_map(|table| &mut table.slots) {
        let since = versions.remove(&slot.function);
        slot.since = since.with_context(|| format!("{} is not in {}", slot.function, spec.display()))?;
    }
    Ok(())
}

fn read(spec: &Path) -> Result<BTreeMap<String, String>> {
    let mut versions = BTreeMap::new();
    for (folder, api) in FOLDERS {
        let folder = spec.join("scripts").join(folder);
        ensure!(folder.is_dir(), "{} is not a folder", folder.display());
        for entry in fs::read_dir(folder)? {
            let path = entry?.path();
            if path.extension().is_none_or(|extension| extension != "yml") {
                continue;
            }
            for document in fs::read_to_string(&path)?.split("\n---") {
                if scalar(document, "type") == Some("function") {
                    // A class starts with a tag such as `$x`, which stands for the API.
                    let class =
                        scalar(document, "class").and_then(|class| class.get(2..)).unwrap_or_default();
                    let name = scalar(document, "name").context("a function has a name")?;
                    let since = scalar(document, "version").unwrap_or(FIRST_VERSION);
                    versions.insert(format!("{api}{class}{name}"), since.to_owned());
                }
            }
        }
    }
    Ok(versions)
}

/// The value of a top-level key. The specification repeats keys, so YAML parsers refuse its files.
fn scalar<'a>(document: &'a str, key: &str) -> Option<&'a str> {
    let value = document.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix(':'))?;
    Some(value.split_whitespace().next()?.trim_matches(['"', '\'']))
}
