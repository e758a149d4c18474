//! `zetrace run`: starts a program with the layer on, and ends as that program ended.
//!
//! It stays as the program's parent for two jobs that the program cannot do: to write the trace of a process
//! that died, and to say why nothing was traced. It never touches stdin or stdout.

mod child;
pub mod diagnosis;
mod flags;
mod rescue;

use std::ffi::{OsStr, OsString};
use std::io::{Read, Write};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result};
use zetrace_settings::Layers;
use zetrace_settings::report::{self, Record, Step};
use zetrace_timeline::printable;

use crate::{activation, payload};
use child::Ended;
pub use flags::Flags;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    flags: Flags,
    /// Do not print the summary's top lines at the end
    #[arg(long)]
    no_summary: bool,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM")]
    command: Vec<OsString>,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let (program, arguments) = args.command.split_first().context("no program to run")?;
    let mut command = Command::new(program);
    command.args(arguments);
    let (ended, untraced) = trace(command, &args.flags, &payload::unpack()?, !args.no_summary)?;
    if let Some(complaint) = untraced {
        say(format_args!("{complaint}"));
    }
    Ok(ended.imitate())
}

/// Runs `command` under the layer that was unpacked into `folder`. Returns how it ended and, if it left no
/// recording, a line that says why.
pub fn trace(
    mut command: Command,
    flags: &Flags,
    folder: &Path,
    summarises: bool,
) -> Result<(Ended, Option<String>)> {
    // Batch jobs often inherit a TMPDIR that does not exist on their node.
    let mut report = tempfile::Builder::new();
    report.prefix("zetrace-report-");
    let report = report
        .tempfile()
        .or_else(|_| report.tempfile_in(folder))
        .context("cannot create a temporary file; set TMPDIR to a folder that you can write")?;
    for addition in activation::additions(folder) {
        command.env(addition.variable, addition.applied());
    }
    command.envs(flags.variables()?);
    command.env(Layers::VARIABLE, layers_with_trace());
    command.env(report::VARIABLE, std::path::absolute(report.path())?);

    let ended = child::supervise(&mut command)?;
    // A job that clears its temporary folder has unlinked the file, so it is read through our descriptor.
    let mut bytes = Vec::new();
    let _ = report.as_file().read_to_end(&mut bytes);
    drop(report);
    ended.release_signals();

    let records = Record::decode_all(&bytes);
    rescue::export_orphans(&records, flags.settings().export);
    let recordings = records.iter().filter(|record| record.step == Step::Recording);
    let recordings: Vec<PathBuf> = recordings.map(|record| record.detail.clone().into()).collect();
    if summarises {
        let hint = check_hint(&recordings).filter(|_| ended.status.signal().is_some());
        crate::summary::top_lines(&recordings)
            .iter()
            .chain(&hint)
            .for_each(|line| say(format_args!("{line}")));
    }
    let recorded = records.iter().any(|record| matches!(record.step, Step::Recording | Step::Spared));
    let why = || format!("nothing was traced: {}", diagnosis::explain(command.get_program(), &records));
    Ok((ended, (!recorded).then(why)))
}

/// Whoever interrupts a program, or sees it crash, next wants to know where it was.
fn check_hint(recordings: &[PathBuf]) -> Option<String> {
    let place = match recordings {
        [only] => only,
        several => several.first()?.parent()?,
    };
    let place = shlex::try_quote(place.to_str()?).ok()?;
    Some(format!("to see what the program was doing or waiting for: zetrace check {place}"))
}

fn layers_with_trace() -> OsString {
    let list = std::env::var_os(Layers::VARIABLE).unwrap_or_default();
    if list.is_empty() {
        "trace".into()
    } else if Layers::parse(&list).0.trace {
        list
    } else {
        [OsStr::new("trace"), &list].join(OsStr::new(","))
    }
}

/// One write, so that the lines of several ranks do not mix. A failure must not change the exit status.
fn say(line: std::fmt::Arguments) {
    let _ = std::io::stderr().write_all(format!("zetrace: {}\n", printable(&line.to_string())).as_bytes());
}
