//! Describes modules and kernels when they are made, so that a launch only has its argument values to copy.
//! `docs/kernels.md` says what is recorded.
//!
//! Nothing here can fail a call: what cannot be learned is left out, and the reason is recorded in its place.

mod arguments;
mod build;
mod describe;
mod hook;
mod inputs;
mod profile;
mod queries;
mod registry;

pub(crate) use arguments::pack_arguments;
pub(crate) use hook::{is_hooked, trace};
pub(crate) use queries::{TRANSLATOR, set_translator};
pub(crate) use registry::{KnownKernels, any_prints, reset};

/// A handle of any kind, as a number.
type Handle = usize;

/// Parsers get a stack of their own, since the program's thread may have a very small one.
const PARSER_STACK_BYTES: usize = 1 << 20;

/// Runs a parser. A fault of its own costs only what it would have found.
fn parse<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    let contained = std::panic::AssertUnwindSafe(|| stacker::grow(PARSER_STACK_BYTES, work));
    std::panic::catch_unwind(contained).map_err(|_| "reading the module failed with an internal error".into())
}
