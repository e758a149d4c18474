//! What the installed headers declare. They may be newer than the model, and Intel's drop declarations.

use crate::{cache, process};
use std::collections::HashSet;
use std::process::Command;
use std::sync::LazyLock;

/// Whether `tests/programs/all_headers.hpp` declares a type or a function of this name.
pub fn declare(name: &str) -> bool {
    static WORDS: LazyLock<HashSet<String>> = LazyLock::new(|| {
        let mut preprocessor = Command::new("c++");
        preprocessor.arg("-E").arg("-I").arg(cache::headers());
        let text = process::stdout(preprocessor.arg(cache::test_file("programs/all_headers.hpp")));
        text.split(|letter: char| !letter.is_alphanumeric() && letter != '_').map(str::to_owned).collect()
    });
    WORDS.contains(name)
}
