//! Many durations in little memory. Count, total and extremes are exact, and percentiles are within 0.1%.

use rustc_hash::FxHashMap;
use serde::Serialize;

/// A duration is counted with its lower bits cleared, beyond so many.
const SIGNIFICANT_BITS: u32 = 11;
/// From so many durations on, they are counted in an array, which is faster and takes more memory.
const MANY: u64 = 1 << 12;

#[derive(Clone, Debug, Default)]
pub(super) struct Durations {
    pub count: u64,
    pub total: u64,
    max: u64,
    /// By [`class`].
    counts: FxHashMap<usize, u64>,
    /// Further counts, by that too.
    dense: Vec<u64>,
}

/// What is told of some durations. With none, only the count and the total are known.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[allow(missing_docs)]
pub struct Times {
    pub count: u64,
    pub total_ns: u64,
    pub mean_ns: Option<f64>,
    pub p50_ns: Option<u64>,
    pub p99_ns: Option<u64>,
    pub max_ns: Option<u64>,
}

/// Numbers the rounded durations in order, with no gap.
#[inline]
fn class(nanos: u64) -> usize {
    // Most calls are this short, and counting bits is slow on some processors.
    if nanos < 1 << SIGNIFICANT_BITS {
        return nanos as usize;
    }
    let dropped = nanos.bit_width() - SIGNIFICANT_BITS;
    ((u64::from(dropped) << (SIGNIFICANT_BITS - 1)) + (nanos >> dropped)) as usize
}

/// The shortest duration of a class.
fn shortest(class: usize) -> u64 {
    let dropped = (class >> (SIGNIFICANT_BITS - 1)).saturating_sub(1);
    ((class - (dropped << (SIGNIFICANT_BITS - 1))) as u64) << dropped
}

impl Durations {
    #[inline]
    pub fn add(&mut self, nanos: u64) {
        self.count += 1;
        self.total = self.total.saturating_add(nanos);
        self.max = self.max.max(nanos);
        match self.dense.get_mut(class(nanos)) {
            Some(count) => *count += 1,
            None => self.add_to_map(class(nanos)),
        }
    }

    #[inline(never)]
    fn add_to_map(&mut self, class: usize) {
        *self.counts.entry(class).or_default() += 1;
        // The array takes at most a word for each duration.
        if self.count >= MANY.max(class as u64) {
            self.dense.resize(class + 1, 0);
        }
    }

    /// A class may come twice.
    fn counts(&self) -> impl Iterator<Item = (usize, u64)> {
        let dense = self.dense.iter().copied().enumerate().filter(|&(_, count)| count > 0);
        self.counts.iter().map(|(&class, &count)| (class, count)).chain(dense)
    }

    pub fn merge(&mut self, other: &Self) {
        self.count += other.count;
        self.total = self.total.saturating_add(other.total);
        self.max = self.max.max(other.max);
        other.counts().for_each(|(class, count)| *self.counts.entry(class).or_default() += count);
    }

    pub fn times(&self) -> Times {
        let mut counts = Vec::from_iter(self.counts());
        counts.sort_unstable();
        // The nearest rank: the smallest duration that so many percent are not above.
        let percentile = |percent: u64| {
            let mut missing = (self.count * percent).div_ceil(100);
            let &(found, _) = counts.iter().find(|(_, count)| {
                missing = missing.saturating_sub(*count);
                missing == 0
            })?;
            Some(if found == class(self.max) { self.max } else { shortest(found) })
        };
        let any = self.count > 0;
        Times {
            count: self.count,
            total_ns: self.total,
            mean_ns: any.then(|| self.total as f64 / self.count as f64),
            p50_ns: percentile(50),
            p99_ns: percentile(99),
            max_ns: any.then_some(self.max),
        }
    }
}

#[test]
fn merged_percentiles_are_exact_for_short_times_and_close_for_long_ones() {
    for scale in [1, 1_000_003] {
        let mut halves = [Durations::default(), Durations::default()];
        (0..10_000)
            .map(|index| index % 1000 + 1)
            .for_each(|step| halves[step as usize % 2].add(step * scale));
        let [mut all, odd] = halves;
        all.merge(&odd);
        let times = all.times();
        assert_eq!(
            (times.count, times.total_ns, times.max_ns),
            (10_000, 5_005_000 * scale, Some(1000 * scale))
        );
        for (found, exact) in [(times.p50_ns, 500 * scale), (times.p99_ns, 990 * scale)] {
            assert!(found.unwrap().abs_diff(exact) <= exact / 1000, "{found:?} for {exact}");
        }
    }
    assert_eq!(Durations::default().times().p50_ns, None);
}
