//! A Chrome trace as it was written, read without any of the product's code.

use crate::strict_json;
use serde_json::Value;
use std::fs;
use std::path::{Path, PathBuf};

/// A parsed Chrome trace.
#[derive(Debug)]
pub struct ChromeTrace {
    /// Its file.
    pub path: PathBuf,
    /// The whole object, with `traceEvents` and `otherData`.
    pub json: Value,
}

impl ChromeTrace {
    /// Reads a file, which must be UTF-8 and JSON with no repeated key.
    #[track_caller]
    pub fn read(path: impl AsRef<Path>) -> Self {
        let path = path.as_ref().to_owned();
        let text = fs::read_to_string(&path).map_err(|error| error.to_string());
        match text.and_then(|text| strict_json::parse(&text).map_err(|error| error.to_string())) {
            Ok(json) => Self { path, json },
            Err(error) => panic!("{}: {error}", path.display()),
        }
    }

    /// Every event.
    pub fn events(&self) -> &[Value] {
        self.json["traceEvents"].as_array().expect("traceEvents is an array")
    }

    /// The events that Perfetto makes slices of: complete ones, beginnings and instants.
    pub fn slices(&self) -> Vec<&Value> {
        self.with_phase(&["X", "B", "b", "i", "I", "n"]).collect()
    }

    /// The slices, less those that arrows land on, which come and go with their arrows.
    pub fn slices_without_arrows(&self) -> Vec<&Value> {
        self.slices().into_iter().filter(|slice| slice["cat"] != "flow").collect()
    }

    /// The slices of this name.
    pub fn slices_named(&self, name: &str) -> Vec<&Value> {
        self.slices().into_iter().filter(|slice| slice["name"] == name).collect()
    }

    /// The slices of this category, such as `api` or `kernel`.
    pub fn slices_in(&self, category: &str) -> Vec<&Value> {
        self.slices().into_iter().filter(|slice| slice["cat"] == category).collect()
    }

    /// The number of flow arrows: one for each step or end of a flow, in either notation.
    pub fn flow_count(&self) -> usize {
        let bound = self.events().iter().filter(|event| event["flow_in"] == true);
        self.with_phase(&["t", "f"]).count() + bound.count()
    }

    fn with_phase(&self, phases: &[&str]) -> impl Iterator<Item = &Value> {
        self.events().iter().filter(|event| phases.iter().any(|phase| event["ph"] == *phase))
    }
}
