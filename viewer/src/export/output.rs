//! What to write, from `--format` and the output's name.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use zetrace_timeline::trace::Format;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Kind {
    /// A Chrome trace
    #[value(alias = "chrome")]
    Json,
    /// Perfetto's protobuf
    #[value(aliases = ["perfetto", "protobuf"])]
    Pftrace,
    /// A folder of tables
    Parquet,
}

/// How a trace's file is written.
#[derive(Clone, Copy)]
pub struct TraceKind {
    pub format: Format,
    pub is_gzip: bool,
}

pub enum Output {
    Trace(TraceKind),
    Tables,
}

impl Output {
    /// A trace must have a trace's name, which keeps a slip of the shell from replacing a recording.
    pub fn of(path: &Path, asked: Option<Kind>) -> Result<Self> {
        let named = split_trace_name(path).map(|(_, kind)| kind);
        let shown = path.display();
        Ok(match (asked, named) {
            (Some(Kind::Parquet), _) => Self::Tables,
            (None, None) if has_extension(path, "parquet") => Self::Tables,
            (None, Some(kind))
            | (Some(Kind::Json), Some(kind @ TraceKind { format: Format::Json, .. }))
            | (Some(Kind::Pftrace), Some(kind @ TraceKind { format: Format::Protobuf, .. })) => {
                Self::Trace(kind)
            }
            (Some(Kind::Json), _) => bail!("{shown}: the output's name must end in .json or .json.gz"),
            (Some(Kind::Pftrace), _) => {
                bail!("{shown}: the output's name must end in .pftrace or .pftrace.gz")
            }
            (None, None) => bail!(
                "{shown}: the output's name must end in .json, .json.gz or .pftrace; for tables, add --format parquet"
            ),
        })
    }
}

/// A trace's path without its extensions, and what those say.
pub fn split_trace_name(path: &Path) -> Option<(PathBuf, TraceKind)> {
    let is_gzip = has_extension(path, "gz");
    let path = if is_gzip { path.with_extension("") } else { path.to_owned() };
    let format = [Format::Json, Format::Protobuf]
        .into_iter()
        .find(|format| has_extension(&path, format.extension()))?;
    Some((path.with_extension(""), TraceKind { format, is_gzip }))
}

fn has_extension(path: &Path, wanted: &str) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(wanted))
}
