//! What a run left behind: its status and output, and the files in its folder.

use crate::process::Output;
use crate::{ChromeTrace, Log};
use std::fs;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use tempfile::TempDir;

/// A finished run, with the fields of its [`Output`]. Its folder lasts as long as this value, and
/// stays for inspection when the test fails.
#[derive(Debug)]
pub struct Outcome {
    output: Output,
    folder: TempDir,
}

impl Outcome {
    pub(crate) fn new(output: Output, folder: TempDir) -> Self {
        Self { output, folder }
    }

    /// The folder that the program started in.
    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// The text of a file in the folder, such as a driver's log.
    #[track_caller]
    pub fn read(&self, name: impl AsRef<Path>) -> String {
        let path = self.folder().join(name);
        fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
    }

    /// Every file in the folder and below it, sorted.
    pub fn files(&self) -> Vec<PathBuf> {
        files_below(self.folder())
    }

    /// The `.zetrace` files.
    pub fn recordings(&self) -> Vec<PathBuf> {
        self.files_with("zetrace")
    }

    /// The `.json` files.
    pub fn traces(&self) -> Vec<PathBuf> {
        self.files_with("json")
    }

    /// The only recording.
    #[track_caller]
    pub fn recording(&self) -> PathBuf {
        self.only(self.recordings(), "recording")
    }

    /// The only Chrome trace.
    #[track_caller]
    pub fn trace(&self) -> ChromeTrace {
        ChromeTrace::read(self.only(self.traces(), "trace"))
    }

    /// The log of the only recording.
    #[track_caller]
    pub fn log(&self) -> Log {
        Log::of(self.recording())
    }

    fn files_with(&self, extension: &str) -> Vec<PathBuf> {
        let mut files = self.files();
        files.retain(|file| file.extension().is_some_and(|found| found == extension));
        files
    }

    #[track_caller]
    fn only(&self, mut files: Vec<PathBuf>, kind: &str) -> PathBuf {
        assert!(files.len() == 1, "expected one {kind} among {:?}\n{}", self.files(), self.stderr);
        files.remove(0)
    }
}

impl Deref for Outcome {
    type Target = Output;

    fn deref(&self) -> &Output {
        &self.output
    }
}

impl Drop for Outcome {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.folder.disable_cleanup(true);
            eprintln!("the run's files are in {}", self.folder().display());
        }
    }
}

fn files_below(folder: &Path) -> Vec<PathBuf> {
    let mut files: Vec<_> = fs::read_dir(folder)
        .expect("the folder can be listed")
        .map(|entry| entry.expect("the folder can be listed").path())
        .flat_map(|path| if path.is_dir() { files_below(&path) } else { vec![path] })
        .collect();
    files.sort();
    files
}
