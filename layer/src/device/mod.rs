//! Device timing: gets a start and an end for every command that a device runs. `docs/device-timing.md` has the
//! reasons for each method.
//!
//! A command's times appear in a [`watch`]: the program's own event, or one that the layer lends. Submitted
//! commands wait in the [`lane`] of their queue until they can be read. One lock guards the [`Tracker`], and it is
//! never held while a call of the program's is in the driver. No call made here waits for a device.

mod append;
mod clocks;
mod collector;
mod events;
mod graphs;
mod hints;
mod hook;
mod intercept;
mod lane;
mod lists;
mod mutable;
mod poll;
mod pools;
mod printf;
mod script;
mod shelf;
mod snapshot;
mod submit;
mod tracker;
mod watch;

pub(crate) use collector::stop;
pub(crate) use hints::concerns;
pub(crate) use hook::{is_append, is_event_query, is_hooked};
pub(crate) use intercept::Intercepted;
pub(crate) use tracker::{is_on, reset};

/// A handle of any kind, as a number.
type Handle = usize;
