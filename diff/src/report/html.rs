//! The report as one page, with the runs side by side around each change and a chart of the times.

use zetrace_present::html::{escape, page, table};
use zetrace_present::{chart, units};
use zetrace_timeline::printable;

use super::text::rest;
use super::{Change, Line, Process, Report, TIMING_HEAD, TOTALS_HEAD, Verdict, time_row};
use crate::timing::Pace;

const CHANGES_OF_A_KIND_SHOWN: usize = 200;
const TIMES_CHARTED: usize = 12;

fn text(text: &str) -> String {
    escape(&printable(text)).into_owned()
}

impl Report {
    /// The report as a self-contained HTML page.
    pub fn html(&self, verbose: bool) -> String {
        let class = match self.verdict {
            Verdict::Same => "good",
            Verdict::Incomplete => "warning",
            Verdict::Different => "bad",
        };
        let mut body = format!("<h1 class=\"{class}\">{}</h1>\n", self.headline());
        let class = if self.timing_verdict == Some(Pace::Slower) { "bad" } else { "good" };
        body.extend(
            self.timing_headline().map(|headline| format!("<h2 class=\"{class}\">{headline}</h2>\n")),
        );
        self.telling_processes(verbose).into_iter().for_each(|process| process.add_html(verbose, &mut body));
        page(&format!("zetrace diff: {}", self.headline()), &body)
    }
}

impl Process {
    fn add_html(&self, verbose: bool, body: &mut String) {
        *body += &format!("<p class=\"faint\"><code>{}</code></p>\n", text(&self.heading()));
        body.extend(
            self.problems.iter().map(|problem| format!("<p class=\"warning\">{}</p>\n", text(problem))),
        );
        body.extend(self.totals.iter().map(|_| table(&TOTALS_HEAD, self.total_rows())));
        if let Some(first) = &self.first_divergence {
            *body += &format!("<h2>First divergence</h2>\n{}", side_by_side(first));
        }
        let shown = if verbose { usize::MAX } else { CHANGES_OF_A_KIND_SHOWN };
        for changes in self.changes.chunk_by(|a, b| a.kind == b.kind) {
            *body += &format!("<h2>Changes: {}</h2>\n", changes[0].kind.word());
            for change in changes.iter().take(shown) {
                let summary =
                    format!("<code title=\"{}\">{}</code>", text(&change.name), text(&change.summary));
                *body += &match change.context.is_empty() {
                    true => format!("<div>{summary}</div>\n"),
                    false => {
                        format!("<details><summary>{summary}</summary>\n{}</details>\n", side_by_side(change))
                    }
                };
            }
            body.extend(rest(changes.len(), shown, "more change").map(|rest| format!("<p>{rest}</p>\n")));
        }
        if !self.ignored.is_empty() {
            let items: String =
                self.ignored.iter().map(|ignored| format!("<li>{}</li>\n", text(&ignored.text()))).collect();
            *body += &format!("<h2>Ignored</h2>\n<ul>\n{items}</ul>\n");
        }
        if !self.timing.is_empty() {
            let rows: Vec<_> =
                self.timing.iter().map(|time| time_row(time).map(|cell| printable(&cell))).collect();
            let charted = rows.iter().zip(&self.timing).take(TIMES_CHARTED);
            let bars: Vec<_> =
                charted.map(|(row, time)| (row[0].clone(), vec![time.baseline_ns, time.new_ns])).collect();
            *body += "<h2>Timing</h2>\n";
            *body += &chart::bars(&TOTALS_HEAD[1..], &bars, units::duration);
            *body += &table(&TIMING_HEAD, rows);
        }
    }
}

fn side_by_side(change: &Change) -> String {
    let cell = |line: &Option<Line>, class: &str| {
        let Some(line) = line else { return "<td></td>".to_owned() };
        let (changed, others) = line.fields.split_at(line.changed_fields);
        let changed: String = changed.iter().map(|field| format!("<mark>{}</mark> ", text(field))).collect();
        let class = if line.differs { class } else { "faint" };
        format!(
            "<td class=\"{class}\"><b>{}</b><br>{changed}{}</td>",
            text(&line.title),
            text(&others.join(" "))
        )
    };
    let rows = change
        .context
        .iter()
        .map(|row| format!("<tr>{}{}</tr>\n", cell(&row.baseline, "removed"), cell(&row.new, "added")));
    format!(
        "<table class=\"sides\">\n<tr><th>baseline</th><th>new</th></tr>\n{}</table>\n",
        rows.collect::<String>()
    )
}
