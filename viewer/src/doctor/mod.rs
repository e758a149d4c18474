//! `zetrace doctor`: names the loader and the drivers, tries the layer, and says what to fix.
//!
//! It tries Level Zero first without the layer and then with it, so it can tell whose fault a failure is.
//! Where no driver starts, the layer is tried on the bundled one.

pub mod probe;
mod trial;

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use nix::unistd::{AccessFlags, access};
use zetrace_present::units::counted;
use zetrace_recording::Note;
use zetrace_settings::{Layers, Settings};
use zetrace_timeline::printable;

use crate::env::Scope;
use crate::{activation, payload};
use probe::{DRIVER_LIST, Sign};
pub use trial::Setup as Args;
use trial::Trial;

pub const LOADER: &str = "libze_loader.so.1";
pub const INSTALL_LOADER: &str = "install the Level Zero loader: libze1 (Debian, Ubuntu), oneapi-level-zero \
                                  (Fedora, RHEL) or level-zero (SUSE, conda-forge), or put its folder in \
                                  LD_LIBRARY_PATH";
const INSTALL_DRIVER: &str = "install your device's driver; for Intel GPUs it is libze-intel-gpu1 (Debian, Ubuntu) \
                              or intel-level-zero (Fedora). `zetrace demo` needs none";
const DRIVER_AT_FAULT: &str = "this happens without zetrace: update or reinstall the driver, or name a sound one in \
                               ZE_ENABLE_ALT_DRIVERS; `dmesg` shows a fault of the kernel's driver";
const LAYER_AT_FAULT: &str = "try ZETRACE_DEVICE=off, and report this output as a bug of zetrace";
const INSTALL_AGAIN: &str = "run `zetrace env --install` again, or `zetrace env --uninstall`";
const GPU_NODES: &str = "/dev/dri";
/// The exit status when there is something to fix.
const FINDINGS: u8 = 1;

/// Prints each line as it is learnt, since a trial may hang.
#[derive(Default)]
struct Report {
    problems: usize,
}

impl Report {
    fn line(&self, label: &str, text: impl Display) {
        println!("{label:<10} {}", printable(&text.to_string()));
    }

    fn problem(&mut self, what: impl Display, fix: Option<&str>) {
        self.problems += 1;
        self.line("PROBLEM", what);
        fix.inspect(|fix| self.line("  fix", fix));
    }

    fn problem_in(&mut self, trial: &Trial, what: impl Display, fix: &str) {
        self.problem(what, None);
        trial.last_words.iter().for_each(|words| self.line("  stderr", words));
        self.line("  fix", fix);
    }
}

pub fn run(args: Args) -> Result<ExitCode> {
    let mut report = Report::default();
    report.line("zetrace", env!("CARGO_PKG_VERSION"));
    for problem in Settings::from_env().1.into_iter().chain(Layers::from_env().1) {
        report.problem(problem, None);
    }
    let unpacked = payload::unpack().inspect_err(|error| report.problem(error, None)).ok();
    if let Some(folder) = &unpacked {
        report.line("files", folder.display());
        report.line("shell", shell_state(folder));
        for fault in Scope::user().into_iter().chain([Scope::system()]).filter_map(|scope| scope.fault()) {
            report.problem(format_args!("new shells are not activated: {fault}"), Some(INSTALL_AGAIN));
        }
    }

    let plain = args.run(None, None)?;
    let has_loader = describe(&plain, &mut report);
    if let Some(folder) = unpacked.filter(|_| has_loader) {
        try_layer(&args, &folder, &plain, &mut report)?;
    }
    if report.problems == 0 {
        println!("Tracing works.");
        return Ok(ExitCode::SUCCESS);
    }
    println!("{} to fix.", counted(report.problems as u64, "problem", "problems"));
    Ok(FINDINGS.into())
}

fn shell_state(folder: &Path) -> &'static str {
    let list = std::env::var(activation::PRELOADS).unwrap_or_default();
    match list.split([':', ' ']).map(Path::new).find(|item| item.ends_with(payload::PRELOAD)) {
        Some(first) if first.parent().and_then(Path::file_name) == folder.file_name() => "activated",
        Some(_) => "activated by another version; start a new shell, or evaluate `zetrace env` again",
        None => "not activated: use `zetrace run`, or see `zetrace env --help`",
    }
}

/// Tells what Level Zero does without the layer. Returns whether there is a loader.
fn describe(plain: &Trial, report: &mut Report) -> bool {
    let (mut has_loader, mut has_file, mut unloadable) = (false, false, false);
    for sign in &plain.signs {
        match sign {
            Sign::Loader(file) => {
                has_loader = true;
                report.line("loader", file);
            }
            Sign::DriverFile(file) => {
                has_file = true;
                report.line("library", file);
            }
            Sign::Unloadable(reason) => {
                unloadable = true;
                let fix = format!("install what it lacks, or correct {DRIVER_LIST}");
                report.problem(reason, Some(&fix));
            }
            Sign::Driver(description) => report.line("driver", description),
            Sign::Device(name) => report.line("  device", name),
            Sign::Doing(_) | Sign::NoLoader(_) | Sign::Failed(_) => {}
        }
    }
    match (&plain.accident, plain.failure()) {
        (accident, failure) if !has_loader => {
            let reason = accident.as_deref().or(failure).unwrap_or_default();
            report.problem_in(plain, format_args!("no loader: {reason}"), INSTALL_LOADER);
        }
        (Some(accident), _) => report.problem_in(plain, accident, DRIVER_AT_FAULT),
        (None, Some(failure)) if plain.found_a_driver() => report.problem_in(plain, failure, DRIVER_AT_FAULT),
        (None, Some(failure)) if has_file => {
            report.problem_in(plain, format_args!("no driver started: {failure}"), &why_no_device());
        }
        (None, Some(failure)) if !unloadable => {
            let unset = format!("{DRIVER_LIST} is set, and names no driver; unset it");
            let fix = if std::env::var_os(DRIVER_LIST).is_some() { &unset } else { INSTALL_DRIVER };
            report.problem_in(plain, format_args!("no driver was found: {failure}"), fix);
        }
        (None, _) => {}
    }
    has_loader
}

fn why_no_device() -> String {
    let entries = Path::new(GPU_NODES).read_dir().into_iter().flatten().flatten();
    let nodes: Vec<_> =
        entries.filter(|entry| entry.file_name().to_string_lossy().starts_with("renderD")).collect();
    if nodes.is_empty() {
        format!(
            "{GPU_NODES} has no GPU: use a node that has one, load its kernel driver, or give the container {GPU_NODES}"
        )
    } else if nodes.iter().all(|node| access(&node.path(), AccessFlags::R_OK | AccessFlags::W_OK).is_err()) {
        format!("you may not open {:?}: join its group, usually `render`, and log in again", nodes[0].path())
    } else {
        "check ZE_AFFINITY_MASK, and that the driver is new enough for the device".into()
    }
}

fn try_layer(args: &Args, folder: &Path, plain: &Trial, report: &mut Report) -> Result<()> {
    let is_sound = plain.accident.is_none() && plain.failure().is_none();
    let bundled = folder.join(payload::SOFTWARE_DRIVER);
    let trial = args.run(Some(folder), (!is_sound).then_some(&bundled))?;
    let driver = if is_sound { "" } else { " on the bundled software driver" };
    if let Some(trouble) = trial.accident.as_deref().or(trial.failure()) {
        let fix = if is_sound { LAYER_AT_FAULT } else { "fix any problem above, and try again" };
        report.problem_in(&trial, format_args!("with the layer{driver}, {trouble}"), fix);
        return Ok(());
    }
    match trial.traced() {
        Ok(traced) => {
            report.line("layer", format_args!("traced zeInit and {} more calls{driver}", traced.calls - 1));
            list_notes(&traced.notes, report);
        }
        Err(error) => report.problem(format_args!("nothing was traced{driver}: {error:#}"), None),
    }
    Ok(())
}

fn list_notes(notes: &[Note], report: &Report) {
    let mut untraced = BTreeMap::<&str, Vec<&str>>::new();
    let mut loader = String::from("this loader");
    for note in notes {
        match note {
            Note::Loader { version, .. } => loader = format!("loader {version}"),
            Note::Untraced { function, reason } => untraced.entry(reason).or_default().push(function),
            _ => {}
        }
    }
    if untraced.is_empty() {
        report.line("functions", format_args!("all those of {loader} are traced"));
    }
    for (reason, functions) in untraced {
        report.line("functions", format_args!("each of these works untraced on {loader}, as {reason}:"));
        functions.iter().for_each(|function| report.line("", function));
    }
}
