//! The host's two clocks: the counter that records carry, and `CLOCK_MONOTONIC_RAW` that readers show.

use serde::{Deserialize, Serialize};

/// A reading of the cycle counter, or of `CLOCK_MONOTONIC_RAW` where the kernel does not trust that counter.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Ticks(pub u64);

/// A reading of `CLOCK_MONOTONIC_RAW`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Nanos(pub u64);

/// One instant on both clocks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ClockSample {
    /// On the records' counter.
    pub ticks: Ticks,
    /// On `CLOCK_MONOTONIC_RAW`.
    pub nanos: Nanos,
}
