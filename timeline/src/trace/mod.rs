//! Traces for Perfetto: one walk decides tracks, slices, folds and arrows, and a writer spells them as Chrome JSON
//! or as protobuf. Recordings are added one after the other, so a merge needs the memory of one.

mod about;
mod arrows;
mod calls;
mod chrome;
mod counters;
mod marks;
mod protobuf;
mod reduce;
mod rows;
mod tracks;
mod walk;
mod writer;

use std::io::{self, Write};

use zetrace_recording::read::Recording;

use crate::{Cut, Part, relay};
use chrome::Chrome;
use protobuf::Protobuf;
pub use reduce::Grain;
use reduce::Reduction;
use walk::Walk;
use writer::Writer;

/// How a trace is spelled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Chrome's JSON.
    Json,
    /// Perfetto's protobuf.
    Protobuf,
}

impl Format {
    /// The end of a file's name, after the dot.
    pub fn extension(self) -> &'static str {
        match self {
            Self::Json => "json",
            Self::Protobuf => "pftrace",
        }
    }
}

/// What a trace is made from.
pub trait Source {
    /// Whether there are several recordings, whose ids may collide.
    fn is_merge(&self) -> bool;
    /// Gives each recording to `visit`. It may be asked again.
    fn each(&self, visit: &mut dyn FnMut(Part) -> io::Result<()>) -> io::Result<()>;
}

impl Source for Recording {
    fn is_merge(&self) -> bool {
        false
    }

    fn each(&self, visit: &mut dyn FnMut(Part) -> io::Result<()>) -> io::Result<()> {
        visit(Part { recording: self, offset_ns: 0, cut: &Cut::default(), progress: &|_| {} })
    }
}

/// How much of the source a trace shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    /// Every slice.
    Full,
    /// Every slice, or else the error [`TooManySlices`].
    AtMost(u64),
    /// Runs of short slices are folded.
    Reduced(Grain),
}

/// The cause of an [`io::Error`] under [`Detail::AtMost`].
#[derive(Debug, thiserror::Error)]
#[error("the trace has too many slices")]
pub struct TooManySlices;

/// Writes a trace, and returns how many slices it has.
pub fn write(
    source: &impl Source,
    format: Format,
    detail: Detail,
    sink: impl Write + Send,
) -> io::Result<u64> {
    let reduction = || Reduction::new(detail);
    match format {
        Format::Json => Ok(run(source, Chrome::new(), reduction(), sink)?.slices),
        Format::Protobuf => Ok(run(source, Protobuf::new(), reduction(), sink)?.slices),
    }
}

/// Reads the source, and finds the finest grain that leaves at most so many slices, or else the fewest.
pub fn choose_grain(source: &impl Source, max_slices: u64) -> io::Result<Grain> {
    Ok(run(source, Chrome::new(), Reduction::survey(), io::sink())?.grain_for(max_slices))
}

fn run<W: Writer>(
    source: &impl Source,
    writer: W,
    reduction: Reduction,
    sink: impl Write + Send,
) -> io::Result<Reduction> {
    relay::to(sink, |relay| {
        let mut walk = Walk::new(writer, relay, reduction, source.is_merge());
        source.each(&mut |part| walk.add(part))?;
        walk.finish()
    })
}
