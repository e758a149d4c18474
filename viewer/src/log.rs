//! `zetrace log`: every call of a recording, on stdout.

use std::process::ExitCode;

use anyhow::{Context, Result};
use zetrace_timeline::log;

use crate::recordings;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    recording: recordings::One,
    /// How to write the calls
    #[arg(long, value_enum, ignore_case = true, default_value = "text")]
    format: Format,
    /// Write the run's work as text that is the same for equal runs, which `diff` takes as either side
    #[arg(long, conflicts_with = "format")]
    canonical: bool,
    /// With --canonical, write every call, for `diff --calls`
    #[arg(long, requires = "canonical")]
    calls: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// One line a call, for people
    Text,
    /// One JSON object a line
    Jsonl,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let recording = args.recording.open()?;
    let format = match args.format {
        Format::Text => log::Format::Text,
        Format::Jsonl => log::Format::JsonLines,
    };
    let out = std::io::stdout();
    match args.canonical {
        true => zetrace_diff::write_canonical(&recording, crate::diff::scope(args.calls), out),
        false => log::write(&recording, format, out),
    }
    .context("cannot write the log")?;
    recordings::warn_of_gaps(&args.recording.path, &recording);
    Ok(ExitCode::SUCCESS)
}
