//! Reading the host's clocks.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::{ClockSample, Nanos, Ticks};

const CLOCK_SOURCE: &str = "/sys/devices/system/clocksource/clocksource0/available_clocksource";
/// A sample is the tightest of so many tries, since any one can be interrupted.
const SAMPLE_TRIES: usize = 4;

static USE_CYCLE_COUNTER: AtomicBool = AtomicBool::new(false);

/// Makes [`now`] read the cycle counter if the kernel found it steady and equal on all cores. Call it first.
pub fn choose_clock() {
    let sources = std::fs::read_to_string(CLOCK_SOURCE).unwrap_or_default();
    USE_CYCLE_COUNTER.store(sources.split_whitespace().any(|source| source == "tsc"), Relaxed);
}

/// The time as records carry it.
#[inline(always)]
pub fn now() -> Ticks {
    #[cfg(target_arch = "x86_64")]
    if USE_CYCLE_COUNTER.load(Relaxed) {
        // SAFETY: every x86-64 processor has the instruction.
        return Ticks(unsafe { std::arch::x86_64::_rdtsc() });
    }
    Ticks(monotonic_raw().0)
}

/// This instant on both clocks.
pub fn sample_clocks() -> ClockSample {
    let tries = (0..SAMPLE_TRIES).map(|_| {
        let (before, ticks, after) = (monotonic_raw(), now(), monotonic_raw());
        (after.0 - before.0, ClockSample { ticks, nanos: Nanos(before.0.midpoint(after.0)) })
    });
    tries.min_by_key(|(width, _)| *width).map_or_default(|(_, sample)| sample)
}

/// The time on the system's clock.
#[cold]
pub fn monotonic_raw() -> Nanos {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` is writable.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC_RAW, &mut time) };
    Nanos(time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64)
}
