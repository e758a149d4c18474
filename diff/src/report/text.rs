//! The report for a terminal. Unless it is verbose, one change fits one screen and many fit a few.

use zetrace_present::colour::{BAD, FAINT, GOOD, STRONG, WARNING, paint};
use zetrace_present::units::counted;
use zetrace_timeline::printable;

use super::naming::clip;
use super::{Process, Report, TIMING_HEAD, TOTALS_HEAD, Verdict, time_row};
use crate::timing::Pace;

pub(super) const CHANGES_SHOWN: usize = 20;
pub(super) const IGNORED_SHOWN: usize = 4;
/// Ranks mostly differ in the same way, so the later ones get a line each.
pub(super) const PROCESSES_IN_FULL: usize = 2;
const CONTEXT_CHARS: usize = 150;

impl Report {
    /// The report as text with colour.
    pub fn text(&self, verbose: bool) -> String {
        let style = match self.verdict {
            Verdict::Same => GOOD,
            Verdict::Incomplete => WARNING,
            Verdict::Different => BAD,
        };
        let mut lines = vec![paint(style.bold(), self.headline())];
        let style = if self.timing_verdict == Some(Pace::Slower) { BAD } else { GOOD };
        lines.extend(self.timing_headline().map(|headline| paint(style.bold(), headline)));
        for (index, process) in self.telling_processes(verbose).into_iter().enumerate() {
            if self.processes.len() > 1 {
                lines.extend([String::new(), paint(STRONG, printable(&process.heading()))]);
            }
            lines.extend(process.problems.iter().map(|problem| paint(WARNING, printable(problem))));
            if verbose || index < PROCESSES_IN_FULL {
                process.add_text(verbose, &mut lines);
            } else {
                lines.extend(
                    process.first_divergence.iter().map(|first| format!("  {}", printable(&first.summary))),
                );
            }
        }
        lines.join("\n") + "\n"
    }
}

impl Process {
    fn add_text(&self, verbose: bool, lines: &mut Vec<String>) {
        let limit = |shown| if verbose { usize::MAX } else { shown };
        lines.extend(table(TOTALS_HEAD, self.total_rows()));
        if let Some(first) = &self.first_divergence {
            let place = first.stream.as_ref().map_or_default(|stream| format!(", on {}", printable(stream)));
            lines.extend([String::new(), paint(STRONG, format!("First divergence{place}"))]);
            for (mark, line) in first.unified() {
                let style = match mark {
                    '-' => BAD,
                    '+' => GOOD,
                    _ => FAINT,
                };
                lines.push(paint(
                    style,
                    format!("{mark} {}", clip(&printable(&line.text()), limit(CONTEXT_CHARS))),
                ));
            }
            lines.push(String::new());
        }
        let kinds: Vec<_> = self.changes.chunk_by(|a, b| a.kind == b.kind).collect();
        for changes in &kinds {
            let shown = limit(CHANGES_SHOWN / kinds.len());
            lines.push(paint(STRONG, format!("Changes: {}", changes[0].kind.word())));
            lines
                .extend(changes.iter().take(shown).map(|change| format!("  {}", printable(&change.summary))));
            lines.extend(rest(changes.len(), shown, "more change").map(|rest| format!("  {rest}")));
        }
        if !self.ignored.is_empty() {
            lines.extend([String::new(), paint(STRONG, "Ignored")]);
            let shown = limit(IGNORED_SHOWN);
            let ignored = self.ignored.iter().take(shown).map(|ignored| printable(&ignored.text()));
            lines.extend(
                ignored.chain(rest(self.ignored.len(), shown, "more kind")).map(|line| format!("  {line}")),
            );
        }
        let times = self.times_shown(verbose);
        lines.extend(table(TIMING_HEAD, times.iter().map(time_row).collect()));
        if times.iter().any(|time| time.verdict == Pace::Same) {
            lines.push(paint(FAINT, "same: the change is too small to count, or could be chance"));
        }
    }
}

/// The line that stands for what a list leaves out.
pub(super) fn rest(all: usize, shown: usize, noun: &str) -> Option<String> {
    let left_out = || counted((all - shown) as u64, noun, &format!("{noun}s"));
    (all > shown).then(|| format!("and {}; --verbose lists all", left_out()))
}

/// After an empty line, unless it has no rows.
fn table<const COLUMNS: usize>(head: [&str; COLUMNS], rows: Vec<[String; COLUMNS]>) -> Vec<String> {
    if rows.is_empty() {
        return Vec::new();
    }
    let rows = rows.into_iter().map(|row| row.map(|cell| printable(&cell)));
    let rows: Vec<_> = [head.map(str::to_owned)].into_iter().chain(rows).collect();
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths: [usize; COLUMNS] = std::array::from_fn(width);
    let line = |row: &[String; COLUMNS]| {
        let cells: Vec<_> = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}")).collect();
        cells.join("  ").trim_end().to_owned()
    };
    [String::new(), paint(FAINT, line(&rows[0]))].into_iter().chain(rows[1..].iter().map(line)).collect()
}
