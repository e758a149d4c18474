//! The `zetrace` command. Each verb is a module with its `Args` and a `run`.

mod activation;
mod demo;
mod env;
mod export;
mod log;
mod payload;
mod recordings;
mod run;
mod sigpipe;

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
    /// Write a recording as a Chrome trace
    Export(export::Args),
    /// Print every call of a recording with its arguments
    Log(log::Args),
}

fn main() -> ExitCode {
    sigpipe::end_quietly();
    let result = match Verb::parse() {
        Verb::Run(args) => run::run(args),
        Verb::Env(args) => env::run(args),
        Verb::Demo(args) => demo::run(args),
        Verb::Export(args) => export::run(args),
        Verb::Log(args) => log::run(args),
    };
    result.unwrap_or_else(|error| {
        eprintln!("zetrace: {error:#}");
        ExitCode::from(TROUBLE)
    })
}
