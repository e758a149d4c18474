//! The summary's tables, as columns over its JSON. Text, CSV and the page all follow them.

use serde_json::Value;
use zetrace_analysis::summary::Summary;
use zetrace_present::units;
use zetrace_timeline::printable;

use crate::answer::some_of;
use crate::sheet::lookup;

/// How a column's values are written for people.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Unit {
    Text,
    /// Text that is the same throughout unless there are several processes.
    Process,
    Count,
    /// A count that is left out when it is 0.
    Rare,
    Time,
    Bytes,
    Share,
    Rate,
    Triple,
    /// That of the field which the row names.
    Named,
    /// The label of that field.
    Label,
    /// Processes, with figures in the unit of the row.
    Outliers,
    /// The calls in an idle gap.
    Host,
}

use Unit::*;

/// A key, a heading and a unit.
type Column = (&'static str, &'static str, Unit);

pub struct Section {
    /// Its key in the JSON.
    pub key: &'static str,
    pub title: &'static str,
    /// The most important first, since a narrow terminal loses the last.
    columns: &'static [&'static [Column]],
}

const NAME: &[Column] = &[("name", "name", Text)];
const TOTALS: &[Column] =
    &[("count", "count", Count), ("untimed", "untimed", Rare), ("total_ns", "total", Time)];
const SHARE: &[Column] = &[("share", "share", Share)];
const TIMES: &[Column] =
    &[("mean_ns", "mean", Time), ("p50_ns", "p50", Time), ("p99_ns", "p99", Time), ("max_ns", "max", Time)];
const SHAPE: &[Column] = &[("group_count", "groups", Triple), ("group_size", "group size", Triple)];
const MOVED: &[Column] = &[("bytes", "bytes", Bytes), ("bandwidth_gbps", "bandwidth", Rate)];
const RANGE: &[Column] = &[
    ("name", "figure", Label),
    ("min", "min", Named),
    ("median", "median", Named),
    ("max", "max", Named),
    ("outliers", "outliers", Outliers),
];
const FIGURES: &[Column] = &[
    ("wall_ns", "run time", Time),
    ("calls", "calls", Count),
    ("calls_ns", "time in calls", Time),
    ("kernels_ns", "kernel time", Time),
    ("busy_ns", "device busy", Time),
    ("peak_bytes", "peak memory", Bytes),
];
const GAP: &[Column] = &[
    ("process", "process", Process),
    ("device", "device", Text),
    ("start_ns", "at", Time),
    ("duration_ns", "idle", Time),
    ("host", "the host was", Host),
    ("next", "before", Text),
];
const DEVICE: &[Column] = &[
    ("process", "process", Process),
    ("name", "device", Text),
    ("busy_ns", "busy", Time),
    ("busy_share", "of first to last command", Share),
    ("wall_share", "of the run", Share),
];
const MEMORY: &[Column] = &[
    ("process", "process", Process),
    ("name", "kind", Text),
    ("device", "device", Text),
    ("peak_bytes", "peak", Bytes),
];

pub const SECTIONS: &[Section] = &[
    Section { key: "spread", title: "Spread over processes", columns: &[RANGE] },
    Section {
        key: "imbalance",
        title: "Functions, commands and ranges with outliers: time in each process",
        columns: &[RANGE],
    },
    Section { key: "ranges", title: "The program's ranges", columns: &[NAME, TOTALS, TIMES] },
    Section { key: "calls", title: "Calls", columns: &[NAME, TOTALS, SHARE, TIMES] },
    Section { key: "kernels", title: "Kernels", columns: &[NAME, SHAPE, TOTALS, SHARE, TIMES] },
    Section { key: "copies", title: "Copies and fills", columns: &[NAME, TOTALS, MOVED, TIMES] },
    Section { key: "other_commands", title: "Other commands", columns: &[NAME, TOTALS, TIMES] },
    Section { key: "latency", title: "From submission to start", columns: &[NAME, &[TOTALS[0]], TIMES] },
    Section { key: "devices", title: "Devices", columns: &[DEVICE] },
    Section { key: "idle_gaps", title: "Longest idle gaps", columns: &[GAP] },
    Section { key: "memory", title: "Peak memory", columns: &[MEMORY] },
    Section { key: "modules", title: "Module builds", columns: &[NAME, TOTALS, TIMES] },
    Section { key: "processes", title: "Processes", columns: &[NAME, &[("host", "host", Text)], FIGURES] },
];

/// A table's cells, printable.
pub struct Shown {
    /// Each heading, and whether the column is text.
    pub columns: Vec<(&'static str, bool)>,
    pub rows: Vec<Vec<String>>,
    /// How many further rows there are.
    pub omitted: usize,
}

pub fn entries(array: &Value) -> &[Value] {
    array.as_array().map_or(&[], Vec::as_slice)
}

impl Section {
    fn columns(&self) -> impl Iterator<Item = &'static Column> {
        self.columns.iter().copied().flatten()
    }

    /// The keys of its columns, with spaces between.
    pub fn keys(&self) -> String {
        self.columns().map(|column| column.0).collect::<Vec<_>>().join(" ")
    }

    /// Whether it adds to the headlines.
    pub fn applies(&self, summary: &Summary) -> bool {
        self.key != "processes" || summary.processes.len() > 1
    }

    /// Its first rows, without the columns that are empty in them. `None` if it has no row.
    pub fn show(&self, summary: &Summary, json: &Value, top: usize) -> Option<Shown> {
        let all = entries(&json[self.key]);
        let first = &all[..all.len().min(top)];
        let is_used = |&&(key, _, unit): &&Column| {
            (unit != Process || summary.processes.len() > 1)
                && first.iter().any(|row| !cell(row, key, unit).is_empty())
        };
        let columns: Vec<&Column> = self.columns().filter(is_used).collect();
        let is_text = |unit| matches!(unit, Text | Process | Label | Outliers | Host);
        (!first.is_empty()).then(|| Shown {
            rows: first
                .iter()
                .map(|row| columns.iter().map(|&&(key, _, unit)| cell(row, key, unit)).collect())
                .collect(),
            columns: columns.iter().map(|&&(_, heading, unit)| (heading, is_text(unit))).collect(),
            omitted: all.len() - first.len(),
        })
    }
}

fn cell(row: &Value, key: &str, unit: Unit) -> String {
    spell(row, lookup(row, key), unit)
}

fn spell(row: &Value, value: &Value, unit: Unit) -> String {
    let (whole, real) = (value.as_u64().unwrap_or(0), value.as_f64().unwrap_or(0.0));
    let figure = || FIGURES.iter().find(|figure| row["table"].is_null() && row["name"] == figure.0);
    match unit {
        _ if value.is_null() => String::new(),
        Text | Process => printable(value.as_str().unwrap_or_default()),
        Rare if whole == 0 => String::new(),
        Count | Rare => units::count(whole),
        Time => units::duration(real),
        Bytes => units::bytes(whole),
        Share => share(real),
        Rate => format!("{real:.2} GB/s"),
        Triple => entries(value).iter().map(Value::to_string).collect::<Vec<_>>().join("x"),
        Named => spell(row, value, figure().map_or(Time, |figure| figure.2)),
        Label => figure().map_or_else(|| spell(row, value, Text), |figure| figure.1.into()),
        Outliers => {
            let named = |outlier| {
                format!("{} ({})", cell(outlier, "process", Text), spell(row, &outlier["value"], Named))
            };
            some_of(&entries(value).iter().map(named).collect::<Vec<_>>())
        }
        Host => {
            let of_gap =
                |nanos: &Value| nanos.as_f64().unwrap_or(0.0) / row["duration_ns"].as_f64().unwrap_or(1.0);
            let call = |call| (of_gap(lookup(call, "total_ns")), format!("in {}", cell(call, "name", Text)));
            let mut parts: Vec<_> = entries(value).iter().take(2).map(call).collect();
            parts.push((of_gap(&row["outside_ns"]), "outside Level Zero".into()));
            parts.sort_by(|a, b| b.0.total_cmp(&a.0));
            let notable = parts
                .iter()
                .take(2)
                .enumerate()
                .filter(|(place, (part, _))| *place == 0 || *part >= NOTABLE_SHARE);
            notable
                .map(|(_, (part, place))| format!("{place} {:.0}%", part * 100.0))
                .collect::<Vec<_>>()
                .join(", ")
        }
    }
}

/// The second thing that the host did in a gap is told if it took so much of it.
const NOTABLE_SHARE: f64 = 0.1;

pub fn share(fraction: f64) -> String {
    format!("{:.1}%", fraction * 100.0)
}
