//! The recording: one file for each traced process, readable whenever and however that process ends.
//!
//! [`write`] runs inside the traced program and [`read`] anywhere. `docs/recording-format.md` has the format.

mod block;
mod clock;
mod codec;
mod fact;
mod kernel;
mod note;
pub mod read;
mod record;
mod room;
mod schema;
pub mod write;

pub use clock::{ClockSample, Nanos, Ticks};
pub use fact::*;
pub use kernel::*;
pub use note::*;
pub use record::padded;
pub use room::Room;
pub use schema::encode_schema;

/// The extension of a recording's file name.
pub const EXTENSION: &str = "zetrace";
