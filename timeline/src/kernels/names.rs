//! Readable names for C++ kernels: the full one, and one that fits a slice.

use std::fmt;

use cpp_demangle::{DemangleOptions, ParseOptions, Symbol};

/// SYCL names a kernel by the `typeid` of a class.
const TYPE_NAME_PREFIX: &str = "typeinfo name for ";
/// A longer name stays mangled. Back-references can make a short one grow without end.
const MAX_NAME_BYTES: usize = 64 << 10;
const MAX_SHORT_CHARS: usize = 96;
/// Templates of SYCL libraries nest deeper than the demangler allows by default.
const MAX_RECURSION: u32 = 512;
/// Room for that recursion, since the export at exit runs on a thread of the program's.
const STACK_BYTES: usize = 8 << 20;
/// Enough for most names, with the same room for each level.
const SHALLOW_RECURSION: u32 = 64;
const SHALLOW_STACK_BYTES: usize = STACK_BYTES / (MAX_RECURSION / SHALLOW_RECURSION) as usize;
/// Template arguments that are nested deeper never show in a short name.
const MAX_SHORT_DEPTH: usize = 4;

struct Bounded(String);

impl fmt::Write for Bounded {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.push_str(text);
        if self.0.len() > MAX_NAME_BYTES { Err(fmt::Error) } else { Ok(()) }
    }
}

/// `None` if the name is not mangled, or not in a way that can be read.
pub(super) fn demangle(name: &str) -> Option<String> {
    if !name.starts_with("_Z") || name.len() > MAX_NAME_BYTES {
        return None;
    }
    // Mapping a stack takes as long as the work, so a name that nests little uses the thread's if it has room.
    stacker::maybe_grow(SHALLOW_STACK_BYTES, STACK_BYTES, || demangle_within(name, SHALLOW_RECURSION))
        .or_else(|| stacker::grow(STACK_BYTES, || demangle_within(name, MAX_RECURSION)))
}

fn demangle_within(name: &str, recursion: u32) -> Option<String> {
    let symbol = Symbol::new_with_options(name, &ParseOptions::default().recursion_limit(recursion)).ok()?;
    let mut full = Bounded(String::new());
    symbol.structured_demangle(&mut full, &DemangleOptions::new().recursion_limit(recursion)).ok()?;
    Some(full.0.trim_prefix(TYPE_NAME_PREFIX).to_owned())
}

/// A kernel's name as its module has it, and if that is mangled, in full and as slices have it.
pub fn spellings(mangled: &str) -> Vec<String> {
    // The layer calls this, perhaps on a coroutine's stack, whose room nothing tells.
    let readable = stacker::grow(STACK_BYTES, || demangle(mangled)).map(|full| [shorten(&full), full]);
    readable.into_iter().flatten().chain([mangled.into()]).collect()
}

/// A C++ name without scopes and parameter lists, and without as many levels of template arguments as it takes.
pub(super) fn shorten(full: &str) -> String {
    let bare = without_scopes(&without_parameters(full));
    let fits = |name: &String| name.chars().count() <= MAX_SHORT_CHARS;
    // The first level tells the instances of a template apart, so it is cut rather than left out.
    (1..=MAX_SHORT_DEPTH)
        .rev()
        .map(|depth| down_to(depth, &bare))
        .find(fits)
        .unwrap_or_else(|| down_to(1, &bare).chars().take(MAX_SHORT_CHARS - 1).chain(['…']).collect())
}

fn without_parameters(name: &str) -> String {
    let mut depth = 0_usize;
    let outside = name.replace("(anonymous namespace)::", "").replace(") const", ")");
    let outside = outside.chars().filter(|character| {
        depth += usize::from(*character == '(');
        let is_outside = depth == 0;
        depth = depth.saturating_sub(usize::from(*character == ')'));
        is_outside
    });
    outside.collect::<String>().replace("::operator::", "::").replace(" >", ">")
}

/// The scope of a lambda stays, as it has no other name.
fn without_scopes(name: &str) -> String {
    let is_word = |character: char| character.is_alphanumeric() || character == '_';
    let mut pieces = name.split("::");
    let mut bare = String::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        let scope_start = bare.trim_end_matches(is_word).len();
        if piece.starts_with(is_word) && scope_start < bare.len() {
            bare.truncate(scope_start);
        } else {
            bare.push_str("::");
        }
        bare.push_str(piece);
    }
    bare
}

/// Template arguments that are nested deeper than `levels` become an ellipsis.
fn down_to(levels: usize, name: &str) -> String {
    let (mut depth, mut kept) = (0_usize, String::new());
    for character in name.chars() {
        depth = depth.saturating_sub(usize::from(character == '>'));
        if depth <= levels {
            kept.push(character);
        }
        if character == '<' {
            kept.extend((depth == levels).then_some('…'));
            depth += 1;
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sycl_names_become_readable() {
        for (mangled, short) in [
            ("_ZTS5Saxpy", "Saxpy"),
            ("_ZTSN12_GLOBAL__N_15SaxpyE", "Saxpy"),
            (
                "_ZTSN4dpnp6tensor7kernels3add18add_strided_kernelIfffNS0_12offset_utils27ThreeOffsets_StridedIndexerEEE",
                "add_strided_kernel<float, float, float, ThreeOffsets_StridedIndexer>",
            ),
            (
                "_ZTSZZ4mainENKUlRN4sycl3_V17handlerEE_clES2_EUlNS0_2idILi1EEEE_",
                "main::{lambda#1}::{lambda#1}",
            ),
            ("_ZTSZZ4mainENKUlRN4sycl3_V17handlerEE0_clES2_E4Fill", "main::{lambda#2}::Fill"),
            ("_ZTSZN4sycl3_V17handler4fillIfEEvPvRKT_mEUlNS0_2idILi1EEEE_", "void fill<float>::{lambda#1}"),
            ("_Z5scalePfi", "scale"),
        ] {
            let full = demangle(mangled).unwrap();
            assert!(!full.contains("typeinfo"), "{full}");
            assert_eq!(shorten(&full), short, "{full}");
        }
        assert_eq!([demangle("saxpy"), demangle("i"), demangle("_Z")], [None, None, None]);
    }

    #[test]
    fn a_long_name_loses_its_innermost_arguments_first() {
        let long = "Long".repeat(30);
        assert_eq!(shorten(&format!("a::k<int, b::F<c::{long}<int> >, 4>")), "k<int, F<…>, 4>");
        let cut = shorten(&format!("k<{long}>"));
        assert!(cut.starts_with("k<Long") && cut.chars().count() == MAX_SHORT_CHARS, "{cut}");
    }

    #[test]
    fn a_name_reads_the_same_on_either_side_of_the_shallow_limit() {
        for depth in 1..SHALLOW_RECURSION as usize {
            let full = demangle(&format!("_ZTS{}i{}", "1aI".repeat(depth), "E".repeat(depth))).unwrap();
            assert_eq!(full.replace(' ', ""), format!("{}int{}", "a<".repeat(depth), ">".repeat(depth)));
        }
    }

    #[test]
    fn a_name_that_nests_or_grows_without_end_stays_mangled() {
        let deep = format!("_ZTS{}i", "P".repeat(50_000));
        let doubling: String = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXY"
            .chars()
            .map(|last| format!("S_IS{last}_S{last}_E"))
            .collect();
        let read = move || [deep, format!("_ZTS1aIS_IiiE{doubling}E")].map(|name| demangle(&name));
        let thread = std::thread::Builder::new().stack_size(64 << 10).spawn(read).unwrap();
        assert_eq!(thread.join().unwrap(), [None, None]);
    }
}
