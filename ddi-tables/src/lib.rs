//! The Level Zero API as data: its dispatch tables and the meaning of each parameter. No I/O, no state.

#![forbid(unsafe_code)]

mod schema;
mod table;

pub use schema::*;
pub use table::*;
