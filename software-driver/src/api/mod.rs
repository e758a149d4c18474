//! The handlers: each reads its C arguments, works on the model and writes its outputs.
//!
//! A handler's parameters after the first are those of its C function. `entries` names them all.

#![allow(clippy::too_many_arguments)]

mod device;
mod driver;
mod entries;
mod event;
mod graph;
mod image;
mod kernel;
mod launch;
mod list;
mod memory;
mod module;
mod mutable;
mod pool;
mod queue;
mod sysman;
mod transfer;

use std::ffi::c_char;

pub use entries::address_of;

/// A fixed-size C string.
fn c_text<const LEN: usize>(text: &str) -> [c_char; LEN] {
    let mut bytes = text.bytes().take(LEN - 1);
    [0; LEN].map(|nul| bytes.next().map_or(nul, |byte| byte as c_char))
}
