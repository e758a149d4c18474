//! How one figure varies over the processes of a job, and which of them stand out.

use serde::Serialize;

/// Fewer processes have no majority to stand out from.
const MIN_PROCESSES: usize = 3;
/// An outlier is further from the median than so many median distances, and than this share of the median.
const OUTLIER_DISTANCES: u64 = 5;
const OUTLIER_SHARE: f64 = 0.25;

/// One figure over all processes.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Spread {
    /// The least value.
    pub min: u64,
    /// The middle one.
    pub median: u64,
    /// The greatest.
    pub max: u64,
    /// The processes that stand out, furthest first.
    pub outliers: Vec<Outlier>,
}

/// A process that stands out.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Outlier {
    /// Its name.
    pub process: String,
    /// Its figure.
    pub value: u64,
}

impl Spread {
    /// `values` has one figure for each of `names`. A distance up to `noise` makes no outlier.
    pub(super) fn of(values: &[u64], names: &[&str], noise: u64) -> Option<Self> {
        let (&min, &max) = values.iter().min().zip(values.iter().max()).filter(|_| values.len() > 1)?;
        let median = middle(values.to_vec());
        let usual = middle(values.iter().map(|value| value.abs_diff(median)).collect());
        let bound =
            usual.saturating_mul(OUTLIER_DISTANCES).max((median as f64 * OUTLIER_SHARE) as u64).max(noise);
        let mut outliers: Vec<Outlier> = std::iter::zip(values, names)
            .filter(|(value, _)| values.len() >= MIN_PROCESSES && value.abs_diff(median) > bound)
            .map(|(&value, &name)| Outlier { process: name.into(), value })
            .collect();
        outliers.sort_by_key(|outlier| std::cmp::Reverse(outlier.value.abs_diff(median)));
        Some(Self { min, median, max, outliers })
    }
}

fn middle(mut values: Vec<u64>) -> u64 {
    let place = (values.len() - 1) / 2;
    *values.select_nth_unstable(place).1
}

#[test]
fn only_a_process_far_from_the_others_is_an_outlier() {
    let outliers = |values: &[u64], noise| {
        let spread = Spread::of(values, &["a", "b", "c", "d", "e"], noise).unwrap();
        Vec::from_iter(spread.outliers.into_iter().map(|outlier| outlier.process)).concat()
    };
    assert_eq!(outliers(&[100, 0, 101, 400, 99], 0), "db");
    assert_eq!(outliers(&[100, 0, 101, 400, 99], 200), "d");
    assert_eq!(outliers(&[100, 100, 100, 100, 110], 0), "");
    assert_eq!(outliers(&[100, 200, 300, 400, 500], 0), "");
    assert_eq!(outliers(&[100, 900], 0), "");
}
