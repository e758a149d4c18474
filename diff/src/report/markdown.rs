//! The report for a pull request. Whatever comes from a traced program is in a code span or a code block.

use zetrace_timeline::printable;

use super::text::{CHANGES_SHOWN, IGNORED_SHOWN, PROCESSES_IN_FULL, rest};
use super::{Process, Report, TIMING_HEAD, TOTALS_HEAD, time_row};

impl Report {
    /// The report as GitHub's Markdown.
    pub fn markdown(&self, verbose: bool) -> String {
        let mut blocks = vec![format!("## zetrace diff: {}", self.headline())];
        blocks.extend(self.timing_headline().map(|headline| format!("**{headline}**")));
        for (index, process) in self.telling_processes(verbose).into_iter().enumerate() {
            if self.processes.len() > 1 {
                blocks.push(format!("### {}", code(&process.heading())));
            }
            blocks.extend(process.problems.iter().map(|problem| format!("> {}", code(problem))));
            if verbose || index < PROCESSES_IN_FULL {
                process.add_markdown(verbose, &mut blocks);
            } else {
                blocks.extend(process.first_divergence.iter().map(|first| code(&first.summary)));
            }
        }
        blocks.join("\n\n") + "\n"
    }
}

impl Process {
    fn add_markdown(&self, verbose: bool, blocks: &mut Vec<String>) {
        let list = |title: &str, items: Vec<String>, shown: usize| {
            let shown = if verbose { usize::MAX } else { shown };
            let lines =
                items.iter().take(shown).map(|item| code(item)).chain(rest(items.len(), shown, "other"));
            let lines: String = lines.map(|line| format!("\n- {line}")).collect();
            (!items.is_empty()).then(|| format!("**{title}**\n{lines}"))
        };
        blocks.extend(table(TOTALS_HEAD, self.total_rows()));
        if let Some(first) = &self.first_divergence {
            let lines: String =
                first.unified().map(|(mark, line)| format!("{mark} {}\n", printable(&line.text()))).collect();
            let fence = fence(&lines) + "``";
            blocks.push(format!("**First divergence**\n\n{fence}diff\n{lines}{fence}"));
        }
        for changes in self.changes.chunk_by(|a, b| a.kind == b.kind) {
            let summaries = changes.iter().map(|change| change.summary.clone()).collect();
            blocks.extend(list(&format!("Changes: {}", changes[0].kind.word()), summaries, CHANGES_SHOWN));
        }
        blocks.extend(list(
            "Ignored",
            self.ignored.iter().map(super::Ignored::text).collect(),
            IGNORED_SHOWN,
        ));
        let times = self.times_shown(verbose).iter().map(time_row).map(|mut row| {
            row[0] = code(&row[0]).replace('|', "\\|");
            row
        });
        blocks.extend(table(TIMING_HEAD, times.collect()));
    }
}

/// More backticks than `text` has in a row.
fn fence(text: &str) -> String {
    "`".repeat(text.split(|character| character != '`').map(str::len).max().unwrap_or(0) + 1)
}

fn code(text: &str) -> String {
    let (text, fence) = (printable(text), fence(text));
    let pad = if text.contains('`') { " " } else { "" };
    format!("{fence}{pad}{text}{pad}{fence}")
}

fn table<const COLUMNS: usize>(head: [&str; COLUMNS], rows: Vec<[String; COLUMNS]>) -> Option<String> {
    let body: String = rows.iter().map(|row| format!("\n| {} |", row.join(" | "))).collect();
    (!rows.is_empty())
        .then(|| format!("| {} |\n|---|{}{body}", head.join(" | "), "---:|".repeat(COLUMNS - 1)))
}
