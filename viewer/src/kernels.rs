//! `zetrace kernels`: the kernels, modules and queues of a recording.

mod catalog;
mod code;
mod table;
mod text;

use std::io::{BufWriter, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use serde::Serializer;

use crate::recordings;
use catalog::Catalog;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    recording: recordings::One,
    /// How to write the list
    #[arg(long, value_enum, ignore_case = true, default_value = "text")]
    format: Format,
    /// What to list [default: all three as text, otherwise kernels]
    #[arg(long, value_enum, ignore_case = true)]
    list: Option<List>,
    /// Write each module's code to this folder instead (needs a recording made with ZETRACE_MODULES=1)
    #[arg(long, value_name = "FOLDER", conflicts_with_all = ["format", "list"])]
    extract: Option<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// For people, with spills and partly filled sub-groups flagged
    Text,
    /// An array with all that is known of each
    Json,
    /// A row for each
    Csv,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum List {
    /// Each distinct kernel that was created
    Kernels,
    /// Each build, failed ones too
    Modules,
    /// Each queue and immediate list
    Queues,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let recording = args.recording.open()?;
    match &args.extract {
        Some(folder) => code::extract(&recording, folder)?,
        None => write(&Catalog::of(&recording)?, &args).context("cannot write the list")?,
    }
    recordings::warn_of_gaps(&args.recording.path, &recording);
    Ok(ExitCode::SUCCESS)
}

fn write(catalog: &Catalog, args: &Args) -> Result<()> {
    let mut out = BufWriter::new(std::io::stdout().lock());
    match (args.format, args.list.unwrap_or(List::Kernels)) {
        (Format::Text, _) if args.list.is_none() => {
            for (index, list) in [List::Kernels, List::Modules, List::Queues].into_iter().enumerate() {
                out.write_all(if index == 0 { b"" } else { b"\n" })?;
                text::write(list, catalog.entries(list), &mut out)?;
            }
        }
        (Format::Text, list) => text::write(list, catalog.entries(list), &mut out)?,
        (Format::Json, list) => {
            serde_json::Serializer::pretty(&mut out).collect_seq(catalog.entries(list))?;
            writeln!(out)?;
        }
        (Format::Csv, list) => crate::sheet::write(table::columns(list), catalog.entries(list), &mut out)?,
    }
    Ok(out.flush()?)
}
