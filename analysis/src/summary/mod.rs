//! Where the time and the memory went, for one process or a whole job.

mod busy;
mod durations;
mod report;
mod spread;
mod tally;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use zetrace_recording::read;

pub use durations::Times;
pub use report::*;
pub use spread::{Outlier, Spread};
use tally::{Key, Sums, Table, Tally};

use crate::Job;

/// A time makes no outlier unless it is this far from the median, and as far as this part of the usual run.
const NOISE_NS: u64 = 100_000;
const NOISE_PARTS_OF_RUN: u64 = 100;

/// The sums of a row, and the total time that each process which has it added.
type Merged = (Sums, Vec<(usize, u64)>);

/// Summarises the recordings that can be opened, and says why the others cannot.
pub fn summarise(job: Job, by_shape: bool) -> (Summary, Vec<read::Error>) {
    let mut rows: BTreeMap<Key, Merged> = BTreeMap::new();
    let mut tallies = Vec::new();
    let errors = job.each(
        |reading| tally::tally(reading, by_shape),
        |mut tally: Tally| {
            for (key, sums) in std::mem::take(&mut tally.rows) {
                let (merged, totals) = rows.entry(key).or_default();
                merged.merge(&sums);
                totals.push((tallies.len(), sums.durations.total));
            }
            tallies.push((tallies.len(), tally));
        },
    );
    tallies.sort_by(|(_, a), (_, b)| a.process.source.order().cmp(&b.process.source.order()));

    let mut summary = Summary::default();
    let mut places = vec![0; tallies.len()];
    for (place, (arrival, tally)) in tallies.into_iter().enumerate() {
        places[arrival] = place;
        summary.add_process(tally);
    }
    summary.idle_gaps.sort_by_key(|gap| Reverse(gap.duration_ns));
    summary.idle_gaps.truncate(busy::GAPS_KEPT);
    summary.add_rows(rows, &places);
    summary.find_imbalance();
    (summary, errors)
}

impl Summary {
    fn add_process(&mut self, tally: Tally) {
        let commands = &mut self.commands;
        commands.timed += tally.process.timed;
        commands.untimed += tally.process.untimed;
        commands.executed = commands.timed + commands.untimed;
        tally
            .untimed
            .into_iter()
            .for_each(|(reason, count)| *commands.reasons.entry(reason).or_default() += count);
        self.memory.extend(tally.memory);
        self.devices.extend(tally.devices);
        self.idle_gaps.extend(tally.gaps);
        self.processes.push(tally.process);
    }

    fn find_imbalance(&mut self) {
        let tables = [
            ("kernels", &self.kernels),
            ("copies", &self.copies),
            ("calls", &self.calls),
            ("ranges", &self.ranges),
        ];
        for (table, rows) in tables {
            self.imbalance.extend(rows.iter().filter_map(|row| {
                let spread = row.spread.as_ref().filter(|spread| !spread.outliers.is_empty())?.clone();
                Some(FigureSpread { table: Some(table), name: row.label(), spread })
            }));
        }
        self.imbalance.sort_by_key(|figure| Reverse(figure.spread.max - figure.spread.min));
    }

    /// `places` has each process's position, by the order in which they were merged.
    fn add_rows(&mut self, rows: BTreeMap<Key, Merged>, places: &[usize]) {
        let names: Vec<&str> = self.processes.iter().map(|process| &*process.source.name).collect();
        let spread_of = |figure: fn(&ProcessFigures) -> u64, noise| {
            Spread::of(&Vec::from_iter(self.processes.iter().map(figure)), &names, noise)
        };
        let usual_run = spread_of(|process| process.wall_ns, 0).map_or(0, |spread| spread.median);
        let noise = NOISE_NS.max(usual_run / NOISE_PARTS_OF_RUN);
        let figures = [
            ("wall_ns", spread_of(|process| process.wall_ns, noise)),
            ("calls", spread_of(|process| process.calls, 0)),
            ("calls_ns", spread_of(|process| process.calls_ns, noise)),
            ("kernels_ns", spread_of(|process| process.kernels_ns, noise)),
            ("busy_ns", spread_of(|process| process.busy_ns, noise)),
            ("peak_bytes", spread_of(|process| process.peak_bytes, 0)),
        ];
        self.spread = figures
            .into_iter()
            .filter_map(|(name, spread)| {
                Some(FigureSpread { table: None, name: name.into(), spread: spread? })
            })
            .collect();

        let mut tables = [
            (Table::Calls, &mut self.calls),
            (Table::Kernels, &mut self.kernels),
            (Table::Copies, &mut self.copies),
            (Table::OtherCommands, &mut self.other_commands),
            (Table::Ranges, &mut self.ranges),
            (Table::Builds, &mut self.modules),
            (Table::Latency, &mut self.latency),
        ];
        for (Key { table, name, shape }, (sums, totals)) in rows {
            let mut values = vec![0; places.len()];
            totals.into_iter().for_each(|(arrival, total)| values[places[arrival]] = total);
            let is_command = matches!(table, Table::Kernels | Table::Copies | Table::OtherCommands);
            let (bytes, moving_ns) = sums.moved;
            let row = Row {
                name,
                shape,
                times: sums.durations.times(),
                share: None,
                untimed: is_command.then_some(sums.untimed),
                bytes: (table == Table::Copies).then_some(bytes),
                // Bytes a nanosecond are gigabytes a second.
                bandwidth_gbps: (moving_ns > 0).then(|| bytes as f64 / moving_ns as f64),
                spread: Spread::of(&values, &names, noise),
            };
            if let Some((_, rows)) = tables.iter_mut().find(|(known, _)| *known == table) {
                rows.push(row);
            }
        }
        for (table, rows) in tables {
            let total: f64 = rows.iter().map(|row| row.times.total_ns as f64).sum();
            for row in rows.iter_mut().filter(|_| table != Table::Ranges) {
                row.share = Some(row.times.total_ns as f64 / total.max(1.0));
            }
            rows.sort_by_key(|row| Reverse(row.times.total_ns));
        }
    }
}
