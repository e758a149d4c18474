//! What is wrong in a recording, and what could be faster. Nothing is claimed that a missing call could explain.

mod advice;
mod callers;
mod errors;
mod finding;
mod hang;
mod leaks;
mod pending;
mod stale;

use rustc_hash::FxHashMap;
use zetrace_recording::Note;
use zetrace_recording::read::{self, Gap};
use zetrace_timeline::{Allocation, Event, ObjectName, Wants};

pub use finding::{Evidence, Finding, Severity};

use crate::job::Reading;
use crate::{Job, Source};

/// The kind of the advice about what a runtime with pools had not given back at exit.
pub const POOLED: &str = "pooled";

/// What was found in some recordings.
#[derive(Debug, Default)]
pub struct Report {
    /// Errors come first.
    pub findings: Vec<Finding>,
    /// The processes that were checked.
    pub processes: Vec<Source>,
    /// How many of them could not be checked for leaks, since they did not exit or lack calls.
    pub unchecked_for_leaks: usize,
}

/// Checks the recordings that can be opened, and says why the others cannot.
pub fn check(job: Job) -> (Report, Vec<read::Error>) {
    let mut checked = Vec::new();
    let errors = job.each(check_one, |one| checked.push(one));
    checked.sort_by(|a, b| a.source.order().cmp(&b.source.order()));

    let (mut report, mut places) = (Report::default(), FxHashMap::default());
    for Checked { source, findings, has_leaks_checked } in checked {
        for finding in findings {
            let place =
                *places.entry((finding.kind, finding.message.clone())).or_insert(report.findings.len());
            if place == report.findings.len() {
                report.findings.push(finding);
            }
            let processes = &mut report.findings[place].processes;
            processes.extend((processes.last() != Some(&source.name)).then(|| source.name.clone()));
        }
        report.unchecked_for_leaks += usize::from(!has_leaks_checked);
        report.processes.push(source);
    }
    report.findings.sort_by_key(|finding| finding.severity);
    (report, errors)
}

struct Checked {
    source: Source,
    findings: Vec<Finding>,
    has_leaks_checked: bool,
}

fn check_one(reading: &Reading) -> Checked {
    let recording = &reading.recording;
    let witness = finding::Witness::new(recording);
    let mut leaks = leaks::Leaks::new(recording.schema());
    let (mut errors, mut stale) = (errors::Errors::default(), stale::Stale::default());
    let (mut hangs, mut advice) = (hang::Hangs::default(), advice::Advice::default());
    let mut alive = reading.recording.last_sample();
    reading.replay(Wants { arguments: true, flows: false, orders: true }, |event| match event {
        Event::Call(call) => {
            alive = alive.max(call.end.unwrap_or(call.start));
            errors.track(call, witness);
            leaks.track(call, witness);
            stale.track(call, witness);
            hangs.call(call, witness);
            advice.track(call, witness);
        }
        Event::Hidden(call) => {
            errors.track(call, witness);
            leaks.track(call, witness);
            stale.track(call, witness);
            hangs.call(call, witness);
        }
        Event::Command(command) => hangs.command(command),
        _ => {}
    });

    let (gaps, coverage) = (recording.gaps(), recording.coverage());
    // Filters and pauses hide the calls that make and end things, and do not lose them.
    let has_all_calls = coverage.dropped.is_none()
        && gaps.iter().all(|gap| matches!(gap, Gap::NoExit | Gap::Unmapped))
        && !recording.notes().iter().any(|note| matches!(note, Note::Untraced { .. }));
    let has_leaks_checked = has_all_calls && gaps.is_empty();
    let mut findings = Vec::new();
    // A wait, a signal or a launch may be missing.
    let hides_calls = !coverage.pauses.is_empty() || coverage.filter != Default::default();
    if gaps.contains(&Gap::NoExit) {
        let alive_ns = alive.0.saturating_sub(witness.origin.0);
        if recording.notes().contains(&Note::Snapshot) {
            hangs.forget_brief(alive_ns);
        }
        findings.extend(hangs.finish(alive_ns, !hides_calls));
    }
    findings.extend(stale.finish(has_all_calls && coverage.is_whole()).chain(errors.finish()));
    findings.extend(has_leaks_checked.then(|| leaks.finish()).into_iter().flatten());
    findings.extend(advice.finish().into_iter().filter(|_| !hides_calls));
    Checked { source: reading.source(), findings, has_leaks_checked }
}

/// An allocation's name in the trace.
fn name_of(allocation: &Allocation) -> ObjectName {
    ObjectName { stem: "alloc", number: allocation.id.0 }
}
