//! A setting that could not be used, as one line that is safe to print on a terminal.

use std::ffi::OsStr;
use std::fmt;

/// A variable with a bad name or value: what is accepted, and what is used instead.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem(String);

impl Problem {
    pub(crate) fn new(variable: &OsStr, value: &OsStr, complaint: fmt::Arguments) -> Self {
        Self(format!("{}={value:?} {complaint}", variable.to_string_lossy().escape_debug()))
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Problem {}
