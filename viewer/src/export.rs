//! `zetrace export`: a recording as a Chrome trace.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};

use crate::recordings;

#[derive(clap::Args)]
pub struct Args {
    /// A recording, a folder with one, or a trace with its recording beside it
    #[arg(value_name = "REC")]
    recording: PathBuf,
    /// The trace to write, a .json file; it replaces a file of that name
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
}

pub fn run(args: Args) -> Result<ExitCode> {
    // This also keeps a slip of the shell from replacing a recording.
    ensure!(
        args.output.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json")),
        "{}: the output's name must end in .json",
        args.output.display()
    );
    let recording = recordings::open_one(&args.recording)?;
    zetrace_timeline::export_to(&recording, &args.output)?;
    recordings::warn_of_gaps(&args.recording, &recording);
    Ok(ExitCode::SUCCESS)
}
