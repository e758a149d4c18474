//! Reads a value as people type it: any case, stray spaces, quotes left in, a line end from Windows.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// The value without the white space and the matching quotes around it.
pub fn clean(value: &OsStr) -> &OsStr {
    match value.as_bytes().trim_ascii() {
        [b'"', inner @ .., b'"'] | [b'\'', inner @ .., b'\''] => clean(OsStr::from_bytes(inner)),
        bare => OsStr::from_bytes(bare),
    }
}

/// The value in lower case, to compare with keywords.
pub fn keyword(value: &OsStr) -> String {
    value.to_string_lossy().to_ascii_lowercase()
}

pub fn switch(value: &OsStr) -> Option<bool> {
    match keyword(value).as_str() {
        "1" | "true" | "yes" | "y" | "on" => Some(true),
        "0" | "false" | "no" | "n" | "off" => Some(false),
        _ => None,
    }
}

/// A number in hex, with or without `0x`.
pub fn hex(value: &OsStr) -> Option<u32> {
    let digits = keyword(value);
    u32::from_str_radix(digits.trim_prefix("0x"), 16).ok()
}

/// Expands a leading `~`, which shells leave alone inside quotes and after `--flag=`.
pub fn path(value: &OsStr) -> Option<PathBuf> {
    match Path::new(value).strip_prefix("~") {
        Ok(rest) => Some(std::env::home_dir()?.join(rest)),
        Err(_) => Some(value.into()),
    }
}
