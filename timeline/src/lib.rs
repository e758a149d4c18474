//! From a recording to what people read: named objects, a timeline, a trace, a call log.
//!
//! Everything streams: memory follows the objects that are alive, not the number of calls.

#![forbid(unsafe_code)]

mod backtraces;
mod call;
mod cut;
pub mod device;
mod export;
mod keep;
pub mod kernels;
pub mod log;
mod objects;
mod ranges;
mod relay;
mod relevance;
pub mod show;
mod timeline;
pub mod trace;
mod value;

pub use backtraces::{Symboliser, symbolise_with};
pub use call::CallView;
pub use cut::{Cut, Extent, NameTest, Part};
pub use export::{ExportError, export_beside, export_command, replace_file, trace_beside};
pub use keep::keeper;
pub use objects::{Allocation, AllocationId, Change, MemoryKind, ObjectName, Objects, Pointer};
pub use ranges::UserRange;
pub use relevance::Relevance;
pub use show::printable;
pub use timeline::{Event, Wants, replay, replay_calls, replay_with};
pub use value::Value;
