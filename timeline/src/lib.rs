//! From a recording to what people read: named objects, a timeline, a Chrome trace, a call log.
//!
//! Everything streams: memory follows the objects that are alive, not the number of calls.

#![forbid(unsafe_code)]

mod call;
pub mod chrome;
pub mod device;
mod export;
pub mod kernels;
pub mod log;
mod objects;
pub mod show;
mod spool;
mod timeline;
mod value;

pub use call::CallView;
pub use export::{ExportError, export_beside, export_to, trace_beside};
pub use objects::{Allocation, AllocationId, MemoryKind, ObjectName, Objects, Pointer};
pub use show::printable;
pub use timeline::{Event, replay};
pub use value::Value;
