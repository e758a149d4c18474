//! What `summary` and `check` share: their arguments, their progress, and how they tell what they could not read.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

use anyhow::{Result, bail};
use zetrace_analysis::{Job, Source};
use zetrace_present::progress::Progress;
use zetrace_present::units;
use zetrace_recording::read;
use zetrace_timeline::printable;

use crate::recordings;

const NAMES_LISTED: usize = 4;

#[derive(clap::Args)]
pub struct Args {
    /// Recordings, folders of them, or traces with their recordings beside them
    #[arg(value_name = "REC", required = true)]
    recordings: Vec<PathBuf>,
    /// How to write the answer
    #[arg(long, value_enum, ignore_case = true, default_value = "text")]
    pub format: Format,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// For people
    Text,
    /// All that is known
    Json,
    /// One table
    Csv,
}

impl Args {
    /// Reads each recording once, however often it is named. Returns the answer, and whether it covers them all.
    pub fn read<T>(&self, analyse: impl FnOnce(Job) -> (T, Vec<read::Error>)) -> Result<(T, bool)> {
        let mut paths = Vec::new();
        for argument in &self.recordings {
            paths.extend(recordings::find(argument)?);
        }
        let mut seen = HashSet::new();
        paths.retain(|path| seen.insert(path.canonicalize().unwrap_or_else(|_| path.clone())));

        let _span = tracing::info_span!("analyse", recordings = paths.len()).entered();
        let progress = Progress::new("reading", size_of_all(&paths));
        let (answer, mut errors) = analyse(Job { paths: &paths, advance: &|bytes| progress.advance(bytes) });
        drop(progress);
        let is_whole = errors.is_empty();
        let fatal = if errors.len() == paths.len() { errors.pop() } else { None };
        errors.iter().for_each(|error| eprintln!("zetrace: left out {}", printable(&error.to_string())));
        match fatal {
            Some(error) => bail!(printable(&error.to_string())),
            None => Ok((answer, is_whole)),
        }
    }
}

/// The bytes in those of the files that exist.
pub fn size_of_all(paths: &[PathBuf]) -> u64 {
    paths.iter().filter_map(|path| path.metadata().ok()).map(|metadata| metadata.len()).sum()
}

/// A sentence for each way in which some of the recordings are incomplete.
pub fn gaps<'a>(sources: impl IntoIterator<Item = &'a Source>) -> Vec<String> {
    let mut names = BTreeMap::<&str, Vec<&str>>::new();
    for source in sources {
        source.gaps.iter().for_each(|gap| names.entry(gap).or_default().push(&source.name));
    }
    // A snapshot has the name of its process.
    names.values_mut().for_each(Vec::dedup);
    names.into_iter().map(|(gap, names)| printable(&format!("{}: {gap}", some_of(&names)))).collect()
}

/// The first few of some names, and how many more there are.
pub fn some_of(names: &[impl std::borrow::Borrow<str>]) -> String {
    match names.split_at_checked(NAMES_LISTED) {
        Some((first, rest @ [_, ..])) => {
            format!("{} and {} more", first.join(", "), units::count(rest.len() as u64))
        }
        _ => names.join(", "),
    }
}
