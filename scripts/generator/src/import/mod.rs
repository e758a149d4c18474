//! Step one: the headers and the specification -> the model.
//!
//! The C++ compiler does the preprocessing and the arithmetic. What is left of the headers is a list of plain
//! declarations, and one that is not understood is an error.

mod compiler;
mod declarations;
mod versions;

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result};

use self::compiler::Headers;
use crate::model::{Api, IMPORTED};

/// Reads the files of the model, all but the additions.
pub fn read(include: &Path, spec: &Path) -> Result<Vec<Api>> {
    let headers = Headers::find(include)?;
    let mut apis = IMPORTED.map(|name| Api { name: name.to_owned(), ..Api::default() });
    let mut seen = BTreeSet::new();
    for section in headers.preprocess()? {
        let api = apis.iter_mut().find(|api| api.name == section.api).context("a header of no API")?;
        declarations::read(&section, api, &mut seen)
            .with_context(|| format!("in {} of {}", section.topic, section.api))?;
    }
    headers.evaluate(&mut apis)?;
    versions::fill(spec, &mut apis)?;
    Ok(apis.into())
}
