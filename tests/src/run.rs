//! Runs a program as a user would, in a new folder and a clean environment, under a time limit.

use crate::process::{self, Process};
use crate::{Loader, Outcome, cache, product};
use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::time::Duration;
use tempfile::TempDir;

/// The shell line that activates zetrace (`$0`) as the manual says, then becomes the program.
const ACTIVATE_AND_EXEC: &str = r#"activation=$("$0" env) && eval "$activation" && exec "$@""#;

/// The GPU that the rig poses as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Device {
    /// Arc B580, with 64-bit timestamps.
    Bmg,
    /// Arc A770, with 32-bit kernel timestamps.
    Dg2,
    /// Data Center GPU Max 1100, with 32-bit kernel timestamps.
    Pvc,
}

impl Device {
    /// Every device of the rig.
    pub const ALL: [Self; 3] = [Self::Bmg, Self::Dg2, Self::Pvc];

    fn name(self) -> &'static str {
        match self {
            Self::Bmg => "bmg",
            Self::Dg2 => "dg2",
            Self::Pvc => "pvc",
        }
    }
}

/// A run that is being set up: untraced unless told otherwise. Clone it to compare two runs.
#[derive(Clone, Debug)]
#[must_use]
pub struct Run {
    /// The words that go before the program to bring zetrace in.
    launcher: Vec<OsString>,
    words: Vec<OsString>,
    environment: Vec<(OsString, OsString)>,
    time_limit: Duration,
}

impl Run {
    /// A run with no loader and no driver set.
    pub fn new(program: impl AsRef<OsStr>) -> Self {
        Self {
            launcher: Vec::new(),
            words: vec![program.as_ref().to_owned()],
            environment: Vec::new(),
            time_limit: process::TIME_LIMIT,
        }
    }

    /// A run on the software driver, through one of [`Loader::ON_HOST`].
    pub fn on_software_driver(program: impl AsRef<OsStr>, loader: Loader) -> Self {
        Self::new(program).loader(loader).env("ZE_ENABLE_ALT_DRIVERS", product::software_driver())
    }

    /// A run on Intel's driver, through sid's loader unless [`Self::loader`] chooses another.
    pub fn on_rig(program: impl AsRef<OsStr>, device: Device) -> Self {
        Self::new(cache::rig_runner()).arg(program).env("FAKEXE_DEVICE", device.name())
    }

    /// A run of a Python script of `tests/clients` on Intel's driver.
    pub fn client(script: &str, device: Device) -> Self {
        Self::on_rig(cache::client_python(), device).arg(cache::test_file("clients").join(script))
    }

    /// Chooses the loader, by setting `LD_LIBRARY_PATH`.
    pub fn loader(self, loader: Loader) -> Self {
        match loader {
            // The rig finds it anyway, and sid's C library beside it would break other programs.
            Loader::Sid => self.env("LD_LIBRARY_PATH", ""),
            _ => self.env("LD_LIBRARY_PATH", loader.folder()),
        }
    }

    /// Evaluates `zetrace env` before the program starts, and enables no layer.
    pub fn activated(mut self) -> Self {
        self.launcher = ["sh", "-c", ACTIVATE_AND_EXEC].map(OsString::from).into();
        self.launcher.push(product::zetrace_path().into());
        self
    }

    /// [`Self::activated`], with `ZE_ENABLE_LAYERS=trace`.
    pub fn traced(self) -> Self {
        self.activated().env("ZE_ENABLE_LAYERS", "trace")
    }

    /// Starts the program with `zetrace run FLAGS --`.
    pub fn through_zetrace_run(mut self, flags: &[&str]) -> Self {
        self.launcher = vec![product::zetrace_path().into(), "run".into()];
        self.launcher.extend(flags.iter().chain(&["--"]).map(OsString::from));
        self
    }

    /// Has another program start this one.
    pub fn through(mut self, starter: impl AsRef<OsStr>) -> Self {
        self.words.insert(0, starter.as_ref().to_owned());
        self
    }

    /// Adds an argument of the program.
    pub fn arg(mut self, argument: impl AsRef<OsStr>) -> Self {
        self.words.push(argument.as_ref().to_owned());
        self
    }

    /// Adds arguments of the program.
    pub fn args(self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        arguments.into_iter().fold(self, Self::arg)
    }

    /// Sets a variable. The last value given wins.
    pub fn env(mut self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> Self {
        self.environment.push((name.as_ref().to_owned(), value.as_ref().to_owned()));
        self
    }

    /// Replaces [`process::TIME_LIMIT`].
    pub fn time_limit(mut self, limit: Duration) -> Self {
        self.time_limit = limit;
        self
    }

    /// Starts the program and returns at once.
    #[track_caller]
    pub fn start(&self) -> Running {
        let folder = TempDir::new().expect("a temporary folder");
        let mut words = self.launcher.iter().chain(&self.words);
        let mut command = product::clean_command(words.next().expect("a run has a program"));
        command.args(words).current_dir(&folder).envs(self.environment.iter().cloned());
        Running { process: Process::start(&mut command), folder, time_limit: self.time_limit }
    }

    /// Runs the program to its end, whatever its status.
    #[track_caller]
    pub fn finish(&self) -> Outcome {
        self.start().finish()
    }

    /// Runs the program, which must succeed.
    #[track_caller]
    pub fn succeed(&self) -> Outcome {
        let outcome = self.finish();
        outcome.assert_success();
        outcome
    }
}

/// A program that has started. Dropping this kills it and its children.
pub struct Running {
    process: Process,
    folder: TempDir,
    time_limit: Duration,
}

impl Running {
    /// The process id: the program's own, except through `zetrace run`.
    pub fn id(&self) -> u32 {
        self.process.id()
    }

    /// The folder that it started in.
    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// Waits for its end.
    #[track_caller]
    pub fn finish(self) -> Outcome {
        Outcome::new(self.process.wait(self.time_limit), self.folder)
    }
}
