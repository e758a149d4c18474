//! The generated layouts against those of a C++ compiler over the packaged headers.

use std::fs;

use ddi_tables::{SCHEMA, Type};
use zetrace_tests::{Compile, Run, headers};

/// A struct's size, and the offset and size of each field.
struct Measured {
    name: &'static str,
    size: usize,
    fields: Vec<(String, usize, usize)>,
}

const fn size_behind<S, T>(_: fn(&S) -> *const T) -> usize {
    size_of::<T>()
}

macro_rules! layouts {
    ($($name:ident: $($field:ident),*;)*) => {
        pub(crate) fn sys_layouts() -> Vec<crate::Measured> {
            vec![$(crate::Measured {
                name: stringify!($name),
                size: size_of::<level_zero_sys::$name>(),
                fields: vec![$((
                    stringify!($field).replace("r#", ""),
                    std::mem::offset_of!(level_zero_sys::$name, $field),
                    crate::size_behind(|value: &level_zero_sys::$name| &raw const value.$field),
                )),*],
            }),*]
        }
    };
}

#[path = "abi/generated/mod.rs"]
mod generated;

/// Has the compiler check each figure, for the structs that the installed headers still have.
fn assert_the_compiler_agrees(structs: &[Measured]) {
    let mut code = String::from("#include <level_zero/ze_ddi_common.h>\n#include \"all_headers.hpp\"\n");
    let mut checked = 0;
    for Measured { name, size, fields } in structs {
        let is_table = name.contains("_dditable_") || *name == "ze_handle_t";
        if !is_table && !headers::declare(name) {
            continue;
        }
        // Newer headers add slots at the end of a table.
        code += &format!("static_assert(sizeof({name}) {} {size});\n", if is_table { ">=" } else { "==" });
        for (field, offset, size) in fields {
            code += &format!("static_assert(offsetof({name}, {field}) == {offset});\n");
            code += &format!("static_assert(sizeof({name}::{field}) == {size});\n");
        }
        checked += 1;
    }
    // Only Intel's experimental structs ever leave the headers, and they are under a fifth of all.
    assert!(checked * 5 > structs.len() * 4, "the headers have {checked} of {} structs", structs.len());
    let folder = tempfile::tempdir().unwrap();
    let source = folder.path().join("layouts.cpp");
    fs::write(&source, code + "int main() {}\n").unwrap();
    let program = Compile::new(source).program();
    Run::new(&program).succeed();
}

#[test]
fn every_struct_of_level_zero_sys_has_the_layout_of_its_header() {
    assert_the_compiler_agrees(&generated::sys_layouts());
}

#[test]
fn every_struct_of_the_schema_has_the_layout_of_its_header() {
    let measure = |structure: &ddi_tables::Struct| {
        let mut fields = Vec::new();
        for field in structure.layout.fields {
            fields.push((field.name.to_owned(), field.offset as usize, SCHEMA.size_of(&field.ty)));
            if let Type::Union(union) = field.ty {
                fields.extend(union.members.iter().map(|(_, member)| {
                    let offset = (field.offset + member.offset) as usize;
                    (format!("{}.{}", field.name, member.name), offset, SCHEMA.size_of(&member.ty))
                }));
            }
        }
        Measured { name: structure.name, size: structure.layout.size as usize, fields }
    };
    assert_the_compiler_agrees(&SCHEMA.structs.iter().map(measure).collect::<Vec<_>>());
}
