//! The layer's shims: one call of its `shim!` macro for each function.

use super::{Tree, function_files, rust};
use crate::model::Model;
use crate::output::{Output, SHIMS};

pub fn emit(model: &Model, output: &mut Output) {
    let mut tree = Tree::default();
    for (api, file, name, signature) in function_files(model) {
        tree.push(&api, &file, &format!("shim!({name}{});\n", rust::signature(signature)));
    }
    let modules = tree.emit(output, SHIMS, "pub(crate)", "use level_zero_sys::*;\n\nuse crate::shim::shim;");
    let shims: String = model.functions().keys().map(|name| format!("    {name}::SHIMS,\n")).collect();
    let code = format!(
        "#![allow(non_snake_case, clippy::too_many_arguments)]\n\n{modules}\n\
         /// The shims of each function, by its `FunctionId`.\n\
         pub(crate) static SHIMS: [crate::shim::Shims; ddi_tables::FUNCTION_COUNT] = [\n{shims}];"
    );
    output.add(SHIMS, "mod", &code);
}
