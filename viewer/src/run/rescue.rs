//! Writes the trace of each process that ended without running its exit handlers, or left the export to us.

use std::collections::BTreeMap;
use std::path::Path;

use zetrace_recording::Note;
use zetrace_recording::read::Recording;
use zetrace_settings::Export;
use zetrace_settings::report::{Record, Step};

use super::say;

pub fn export_orphans(records: &[Record], export: Export) {
    // A process that calls `exec` keeps its number and may record again; only its last program can exit.
    let mut open = BTreeMap::new();
    let mut orphans = Vec::new();
    for record in records {
        match record.step {
            Step::Recording => orphans.extend(open.insert(record.pid, record)),
            Step::Started => orphans.extend(open.remove(&record.pid)),
            Step::ExportSettled => _ = open.remove(&record.pid),
            _ => {}
        }
    }
    for (pid, record) in open {
        if is_running(pid) {
            say(format_args!("process {pid} is still running and recording to {:?}", record.detail));
        } else {
            orphans.push(record);
        }
    }
    for Record { pid, detail: recording, .. } in orphans {
        let path = Path::new(recording);
        match zetrace_timeline::export_beside(path, export.into()) {
            Ok(trace) if has_exited(path) => say(format_args!("wrote {}", trace.display())),
            Ok(trace) => say(format_args!("process {pid} ended abruptly; wrote {}", trace.display())),
            Err(error) => {
                say(format_args!("{error}; for the trace, run: {}", zetrace_timeline::export_command(path)));
            }
        }
    }
}

fn has_exited(recording: &Path) -> bool {
    Recording::open(recording).is_ok_and(|recording| recording.notes().contains(&Note::Exit))
}

/// Unlike a null signal, this is false for a process that is dead and not yet reaped.
fn is_running(pid: u32) -> bool {
    std::fs::read_link(format!("/proc/{pid}/exe")).is_ok()
}
