//! The recording: one file for each traced process, readable whenever and however that process ends.
//!
//! [`write`] runs inside the traced program and [`read`] anywhere. `docs/recording-format.md` has the format.

mod arguments;
mod block;
mod clock;
mod codec;
mod control;
mod coverage;
mod fact;
mod kernel;
mod note;
pub mod read;
mod record;
mod room;
mod schema;
mod segment;
pub mod write;

pub use arguments::{MAX_ARGUMENT_BYTES, Passed};
pub use clock::{ClockSample, Nanos, Ticks};
pub use control::Control;
pub use coverage::{Coverage, Dropped, Filter, Pause};
pub use fact::*;
pub use kernel::*;
pub use note::*;
pub use record::padded;
pub use room::Room;
pub use schema::{encode_schema, know_schema};

/// The extension of a recording's file name.
pub const EXTENSION: &str = "zetrace";
