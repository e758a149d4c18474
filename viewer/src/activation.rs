//! What activation adds to the environment. `run` applies it, and `env` prints it as shell code.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use anyhow::{Context, Result};

use crate::payload;

pub const PRELOADS: &str = "LD_PRELOAD";

/// An item for the front of a variable that holds a list with colons between.
pub struct Addition {
    pub variable: &'static str,
    pub item: OsString,
}

/// The additions for the payload in `folder`.
pub fn additions(folder: &Path) -> [Addition; 2] {
    [
        Addition { variable: PRELOADS, item: folder.join(payload::PRELOAD).into() },
        // The preload asks for this too, but loses to a program that has default options of its own.
        Addition { variable: "ASAN_OPTIONS", item: "verify_asan_link_order=0".into() },
    ]
}

/// Unpacks the payload, and returns each variable with its item as text.
pub fn printable_additions() -> Result<Vec<(&'static str, String)>> {
    let printable = |Addition { variable, item }| {
        let text = item.to_str().with_context(|| format!("{item:?} is not UTF-8; {}", payload::ADVICE))?;
        Ok((variable, text.to_owned()))
    };
    additions(&payload::unpack()?).into_iter().map(printable).collect()
}

impl Addition {
    /// The variable's value in this process, with the item first: of two versions, the first one acts.
    pub fn applied(&self) -> OsString {
        let list = std::env::var_os(self.variable).unwrap_or_default();
        let others = list.as_bytes().split(|&byte| byte == b':').map(OsStr::from_bytes);
        let mut items = vec![self.item.as_os_str()];
        items.extend(others.filter(|other| !other.is_empty() && *other != self.item));
        items.join(OsStr::new(":"))
    }
}
