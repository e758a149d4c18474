//! Runs the probe in a child, with or without the layer, and gathers what it left. A crash or a hang of the
//! child is a result like any other.

use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::Value;
use tempfile::TempDir;
use wait_timeout::ChildExt;
use zetrace_recording::Note;
use zetrace_recording::read::Recording;
use zetrace_settings::Layers;
use zetrace_settings::report::{self, Record, Step};

use super::probe::{DRIVER_LIST, EXIT, Sign};
use crate::activation;
use crate::run::diagnosis;

const LAST_WORDS: usize = 5;
const REPORT: &str = "report";

/// How to start the probe.
#[derive(clap::Args)]
pub struct Setup {
    /// The loader to try, for a program that brings its own
    #[arg(long, value_name = "FILE", default_value = super::LOADER)]
    loader: PathBuf,
    /// Take a trial that lasts longer for a hang
    #[arg(long, value_name = "SECONDS", default_value_t = 30, value_parser = clap::value_parser!(u32).range(1..))]
    timeout: u32,
    /// A wrapper with which your programs start on this host, and its arguments
    #[arg(last = true, value_name = "WRAPPER")]
    wrapper: Vec<OsString>,
}

/// A probe that has ended.
pub struct Trial {
    pub signs: Vec<Sign>,
    /// How it crashed or hung, if it did.
    pub accident: Option<String>,
    /// The last lines of its stderr.
    pub last_words: Vec<String>,
    folder: TempDir,
}

/// What the layer made of a trial.
pub struct Traced {
    pub calls: usize,
    pub notes: Vec<Note>,
}

impl Setup {
    /// `layer` is the folder of the unpacked files, for a traced trial. `bundled` is a driver to use in
    /// place of the user's.
    pub fn run(&self, layer: Option<&Path>, bundled: Option<&Path>) -> Result<Trial> {
        let _span = tracing::info_span!("trial", traced = layer.is_some()).entered();
        let folder = tempfile::tempdir()
            .context("cannot create a temporary folder; set TMPDIR to a folder that you can write")?;
        let [stdout, stderr, report] = ["stdout", "stderr", REPORT].map(|name| folder.path().join(name));
        let own_file = std::env::current_exe().context("cannot find this command's own file")?;
        let words = [&self.wrapper[..], &[own_file.into(), "probe".into(), "--".into()]].concat();
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]).arg(&self.loader);
        // The user's settings could keep the calls out of the trace, or put it among the user's files.
        remove_variables(&mut command, "ZETRACE_");
        command.env_remove(Layers::VARIABLE);
        if let Some(driver) = bundled {
            remove_variables(&mut command, "ZE_SOFTWARE_DRIVER_");
            command.env(DRIVER_LIST, driver);
        }
        if let Some(layer) = layer {
            File::create(&report)?;
            command.envs(activation::additions(layer).iter().map(|it| (it.variable, it.applied())));
            command.env(Layers::VARIABLE, "trace").env(report::VARIABLE, report);
            command.env("ZETRACE_OUTPUT", folder.path());
        }
        command.stdin(Stdio::null()).stdout(File::create(&stdout)?).stderr(File::create(&stderr)?);

        let mut child = command.spawn().with_context(|| format!("cannot run {:?}", words[0]))?;
        let status = child.wait_timeout(Duration::from_secs(self.timeout.into()))?;
        // It is not waited for: a process that hangs in the kernel's driver does not die.
        _ = child.kill();

        let text = |path| fs::read(path).map(String::from_utf8_lossy_owned);
        let signs: Vec<_> =
            text(stdout)?.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
        let doing = signs.iter().rev().find_map(|sign| match sign {
            Sign::Doing(what) => Some(what.as_str()),
            _ => None,
        });
        let accident = match (status, doing) {
            (Some(status), Some(EXIT)) if status.success() => None,
            (Some(status), Some(doing)) => Some(format!("the process died in {doing} ({status})")),
            (None, Some(doing)) => Some(format!("{doing} did not return in {} s", self.timeout)),
            (_, None) => {
                anyhow::bail!("{:?} did not start the trial\n{}", words[0], text(stderr)?.trim_end())
            }
        };
        let mut last_words: Vec<_> = text(stderr)?.lines().map(String::from).collect();
        last_words.drain(..last_words.len().saturating_sub(LAST_WORDS));
        Ok(Trial { signs, accident, last_words, folder })
    }
}

fn remove_variables(command: &mut Command, prefix: &str) {
    for (name, _) in std::env::vars_os() {
        if name.to_string_lossy().to_ascii_uppercase().starts_with(prefix) {
            command.env_remove(name);
        }
    }
}

impl Trial {
    /// Why the probe gave up, if it did.
    pub fn failure(&self) -> Option<&str> {
        self.signs.iter().find_map(|sign| match sign {
            Sign::Failed(reason) | Sign::NoLoader(reason) => Some(reason.as_str()),
            _ => None,
        })
    }

    pub fn found_a_driver(&self) -> bool {
        self.signs.iter().any(|sign| matches!(sign, Sign::Driver(_)))
    }

    /// Reads the recording and the Chrome trace, or says why there are none.
    pub fn traced(&self) -> Result<Traced> {
        let records = Record::decode_all(&fs::read(self.folder.path().join(REPORT))?);
        let recording = records.iter().rfind(|record| record.step == Step::Recording);
        let why = || diagnosis::explain("zetrace probe".as_ref(), &records);
        let path = Path::new(&recording.with_context(why)?.detail);
        let trace = fs::read(path.with_extension("json")).context("the layer wrote no Chrome trace")?;
        let trace: Value = serde_json::from_slice(&trace).context("the Chrome trace is damaged")?;
        let calls = trace["traceEvents"].as_array().into_iter().flatten().filter(|it| it["cat"] == "api");
        anyhow::ensure!(calls.clone().any(|call| call["name"] == "zeInit"), "the trace lacks zeInit");
        Ok(Traced { calls: calls.count(), notes: Recording::open(path)?.notes().to_vec() })
    }
}
