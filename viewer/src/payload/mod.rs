//! The files that the command carries, and the folder that they are unpacked into.
//!
//! The folder is named by version and content, so versions do not disturb each other. Each file appears
//! whole or not at all, and a sound file is never replaced, so any number of commands may unpack at once
//! while programs use the files.

pub mod trust;

use std::fs::{self, DirBuilder, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use nix::sys::statvfs::{FsFlags, statvfs};

pub const PRELOAD: &str = "libzetrace_preload.so";
pub const SOFTWARE_DRIVER: &str = "libze_software_driver.so";
pub const DEMO: &str = "zetrace-demo";
/// Below the home folder: a link to the `XDG_CACHE_HOME` that `env --install` was given.
pub const KEPT_CACHE: &str = ".config/zetrace/cache";
/// The cure for every fault of the folder.
pub const ADVICE: &str = "set XDG_CACHE_HOME to another folder of your own";

macro_rules! carried {
    ($($name:literal),*) => { &[$(($name, include_bytes!(concat!(env!("OUT_DIR"), "/", $name)))),*] };
}

/// The preload comes last, so that it never lies there without the layer.
const FILES: &[(&str, &[u8])] =
    carried!("libze_trace_layer.so", "libze_software_driver.so", "zetrace-demo", "libzetrace_preload.so");
const FOLDER_NAME: &str = concat!(env!("CARGO_PKG_VERSION"), "-", env!("PAYLOAD_HASH"));
/// Others may read, so that a module file can serve them too.
const MODE: u32 = 0o755;

/// Unpacks what is missing or damaged, and returns the folder.
pub fn unpack() -> Result<PathBuf> {
    let _span = tracing::info_span!("unpack").entered();
    let folder = cache_folder()?.join("zetrace").join(FOLDER_NAME);
    unpack_into(&folder)
        .map_err(|error| anyhow!("cannot unpack the layer into {folder:?}: {error:#}; {ADVICE}"))
}

/// The folder in one of the XDG variables, whose specification says to ignore a relative path.
pub fn folder_in(variable: &str) -> Option<PathBuf> {
    std::env::var_os(variable).map(PathBuf::from).filter(|folder| folder.is_absolute())
}

fn cache_folder() -> Result<PathBuf> {
    folder_in("XDG_CACHE_HOME")
        .or_else(|| {
            let home = std::env::home_dir().filter(|home| home.is_absolute())?;
            Some(home.join(KEPT_CACHE).read_link().unwrap_or(home.join(".cache")))
        })
        .with_context(|| format!("there is no home folder to unpack the layer into; {ADVICE}"))
}

fn unpack_into(folder: &Path) -> Result<PathBuf> {
    // Under `sudo` with the user's HOME, a folder made first would be one that the user cannot write.
    folder
        .ancestors()
        .find_map(|above| above.canonicalize().ok())
        .map_or(Ok(()), |it| trust::check_above(&it))?;
    DirBuilder::new().recursive(true).mode(MODE).create(folder)?;
    // With the links resolved, the path that is checked is the path that is used.
    let folder = folder.canonicalize()?;
    let unfit = |byte: &u8| byte.is_ascii_control() || b" :$".contains(byte);
    ensure!(
        !folder.as_os_str().as_bytes().iter().any(unfit),
        "LD_PRELOAD cannot carry a path with a space, a colon or a dollar sign"
    );
    ensure!(!statvfs(&folder)?.flags().contains(FsFlags::ST_NOEXEC), "its file system is mounted noexec");
    trust::check(&folder)?;
    for (name, bytes) in FILES {
        place(&folder, name, bytes).with_context(|| format!("cannot write {name}"))?;
    }
    Ok(folder)
}

fn place(folder: &Path, name: &str, bytes: &[u8]) -> io::Result<()> {
    let path = folder.join(name);
    let found = fs::symlink_metadata(&path).ok();
    if found.as_ref().is_some_and(|file| file.len() == bytes.len() as u64 && trust::is_private(file)) {
        return Ok(());
    }
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(bytes)?;
    file.as_file().set_permissions(Permissions::from_mode(MODE))?;
    file.as_file().sync_all()?;
    // Closed first: a program cannot be executed while it is open for writing.
    let file = file.into_temp_path();
    match if found.is_some() { file.persist(path) } else { file.persist_noclobber(path) } {
        Err(lost) if lost.error.kind() == ErrorKind::AlreadyExists => Ok(()),
        result => Ok(result?),
    }
}
