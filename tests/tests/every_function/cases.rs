//! Writes the echo library's source: a case for each function, and the table getters.
//!
//! The schema supplies names and meanings only. Signatures, offsets and sizes are the compiler's, and the real
//! loader decides which slot each call goes through.

use std::mem::take;

use ddi_tables::{Access, Count, Function, SCHEMA, TABLES, Type};
use serde_json::{Map, Value, json};
use zetrace_tests::headers;

use crate::values::{ARENA_START, HANDLE_MARK, Picker, shown_integer};

/// The loader implements these itself, so `echo.hpp` calls them by hand.
pub const STARTERS: [&str; 5] = ["zeInit", "zesInit", "zeInitDrivers", "zeDriverGet", "zesDriverGet"];
/// The log names the address that these return in `pptr`, as it does a handle.
const ALLOCATORS: [&str; 6] = [
    "zeMemAllocDevice",
    "zeMemAllocHost",
    "zeMemAllocShared",
    "zeMemOpenIpcHandle",
    "zeVirtualMemReserve",
    "zexMemOpenIpcHandles",
];
/// Failures that have no name, for when the named ones run out.
const UNNAMED_FAILURES: u64 = 0x7e00_0000;
const FIRST_ERROR: u32 = 0x7000_0000;

/// The library's source, and the calls that the log should end with.
pub struct Echo {
    pub source: String,
    pub calls: Vec<Value>,
}

pub fn generate() -> Echo {
    let mut picker = Picker::new();
    let (mut source, mut list) = (String::from("#include \"echo/echo.hpp\"\n"), String::new());
    let mut passes = [Vec::new(), Vec::new()];
    for (index, function) in SCHEMA.functions.iter().enumerate() {
        let name = function.name;
        let in_table = TABLES.iter().flat_map(|table| table.slots).any(|slot| slot.function.index() == index);
        let signature = match headers::declare(name) {
            _ if STARTERS.contains(&name) => continue,
            true => format!("decltype({name})"),
            false if let Some(signature) = plain_signature(function) => signature,
            // Only a header can lay out its structs.
            false if !in_table => continue,
            false => panic!("{name} needs a header"),
        };
        let (code, calls) = case(&mut picker, function, index);
        source += &format!("{code}using Echo_{name} = Echo<Case_{name}, {signature}>;\n");
        list += &format!("{{{name:?}, {in_table}, (void *)Echo_{name}::driver, Echo_{name}::call}},\n");
        passes.iter_mut().zip(calls).for_each(|(pass, call)| pass.push(call));
    }
    assert!(picker.unchained.iter().all(|links| links.is_empty()), "never chained: {:?}", picker.unchained);
    source += &format!(
        "const uintptr_t ARENA_START = {ARENA_START}, ARENA_BYTES = {};\n",
        picker.arena_end - ARENA_START
    );
    source += &format!(
        "std::span<Function> functions() {{\nstatic Function all[] = {{\n{list}}};\nreturn all;\n}}\n"
    );
    Echo { source: source + &getters(), calls: passes.concat() }
}

/// The case's struct, with its call in the failing and in the succeeding pass.
fn case(picker: &mut Picker, function: &Function, index: usize) -> (String, [Value; 2]) {
    let (mut inputs, mut outputs) = (String::new(), String::new());
    let (mut failed, mut succeeded) = (Map::new(), Map::new());
    for (index, param @ ddi_tables::Field { name, ty, .. }) in function.params.fields.iter().enumerate() {
        let pointee = |picker: &mut Picker| match ty {
            Type::Pointer(integer @ Type::Unsigned(_), Count::One) if param.access == Access::InOut => {
                picker.capacity(name, integer, index)
            }
            _ => picker.pointee(name, ty),
        };
        let before = match param.access {
            Access::In => picker.field(name, &function.params, index),
            Access::Out => picker.point(name, ty),
            Access::InOut => {
                picker.point(name, ty);
                picker.filled = false;
                let before = pointee(picker);
                picker.filled = true;
                before
            }
        };
        inputs += &take(&mut picker.code);
        let after = if param.access == Access::In { before.clone() } else { pointee(picker) };
        outputs += &take(&mut picker.code);
        failed.insert((*name).to_owned(), before);
        succeeded.insert((*name).to_owned(), after);
    }
    if ALLOCATORS.contains(&function.name) {
        succeeded["pptr"] = json!(format!("alloc{HANDLE_MARK}{}", succeeded["pptr"]));
    }
    let [failure, success] = results(picker, function, index);
    let params: String =
        function.params.fields.iter().map(|param| format!(", auto &{}", param.name)).collect();
    let code = format!(
        "struct Case_{} : Unawaited {{\nstatic constexpr uint64_t failure = {}, success = {};\n\
         static void inputs(Mode step{params}) {{\n{inputs}}}\n\
         static void outputs(Mode step{params}) {{\n{outputs}}}\n}};\n",
        function.name, failure.0, success.0
    );
    let call = |args, result| json!({"function": function.name, "args": args, "result": result});
    (code, [call(failed, failure.1), call(succeeded, success.1)])
}

/// What the function at `index` returns in each pass.
fn results(picker: &mut Picker, function: &Function, index: usize) -> [(u64, Value); 2] {
    let (ty, unnamed) = (&function.returns, UNNAMED_FAILURES + index as u64);
    let failure = match ty {
        Type::Handle(_) => return [(0, json!("NULL")), picker.opaque(ty)],
        Type::Enum(id, _) => {
            let is_error = |(value, name): &&(u32, &str)| *value >= FIRST_ERROR && !name.contains("WARNING");
            let mut errors = SCHEMA.enums[id.index()].values.iter().filter(is_error);
            errors.nth(index).map_or(unnamed, |error| error.0.into())
        }
        _ => unnamed,
    };
    // A warning comes with outputs.
    let warns = function.name == "zetMetricStreamerReadData";
    let success = if warns { level_zero_sys::ZE_RESULT_WARNING_DROPPED_DATA.into() } else { 0 };
    [failure, success].map(|bits| (bits, shown_integer(ty, bits)))
}

/// For a function that the headers lack, if it takes no struct.
fn plain_signature(function: &Function) -> Option<String> {
    fn plain(ty: &Type) -> Option<String> {
        Some(match ty {
            Type::Unsigned(bytes) | Type::Enum(_, bytes) => format!("uint{}_t", bytes * 8),
            Type::Handle(_) | Type::Address | Type::Next(_) => "void *".to_owned(),
            Type::Pointer(element, _) => plain(element)? + "*",
            _ => return None,
        })
    }
    let params: Vec<_> =
        function.params.fields.iter().map(|param| plain(&param.ty)).collect::<Option<_>>()?;
    Some(format!("{}({})", plain(&function.returns)?, params.join(", ")))
}

fn getters() -> String {
    let mut code = String::new();
    for table in TABLES {
        let getter = table.getter.to_str().unwrap();
        code += &format!("extern \"C\" ze_result_t {getter}(uint32_t version, void **table) {{\n");
        for (index, slot) in table.slots.iter().enumerate() {
            let name = SCHEMA.functions[slot.function.index()].name;
            let driver = if STARTERS.contains(&name) {
                format!("start::{name}")
            } else {
                format!("Echo_{name}::driver")
            };
            code += &format!("if (version >= {}) table[{index}] = (void *){driver};\n", slot.since);
        }
        code += "return ZE_RESULT_SUCCESS;\n}\n";
    }
    code
}

/// The calls of `start_loader` in `echo.hpp`.
pub fn starting_calls() -> [Value; STARTERS.len()] {
    let drivers = json!({"pCount": 1, "phDrivers": [format!("driver{HANDLE_MARK}echo")]});
    let mut with_desc = drivers.clone();
    with_desc["desc"] = json!({"flags": "ZE_INIT_DRIVER_TYPE_FLAG_GPU"});
    let mut args = [
        json!({"flags": "ZE_INIT_FLAG_GPU_ONLY"}),
        json!({"flags": "0"}),
        with_desc,
        drivers.clone(),
        drivers,
    ]
    .into_iter();
    STARTERS.map(|function| json!({"function": function, "args": args.next(), "result": "ZE_RESULT_SUCCESS"}))
}
