//! The `zetrace` command. Each verb is a module with its `Args` and a `run`.

mod activation;
mod answer;
mod check;
mod ctl;
mod demo;
mod diff;
mod doctor;
mod env;
mod export;
mod header;
mod kernels;
mod log;
mod manual;
mod payload;
mod recordings;
mod run;
mod self_profile;
mod sheet;
mod sigpipe;
mod summary;
mod symbolise;
mod view;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};

/// The exit status when the command could not do its job. clap uses it for bad usage too.
const TROUBLE: u8 = 2;

/// Traces Level Zero programs, and reads what was recorded.
#[derive(Parser)]
#[command(name = "zetrace", version)]
struct Cli {
    #[command(subcommand)]
    verb: Verb,
    /// Write a Chrome trace of where this command's own time goes
    #[arg(long, global = true, value_name = "FILE", display_order = usize::from(u8::MAX))]
    self_profile: Option<PathBuf>,
}

#[derive(Subcommand)]
enum Verb {
    /// Run a program and trace it, with its child processes
    Run(run::Args),
    /// Print or install the shell code after which `ZE_ENABLE_LAYERS=trace ./app` traces
    Env(env::Args),
    /// Trace a bundled program on the bundled software driver (needs a loader, no GPU)
    Demo(demo::Args),
    /// Name the loader and the drivers, try the layer, and say what to fix
    Doctor(doctor::Args),
    /// Open recordings in Perfetto
    View(view::Args),
    /// Say where the time and the memory went, for one process or a whole job
    Summary(summary::Args),
    /// Find failed calls, leaks, stale handles and the cause of a hang, and give advice
    Check(check::Args),
    /// Write recordings as one trace for Perfetto, or as Parquet tables
    Export(export::Args),
    /// Print every call of a recording with its arguments
    Log(log::Args),
    /// Compare what two runs did
    Diff(diff::Args),
    /// Pause or resume the recording of a running process, or take a snapshot of it
    Ctl(ctl::Args),
    /// Print the C header or the Python module with which a program marks ranges and pauses
    Header(header::Args),
    /// Describe the kernels, modules and queues of a recording
    Kernels(kernels::Args),
    /// Print the completions for a shell
    Completions(manual::CompletionArgs),
    /// Write the manual pages into a folder
    Man(manual::ManArgs),
    #[command(hide = true)]
    Probe(doctor::probe::Args),
}

fn main() -> ExitCode {
    sigpipe::end_quietly();
    zetrace_timeline::symbolise_with(symbolise::functions_at);
    carry_out(Cli::parse()).unwrap_or_else(|error| {
        eprintln!("zetrace: {error:#}");
        ExitCode::from(TROUBLE)
    })
}

fn carry_out(cli: Cli) -> Result<ExitCode> {
    let _profile = cli.self_profile.as_deref().map(self_profile::start).transpose()?;
    let _span = tracing::info_span!("zetrace").entered();
    match cli.verb {
        Verb::Run(args) => run::run(args),
        Verb::Env(args) => env::run(args),
        Verb::Demo(args) => demo::run(args),
        Verb::Doctor(args) => doctor::run(args),
        Verb::View(args) => view::run(args),
        Verb::Summary(args) => summary::run(args),
        Verb::Check(args) => check::run(args),
        Verb::Export(args) => export::run(args),
        Verb::Log(args) => log::run(args),
        Verb::Diff(args) => diff::run(args),
        Verb::Ctl(args) => ctl::run(args),
        Verb::Header(args) => header::run(args),
        Verb::Kernels(args) => kernels::run(args),
        Verb::Completions(args) => manual::completions(args),
        Verb::Man(args) => manual::pages(args),
        Verb::Probe(args) => doctor::probe::run(args),
    }
}
