//! `ddi-tables`: the schema, the dispatch tables and the ids.

use anyhow::{Context, Result};

use super::{Tree, function_files};
use crate::classify::{Schema, Values};
use crate::model::{Model, Table};
use crate::output::{Output, SCHEMA};

const IMPORTS: &str = "use crate::notation::*;";

pub fn emit(model: &Model, schema: &Schema, output: &mut Output) -> Result<()> {
    let mut tree = Tree::default();
    let mut define = |api: &str, file: &str, name: &str, ty: &str, value: String| {
        tree.push(api, file, &format!("pub(crate) const {name}: crate::{ty} = {value};\n"));
    };
    for (api, file, name, _) in function_files(model) {
        let (params, returns) = &schema.functions[name];
        define(&api, &file, name, "Function", format!("function({name:?}, {returns}, {params})"));
    }
    for api in &model.apis {
        for (topic, items) in &api.topics {
            for name in items.iter().map(|item| item.name.as_str()) {
                if let Some(layout) = schema.structs.get(name) {
                    define(&api.name, topic, name, "Struct", format!("structure({name:?}, {layout})"));
                } else if let Some(values) = schema.enums.get(name) {
                    let values = lines(values, |(value, name)| format!("({value:#x}, {name:?})"));
                    define(&api.name, topic, name, "Enum", format!("enumeration({name:?}, &[\n{values}])"));
                }
            }
        }
    }
    let modules = tree.emit(output, SCHEMA, "pub(crate)", IMPORTS);
    let head = "#![allow(non_upper_case_globals)]\n\npub(crate) mod id;\npub mod ids;\npub(crate) mod lists;\n\
                pub(crate) mod tables;\n";
    output.add(SCHEMA, "mod", &format!("{head}{modules}"));

    let function_ids = ids("pub", "FunctionId", schema.functions.keys().copied());
    let head =
        "//! The id of each function, under its C name.\n#![allow(missing_docs)]\n\nuse crate::FunctionId;";
    output.add(SCHEMA, "ids", &format!("{head}\n\n{function_ids}"));
    let type_ids = [
        ids("pub(crate)", "StructId", schema.structs.keys().copied()),
        ids("pub(crate)", "EnumId", schema.enums.keys().copied()),
        ids("pub(crate)", "HandleKind", schema.handles.iter().map(|handle| handle.0)),
    ];
    let head = "#![allow(dead_code)]\n\nuse crate::{EnumId, HandleKind, StructId};";
    output.add(SCHEMA, "id", &format!("{head}\n\n{}", type_ids.join("\n")));

    let tables = model.tables();
    let slots = tables.iter().flat_map(|table| &table.slots);
    let versions = slots.map(|slot| slot.version()).collect::<Result<Vec<_>>>()?;
    output.add(SCHEMA, "lists", &lists(schema, versions.into_iter().max().context("the model has no slot")?));
    let tables = tables.iter().map(table).collect::<Result<String>>()?;
    let head = "use super::ids::*;\nuse crate::{Slot, Table};\n\n/// Every dispatch table.";
    output.add(SCHEMA, "tables", &format!("{head}\npub static TABLES: &[Table] = &[\n{tables}];"));
    Ok(())
}

fn lists(schema: &Schema, version: u32) -> String {
    let chain = |links: &Values| {
        let links = lines(links, |(stype, name)| format!("    ({stype:#x}, id::{name})"));
        format!("Chain {{ links: &[\n{links}    ] }}")
    };
    format!(
        "use super::*;\nuse crate::{{Chain, Schema}};\n\n\
         /// How many functions [`SCHEMA`] has.\npub const FUNCTION_COUNT: usize = {count};\n\n\
         /// The API that this build knows.\npub static SCHEMA: Schema = Schema {{\nversion: {version:#x},\n\
         functions: &[\n{functions}],\nstructs: &[\n{structs}],\nenums: &[\n{enums}],\n\
         handles: &[\n{handles}],\nchains: &[\n{chains}],\n}};",
        count = schema.functions.len(),
        functions = lines(schema.functions.keys(), ToString::to_string),
        structs = lines(schema.structs.keys(), ToString::to_string),
        enums = lines(schema.enums.keys(), ToString::to_string),
        handles = lines(schema.handles, |handle| format!("{:?}", handle.1)),
        chains = lines(&schema.chains, chain),
    )
}

fn table(table: &Table) -> Result<String> {
    let mut code = format!("    Table {{ getter: c{:?}, slots: &[\n", table.getter);
    for slot in &table.slots {
        code += &format!("        Slot {{ function: {}, since: {:#x} }},\n", slot.function, slot.version()?);
    }
    Ok(code + "    ] },\n")
}

fn ids<'a>(visibility: &str, ty: &str, names: impl Iterator<Item = &'a str>) -> String {
    names
        .enumerate()
        .map(|(index, name)| format!("{visibility} const {name}: {ty} = {ty}({index});\n"))
        .collect()
}

fn lines<T>(items: impl IntoIterator<Item = T>, show: impl Fn(T) -> String) -> String {
    items.into_iter().map(|item| format!("    {},\n", show(item))).collect()
}
