//! The summary as one page: each table, under a chart of its first rows.

use serde_json::Value;
use zetrace_analysis::summary::{Row, Summary};
use zetrace_present::html::{self, escape};
use zetrace_present::{chart, table, units};
use zetrace_timeline::printable;

use super::brief::headlines;
use super::sections::{SECTIONS, share};
use crate::answer;

const ROWS_LISTED: usize = 2048;
/// A longer table starts folded.
const ROWS_UNFOLDED: usize = 20;
const ROWS_CHARTED: usize = 8;
const LABEL_WIDTH: usize = 120;

pub fn page(summary: &Summary, json: &Value) -> String {
    let program = summary.processes.first().map_or("", |process| &process.source.program);
    let title = format!("zetrace summary: {}", printable(program));
    let lines: Vec<_> = headlines(summary).iter().map(|line| escape(line).into_owned()).collect();
    let mut body = format!("<h1>{}</h1>\n<p>{}</p>\n", escape(&title), lines.join("<br>\n"));
    for gap in answer::gaps(summary.processes.iter().map(|process| &process.source)) {
        body += &format!("<p class=\"warning\">{}</p>\n", escape(&gap));
    }
    for section in SECTIONS.iter().filter(|section| section.applies(summary)) {
        let Some(shown) = section.show(summary, json, ROWS_LISTED) else { continue };
        let head: Vec<&str> = shown.columns.iter().map(|(heading, _)| *heading).collect();
        let mut table = html::table(&head, &shown.rows);
        if shown.rows.len() > ROWS_UNFOLDED {
            let omitted = if shown.omitted > 0 {
                format!(" of {}", shown.rows.len() + shown.omitted)
            } else {
                String::new()
            };
            table = format!(
                "<details><summary>{}{omitted} rows</summary>\n{table}</details>\n",
                shown.rows.len()
            );
        }
        body += &format!("<h2>{}</h2>\n{}{table}", section.title, chart_of(section.key, summary));
    }
    html::page(&title, &body)
}

fn chart_of(key: &str, summary: &Summary) -> String {
    let label = |name: &str| table::fit(&printable(name), LABEL_WIDTH);
    let totals = |rows: &[Row]| {
        let rows =
            rows.iter().take(ROWS_CHARTED).map(|row| (label(&row.label()), vec![row.times.total_ns as f64]));
        chart::bars(&["total time"], &rows.collect::<Vec<_>>(), units::duration)
    };
    match key {
        "ranges" => totals(&summary.ranges),
        "calls" => totals(&summary.calls),
        "kernels" => totals(&summary.kernels),
        "copies" => totals(&summary.copies),
        "devices" if summary.devices.len() <= ROWS_CHARTED => {
            let rows = summary.devices.iter().map(|device| {
                (
                    label(&format!("{}, {}", device.process, device.name)),
                    vec![1.0 - device.busy_share, device.busy_share],
                )
            });
            chart::bars(&["idle", "busy"], &rows.collect::<Vec<_>>(), share)
        }
        "spread" => {
            let kernels = summary.processes.iter().any(|process| process.kernels_ns > 0);
            let columns = summary.processes.iter().map(|process| {
                (
                    label(&process.source.name),
                    if kernels { process.kernels_ns } else { process.calls_ns } as f64,
                )
            });
            let title = if kernels { "kernel time" } else { "time in calls" };
            chart::columns(title, &columns.collect::<Vec<_>>(), units::duration)
        }
        _ => String::new(),
    }
}
