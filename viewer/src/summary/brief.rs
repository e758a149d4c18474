//! The summary in a few lines.

use std::path::PathBuf;

use zetrace_analysis::Job;
use zetrace_analysis::summary::{Row, Summary, summarise};
use zetrace_present::table;
use zetrace_present::units::{self, counted};
use zetrace_recording::read::Recording;
use zetrace_timeline::printable;

use super::sections::share;
use crate::answer::{size_of_all, some_of};

/// Recordings of this size take about a second to read.
const QUICK_BYTES: u64 = 32 << 20;
const ROWS_NAMED: usize = 3;
const NAME_WIDTH: usize = 40;

/// What heads the text and the page.
pub fn headlines(summary: &Summary) -> Vec<String> {
    let (processes, commands) = (&summary.processes, &summary.commands);
    let who = match &processes[..] {
        [process] => printable(&process.source.name),
        _ => counted(processes.len() as u64, "process", "processes"),
    };
    let wall_ns = processes.iter().map(|process| process.wall_ns).max().unwrap_or(0);
    let calls = counted(processes.iter().map(|process| process.calls).sum(), "call", "calls");
    let [timed, untimed] = [commands.timed, commands.untimed].map(units::count);
    let executed = counted(commands.executed, "command", "commands");
    let mut lines = vec![
        format!("{who}: {calls} in {}", units::duration(wall_ns as f64)),
        format!("{executed} executed: {timed} timed, {untimed} untimed"),
    ];
    lines.extend(
        commands
            .reasons
            .iter()
            .map(|(reason, &count)| format!("  {} untimed: {reason}", units::count(count))),
    );
    lines
}

/// What `run` says at its end. It says nothing for a rank but the first, and reads no large recordings.
pub fn top_lines(paths: &[PathBuf]) -> Vec<String> {
    if size_of_all(paths) > QUICK_BYTES {
        return vec!["`zetrace summary` on the recordings says where the time went".into()];
    }
    let recordings = || paths.iter().filter_map(|path| Recording::open(path).ok());
    if recordings().all(|recording| recording.process().rank > Some(0)) {
        return Vec::new();
    }
    let (summary, _) = summarise(Job { paths, advance: &|_| {} }, false);
    let mut first = headlines(&summary)[..1 + usize::from(summary.commands.executed > 0)].join("; ");
    if let [device] = &summary.devices[..] {
        first += &format!("; device busy {} of the run", share(device.wall_share));
    }
    let top = |title: &str, rows: &[Row]| {
        let rows = rows.iter().filter(|row| row.times.count > 0).take(ROWS_NAMED).map(|row| {
            let total = units::duration(row.times.total_ns as f64);
            format!("{} {total} ({}×)", table::fit(&row.name, NAME_WIDTH), units::count(row.times.count))
        });
        Some(rows.collect::<Vec<_>>())
            .filter(|rows| !rows.is_empty())
            .map(|rows| format!("  {title}: {}", rows.join(", ")))
    };
    let slow = summary.spread.iter().find(|figure| figure.name == "kernels_ns").and_then(|figure| {
        let names: Vec<&str> = figure.spread.outliers.iter().map(|outlier| &*outlier.process).collect();
        (!names.is_empty()).then(|| format!("  outliers in kernel time: {}", some_of(&names)))
    });
    let includes = |recording: Recording| !recording.coverage().filter.include.is_empty();
    let unmatched = (summary.calls.is_empty() && recordings().any(includes))
        .then(|| "  nothing was included; a glob must match a whole name, so try '*NAME*'".to_owned());
    [Some(first), top("kernels", &summary.kernels), top("calls", &summary.calls), slow, unmatched]
        .into_iter()
        .flatten()
        .collect()
}
