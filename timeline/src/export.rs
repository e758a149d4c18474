//! Puts a trace in a file: whole or not at all, and without filling the disk.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;
use zetrace_recording::Room;
use zetrace_recording::read::{self, Recording};
use zetrace_settings::Export;

use crate::trace::{self, Detail, Format};

/// A trace that nobody asked for by name is given up at this size, which takes some seconds to write.
const MAX_UNASKED_BYTES: u64 = 2 << 30;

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

/// With no export at exit, a later one is most likely JSON.
impl From<Export> for Format {
    fn from(export: Export) -> Self {
        if export == Export::Pftrace { Self::Protobuf } else { Self::Json }
    }
}

/// Where the trace of a recording is written by default.
pub fn trace_beside(recording: &Path, format: Format) -> PathBuf {
    recording.with_extension(format.extension())
}

/// Writes a recording's trace beside it, unless that name is taken or the trace is very large.
pub fn export_beside(recording: &Path, format: Format) -> Result<PathBuf, ExportError> {
    let (path, recording) = (trace_beside(recording, format), Recording::open(recording)?);
    let written = write_temporary(&path, MAX_UNASKED_BYTES, |sink| {
        trace::write(&recording, format, Detail::Full, sink)
    });
    match written.and_then(|(file, _)| Ok(file.persist_noclobber(&path)?)) {
        Ok(_) => Ok(path),
        Err(cause) => Err(ExportError::Write { path, cause }),
    }
}

/// The shell line that writes the JSON trace of a recording beside it.
pub fn export_command(recording: &Path) -> String {
    let quote = |path: &Path| shlex::try_quote(&path.to_string_lossy()).unwrap_or_default().into_owned();
    format!("zetrace export {} -o {}", quote(recording), quote(&trace_beside(recording, Format::Json)))
}

/// Puts what `write` writes in place of the file at `path`, if it succeeds.
pub fn replace_file<T>(path: &Path, write: impl FnOnce(Sink) -> io::Result<T>) -> io::Result<T> {
    let (file, result) = write_temporary(path, u64::MAX, write)?;
    file.persist(path)?;
    Ok(result)
}

type Sink<'a> = &'a mut (dyn Write + Send);

fn write_temporary<T>(
    path: &Path,
    max_len: u64,
    write: impl FnOnce(Sink) -> io::Result<T>,
) -> io::Result<(NamedTempFile, T)> {
    let folder = path.parent().filter(|folder| !folder.is_empty()).unwrap_or(Path::new("."));
    let file = tempfile::Builder::new().prefix(".zetrace-").make_in(folder, |name| File::create_new(name))?;
    let result = write(&mut Guarded { file: file.as_file(), len: 0, max_len, room: Room::default() })?;
    Ok((file, result))
}

struct Guarded<'a> {
    file: &'a File,
    len: u64,
    max_len: u64,
    room: Room,
}

impl Write for Guarded<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.len > self.max_len {
            return Err(io::Error::other(format!("it would be over {} GiB", self.max_len >> 30)));
        }
        self.room.claim(self.file, self.len, bytes.len() as u64)?;
        let written = self.file.write(bytes)?;
        self.len += written as u64;
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
