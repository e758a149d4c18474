//! What the fuzzer runs. Each target takes any bytes, and panics only on a defect.

#![forbid(unsafe_code)]

pub mod draft;
mod parsers;
mod reader;

pub use reader::read_all;

/// A function under test.
pub type Target = fn(&[u8]);

/// Every target, by name.
pub const TARGETS: [(&str, Target); 4] = [
    ("recording", reader::recording),
    ("schema", reader::schema),
    ("module", parsers::module),
    ("profile", parsers::profile),
];
