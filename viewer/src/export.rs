//! `zetrace export`: recordings as one trace, or as Parquet tables.

mod cuts;
mod merge;
mod output;

use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use flate2::Compression;
use flate2::write::GzEncoder;
use zetrace_present::units;
use zetrace_timeline::replace_file;
use zetrace_timeline::trace::{self, Detail, Source, TooManySlices};

pub use cuts::Cuts;
use merge::Merge;
use output::{Kind, Output};
pub use output::{TraceKind, split_trace_name};

/// Perfetto needs minutes and gigabytes to open more.
const MAX_SLICES: u64 = 5_000_000;
/// A fast one, since compression takes longer than all the rest.
const GZIP_LEVEL: u32 = 2;

#[derive(clap::Args)]
pub struct Args {
    /// The trace to write, in place of a file of that name: .json or .pftrace, or either with .gz; for Parquet a new
    /// folder
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// What to write [default: what the output's name says]
    #[arg(long, value_enum, ignore_case = true)]
    format: Option<Kind>,
    #[command(flatten)]
    content: Content,
}

/// What goes into a trace.
#[derive(clap::Args)]
pub struct Content {
    /// Recordings, folders of them, or traces with their recordings beside them
    #[arg(value_name = "REC", required = true)]
    pub recordings: Vec<PathBuf>,
    /// Write every slice, however many there are
    #[arg(long, conflicts_with = "max_slices")]
    full: bool,
    /// Above so many slices, fold runs of short ones
    #[arg(long, value_name = "N", default_value_t = MAX_SLICES)]
    max_slices: u64,
    #[command(flatten)]
    cuts: Cuts,
}

pub fn run(args: Args) -> Result<ExitCode> {
    match Output::of(&args.output, args.format)? {
        Output::Trace(kind) => write_trace(&args.content, kind, &args.output)?,
        Output::Tables => write_tables(&args.content, &args.output)?,
    }
    Ok(ExitCode::SUCCESS)
}

/// Writes a trace in place of the file at `path`, and says on stderr what it lacks.
pub fn write_trace(content: &Content, kind: TraceKind, path: &Path) -> Result<()> {
    let merge = Merge::open(&content.recordings, &content.cuts)?;
    let write = |detail| {
        let _span = tracing::info_span!("write trace").entered();
        replace_file(path, |sink| {
            if !kind.is_gzip {
                return trace::write(&merge, kind.format, detail, sink);
            }
            let mut gzip = GzEncoder::new(sink, Compression::new(GZIP_LEVEL));
            let slices = trace::write(&merge, kind.format, detail, &mut gzip)?;
            gzip.finish().map(|_| slices)
        })
    };
    let reduce = || {
        let grain = merge.doing("measuring", || trace::choose_grain(&merge, content.max_slices))?;
        let slices = write(Detail::Reduced(grain))?;
        eprintln!(
            "zetrace: reduced {} slices to {} by folding runs of those shorter than {}; --full writes all, and \
             --from and --to a part",
            units::count(grain.full_slices),
            units::count(slices),
            units::duration(grain.nanos() as f64)
        );
        io::Result::Ok(slices)
    };
    // Most traces fit, and those are read only once.
    let slices = match write(if content.full { Detail::Full } else { Detail::AtMost(content.max_slices) }) {
        Err(error) if error.get_ref().is_some_and(|cause| cause.is::<TooManySlices>()) => reduce(),
        written => written,
    };
    let slices = slices.with_context(|| format!("cannot write {}", path.display()))?;
    merge.warn(slices);
    Ok(())
}

fn write_tables(content: &Content, folder: &Path) -> Result<()> {
    let shown = folder.display();
    let is_free = folder.read_dir().map_or(!folder.exists(), |mut entries| entries.next().is_none());
    ensure!(is_free, "{shown} exists; the tables need a new or empty folder");
    let merge = Merge::open(&content.recordings, &content.cuts)?;
    let write = || {
        let _span = tracing::info_span!("write tables").entered();
        // The tables appear whole or not at all.
        std::fs::create_dir_all(folder)?;
        let partial = tempfile::Builder::new().prefix(".zetrace-").tempdir_in(folder)?;
        let (mut number, mut rows) = (0, 0);
        merge.each(&mut |part| {
            number += 1;
            zetrace_tables::write(part, partial.path(), &format!("part{number}")).map(|more| rows += more)
        })?;
        for table in zetrace_tables::TABLES {
            std::fs::rename(partial.path().join(table), folder.join(table))?;
        }
        io::Result::Ok(rows)
    };
    merge.warn(write().with_context(|| format!("cannot write {shown}"))?);
    Ok(())
}
