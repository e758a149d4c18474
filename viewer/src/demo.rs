//! `zetrace demo`: traces the bundled program on the bundled software driver.

use std::os::unix::ffi::OsStrExt;
use std::process::{Command, ExitCode};

use anyhow::{Result, anyhow, bail, ensure};

use crate::doctor::{INSTALL_LOADER, LOADER, probe};
use crate::{TROUBLE, payload, run};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    flags: run::Flags,
}

pub fn run(args: Args) -> Result<ExitCode> {
    probe::open(LOADER.as_ref()).map_err(|reason| anyhow!("{reason}; {INSTALL_LOADER}"))?;
    let folder = payload::unpack()?;
    ensure!(
        !folder.as_os_str().as_bytes().contains(&b','),
        "the loader cannot take a driver from {folder:?}, which has a comma; {}",
        payload::ADVICE
    );
    let mut demo = Command::new(folder.join(payload::DEMO));
    demo.env(probe::DRIVER_LIST, folder.join(payload::SOFTWARE_DRIVER));
    let (ended, untraced) = run::trace(demo, &args.flags, &folder, true)?;
    match (ended.status.code(), untraced) {
        (Some(0), Some(complaint)) => bail!(complaint),
        (Some(0) | None, _) => Ok(ended.imitate()),
        // The program has said what it lacks.
        (Some(_), _) => Ok(ExitCode::from(TROUBLE)),
    }
}
