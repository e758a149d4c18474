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
        self.line_at(ticks).nanos(ticks)
    }

    /// [`Self::nanos`] for one of many close times. `line` starts as the default, and saves the search from then on.
    #[inline(always)]
    pub fn nanos_near(&self, ticks: Ticks, line: &mut ClockLine) -> Nanos {
        if ticks.0.wrapping_sub(line.from.ticks.0) >= line.ticks {
            *line = self.line_at(ticks);
        }
        line.nanos(ticks)
    }

    #[inline(never)]
    fn line_at(&self, ticks: Ticks) -> ClockLine {
        let index = self.lines.partition_point(|(sample, _)| sample.ticks <= ticks).saturating_sub(1);
        let (from, rate) = self.lines[index];
        let end = self.lines.get(index + 1).map_or(u64::MAX, |(next, _)| next.ticks.0);
        ClockLine { from, ticks: end - from.ticks.0, rate }
    }
}

/// The stretch between two samples of a [`HostClock`].
#[derive(Clone, Copy, Debug, Default)]
pub struct ClockLine {
    from: ClockSample,
    ticks: u64,
    rate: u64,
}

impl ClockLine {
    #[inline(always)]
    fn nanos(&self, ticks: Ticks) -> Nanos {
        let passed = u128::from(ticks.0.saturating_sub(self.from.ticks.0)) * u128::from(self.rate);
        Nanos(self.from.nanos.0.saturating_add((passed >> RATE_BITS) as u64))
    }
}

fn rate(from: ClockSample, to: ClockSample) -> u64 {
    ((u128::from(to.nanos.0 - from.nanos.0) << RATE_BITS) / u128::from(to.ticks.0 - from.ticks.0)) as u64
}
