//! A whole comparison, one process at a time: read, learn the noise, match, excuse, report.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use zetrace_recording::read::Recording;

use crate::input::{Input, Place};
use crate::matching::{Mask, Matching, NEW, OLD};
use crate::noise::Noise;
use crate::report::{Change, Findings, Process, Reason, Report, Sides, Verdict};
use crate::rules::allocations::{Allocations, Kinds};
use crate::rules::{Applied, Idle, Rules};
use crate::run::{Run, Scope};
use crate::symbols::{Interner, Symbols};
use crate::timing::{self, Pace, Time, Times};
use crate::{Error, side_by_side};

const POOL_HINT: &str = "only the use and the number of equal allocations differ, as they can between equal runs \
                         of a program that pools its memory; --allocations pooled leaves that out";

/// How to compare.
#[derive(Default)]
pub struct Options {
    /// What is compared.
    pub scope: Scope,
    /// The files of each further run of the baseline.
    pub noise: Vec<Vec<PathBuf>>,
    /// What is not compared.
    pub rules: Rules,
    /// How allocations are compared. By default, as suits the runs.
    pub allocations: Option<Allocations>,
    /// If times are compared too, the fraction by which one must change to count.
    pub timing_threshold: Option<f64>,
}

/// Compares two runs, each given by the recordings or canonical texts of its processes.
pub fn compare(baseline: &[PathBuf], new: &[PathBuf], options: &Options) -> Result<Report, Error> {
    let runs = [baseline, new].into_iter().chain(options.noise.iter().map(Vec::as_slice));
    let mut runs = runs.map(Input::open_all).collect::<Result<Vec<_>, _>>()?;
    // Two single files are compared whatever their ranks.
    if let (1, 1, Some(&place)) = (baseline.len(), new.len(), runs[OLD].keys().next()) {
        for run in runs.iter_mut().filter(|run| run.len() == 1) {
            *run = std::mem::take(run).into_values().map(|input| (place, input)).collect();
        }
    }
    if let Some((_, stray)) = runs[NEW + 1..]
        .iter()
        .find(|run| !run.keys().any(|place| runs[OLD].contains_key(place)))
        .and_then(BTreeMap::first_key_value)
    {
        return Err(stray.error("no process of the baseline has its rank, so it cannot serve as --noise"));
    }
    let places: BTreeSet<&Place> = runs[OLD].keys().chain(runs[NEW].keys()).collect();
    let (mut processes, mut idle) = (Vec::new(), Idle::new(options));
    for place in places {
        let sides = [OLD, NEW].map(|side| runs[side].get(place));
        let mut process = Process {
            rank: place.0,
            files: Sides::from(sides.map(|input| Some(input?.path.display().to_string()))),
            ..Process::default()
        };
        if sides.iter().all(Option::is_some) {
            let inputs: Vec<&Input> = runs.iter().filter_map(|run| run.get(place)).collect();
            compare_process(&inputs, options, &mut idle, &mut process)?;
        } else {
            let lacking = if sides[OLD].is_none() { "baseline" } else { "new run" };
            process.problems.push(format!("the {lacking} has no such process"));
            process.verdict = Verdict::Different;
        }
        processes.push(process);
    }
    let mut warnings = idle.warnings();
    let mut different = processes.iter().filter(|process| process.verdict == Verdict::Different).peekable();
    if different.peek().is_some() && different.all(|process| process.may_be_pooled) {
        warnings.push(POOL_HINT.to_owned());
    }
    let paces = processes.iter().flat_map(|process| &process.timing).map(|time| time.verdict);
    Ok(Report {
        verdict: processes.iter().map(|process| process.verdict).max().unwrap_or_default(),
        timing_verdict: options.timing_threshold.map(|_| paces.max().unwrap_or(Pace::Unknown)),
        scope: options.scope,
        warnings,
        processes,
    })
}

/// `inputs` are the baseline, the new run and the noise.
fn compare_process(
    inputs: &[&Input],
    options: &Options,
    idle: &mut Idle,
    process: &mut Process,
) -> Result<(), Error> {
    if let Some(threshold) = options.timing_threshold {
        process.timing = compare_times(inputs, &options.rules, threshold)?;
    }
    let (symbols, runs) = Symbols::gather(|shared| {
        side_by_side(inputs, |input| input.load(options.scope, Interner::new(shared)))
    });
    let runs = runs.into_iter().collect::<Result<Vec<Run>, _>>()?;
    let (pair, others) = ([&runs[OLD], &runs[NEW]], &runs[NEW + 1..]);
    for (input, other) in inputs[NEW + 1..].iter().zip(others) {
        let filters = filter_difference([pair[OLD], other], "this run");
        if let Some(flaw) = other.gaps.iter().chain(&filters).next() {
            return Err(input.error(format!("it cannot serve as --noise: {flaw}")));
        }
    }

    idle.look_at(&runs, &symbols);
    let mut mask = Mask::default();
    let applied = Applied::new(&options.rules, &symbols, &mut mask);
    let allocations = options.allocations.unwrap_or_else(|| Allocations::suiting(&runs));
    allocations.mask(&runs, &symbols, &mut mask);
    let noise = Noise::learn(pair[OLD], others, &symbols, allocations, &mut mask);
    let matching = Matching::new(pair, &symbols, &mask);
    let kinds = Kinds::of(&matching);
    let goes_beyond_pool = Cell::new(false);
    let reason_for = |difference: &_| {
        let is_excused = |rule| kinds.excuse(rule, difference);
        let reason = applied
            .rule_for(difference)
            .map(Reason::Rule)
            .or_else(|| is_excused(allocations).then_some(Reason::Allocations(allocations)))
            .or_else(|| noise.excuse(&matching, difference).map(Reason::Noise));
        goes_beyond_pool.update(|so_far| so_far || reason.is_none() && !is_excused(Allocations::Pooled));
        reason
    };
    let findings = Findings::new(&matching, &reason_for);
    (process.first_divergence, process.changes) = findings.changes();
    process.may_be_pooled =
        options.allocations.is_none() && !process.changes.is_empty() && !goes_beyond_pool.get();
    process.changes.extend(allocations.leak(pair, others).map(Change::of_peak_memory));
    process.ignored = findings.ignored(&options.rules);
    process.totals = Some(pair.map(|run| run.totals).into());

    for (name, run) in ["the baseline", "the new run"].into_iter().zip(pair) {
        process.problems.extend(run.gaps.iter().map(|gap| format!("{name} is incomplete: {gap}")));
    }
    let filters = filter_difference(pair, "the new run");
    process.verdict = match (process.changes.is_empty(), process.problems.is_empty()) {
        // What one filter left out would pass for a change.
        _ if filters.is_some() => Verdict::Incomplete,
        (false, _) => Verdict::Different,
        (true, false) => Verdict::Incomplete,
        (true, true) => Verdict::Same,
    };
    match filters {
        Some(difference) => process.problems.push(difference),
        None => {
            process.problems.extend(pair[OLD].filters.iter().map(|filter| format!("in both runs {filter}")))
        }
    }
    if matching.ran_out_of_time() && !process.changes.is_empty() {
        process
            .problems
            .push("the runs have so little in common that fewer changes may explain it".to_owned());
    }
    Ok(())
}

/// `other` names the second run.
fn filter_difference(runs: [&Run; 2], other: &str) -> Option<String> {
    let [old, new] = runs.map(|run| {
        if run.filters.is_empty() { "nothing is left out".into() } else { run.filters.join(" and ") }
    });
    (old != new).then(|| format!("filtered differently: in the baseline {old}; in {other} {new}"))
}

fn compare_times(inputs: &[&Input], rules: &Rules, threshold: f64) -> Result<Vec<Time>, Error> {
    if let Some(text) = inputs.iter().find(|input| input.is_text) {
        return Err(text.error("canonical text has no times; --timing needs the recording"));
    }
    let times = side_by_side(inputs, |input| Ok(Times::of(&Recording::open(&input.path)?, rules)));
    let times = times.into_iter().collect::<Result<Vec<_>, Error>>()?;
    Ok(timing::compare(&times[OLD], &times[NEW], &times[NEW + 1..], threshold))
}
