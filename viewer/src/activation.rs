//! What activation adds to the environment. `run` applies it, and `env` prints it as shell code.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use crate::payload;

/// An item for the front of a variable that holds a list with colons between.
pub struct Addition {
    pub variable: &'static str,
    pub item: OsString,
}

/// The additions for the payload in `folder`.
pub fn additions(folder: &Path) -> [Addition; 2] {
    [
        Addition { variable: "LD_PRELOAD", item: folder.join(payload::PRELOAD).into() },
        // The preload asks for this too, but loses to a program that has default options of its own.
        Addition { variable: "ASAN_OPTIONS", item: "verify_asan_link_order=0".into() },
    ]
}

impl Addition {
    /// The variable's value in this process, with the item in it.
    pub fn applied(&self) -> OsString {
        let list = std::env::var_os(self.variable).unwrap_or_default();
        if list.as_bytes().split(|byte| b": ".contains(byte)).any(|item| item == self.item.as_bytes()) {
            list
        } else if list.is_empty() {
            self.item.clone()
        } else {
            [self.item.as_os_str(), &list].join(OsStr::new(":"))
        }
    }
}
