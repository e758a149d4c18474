//! JSON objects as CSV. No cell can become a formula in a spreadsheet.

use std::borrow::Borrow;
use std::io::Write;

use anyhow::Result;
use serde_json::Value;
use zetrace_timeline::printable;

/// A spreadsheet evaluates a cell that starts with one of these.
const FORMULA_STARTS: [char; 4] = ['=', '+', '-', '@'];

/// What a key leads to. A dot in it leads into a nested object.
pub fn lookup<'a>(entry: &'a Value, key: &str) -> &'a Value {
    key.split('.').fold(entry, |value, key| &value[key])
}

/// Writes a row for each entry. `columns` has their keys, with spaces between.
pub fn write(
    columns: &str,
    entries: impl IntoIterator<Item = impl Borrow<Value>>,
    out: impl Write,
) -> Result<()> {
    let mut csv = csv::Writer::from_writer(out);
    csv.write_record(columns.split_whitespace().map(|column| column.replace('.', "_")))?;
    for entry in entries {
        csv.write_record(columns.split_whitespace().map(|column| cell(lookup(entry.borrow(), column))))?;
    }
    Ok(csv.flush()?)
}

fn cell(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) if text.trim_start().starts_with(FORMULA_STARTS) => {
            format!("'{}", printable(text))
        }
        Value::String(text) => printable(text),
        nested => nested.to_string(),
    }
}
