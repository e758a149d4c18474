//! Compares what two runs of a program did.
//!
//! A recording (`read`) or canonical text (`canonical`) becomes a `run`. `matching` pairs the entries of two runs,
//! `differences` compares the pairs, `rules` and `noise` excuse some of what that finds, and `report` tells the rest.

#![forbid(unsafe_code)]

mod canonical;
mod comparison;
mod differences;
mod input;
mod matching;
mod noise;
mod read;
mod report;
mod rules;
mod run;
mod spelling;
mod symbols;
mod timing;

use std::io::{self, Write};
use std::path::PathBuf;

use zetrace_recording::read::Recording;

pub use comparison::{Options, compare};
pub use input::canonical_texts_in;
use input::read_text;
pub use report::{Report, Verdict};
pub use rules::Rules;
pub use rules::allocations::Allocations;
pub use run::Scope;
use symbols::{Interner, Symbols};
pub use timing::Pace;

/// Why two runs cannot be compared.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A recording is unreadable.
    #[error(transparent)]
    Recording(#[from] zetrace_recording::read::Error),
    /// A file is unreadable, or does not suit the comparison.
    #[error("{}: {}", .0.display(), .1)]
    File(PathBuf, String),
}

/// Writes a recording as canonical text.
pub fn write_canonical(recording: &Recording, scope: Scope, sink: impl Write) -> io::Result<()> {
    let (symbols, run) = Symbols::gather(|shared| read::read(recording, scope, Interner::new(shared)));
    let mut out = io::BufWriter::new(sink);
    canonical::write(&run, &symbols, &mut out)?;
    out.flush()
}

/// Does `work` for each item on a thread of its own.
fn side_by_side<T: Send, R: Send>(
    items: impl IntoIterator<Item = T>,
    work: impl Fn(T) -> R + Sync,
) -> Vec<R> {
    std::thread::scope(|scope| {
        let threads: Vec<_> = items.into_iter().map(|item| scope.spawn(|| work(item))).collect();
        threads
            .into_iter()
            .map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    })
}
