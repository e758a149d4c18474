//! Puts a trace in a file: whole or not at all, and without filling the disk.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;
use zetrace_recording::Room;
use zetrace_recording::read::{self, Recording};

/// Why no trace was written.
#[derive(Debug, thiserror::Error)]
pub enum ExportError {
    /// The recording cannot be read.
    #[error(transparent)]
    Read(#[from] read::Error),
    /// The trace cannot be written.
    #[error("cannot write {}: {cause}", path.display())]
    Write {
        /// The trace.
        path: PathBuf,
        /// What went wrong.
        cause: io::Error,
    },
}

/// Where the Chrome trace of a recording is written by default.
pub fn trace_beside(recording: &Path) -> PathBuf {
    recording.with_extension("json")
}

/// Writes a recording's Chrome trace beside it, unless that name is taken.
pub fn export_beside(recording: &Path) -> Result<PathBuf, ExportError> {
    let path = trace_beside(recording);
    export(&Recording::open(recording)?, &path, |file| file.persist_noclobber(&path))?;
    Ok(path)
}

/// Writes a recording's Chrome trace to `path`, in place of what is there.
pub fn export_to(recording: &Recording, path: &Path) -> Result<(), ExportError> {
    export(recording, path, |file| file.persist(path))
}

fn export(
    recording: &Recording,
    path: &Path,
    rename: impl FnOnce(NamedTempFile) -> Result<File, tempfile::PersistError>,
) -> Result<(), ExportError> {
    let write = || {
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let file =
            tempfile::Builder::new().prefix(".zetrace-").make_in(folder, |name| File::create_new(name))?;
        crate::chrome::write(recording, Guarded { file: file.as_file(), len: 0, room: Room::default() })?;
        rename(file)?;
        Ok(())
    };
    write().map_err(|cause| ExportError::Write { path: path.to_owned(), cause })
}

struct Guarded<'a> {
    file: &'a File,
    len: u64,
    room: Room,
}

impl Write for Guarded<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.room.claim(self.file, self.len, bytes.len() as u64)?;
        let written = self.file.write(bytes)?;
        self.len += written as u64;
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
