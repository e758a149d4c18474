//! Reads what a module's SPIR-V and native code say about its kernels, and decodes profile tokens.
//!
//! The input is the traced program's and may be anything. Nothing here recurses, and time and memory are at most
//! proportional to the input, which [`MAX_MODULE_BYTES`] limits. What is not stated stays `None`.

#![forbid(unsafe_code)]

mod limits;
mod module;
mod native;
mod parameter;
pub mod profile;
mod spirv;

pub use limits::{Error, MAX_MODULE_BYTES, MAX_PARAMETERS};
pub use module::{Module, content_hash};
pub use parameter::{complete_parameter, parameter_from_driver};
