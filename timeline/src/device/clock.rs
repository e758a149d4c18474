//! Converts a device's timestamps, which wrap and drift, to the host's clock.
//!
//! Between two samples of both clocks the relation is a straight line. A timestamp has too few bits to say which
//! turn of the counter it is from, so it is put in the last turn before the command was seen to have finished.

use zetrace_recording::{DeviceInfo, DeviceSample, Nanos, Untimed};

const NANOS_PER_SECOND: f64 = 1e9;
/// A rate further than this from the nominal one is a clock that jumped, as it does over a suspend.
const MAX_RATE_ERROR: f64 = 0.02;
/// How fast a clock is taken to drift where no sample says.
const UNKNOWN_DRIFT: f64 = 500e-6;
/// A time this far outside a command's window is still the command's.
const MIN_TOLERANCE_NS: f64 = 20_000.0;
/// Intel's driver gives 1 for an event that is not signalled, and 2 for one that the host signalled.
const LAST_MARKER: u64 = 2;

/// A sample, counted from the first.
#[derive(Clone, Copy)]
struct Point {
    nanos: f64,
    ticks: f64,
}

pub(super) struct DeviceClock {
    first: DeviceSample,
    points: Vec<Point>,
    tick_ns: f64,
    /// The valid bits of a command's timestamps.
    mask: u64,
    error_ns: f64,
}

impl DeviceClock {
    /// `None` without a rate or a sample.
    pub fn new(info: &DeviceInfo, samples: &[DeviceSample]) -> Option<Self> {
        let first = *samples.first().filter(|_| info.hertz > 0)?;
        let (nominal_ns, clock_mask) = (NANOS_PER_SECOND / info.hertz as f64, mask(info.clock_bits));
        let mut points = vec![Point { nanos: 0.0, ticks: 0.0 }];
        for sample in &samples[1..] {
            let (last, nanos) =
                (points[points.len() - 1], sample.nanos.0.saturating_sub(first.nanos.0) as f64);
            let expected = (last.ticks + (nanos - last.nanos) / nominal_ns) as u64;
            let off = nearest(sample.ticks.wrapping_sub(first.ticks).wrapping_sub(expected), clock_mask);
            let ticks = expected as f64 + off as f64;
            points.extend((nanos > last.nanos && ticks > last.ticks).then_some(Point { nanos, ticks }));
        }
        let sample_error =
            samples.iter().map(|sample| sample.error_ns).max().unwrap_or(0) as f64 + nominal_ns;
        // The measured rate is used only where the samples tell it from the nominal one.
        let last = points[points.len() - 1];
        let gain = (last.nanos - last.ticks * nominal_ns).abs();
        let is_measured = gain > 2.0 * sample_error && gain < MAX_RATE_ERROR * last.nanos;
        let tick_ns = if is_measured { last.nanos / last.ticks } else { nominal_ns };
        // How far each sample is from the line between its neighbours shows how crooked the relation is.
        let bend = |three: &[Point]| (three[1].nanos - between(three[0], three[2], three[1].ticks)).abs();
        let error_ns = sample_error + points.windows(3).map(bend).fold(0.0, f64::max);
        Some(Self { first, points, tick_ns, mask: mask(info.command_bits) & clock_mask, error_ns })
    }

    /// The bound for a command that lies between two samples.
    pub fn error_ns(&self) -> u64 {
        self.error_ns.ceil() as u64
    }

    /// The length of one tick, rounded up.
    pub fn tick_ns(&self) -> u64 {
        self.tick_ns.ceil() as u64
    }

    /// The start and end of a command that was submitted at one time and seen to have finished at another.
    pub fn place(
        &self,
        start: u64,
        ticks: u64,
        submitted: Nanos,
        seen: Nanos,
    ) -> Result<(Nanos, Nanos), Untimed> {
        let end = start.wrapping_add(ticks);
        if start.max(end) <= LAST_MARKER {
            return Err(Untimed::NoTimestamps);
        }
        let relative = |time: Nanos| time.0.wrapping_sub(self.first.nanos.0).cast_signed() as f64;
        let (from, to) = (relative(submitted), relative(seen.max(submitted)));
        let anchor = self.points[self.points.partition_point(|point| point.nanos <= to).saturating_sub(1)];
        let slack = MIN_TOLERANCE_NS + 2.0 * self.error_ns + UNKNOWN_DRIFT * (to - anchor.nanos).abs();
        let tolerance = slack.min(self.mask as f64 * self.tick_ns / 4.0);

        let latest = (anchor.ticks + (to + tolerance - anchor.nanos) / self.tick_ns) as i64;
        let back = self.first.ticks.wrapping_add_signed(latest).wrapping_sub(end) & self.mask;
        let length = (ticks & self.mask) as f64;
        let (begins, duration) = (self.nanos_at(latest as f64 - back as f64 - length), length * self.tick_ns);
        if begins < from - tolerance {
            return Err(Untimed::Implausible);
        }
        // What is left of the error must not put it before its submission or after its wait.
        let begins = begins.min(to - duration).max(from);
        let start = self.first.nanos.0.saturating_add_signed(begins.round() as i64);
        Ok((Nanos(start), Nanos(start.saturating_add(duration.round() as u64))))
    }

    fn nanos_at(&self, ticks: f64) -> f64 {
        let after = self.points.partition_point(|point| point.ticks <= ticks);
        let before = self.points[after.saturating_sub(1)];
        let after = self.points[after.min(self.points.len() - 1)];
        let gain = ((after.nanos - before.nanos) - (after.ticks - before.ticks) * self.tick_ns).abs();
        if gain < MAX_RATE_ERROR * (after.nanos - before.nanos) {
            return between(before, after, ticks);
        }
        let nearest = if ticks - before.ticks < after.ticks - ticks { before } else { after };
        nearest.nanos + (ticks - nearest.ticks) * self.tick_ns
    }
}

/// The time of `ticks` on the line through two points.
fn between(from: Point, to: Point, ticks: f64) -> f64 {
    from.nanos + (ticks - from.ticks) * (to.nanos - from.nanos) / (to.ticks - from.ticks)
}

/// A driver that gives no width is taken at 64 bits.
fn mask(bits: u32) -> u64 {
    if (1..u64::BITS).contains(&bits) { (1 << bits) - 1 } else { u64::MAX }
}

/// The number nearest to zero that equals `difference` in the masked bits.
fn nearest(difference: u64, mask: u64) -> i64 {
    (difference << mask.leading_zeros()).cast_signed() >> mask.leading_zeros()
}

#[cfg(test)]
mod tests {
    use super::*;

    const HERTZ: u64 = 19_200_000;
    const SECOND: u64 = 1_000_000_000;
    const BOOT: u64 = 5_000 * SECOND;

    /// A device whose clock starts at `first_tick` and runs fast by `ppm`.
    struct Model {
        bits: (u32, u32),
        first_tick: u64,
        ppm: u64,
    }

    impl Model {
        fn ticks(&self, nanos: u64) -> u64 {
            let ticks = u128::from(nanos) * u128::from(HERTZ * (1_000_000 + self.ppm))
                / (u128::from(SECOND) * 1_000_000);
            self.first_tick.wrapping_add(ticks as u64)
        }

        fn clock(&self, sampled_at: &[u64]) -> DeviceClock {
            let (clock_bits, command_bits) = self.bits;
            let info = DeviceInfo { hertz: HERTZ, clock_bits, command_bits, ..DeviceInfo::default() };
            let sample = |&at: &u64| DeviceSample {
                device: 0,
                ticks: self.ticks(at) & mask(clock_bits),
                nanos: Nanos(BOOT + at),
                error_ns: 0,
            };
            DeviceClock::new(&info, &sampled_at.iter().map(sample).collect::<Vec<_>>()).unwrap()
        }

        /// Asserts that a command of these times is put back within two ticks.
        #[track_caller]
        fn assert_placed(&self, clock: &DeviceClock, [submitted, start, end, seen]: [u64; 4]) {
            let [raw_start, raw_end] = [start, end].map(|at| self.ticks(at) & mask(self.bits.1));
            let placed = clock.place(
                raw_start,
                raw_end.wrapping_sub(raw_start),
                Nanos(BOOT + submitted),
                Nanos(BOOT + seen),
            );
            let (from, to) = placed.unwrap();
            assert!(
                from.0.abs_diff(BOOT + start) <= 105 && to.0.abs_diff(BOOT + end) <= 160,
                "{placed:?} for {start}..{end}"
            );
        }
    }

    #[test]
    fn a_wrap_before_or_inside_a_command_changes_nothing_at_any_width() {
        for bits in [(32, 32), (36, 32), (36, 36), (64, 64)] {
            let model = Model { bits, first_tick: mask(bits.1) - HERTZ, ppm: 0 };
            let clock = model.clock(&[0, SECOND / 2, 3 * SECOND]);
            model.assert_placed(&clock, [SECOND - 5000, SECOND + 1000, SECOND + 9000, 2 * SECOND]);
            model.assert_placed(&clock, [SECOND - 5000, SECOND - 1000, SECOND + 9000, 2 * SECOND]);
        }
    }

    #[test]
    fn a_start_just_before_the_first_sample_is_no_wrap() {
        let model = Model { bits: (36, 32), first_tick: 1000, ppm: 0 };
        model.assert_placed(&model.clock(&[10_000]), [9000, 9800, 12_000, 13_000]);
    }

    #[test]
    fn drift_is_followed_over_an_hour_of_rare_samples() {
        let model = Model { bits: (36, 32), first_tick: 77, ppm: 200 };
        let clock = model.clock(&[0, SECOND, 1800 * SECOND, 3600 * SECOND]);
        for at in (0..3600).step_by(37).map(|second| second * SECOND + 1000) {
            model.assert_placed(&clock, [at, at + 3000, at + 1_003_000, at + 1_010_000]);
        }
        assert!(clock.error_ns() < 200, "{}", clock.error_ns());
    }

    #[test]
    fn zeros_reversed_and_old_timestamps_are_refused() {
        for bits in [(36, 32), (64, 64)] {
            let model = Model { bits, first_tick: 1_000_000, ppm: 0 };
            let clock = model.clock(&[0, SECOND]);
            let place = |start: u64, ticks: i64| {
                clock.place(start, ticks.cast_unsigned(), Nanos(BOOT + SECOND / 2), Nanos(BOOT + SECOND))
            };
            assert_eq!(place(0, 0), Err(Untimed::NoTimestamps));
            assert_eq!(place(model.ticks(SECOND - 9000), -100), Err(Untimed::Implausible));
            assert_eq!(place(model.ticks(SECOND / 4), 100), Err(Untimed::Implausible));
        }
    }
}
