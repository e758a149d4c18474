//! A small Level Zero program for the software driver.
//!
//! One thread streams a vector through the first device in chunks, so that uploads, kernels and downloads
//! overlap. Another replays a recorded list on each tile of the second. Both check what they get back.

mod device;
mod loader;
mod pipeline;
mod replay;

use std::process::ExitCode;
use std::thread;

use anyhow::{Context as _, Result, anyhow};

use device::Context;
use loader::Loader;

fn run() -> Result<String> {
    let loader = Loader::open()?;
    let context = Context::create(&loader)?;
    let devices = context.devices()?;
    let [first, second] = *devices
        .first_chunk()
        .context("the demo needs the two devices of the software driver; run it with `zetrace demo`")?;
    let (values, steps) = thread::scope(|scope| {
        let spawn = |name: &str| thread::Builder::new().name(name.into());
        let solver = spawn("solver").spawn_scoped(scope, || replay::run(&context, second))?;
        let values = pipeline::run(&context, first);
        let steps = solver.join().map_err(|_| anyhow!("the solver thread panicked"))?;
        anyhow::Ok((values?, steps?))
    })?;
    Ok(format!("{values} values through axpy and {steps} solver steps on 2 devices: results are correct"))
}

fn main() -> ExitCode {
    match run() {
        Ok(line) => println!("{line}"),
        Err(error) => {
            eprintln!("zetrace-demo: {error:#}");
            return ExitCode::FAILURE;
        }
    }
    ExitCode::SUCCESS
}
