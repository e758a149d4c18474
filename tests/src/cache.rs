//! Where things are: the checkout, and the parts that `scripts/setup` puts into the cache folder.

use std::env;
use std::path::{Path, PathBuf};

/// The root of the checkout.
pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("the package is inside the checkout")
}

/// A file of the checkout, by its path below `tests/`.
pub fn test_file(path: impl AsRef<Path>) -> PathBuf {
    repository().join("tests").join(path)
}

/// The folder for the compiler's `-I`. It holds `level_zero/`, with Intel's extensions.
pub fn headers() -> PathBuf {
    file("sid/include")
}

/// The script that runs a program on Intel's driver.
pub fn rig_runner() -> PathBuf {
    file("rig/run")
}

/// hwloc's `lstopo`. It runs only on the rig.
pub fn lstopo() -> PathBuf {
    file("sid/lstopo")
}

/// The Python that has dpnp, dpctl and pyzes.
pub fn client_python() -> PathBuf {
    file("clients/bin/python")
}

/// A file or folder of the cache, which must exist.
pub fn file(path: impl AsRef<Path>) -> PathBuf {
    let path = root().join(path);
    assert!(path.exists(), "{} is missing: run scripts/setup", path.display());
    path
}

/// The same rule as in `scripts/setup-lib/cache.sh`.
fn root() -> PathBuf {
    path_from("ZETRACE_TEST_CACHE").unwrap_or_else(|| {
        path_from("XDG_CACHE_HOME")
            .unwrap_or_else(|| path_from("HOME").expect("HOME is set").join(".cache"))
            .join("zetrace-tests")
    })
}

/// The path in a variable, if it is set and not empty. A relative one starts at the checkout.
pub(crate) fn path_from(variable: &str) -> Option<PathBuf> {
    env::var_os(variable).filter(|value| !value.is_empty()).map(|value| repository().join(value))
}
