//! The Level Zero API as data: its dispatch tables and the meaning of each parameter. No I/O, no state.

#![forbid(unsafe_code)]

mod generated;
mod notation;
mod schema;
mod table;

pub use generated::ids;
pub use generated::lists::{FUNCTION_COUNT, SCHEMA};
pub use generated::tables::TABLES;
pub use schema::*;
pub use table::*;
