//! Step two: the model -> Rust. Each API's code is a folder with one file for each topic or table.

mod rust;
mod schema;
mod shims;
mod sys;

use std::collections::BTreeMap;

use anyhow::Result;

use crate::classify;
use crate::model::{Model, Signature};
use crate::output::Output;

/// Every generated file.
pub fn all(model: &Model) -> Result<Output> {
    let mut output = Output::default();
    sys::emit(model, &mut output);
    shims::emit(model, &mut output);
    schema::emit(model, &classify::schema(model, classify::EXCEPTIONS)?, &mut output)?;
    Ok(output)
}

/// Code by API and by file.
#[derive(Default)]
struct Tree(BTreeMap<String, BTreeMap<String, String>>);

impl Tree {
    fn push(&mut self, api: &str, file: &str, code: &str) {
        *self.0.entry(api.to_owned()).or_default().entry(file.to_owned()).or_default() += code;
    }

    /// Adds each file, headed by `imports`, and returns the lines that re-export them all from `mod.rs`.
    fn emit(&self, output: &mut Output, folder: &str, visibility: &str, imports: &str) -> String {
        let declare =
            |name: &String| format!("mod {0};\n{visibility} use self::{0}::*;\n", rust::identifier(name));
        for (api, files) in &self.0 {
            for (file, code) in files {
                output.add(folder, &format!("{api}/{file}"), &format!("{imports}\n\n{code}"));
            }
            output.add(folder, &format!("{api}/mod"), &files.keys().map(declare).collect::<String>());
        }
        self.0.keys().map(declare).collect()
    }
}

/// Each function with the API and the file that it goes under: its table, or else its header.
fn function_files(model: &Model) -> Vec<(String, String, &str, &Signature)> {
    let tables = model.tables();
    let mut files = Vec::new();
    for api in &model.apis {
        for (topic, items) in &api.topics {
            for (name, signature) in items.iter().filter_map(|item| Some((&item.name, item.signature()?))) {
                let table = tables.iter().find(|table| table.slots.iter().any(|slot| slot.function == *name));
                let place = table.and_then(|table| table.name.strip_suffix("_dditable_t")?.split_once('_'));
                let (api, file) = place.unwrap_or((&api.name, topic));
                files.push((api.to_owned(), file.to_owned(), name.as_str(), signature));
            }
        }
    }
    files
}
