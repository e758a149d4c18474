//! Finds the recordings that an argument names: a recording, a folder of them, or a trace with its recording beside it.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use zetrace_recording::EXTENSION;
use zetrace_recording::read::Recording;
use zetrace_timeline::printable;

/// The recordings that `argument` names, in the order of their names. There is at least one.
pub fn find(argument: &Path) -> Result<Vec<PathBuf>> {
    let shown = argument.display();
    if argument.is_dir() {
        let entries =
            argument.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
        let mut paths: Vec<PathBuf> = entries.with_context(|| shown.to_string())?;
        paths.retain(|path| path.extension().is_some_and(|extension| extension == EXTENSION));
        paths.sort();
        ensure!(!paths.is_empty(), "{shown}: the folder has no .{EXTENSION} file");
        return Ok(paths);
    }
    if let Some((stem, _)) = crate::export::split_trace_name(argument) {
        let recording = stem.with_added_extension(EXTENSION);
        ensure!(
            recording.exists(),
            "{shown}: a trace is read through its recording, and {} is missing",
            recording.display()
        );
        return Ok(vec![recording]);
    }
    Ok(vec![argument.to_owned()])
}

/// Refuses to write `what` over a recording, as would happen where the output's name is forgotten.
pub fn ensure_spared(output: &Path, what: &str) -> Result<()> {
    ensure!(
        output.extension().is_none_or(|it| it != EXTENSION),
        "{output:?}: {what} would replace a recording"
    );
    Ok(())
}

// The argument of a command that reads one recording.
#[derive(clap::Args)]
pub struct One {
    /// A recording, a folder with one, or a trace with its recording beside it
    #[arg(value_name = "REC")]
    pub path: PathBuf,
}

impl One {
    pub fn open(&self) -> Result<Recording> {
        match &find(&self.path)?[..] {
            [path] => Ok(Recording::open(path)?),
            paths => bail!(
                "{}: the folder has {} recordings; name one, such as {}",
                self.path.display(),
                paths.len(),
                paths[0].display()
            ),
        }
    }
}

/// Says on stderr what a recording lacks. Call it after reading the calls.
pub fn warn_of_gaps(argument: &Path, recording: &Recording) {
    for gap in recording.gaps().iter().map(ToString::to_string).chain(recording.coverage().omissions()) {
        eprintln!("zetrace: {}", printable(&format!("{}: {gap}", argument.display())));
    }
}
