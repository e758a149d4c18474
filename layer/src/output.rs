//! Creates a process's recording, under a name that no other file has.

use std::ffi::{CStr, c_char};
use std::io;
use std::path::{Path, PathBuf};

use zetrace_recording::write::{Recorder, RingPlan};
use zetrace_recording::{EXTENSION, Process};

use crate::exporter::Exporter;
use crate::session::Start;
use crate::{report, say};

pub(crate) static SCHEMA_BLOCK: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/schema.bin"));
/// Keeps the whole file name within the 255 bytes that file systems allow.
const MAX_NAME_PART_BYTES: usize = 96;

unsafe extern "C" {
    static program_invocation_short_name: *const c_char;
}

pub(crate) struct Output {
    pub recorder: &'static Recorder,
    pub path: PathBuf,
    pub pid: u32,
    pub exporter: Exporter,
}

impl Output {
    /// Says why if it fails. Problems with the settings wait until here, so that only Level Zero programs speak.
    pub fn create(start: &Start) -> Option<Self> {
        start.problems.iter().for_each(|problem| say::line(format_args!("{problem}")));
        let folder = start.folder.join(start.settings.output.as_deref().unwrap_or(Path::new("")));
        let ring = start.settings.ring.map(|bytes| RingPlan { bytes, keeper: zetrace_timeline::keeper });
        match Self::create_in(&folder, &describe_process(start), ring) {
            Ok(output) => {
                tracing::debug!(path = ?output.path, "recording");
                report::recording(&output.path);
                crate::select::attach(output.recorder, &start.settings);
                if !output.recorder.is_mapped() {
                    say::line(format_args!(
                        "files in {} cannot be mapped, so a crash would lose the last 0.1 s of calls",
                        folder.components().as_path().display()
                    ));
                }
                Some(output)
            }
            Err(error) => {
                let reason = format!(
                    "cannot write a recording in {}: {error}",
                    folder.components().as_path().display()
                );
                say::line(format_args!(
                    "{reason}; the program runs untraced (ZETRACE_OUTPUT sets the folder)"
                ));
                report::failure(&reason);
                None
            }
        }
    }

    fn create_in(folder: &Path, process: &Process, ring: Option<RingPlan>) -> io::Result<Self> {
        std::fs::create_dir_all(folder).map_err(|error| match error.kind() {
            io::ErrorKind::AlreadyExists => io::ErrorKind::NotADirectory.into(),
            _ => error,
        })?;
        let rank = process.rank.map_or_default(|rank| format!(".rank{rank}"));
        let stem =
            format!("{}.{}.{}{rank}", name_part(&process.program), name_part(&process.host), process.pid);
        let format = crate::session::start().settings.export.into();
        // Process ids come again: after `exec`, in containers, and over time.
        let mut path = folder.join(format!("{stem}.{EXTENSION}"));
        for attempt in 2_u64.. {
            if zetrace_timeline::trace_beside(&path, format).symlink_metadata().is_err() {
                match Recorder::create(&path, process, SCHEMA_BLOCK, ring, on_stop) {
                    Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
                    created => {
                        let exporter = Exporter::new(&path);
                        return Ok(Self { recorder: created?, path, pid: process.pid, exporter });
                    }
                }
            }
            path = folder.join(format!("{stem}.{attempt}.{EXTENSION}"));
        }
        Err(io::ErrorKind::AlreadyExists.into())
    }
}

fn on_stop(error: &io::Error) {
    let kept = if error.kind() == io::ErrorKind::NotFound { "" } else { ", and the calls so far are kept" };
    say::line(format_args!("recording stopped: {error}; the program runs on{kept}"));
}

fn describe_process(start: &Start) -> Process {
    // SAFETY: the C library keeps the name valid; `uname` fills its fields with terminated text.
    let (program, host) = unsafe {
        let mut system: libc::utsname = std::mem::zeroed();
        libc::uname(&mut system);
        let text = |pointer| CStr::from_ptr(pointer).to_string_lossy().into_owned();
        (text(program_invocation_short_name), text(system.nodename.as_ptr()))
    };
    Process {
        program,
        host,
        pid: std::process::id(),
        rank: start.settings.rank,
        origin: start.origin,
        origin_unix_ns: start.origin_unix_ns,
        environment: zetrace_settings::recorded_environment(),
        recorder: env!("CARGO_PKG_VERSION").into(),
    }
}

/// `text` as part of a file name that needs no quoting, and is neither hidden nor taken for an option.
fn name_part(text: &str) -> String {
    let text = text[..text.floor_char_boundary(MAX_NAME_PART_BYTES)].trim_start_matches(['.', '-']);
    let is_plain = |character: char| character.is_alphanumeric() || "._-+".contains(character);
    if text.is_empty() { "unnamed".into() } else { text.replace(|character| !is_plain(character), "_") }
}
