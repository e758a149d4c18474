//! How C names and types are spelled in Rust.

use crate::member::Member;
use crate::model::Signature;

/// The names in the headers that are keywords of Rust.
const KEYWORDS: [&str; 3] = ["gen", "type", "virtual"];

pub fn identifier(name: &str) -> String {
    if KEYWORDS.contains(&name) { format!("r#{name}") } else { name.to_owned() }
}

pub fn type_name(base: &str) -> &str {
    match base {
        "uint8_t" => "u8",
        "uint16_t" => "u16",
        "uint32_t" => "u32",
        "uint64_t" => "u64",
        "int32_t" | "int" => "i32",
        "int64_t" => "i64",
        "size_t" => "usize",
        "float" => "f32",
        "double" => "f64",
        "char" => "c_char",
        "void" => "c_void",
        named => named,
    }
}

/// `name: type`
pub fn declaration(member: &Member) -> String {
    let mut ty = type_name(&member.base).to_owned();
    for depth in 0..member.pointers {
        ty = format!("*{} {ty}", if depth == 0 && member.constant { "const" } else { "mut" });
    }
    if let Some(len) = member.len {
        ty = format!("[{ty}; {len}]");
    }
    format!("{}: {ty}", identifier(&member.name))
}

/// `(name: type, ..) -> type`
pub fn signature(signature: &Signature) -> String {
    let params = signature.params.iter().map(declaration).collect::<Vec<_>>().join(", ");
    match signature.returns.as_str() {
        "void" => format!("({params})"),
        returns => format!("({params}) -> {}", type_name(returns)),
    }
}
