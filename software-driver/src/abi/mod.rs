//! The edge to C: the tables, the calling convention, the caller's pointers and the operating system.

pub mod pointers;
pub mod process;
pub mod shims;
pub mod span;
mod tables;
