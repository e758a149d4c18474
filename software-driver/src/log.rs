//! The oracle's file: one JSON object a line.
//!
//! Each line is one unbuffered append, so a crash loses none and processes can share a file.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::sync::Once;

use serde_json::{Value, json};

use crate::abi::process;

pub struct Log {
    file: File,
    /// The library's file name, which tells copies of the driver apart.
    driver: String,
    pub calls: bool,
}

impl Log {
    pub fn open(path: &Path, calls: bool) -> io::Result<Self> {
        let file = File::options().create(true).append(true).open(path)?;
        Ok(Self { file, driver: process::library_name(), calls })
    }

    pub fn write(&self, kind: &str, fields: Value) {
        let mut line = json!({ "type": kind, "pid": std::process::id(), "driver": self.driver });
        merge(&mut line, fields);
        if let Err(error) = (&self.file).write_all(format!("{line}\n").as_bytes()) {
            static SAID: Once = Once::new();
            SAID.call_once(|| eprintln!("software driver: cannot write the log: {error}"));
        }
    }
}

/// Adds the fields of one object to another.
pub fn merge(into: &mut Value, fields: Value) {
    if let (Value::Object(into), Value::Object(fields)) = (into, fields) {
        into.extend(fields);
    }
}

pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
