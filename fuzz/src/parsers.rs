//! The targets that parse what a program or a driver gives the layer.

use zetrace_modules::{Module, parameter_from_driver, profile};

/// Kernels are looked up under this many of the names in a module.
const MOST_NAMES: usize = 64;

/// SPIR-V or native code.
pub fn module(input: &[u8]) {
    let mut module = Module::default();
    if let Ok(constant) = module.read_spirv(input) {
        constant(0);
    }
    _ = module.read_native(input);
    // Native code has a section for each kernel, and SPIR-V has its names between NULs.
    let in_sections = memchr::memmem::find_iter(input, b".text.").map(|at| &input[at + b".text.".len()..]);
    let names = in_sections.filter_map(|rest| rest.split(|&byte| byte == 0).next());
    let is_word = |text: &&[u8]| text.len() > 2 && text.iter().all(u8::is_ascii_graphic);
    for name in names.chain(input.split(|&byte| byte == 0).filter(is_word)).take(MOST_NAMES) {
        module.kernel(name);
    }
}

/// Flags, a count and profile tokens; the same bytes serve as build flags and as a parameter's type.
pub fn profile(input: &[u8]) {
    let Some((words, tokens)) = input.split_first_chunk::<8>() else { return };
    let [flags, count] = [0, 1].map(|index| u32::from_le_bytes(words.as_chunks().0[index]));
    profile::decode(flags, count, |offset, len| tokens.get(offset..)?.get(..len));
    profile::requested(&profile::request(tokens, flags));
    parameter_from_driver(Some(count), Some(tokens));
}
