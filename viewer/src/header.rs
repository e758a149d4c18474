//! `zetrace header`: the files that let a program mark ranges and pause its recording.

use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;

#[derive(clap::Args)]
pub struct Args {
    /// Print the Python module, zetrace.py, instead of zetrace.h
    #[arg(long)]
    python: bool,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let text = if args.python {
        include_str!("../../include/zetrace.py")
    } else {
        include_str!("../../include/zetrace.h")
    };
    std::io::stdout().write_all(text.as_bytes())?;
    Ok(ExitCode::SUCCESS)
}
