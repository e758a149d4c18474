//! Converts ticks to `CLOCK_MONOTONIC_RAW`, along straight lines between the recording's samples.

use crate::{ClockSample, Nanos, Ticks};

/// Rates are fixed-point numbers with this many fractional bits.
const RATE_BITS: u32 = 48;

/// The host's clock as one recording saw it. Later ticks never give an earlier time.
#[derive(Clone, Debug)]
pub struct HostClock {
    /// Each sample, with the nanoseconds for one tick from there on.
    lines: Vec<(ClockSample, u64)>,
}

impl HostClock {
    pub(super) fn new(origin: ClockSample, samples: impl Iterator<Item = ClockSample>) -> Self {
        let mut lines = vec![(origin, 1 << RATE_BITS)];
        for sample in samples {
            let last = lines.len() - 1;
            let previous = lines[last].0;
            if sample.ticks > previous.ticks && sample.nanos > previous.nanos {
                lines[last].1 = rate(previous, sample);
                // Past the last sample, the longest baseline gives the best rate.
                lines.push((sample, rate(origin, sample)));
            }
        }
        Self { lines }
    }

    /// When tracing began.
    pub fn origin(&self) -> Nanos {
        self.lines[0].0.nanos
    }

    /// The time of a record.
    #[inline]
    pub fn nanos(&self, ticks: Ticks) -> Nanos {
        self.nanos_near(ticks, &mut 0)
    }

    /// [`Self::nanos`] for one of many close times. `line` starts as 0, and saves the search from then on.
    #[inline]
    pub fn nanos_near(&self, ticks: Ticks, line: &mut usize) -> Nanos {
        let has_begun = |(sample, _): &(ClockSample, u64)| sample.ticks <= ticks;
        if !self.lines.get(*line).is_some_and(has_begun) || self.lines.get(*line + 1).is_some_and(has_begun) {
            *line = self.lines.partition_point(has_begun).saturating_sub(1);
        }
        let (sample, rate) = self.lines[*line];
        let passed = (u128::from(ticks.0.saturating_sub(sample.ticks.0)) * u128::from(rate)) >> RATE_BITS;
        Nanos(sample.nanos.0.saturating_add(passed as u64))
    }
}

fn rate(from: ClockSample, to: ClockSample) -> u64 {
    ((u128::from(to.nanos.0 - from.nanos.0) << RATE_BITS) / u128::from(to.ticks.0 - from.ticks.0)) as u64
}
