//! `summary`, `check` and `view`, on programs whose times and faults are known.

mod check;
mod summary;
mod view;

use std::ffi::OsStr;
use std::sync::LazyLock;

use serde_json::Value;
use zetrace_tests::process::{self, Output};
use zetrace_tests::{Compile, Compiled, Loader, Run, cache, product};

static PROGRAM: LazyLock<Compiled> = LazyLock::new(|| {
    let fixture = cache::test_file("tests/software_driver/scenarios");
    let compile =
        Compile::new(fixture.join("main.cpp")).arg(cache::test_file("programs/answers/scenarios.cpp"));
    let flags = ["-std=c++17", "-O0", "-g0", "-Wno-missing-field-initializers", "-I"];
    let compile = flags.into_iter().fold(compile, Compile::arg).arg(fixture);
    compile.arg("-I").arg(cache::test_file("tests/device/scenarios")).link(Loader::NEWEST).program()
});

fn scenario(name: &str) -> Run {
    Run::on_software_driver(&*PROGRAM, Loader::NEWEST).arg(name).traced()
}

/// `words` go before the path.
fn zetrace(words: &str, path: impl AsRef<OsStr>) -> Output {
    process::output(product::zetrace().args(words.split(' ')).arg(path))
}

#[track_caller]
fn json_of(output: &Output) -> Value {
    serde_json::from_str(&output.stdout).unwrap_or_else(|error| panic!("{error}: {output:?}"))
}

/// The entries of an array that have this text under a key.
fn with<'a>(entries: &'a Value, key: &str, text: &str) -> Vec<&'a Value> {
    entries.as_array().unwrap().iter().filter(|entry| entry[key] == text).collect()
}

#[track_caller]
fn only<'a>(entries: &'a Value, key: &str, text: &str) -> &'a Value {
    let [entry] = with(entries, key, text)[..] else { panic!("not one {key} {text:?} in {entries:#}") };
    entry
}
