//! A run as text that is the same for equal runs, so that a baseline can live in git. `docs/diff.md` has the form.

mod order;
mod parse;
mod write;

pub use parse::{is_canonical, parse, rank_in};
pub use write::write;

/// The first line is this, the version and the scope.
const MAGIC: &str = "zetrace canonical";
const VERSION: &str = "1";
/// Lines that start the objects whose order counts, the other objects, and a stream.
const ORDERED: &str = "ordered";
const UNORDERED: &str = "unordered";
const STREAM: &str = "stream";
/// The line for [`crate::run::Run::has_raced_pool`].
const POOLED: &str = "pooled";
/// The last line, without which the text was cut short.
const END: &str = "end";
/// The value of `host_wait` where the host learned of the end without blocking.
const POLLED: &str = "polled";
/// What a wait names when no command signals its event.
const SIGNALLERS: [(&str, crate::run::EntryId); 2] =
    [("host", crate::run::HOST), ("nothing", crate::run::NONE)];
