//! The files of a comparison: recordings or canonical texts, and which process of one run goes with which of another.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use zetrace_recording::read::{Cause, Recording};

use crate::run::{Run, Scope};
use crate::symbols::Interner;
use crate::{Error, canonical, read};

/// Enough of a text to hold its first line and its rank, after comments.
const HEAD_BYTES: u64 = 1 << 16;

/// One process of one run.
#[derive(Clone)]
pub struct Input {
    pub path: PathBuf,
    pub is_text: bool,
    rank: Option<u32>,
    /// Orders the processes that share a rank, or have none: by program, then by start.
    order: (String, u64),
}

/// A rank, and a position among the processes that have it.
pub type Place = (Option<u32>, usize);

impl Input {
    fn open(path: &Path) -> Result<Self, Error> {
        let head = read_head(path).map_err(|error| Error::File(path.to_owned(), error.to_string()))?;
        let input = |is_text, rank, order| Ok(Self { path: path.to_owned(), is_text, rank, order });
        if canonical::is_canonical(&head) {
            return input(true, canonical::rank_in(&head), Default::default());
        }
        match Recording::open(path) {
            Ok(recording) => {
                let process = recording.process();
                input(false, process.rank, (process.program.clone(), process.origin_unix_ns))
            }
            Err(error) if matches!(error.cause, Cause::Foreign) => Err(Error::File(
                error.path,
                "neither a zetrace recording nor the text of `zetrace log --canonical`".to_owned(),
            )),
            Err(error) => Err(error.into()),
        }
    }

    /// The processes of one run.
    pub fn open_all(paths: &[PathBuf]) -> Result<BTreeMap<Place, Self>, Error> {
        let mut inputs = paths.iter().map(|path| Self::open(path)).collect::<Result<Vec<_>, _>>()?;
        inputs.sort_by(|a, b| (a.rank, &a.order).cmp(&(b.rank, &b.order)));
        let ranks = inputs.chunk_by(|a, b| a.rank == b.rank);
        Ok(ranks
            .flat_map(|inputs| (0..).zip(inputs))
            .map(|(nth, input)| ((input.rank, nth), input.clone()))
            .collect())
    }

    pub fn load(&self, scope: Scope, interner: Interner) -> Result<Run, Error> {
        if !self.is_text {
            return Ok(read::read(&Recording::open(&self.path)?, scope, interner));
        }
        let run = canonical::parse(&read_text(&self.path)?, interner).map_err(|reason| self.error(reason))?;
        match run.scope {
            found if found == scope => Ok(run),
            Scope::Work => {
                Err(self.error("the text has no calls; write it with `zetrace log --canonical --calls`"))
            }
            Scope::Calls => Err(self.error("the text was written with --calls, so compare it with --calls")),
        }
    }

    pub fn error(&self, reason: impl Into<String>) -> Error {
        Error::File(self.path.clone(), reason.into())
    }
}

/// The files of a folder that are canonical text, in the order of their names.
pub fn canonical_texts_in(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for entry in folder.read_dir()? {
        let path = entry?.path();
        if path.is_file() && canonical::is_canonical(&read_head(&path)?) {
            paths.push(path);
        }
    }
    paths.sort();
    Ok(paths)
}

/// UTF-8, or what a byte-order mark says.
fn decode(bytes: Vec<u8>) -> String {
    encoding_rs::UTF_8.decode(&bytes).0.into_owned()
}

fn read_head(path: &Path) -> io::Result<String> {
    // A pipe would lose what is read here.
    if !path.metadata()?.is_file() {
        return Err(io::Error::other("not a regular file; save it to one first"));
    }
    let mut bytes = Vec::new();
    File::open(path)?.take(HEAD_BYTES).read_to_end(&mut bytes)?;
    Ok(decode(bytes))
}

pub fn read_text(path: &Path) -> Result<String, Error> {
    std::fs::read(path).map(decode).map_err(|error| Error::File(path.to_owned(), error.to_string()))
}
