//! A list for people. What is not known is left out.

use std::io::{self, Write};

use serde_json::Value;
use zetrace_present::units;
use zetrace_timeline::printable;

use super::List;

pub fn write(
    list: List,
    entries: impl ExactSizeIterator<Item = Value>,
    out: &mut impl Write,
) -> io::Result<()> {
    let (noun, describe): (_, fn(&Value, &mut Block)) = match list {
        List::Kernels => ("kernel", kernel),
        List::Modules => ("module", module),
        List::Queues => ("queue", queue),
    };
    writeln!(out, "{}", units::counted(entries.len() as u64, noun, &format!("{noun}s")))?;
    for entry in entries {
        let mut block = Block(Vec::new());
        describe(&entry, &mut block);
        writeln!(out)?;
        block.0.iter().try_for_each(|line| writeln!(out, "{}", printable(line)))?;
    }
    Ok(())
}

/// The lines of one entry.
struct Block(Vec<String>);

impl Block {
    fn title(&mut self, title: Option<String>) {
        self.0.extend(title);
    }

    /// A line with the parts that are known, if any is.
    fn line(&mut self, label: &str, parts: impl IntoIterator<Item = Option<String>>) {
        let parts: Vec<_> = parts.into_iter().flatten().filter(|part| !part.is_empty()).collect();
        if !parts.is_empty() {
            self.0.push(format!("  {label:<11} {}", parts.join(", ")));
        }
    }

    fn each(&mut self, label: &str, values: &Value) {
        items(values).for_each(|value| self.line(label, [plain(value)]));
    }
}

fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn plain(value: &Value) -> Option<String> {
    match value {
        Value::Null => None,
        Value::String(text) => Some(text.clone()),
        Value::Array(sides) => Some(sides.iter().filter_map(plain).collect::<Vec<_>>().join("x")),
        other => Some(other.to_string()),
    }
}

/// `pattern` with the value in place of its `{}`.
fn said(pattern: &str, value: &Value) -> Option<String> {
    plain(value).map(|text| pattern.replace("{}", &text))
}

fn bytes(pattern: &str, value: &Value) -> Option<String> {
    value.as_u64().map(|bytes| pattern.replace("{}", &units::bytes(bytes)))
}

fn time(pattern: &str, value: &Value) -> Option<String> {
    value.as_f64().map(|nanos| pattern.replace("{}", &units::duration(nanos)))
}

fn kernel(kernel: &Value, block: &mut Block) {
    block.title(plain(&kernel["short_name"]));
    block.line("name", [plain(&kernel["name"]).filter(|_| kernel["name"] != kernel["short_name"])]);
    block.line("mangled", [plain(&kernel["mangled"]).filter(|_| kernel["mangled"] != kernel["name"])]);
    block.line("module", [plain(&kernel["module"]["name"])]);
    let source = &kernel["source"];
    let place: Vec<_> = ["file", "line", "column"].into_iter().map_while(|key| plain(&source[key])).collect();
    let entry = said("first code at {}", &source["entry_line"]).zip(said(":{}", &source["entry_column"]));
    let entry = entry.map(|(line, column)| line + &column);
    block.line("source", [Some(place.join(":")), said("function {}", &source["function"]), entry]);
    for (index, param) in items(&kernel["params"]).enumerate() {
        let declared: Vec<_> = ["type", "name"].into_iter().filter_map(|key| plain(&param[key])).collect();
        let size = bytes("{}", &param["size"]).filter(|_| param["kind"] != "local");
        let parts = [Some(declared.join(" ")), plain(&param["kind"]), size, said("at {}", &param["offset"])];
        block.line(&format!("param {index}"), parts);
    }
    let marks = [("esimd", "ESIMD"), ("printf", "prints")]
        .map(|(key, mark)| (kernel[key] == true).then(|| mark.into()));
    let figures = [said("{} registers", &kernel["registers"]), bytes("{}", &kernel["code_bytes"])];
    block.line("code", figures.into_iter().chain(marks));
    let kinds = ["private", "local", "spill", "argument"];
    block.line("memory", kinds.map(|kind| bytes(&format!("{kind} {{}}"), &kernel[format!("{kind}_bytes")])));
    block.line(
        "group",
        [
            said("size must be {}", &kernel["required_group_size"]),
            said("at most {}", &kernel["max_group_size"]),
            said("best a multiple of {}", &kernel["preferred_multiple"]),
        ],
    );
    block.line(
        "sub-groups",
        [
            said("size must be {}", &kernel["required_subgroup_size"]),
            said("size at most {}", &kernel["max_subgroup_size"]),
            said("count must be {}", &kernel["required_subgroups"]),
            said("count at most {}", &kernel["max_subgroups"]),
        ],
    );
    block.line("attributes", [plain(&kernel["attributes"])]);
    let profile = &kernel["profile"];
    block.line(
        "profile",
        items(&profile["flags"]).map(plain).chain([said("tokens: {}", &profile["num_tokens"])]),
    );
    let runs = items(&profile["free_registers"])
        .map(|run| Some(format!("{} bytes at {}", run["count"], run["start"])));
    block.line("free", runs);
    let sizes = items(&kernel["group_sizes"]).map(|size| said("groups of {}", size));
    block.line(
        "launches",
        [plain(&kernel["launches"]), time("{} on the device", &kernel["device_ns"])].into_iter().chain(sizes),
    );
    block.each("WARNING", &kernel["warnings"]);
    block.line("problem", [plain(&profile["problem"])]);
    block.each("problem", &kernel["problems"]);
}

fn module(module: &Value, block: &mut Block) {
    block.title(plain(&module["name"]).or_else(|| said("not built: {}", &module["result"])));
    block.line(
        "input",
        [plain(&module["format"]), bytes("{}", &module["size"]), said("hash {}", &module["hash"])],
    );
    block.line("build", [time("{}", &module["build_ns"])]);
    block.line("flags", [plain(&module["build_flags"])]);
    let constant = |constant: &Value| {
        Some(format!("{} = {}", constant["id"], plain(&constant["value"]).unwrap_or("unknown".into())))
    };
    block.line("constants", items(&module["constants"]).map(constant));
    let log = module["build_log"].as_str().unwrap_or_default();
    log.lines().for_each(|line| block.line("log", [Some(line.into())]));
    block.each("problem", &module["problems"]);
}

fn queue(queue: &Value, block: &mut Block) {
    block.title(plain(&queue["name"]));
    block.line("handle", [plain(&queue["handle"])]);
    let place = [said("group {}", &queue["ordinal"]), said("index {}", &queue["index"])];
    block.line("engine", [plain(&queue["device"]), plain(&queue["engine"])].into_iter().chain(place));
    block.line(
        "settings",
        [plain(&queue["mode"]), plain(&queue["priority"]), said("flags {}", &queue["flags"])],
    );
    block.line("created", [time("at {}", &queue["created_ns"]), said("by {}", &queue["created_by"])]);
    block.line(
        "destroyed",
        [
            time("at {}", &queue["destroyed_ns"]).or(Some("not while it was traced".into())),
            said("by {}", &queue["destroyed_by"]),
            time("after {}", &queue["lifetime_ns"]),
        ],
    );
}
