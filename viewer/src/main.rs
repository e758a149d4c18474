//! The `zetrace` command. Each verb is a module with its `Args` and a `run`.

mod activation;
mod answer;
mod check;
mod ctl;
mod demo;
mod diff;
mod env;
mod export;
mod header;
mod kernels;
mod log;
mod payload;
mod recordings;
mod run;
mod sheet;
mod sigpipe;
mod summary;
mod symbolise;
mod view;

use std::process::ExitCode;

use clap::Parser;

/// The exit status when the command could not do its job. clap uses it for bad usage too.
const TROUBLE: u8 = 2;

/// Traces Level Zero programs, and reads what was recorded.
#[derive(Parser)]
#[command(name = "zetrace", version)]
enum Verb {
    /// Run a program and trace it, with its child processes
    Run(run::Args),
    /// Print the shell code after which `ZE_ENABLE_LAYERS=trace ./app` traces
    Env(env::Args),
    /// Trace a bundled program on the bundled software driver (needs a loader, no GPU)
    Demo(demo::Args),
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
}

fn main() -> ExitCode {
    sigpipe::end_quietly();
    zetrace_timeline::symbolise_with(symbolise::functions_at);
    let result = match Verb::parse() {
        Verb::Run(args) => run::run(args),
        Verb::Env(args) => env::run(args),
        Verb::Demo(args) => demo::run(args),
        Verb::View(args) => view::run(args),
        Verb::Summary(args) => summary::run(args),
        Verb::Check(args) => check::run(args),
        Verb::Export(args) => export::run(args),
        Verb::Log(args) => log::run(args),
        Verb::Diff(args) => diff::run(args),
        Verb::Ctl(args) => ctl::run(args),
        Verb::Header(args) => header::run(args),
        Verb::Kernels(args) => kernels::run(args),
    };
    result.unwrap_or_else(|error| {
        eprintln!("zetrace: {error:#}");
        ExitCode::from(TROUBLE)
    })
}
