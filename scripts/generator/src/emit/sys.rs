//! `level-zero-sys`, and the list of its structs that the ABI test measures.

use super::Tree;
use super::rust::{declaration, identifier, signature, type_name};
use crate::member::Member;
use crate::model::{ADDITIONS, Kind, Model, Table};
use crate::output::{ABI_TEST, Output, SYS};

pub fn emit(model: &Model, output: &mut Output) {
    let enumerators = model.enumerators();
    let (mut types, mut functions) = (Tree::default(), Tree::default());
    let mut measured = String::new();
    for api in &model.apis {
        for (topic, items) in &api.topics {
            for item in items {
                // Intel's experimental graph functions have their own values for a few result names.
                let suffix = if enumerators.contains_key(item.name.as_str()) { "_EXP" } else { "" };
                let name = format!("{}{suffix}", item.name);
                let tree = if item.signature().is_some() { &mut functions } else { &mut types };
                tree.push(&api.name, topic, &definition(&name, &item.kind));
                if let Kind::Struct { fields } | Kind::Union { fields } = &item.kind {
                    measured += &layout(&item.name, fields.iter().map(|field| &field.name));
                }
            }
        }
        // The structs stay as long as the headers' are, so that a driver can fill one for their loader.
        for table in api.tables.iter().filter(|_| api.name != ADDITIONS) {
            types.push(&api.name, "ddi", &table_struct(table));
            measured += &layout(&table.name, table.slots.iter().map(|slot| &slot.field));
        }
    }
    let modules = types.emit(output, SYS, "pub", "use crate::*;");
    output.add(SYS, "mod", &format!("#![allow(unused_imports)]\n\npub mod pfn;\n{modules}"));
    // One file for each API: a topic has few functions.
    let mut pfn = String::from("//! The type of a pointer to each function, under the function's name.\n\n");
    for (api, topics) in &functions.0 {
        let code = topics.values().map(String::as_str).collect::<String>();
        output.add(SYS, &format!("pfn/{api}"), &format!("use crate::*;\n\n{code}"));
        pfn += &format!("mod {api};\npub use self::{api}::*;\n");
    }
    output.add(SYS, "pfn/mod", &pfn);
    output.add(ABI_TEST, "mod", &format!("layouts! {{\n{measured}}}"));
}

fn definition(name: &str, kind: &Kind) -> String {
    match kind {
        Kind::Number { of, value } => format!("pub const {name}: {} = {value:#x};\n", type_name(of)),
        Kind::Text { value } => format!("pub const {name}: &CStr = c\"{value}\";\n"),
        Kind::Alias { of } => format!("pub type {name} = {};\n", type_name(of)),
        Kind::Handle => format!("handle!({name}, _{name});\n"),
        Kind::Enum { values } => {
            let constants =
                values.iter().map(|one| format!("pub const {}: {name} = {:#x};\n", one.name, one.value));
            format!("\npub type {name} = u32;\n{}", constants.collect::<String>())
        }
        Kind::Struct { fields } => compound("struct", name, fields.iter().map(field)),
        Kind::Union { fields } => compound("union", name, fields.iter().map(field)),
        Kind::Callback(callback) => {
            format!("pub type {name} = Option<unsafe extern \"C\" fn{}>;\n", signature(callback))
        }
        Kind::Function(function) => {
            format!("pub type {name} = unsafe extern \"C\" fn{};\n", signature(function))
        }
    }
}

fn field(member: &Member) -> String {
    format!("    pub {},\n", declaration(member))
}

fn table_struct(table: &Table) -> String {
    let slots =
        table.slots.iter().map(|slot| format!("    pub {}: Option<pfn::{}>,\n", slot.field, slot.function));
    compound("struct", &table.name, slots)
}

fn compound(keyword: &str, name: &str, fields: impl Iterator<Item = String>) -> String {
    let fields: String = fields.collect();
    format!(
        "\n#[repr(C)]\n#[derive(Clone, Copy)]\npub {keyword} {name} {{\n{fields}}}\nzeroed_default!({name});\n"
    )
}

fn layout<'a>(name: &str, fields: impl Iterator<Item = &'a String>) -> String {
    format!("    {name}: {};\n", fields.map(|field| identifier(field)).collect::<Vec<_>>().join(", "))
}
