//! Writing a recording from inside the traced program.
//!
//! Each thread's [`Stream`] writes into a slot: a piece of the file, mapped shared, so a record is in the file as
//! soon as it is written. The [`Recorder`] compresses full slots to the file's tail and hands them out again.

mod checkpoint;
mod clock;
mod discreet;
mod file;
mod recorder;
mod ring;
mod slot;
mod snapshot;
mod stream;
mod unmapped;

pub use checkpoint::{Keeper, Kept, RingPlan};
pub use clock::{choose_clock, monotonic_raw, now, sample_clocks};
pub use discreet::{KeptErrno, discreetly, spawn_quiet};
pub use recorder::Recorder;
pub use snapshot::snapshot;
pub use stream::Stream;
