//! A list as CSV. No cell can become a formula in a spreadsheet.

use std::io::Write;

use anyhow::Result;
use serde_json::Value;
use zetrace_timeline::printable;

use super::List;

/// A spreadsheet evaluates a cell that starts with one of these.
const FORMULA_STARTS: [char; 4] = ['=', '+', '-', '@'];

/// The keys of each list's columns. A dot leads into a nested object.
fn columns(list: List) -> &'static str {
    match list {
        List::Kernels => {
            "name short_name mangled module.name module.hash launches device_ns num_args params argument_bytes \
             registers code_bytes esimd printf attributes required_group_size max_group_size preferred_multiple \
             required_subgroup_size required_subgroups max_subgroup_size max_subgroups private_bytes local_bytes \
             spill_bytes source.file source.function source.line source.column source.entry_line \
             source.entry_column profile.flags profile.free_registers profile.problem group_sizes warnings problems"
        }
        List::Modules => "name format size hash build_flags constants build_ns result build_log problems",
        List::Queues => {
            "name handle device engine ordinal index mode priority flags created_ns created_by destroyed_ns \
             destroyed_by lifetime_ns"
        }
    }
}

pub fn write(list: List, entries: &[Value], out: impl Write) -> Result<()> {
    let mut csv = csv::Writer::from_writer(out);
    let columns = || columns(list).split_whitespace();
    csv.write_record(columns().map(|column| column.replace('.', "_")))?;
    for entry in entries {
        csv.write_record(
            columns().map(|column| cell(column.split('.').fold(entry, |value, key| &value[key]))),
        )?;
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
