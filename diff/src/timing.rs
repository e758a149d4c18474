//! Compares the time of each kernel and each function in two recordings.
//!
//! A time has changed when its trimmed mean moved by more than the threshold, beyond the range of the baseline's
//! runs, and a Mann-Whitney test finds that unlikely to be chance.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use serde::Serialize;
use zetrace_recording::read::Recording;
use zetrace_timeline::device::Action;
use zetrace_timeline::{Event, Wants, replay_with};

use crate::rules::Rules;

/// How many durations of one kernel or function are kept, as an even sample of all.
const SAMPLE: usize = 4096;
/// With fewer durations on either side there is no verdict.
const MIN_DURATIONS: usize = 8;
/// The chance that any of a report's tests cries wolf.
const SIGNIFICANCE: f64 = 0.01;
/// The mean leaves out one in this many at each end.
const TRIMMED_ONE_IN: usize = 10;
/// The state of caches and cores moves a short call between any two runs. A call must change by the second of
/// these, or by the first and by [`SHORT_CALL_GROWTH`] times its shorter time.
const CALL_CHANGE_NS: [f64; 2] = [10_000.0, 50_000.0];
const SHORT_CALL_GROWTH: f64 = 2.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Subject {
    Kernel,
    Function,
}

/// What became of a time, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Pace {
    /// There are too few durations to tell, or they are those of a wait.
    Unknown,
    /// It did not change by the threshold, or not significantly.
    Same,
    /// It fell.
    Faster,
    /// It rose.
    Slower,
}

impl Pace {
    pub(crate) fn word(self) -> &'static str {
        match self {
            Self::Unknown => "unknown",
            Self::Same => "same",
            Self::Faster => "faster",
            Self::Slower => "slower",
        }
    }
}

/// One kernel or function that both runs have.
#[derive(Debug, Serialize)]
pub struct Time {
    pub kind: Subject,
    pub name: String,
    pub verdict: Pace,
    pub baseline_ns: f64,
    pub new_ns: f64,
    pub baseline_count: u64,
    pub new_count: u64,
    pub p_value: f64,
}

#[derive(Default)]
struct Durations {
    count: u64,
    sample: Vec<u64>,
}

impl Durations {
    fn add(&mut self, nanos: u64, random: &mut fastrand::Rng) {
        self.count += 1;
        if self.sample.len() < SAMPLE {
            self.sample.push(nanos);
        } else if let Some(slot) = self.sample.get_mut(random.u64(..self.count) as usize) {
            *slot = nanos;
        }
    }

    /// The sample must be sorted.
    fn trimmed_mean(&self) -> f64 {
        let trimmed = self.sample.len().div_ceil(TRIMMED_ONE_IN).min((self.sample.len() - 1) / 2);
        let kept = &self.sample[trimmed..self.sample.len() - trimmed];
        kept.iter().map(|&nanos| nanos as f64).sum::<f64>() / kept.len() as f64
    }
}

/// The durations of one run.
pub struct Times(BTreeMap<(Subject, String), Durations>);

impl Times {
    pub fn of(recording: &Recording, rules: &Rules) -> Self {
        let mut random = fastrand::Rng::with_seed(0);
        let mut functions = FxHashMap::<&str, Durations>::default();
        let mut kernels = FxHashMap::<String, Durations>::default();
        let wants = Wants { arguments: false, flows: false, orders: false };
        let Ok(_) = replay_with::<!>(recording, wants, |event| {
            match event {
                Event::Call(call) if let Some(end) = call.end => {
                    functions.entry(call.function.name).or_default().add(end.0 - call.start.0, &mut random);
                }
                Event::Minor { function, start, end, .. } => {
                    let name = recording.schema().functions[function.index()].name;
                    functions.entry(name).or_default().add(end.0 - start.0, &mut random);
                }
                Event::Command(command) if let Ok(span) = command.span => {
                    let launches = match &command.work.action {
                        Action::Launch(launch) => std::slice::from_ref(launch),
                        Action::Launches(launches) => launches,
                        _ => return Ok(()),
                    };
                    let durations = kernels.entry(crate::read::names_of(launches)).or_default();
                    durations.add(span.end.0 - span.start.0, &mut random);
                }
                _ => {}
            }
            Ok(())
        });
        functions.retain(|name, _| !rules.cover(name, None));
        kernels.retain(|name, _| !rules.cover("", Some(name)));
        let functions =
            functions.into_iter().map(|(name, times)| ((Subject::Function, name.to_owned()), times));
        let mut all: BTreeMap<_, _> = functions.collect();
        all.extend(kernels.into_iter().map(|(name, times)| ((Subject::Kernel, name), times)));
        all.values_mut().for_each(|durations| durations.sample.sort_unstable());
        Self(all)
    }
}

/// What changed comes first, and then what takes most time. `threshold` is a fraction.
pub fn compare(baseline: &Times, new: &Times, noise: &[Times], threshold: f64) -> Vec<Time> {
    let shared: Vec<_> =
        baseline.0.iter().filter_map(|(key, old)| Some((key, old, new.0.get(key)?))).collect();
    let is_testable =
        |old: &Durations, new: &Durations| old.sample.len().min(new.sample.len()) >= MIN_DURATIONS;
    let tests = shared.iter().filter(|(_, old, new)| is_testable(old, new)).count();
    let judge = |&(key, old, new): &(&(Subject, String), &Durations, &Durations)| {
        let (baseline_ns, new_ns) = (old.trimmed_mean(), new.trimmed_mean());
        let usual = noise.iter().filter_map(|run| run.0.get(key)).map(Durations::trimmed_mean);
        let (low, high) =
            usual.fold((baseline_ns, baseline_ns), |(low, high), mean| (low.min(mean), high.max(mean)));
        let floor = |shorter: f64| match key.0 {
            Subject::Function => (shorter * SHORT_CALL_GROWTH).clamp(CALL_CHANGE_NS[0], CALL_CHANGE_NS[1]),
            Subject::Kernel => 0.0,
        };
        let exceeds = |longer: f64, shorter: f64| longer - shorter > floor(shorter).max(shorter * threshold);
        let p_value = mann_whitney(&old.sample, &new.sample);
        let verdict = match () {
            () if !is_testable(old, new) => Pace::Unknown,
            // A wait takes as long as the device and the scheduler make it.
            () if key.0 == Subject::Function && key.1.ends_with("Synchronize") => Pace::Unknown,
            () if p_value * tests as f64 > SIGNIFICANCE => Pace::Same,
            () if exceeds(new_ns, high) => Pace::Slower,
            () if exceeds(low, new_ns) => Pace::Faster,
            () => Pace::Same,
        };
        let (kind, name) = key.clone();
        Time {
            kind,
            name,
            verdict,
            baseline_ns,
            new_ns,
            baseline_count: old.count,
            new_count: new.count,
            p_value,
        }
    };
    let mut times: Vec<Time> = shared.iter().map(judge).collect();
    let total = |time: &Time| time.new_ns.max(time.baseline_ns) * time.new_count as f64;
    times.sort_by(|a, b| {
        b.verdict.cmp(&a.verdict).then(a.kind.cmp(&b.kind)).then(total(b).total_cmp(&total(a)))
    });
    times
}

/// The two-sided p-value for sorted samples, by the normal approximation with its correction for ties.
fn mann_whitney(old: &[u64], new: &[u64]) -> f64 {
    let wins: f64 = (new.iter())
        .map(|time| {
            (old.partition_point(|old| old < time) + old.partition_point(|old| old <= time)) as f64 / 2.0
        })
        .sum();
    let mut all = [old, new].concat();
    all.sort_unstable();
    let ties: f64 = all.chunk_by(u64::eq).map(|tie| tie.len() as f64).map(|len| len * len * len - len).sum();
    let (pairs, count) = ((old.len() * new.len()) as f64, all.len() as f64);
    let variance = pairs / 12.0 * (count + 1.0 - ties / (count * (count - 1.0)));
    if variance > 0.0 { libm::erfc((wins - pairs / 2.0).abs() / (2.0 * variance).sqrt()) } else { 1.0 }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kernel(durations: impl IntoIterator<Item = u64>) -> Times {
        let sample: Vec<u64> = durations.into_iter().collect();
        Times([((Subject::Kernel, "axpy".into()), Durations { count: sample.len() as u64, sample })].into())
    }

    #[test]
    fn a_verdict_needs_the_threshold_and_significance_and_must_exceed_the_noise() {
        let verdict =
            |new, noise: &[Times]| compare(&kernel(1000..1020), &kernel(new), noise, 0.1)[0].verdict;
        assert_eq!(verdict(1200..1220, &[]), Pace::Slower);
        assert_eq!(verdict(800..820, &[]), Pace::Faster);
        assert_eq!(verdict(1050..1070, &[]), Pace::Same);
        assert_eq!(verdict(2000..2003, &[]), Pace::Unknown);
        assert_eq!(verdict(1200..1220, &[kernel(1150..1170)]), Pace::Same);
        let scattered = kernel([10, 20, 30, 40, 5000, 6000, 7000, 8000]);
        assert_eq!(compare(&kernel(1000..1020), &scattered, &[], 0.1)[0].verdict, Pace::Same);
    }

    #[test]
    fn the_p_value_is_that_of_the_normal_approximation() {
        // U = 25 of 25, with a variance of 25 * 11 / 12, is 2.611 standard deviations out.
        assert!((mann_whitney(&[1, 2, 3, 4, 5], &[6, 7, 8, 9, 10]) - 0.009_023).abs() < 1e-6);
        assert_eq!(mann_whitney(&[7; 9], &[7; 9]), 1.0);
    }
}
