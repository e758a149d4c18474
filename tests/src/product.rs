//! The things under test, built by cargo in the release profile once per test process.
//!
//! `ZETRACE_TEST_COMMAND` and `ZETRACE_TEST_DRIVER` name files to use instead.

use crate::cache;
use serde_json::Value;
use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;

/// The file of the `zetrace` command.
pub fn zetrace_path() -> &'static Path {
    static PATH: LazyLock<PathBuf> = LazyLock::new(|| {
        cache::path_from("ZETRACE_TEST_COMMAND").unwrap_or_else(|| build("zetrace", "zetrace"))
    });
    &PATH
}

/// The software driver's shared object, for `ZE_ENABLE_ALT_DRIVERS`.
pub fn software_driver() -> &'static Path {
    static PATH: LazyLock<PathBuf> = LazyLock::new(|| {
        cache::path_from("ZETRACE_TEST_DRIVER")
            .unwrap_or_else(|| build("zetrace-software-driver", "libze_software_driver.so"))
    });
    &PATH
}

/// The `zetrace` command in a [`clean_command`]'s environment. Run it with [`crate::process`].
pub fn zetrace() -> Command {
    clean_command(zetrace_path())
}

/// A command that inherits only `PATH`, and in which `zetrace` unpacks below the target folder.
pub fn clean_command(program: impl AsRef<Path>) -> Command {
    let test = env::current_exe().expect("the test's own path");
    let mut command = Command::new(program.as_ref());
    command.env_clear().env("PATH", env::var_os("PATH").expect("PATH is set"));
    command.env("XDG_CACHE_HOME", test.with_file_name("zetrace-test-cache"));
    command
}

/// Builds a package of the workspace and returns its product of this name.
pub fn build(package: &str, file_name: &str) -> PathBuf {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(cache::repository()).stderr(Stdio::inherit());
    cargo.args(["build", "--quiet", "--release", "--message-format=json-render-diagnostics"]);
    // Build scripts watch the variables that cargo sets for a test, and would run again.
    for (name, _) in env::vars_os() {
        if ["CARGO_PKG_", "CARGO_MANIFEST_"].iter().any(|p| name.to_string_lossy().starts_with(p)) {
            cargo.env_remove(name);
        }
    }
    let output = cargo.args(["--package", package]).output().expect("cargo starts");
    assert!(output.status.success(), "{package} does not build");
    serde_json::Deserializer::from_slice(&output.stdout)
        .into_iter::<Value>()
        .map(|message| message.expect("cargo prints JSON"))
        .flat_map(|message| message["filenames"].as_array().cloned().unwrap_or_default())
        .filter_map(|file| file.as_str().map(PathBuf::from))
        .find(|file| file.ends_with(file_name))
        .unwrap_or_else(|| panic!("{package} builds no {file_name}"))
}
