//! The result of a comparison. These types are its JSON form, and the other forms are made from them.
//!
//! Their texts are the traced program's as they are, so each form escapes them.

mod findings;
mod html;
mod markdown;
mod naming;
mod text;

use serde::Serialize;
use zetrace_present::units::{self, counted};

use crate::run::{Scope, Totals};
use crate::symbols::Kind;
use crate::timing::{Pace, Time};
pub use findings::{Findings, Reason};
pub use naming::unscoped;

/// How many of the times that did not change are listed with those that did.
const STEADY_TIMES_SHOWN: usize = 5;
const TOTALS_HEAD: [&str; 3] = ["", "baseline", "new"];
const TIMING_HEAD: [&str; 6] = ["time of one", "baseline", "new", "change", "count", "verdict"];

/// Whether two runs did the same, from best to worst.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// They did.
    #[default]
    Same,
    /// A recording lacks something, so that there is no telling.
    Incomplete,
    /// They did not.
    Different,
}

/// The result of a comparison.
#[derive(Debug, Serialize)]
pub struct Report {
    /// The worst of the processes' verdicts.
    pub verdict: Verdict,
    /// The worst of the times' verdicts, if times were compared.
    pub timing_verdict: Option<Pace>,
    /// Sentences about the options, such as a rule that matches nothing. They do not change the verdict.
    pub warnings: Vec<String>,
    pub(crate) scope: Scope,
    pub(crate) processes: Vec<Process>,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Sides<T> {
    pub baseline: T,
    pub new: T,
}

impl<T> From<[T; 2]> for Sides<T> {
    fn from([baseline, new]: [T; 2]) -> Self {
        Self { baseline, new }
    }
}

#[derive(Debug, Default, Serialize)]
pub struct Process {
    pub rank: Option<u32>,
    pub files: Sides<Option<String>>,
    pub verdict: Verdict,
    pub problems: Vec<String>,
    pub totals: Option<Sides<Totals>>,
    pub first_divergence: Option<Change>,
    pub changes: Vec<Change>,
    pub ignored: Vec<Ignored>,
    pub timing: Vec<Time>,
    #[serde(skip)]
    pub may_be_pooled: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Edit {
    Changed,
    Added,
    Removed,
}

/// Like differences, told by the first of them.
#[derive(Clone, Debug, Serialize)]
pub struct Change {
    /// All of the following in a line.
    pub summary: String,
    pub change: Edit,
    pub kind: Kind,
    /// Of the kernel, the object, the command or the function.
    pub name: String,
    pub function: String,
    /// The list or the thread.
    pub stream: Option<String>,
    /// From 1, among those of its name in its stream.
    pub number: Option<u32>,
    pub field: Option<String>,
    #[serde(flatten)]
    pub values: Sides<Option<String>>,
    pub count: u64,
    /// Whether the others have other values.
    pub values_vary: bool,
    /// Only the earliest changes have it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub context: Vec<Sides<Option<Line>>>,
}

impl Change {
    pub(crate) fn of_peak_memory(bytes: [u64; 2]) -> Self {
        let [old, new] = bytes.map(units::bytes);
        Self {
            summary: format!("peak memory {old} -> {new}, which is more than a pool varies by"),
            change: Edit::Changed,
            kind: Kind::Allocation,
            name: "peak memory".to_owned(),
            function: String::new(),
            stream: None,
            number: None,
            field: Some("peak_memory".to_owned()),
            values: bytes.map(|bytes| Some(bytes.to_string())).into(),
            count: 1,
            values_vary: false,
            context: Vec::new(),
        }
    }
}

/// An entry.
#[derive(Clone, Debug, Serialize)]
pub struct Line {
    pub title: String,
    /// Whether it has a change that counts.
    pub differs: bool,
    /// As `name=value`. Those that changed come first.
    pub fields: Vec<String>,
    pub changed_fields: usize,
}

#[derive(Debug, Serialize)]
pub struct Ignored {
    /// `noise`, `pool` or `rule`.
    pub by: &'static str,
    pub what: String,
    pub count: u64,
}

impl Report {
    /// The report as one JSON object.
    pub fn json(&self) -> String {
        serde_json::to_string_pretty(self).expect("all keys are names") + "\n"
    }

    /// Such as `different: 2 changes in 1 of 4 processes`.
    fn headline(&self) -> String {
        let changes: usize = self.processes.iter().map(|process| process.changes.len()).sum();
        let subject = if self.scope == Scope::Work { "did the same work" } else { "made the same calls" };
        let headline = match self.verdict {
            Verdict::Same => format!("same: the runs {subject}"),
            Verdict::Incomplete => "incomplete: there is no telling whether the runs are the same".to_owned(),
            Verdict::Different if changes == 0 => "different: the runs have other processes".to_owned(),
            Verdict::Different => format!("different: {}", counted(changes as u64, "change", "changes")),
        };
        let affected = self.processes.iter().filter(|process| process.verdict == self.verdict).count();
        match self.processes.len() {
            1 => headline,
            all => format!("{headline} ({affected} of {all} processes)"),
        }
    }

    fn timing_headline(&self) -> Option<String> {
        self.timing_verdict.map(|pace| match pace {
            Pace::Unknown => "timing: unknown, since nothing ran often enough in both".to_owned(),
            _ => format!("timing: {}", pace.word()),
        })
    }

    /// The processes that have something to tell, or else the first.
    fn telling_processes(&self, verbose: bool) -> Vec<&Process> {
        let tells = |process: &&Process| {
            verbose
                || process.verdict != Verdict::Same
                || process.timing.iter().any(|time| time.verdict > Pace::Same)
        };
        let telling: Vec<_> = self.processes.iter().filter(tells).collect();
        if telling.is_empty() { self.processes.iter().take(1).collect() } else { telling }
    }
}

impl Process {
    /// Such as `rank 3: old.zetrace -> new.zetrace`.
    fn heading(&self) -> String {
        let [old, new] =
            [&self.files.baseline, &self.files.new].map(|file| file.as_deref().unwrap_or("nothing"));
        format!("{}{old} -> {new}", self.rank.map_or_default(|rank| format!("rank {rank}: ")))
    }

    /// Under [`TOTALS_HEAD`].
    fn total_rows(&self) -> Vec<[String; 3]> {
        let Some(Sides { baseline, new }) = &self.totals else { return Vec::new() };
        let row = |name: &str, figure: fn(&Totals) -> Option<u64>, unit: fn(u64) -> String| {
            let figures = [baseline, new].map(figure);
            let [old, mut new] = figures.map(|figure| figure.map_or("unknown".to_owned(), unit));
            if let [Some(from), Some(to)] = figures
                && from != to
            {
                new += &format!(" ({}{})", if to > from { '+' } else { '-' }, unit(to.abs_diff(from)));
            }
            [name.to_owned(), old, new]
        };
        vec![
            row("launches", |totals| Some(totals.launches), units::count),
            row("bytes copied", |totals| Some(totals.bytes_copied), units::bytes),
            row("peak memory", |totals| totals.peak_memory, units::bytes),
            row("waits", |totals| Some(totals.waits), units::count),
        ]
    }

    fn times_shown(&self, verbose: bool) -> &[Time] {
        let changed = self.timing.iter().filter(|time| time.verdict > Pace::Same).count();
        &self.timing[..if verbose { usize::MAX } else { changed + STEADY_TIMES_SHOWN }.min(self.timing.len())]
    }
}

/// Under [`TIMING_HEAD`].
fn time_row(time: &Time) -> [String; 6] {
    [
        naming::brief(&time.name),
        units::duration(time.baseline_ns),
        units::duration(time.new_ns),
        format!("{:+.0}%", (time.new_ns - time.baseline_ns) / time.baseline_ns.max(1.0) * 100.0),
        units::count(time.new_count),
        time.verdict.word().to_owned(),
    ]
}

impl Change {
    /// The entries around it as a unified diff, each with its mark.
    fn unified(&self) -> impl Iterator<Item = (char, &Line)> {
        self.context.iter().flat_map(|Sides { baseline, new }| {
            let removed = baseline.iter().filter(|line| line.differs).map(|line| ('-', line));
            removed.chain(new.iter().map(|line| (if line.differs { '+' } else { ' ' }, line)))
        })
    }
}

impl Line {
    fn text(&self) -> String {
        format!("{}  {}", self.title, self.fields.join(" ")).trim_end().to_owned()
    }
}

impl Ignored {
    fn text(&self) -> String {
        format!("{}: {} ({})", self.by, self.what, counted(self.count, "time", "times"))
    }
}
