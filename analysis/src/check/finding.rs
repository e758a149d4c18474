//! A finding, and the calls behind it.

use serde::Serialize;
use serde_json::{Map, Value};
use zetrace_recording::Nanos;
use zetrace_recording::read::Recording;
use zetrace_timeline::CallView;
use zetrace_timeline::show::Text;

/// A finding keeps the first calls of a kind, and counts the rest.
const CALLS_KEPT: usize = 3;
const MAX_ARGUMENTS_BYTES: usize = 1024;

/// Whether a finding makes the check fail.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    /// It does.
    Error,
    /// It does not.
    Advice,
}

/// One thing that is wrong, or could be better.
#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    /// What sort of thing.
    pub kind: &'static str,
    /// Whether it makes the check fail.
    pub severity: Severity,
    /// One sentence. Processes that have the same one share a finding, whose other fields are the first's.
    pub message: String,
    /// How often it happened in that process.
    pub count: u64,
    /// What only this kind has.
    #[serde(flatten)]
    pub details: Map<String, Value>,
    /// Further sentences.
    pub notes: Vec<String>,
    /// The calls behind it.
    pub calls: Vec<Evidence>,
    /// The processes that have it.
    pub processes: Vec<String>,
}

impl Finding {
    /// `details` is a JSON object.
    pub(super) fn error(kind: &'static str, message: String, cases: Cases, details: Value) -> Self {
        let details = if let Value::Object(details) = details { details } else { Map::new() };
        let Cases { count, calls } = cases;
        let (notes, processes) = Default::default();
        Self { kind, severity: Severity::Error, message, count, details, notes, calls, processes }
    }

    pub(super) fn advice(kind: &'static str, message: String, cases: Cases, details: Value) -> Self {
        Self { severity: Severity::Advice, ..Self::error(kind, message, cases, details) }
    }
}

/// One call, as `zetrace log` has it.
#[derive(Clone, Debug, Serialize)]
pub struct Evidence {
    /// How many calls of its process returned before it.
    pub seq: u64,
    /// Its thread.
    pub tid: u32,
    /// Its start, from the trace's origin.
    pub start_ns: u64,
    /// Its function.
    pub function: &'static str,
    /// Its arguments, as text. They are not kept for calls that only queue work.
    pub arguments: Option<String>,
    /// What it returned, or `unfinished`.
    pub result: Option<String>,
    /// The library or program that made it, if the layer looked.
    pub library: Option<String>,
    /// Where the program made it, innermost frame first, if it has a backtrace.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub callers: Vec<String>,
}

impl Evidence {
    /// Such as `zeEventDestroy in libapp.so`.
    pub(super) fn who(&self) -> String {
        match &self.library {
            Some(library) => format!("{} in {library}", self.function),
            None => format!("{} in a library that was not recorded", self.function),
        }
    }
}

/// Makes [`Evidence`] of one recording's calls.
#[derive(Clone, Copy)]
pub(super) struct Witness<'r> {
    pub origin: Nanos,
    program: &'r str,
}

impl<'r> Witness<'r> {
    pub fn new(recording: &'r Recording) -> Self {
        Self { origin: recording.clock().origin(), program: &recording.process().program }
    }

    /// What costs no allocation, unless the call has a backtrace.
    pub fn brief(self, call: &CallView) -> Evidence {
        Evidence {
            seq: call.sequence,
            tid: call.thread.tid,
            start_ns: call.start.0.saturating_sub(self.origin.0),
            function: call.function.name,
            arguments: None,
            result: None,
            library: None,
            callers: super::callers::of(call),
        }
    }

    pub fn of(self, call: &CallView) -> Evidence {
        let mut text = Vec::new();
        call.show_params(&mut Text::new(&mut text));
        let text = String::from_utf8_lossy(&text);
        let kept = &text[..text.floor_char_boundary(MAX_ARGUMENTS_BYTES)];
        let library = call.caller().map(|file| if file.is_empty() { self.program } else { file }.to_owned());
        Evidence {
            arguments: Some(if kept.len() < text.len() { format!("{kept}…") } else { kept.to_owned() }),
            result: Some(call.shown_result().spelling()),
            library,
            ..self.brief(call)
        }
    }
}

/// How often something happened, with its first calls.
#[derive(Clone, Debug, Default)]
pub(super) struct Cases {
    pub count: u64,
    pub calls: Vec<Evidence>,
}

impl Cases {
    /// One case, with all these calls.
    pub fn one(calls: impl IntoIterator<Item = Evidence>) -> Self {
        Self { count: 1, calls: calls.into_iter().collect() }
    }

    #[inline]
    pub fn add(&mut self, call: impl FnOnce() -> Evidence) {
        self.count += 1;
        if self.calls.len() < CALLS_KEPT {
            self.calls.push(call());
        }
    }

    /// Such as `once` or `1,200 times`.
    pub fn times(&self) -> String {
        match self.count {
            1 => "once".into(),
            count => format!("{} times", zetrace_present::units::count(count)),
        }
    }
}
