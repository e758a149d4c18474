//! What a recording says about its process as a whole. A reader has all of it before the first call.

use serde::{Deserialize, Serialize};

use crate::{ClockSample, Ticks};

/// The traced process.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Process {
    /// The program's name, without folder or arguments.
    pub program: String,
    /// The host's name.
    pub host: String,
    /// The process id.
    pub pid: u32,
    /// Its rank in an MPI or Slurm job.
    pub rank: Option<u32>,
    /// When tracing began.
    pub origin: ClockSample,
    /// The same instant in nanoseconds since 1970.
    pub origin_unix_ns: u64,
    /// The allow-listed environment variables.
    pub environment: Vec<(String, String)>,
    /// The version of zetrace that made the recording.
    pub recorder: String,
}

/// Something that the layer learned while the process ran.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Note {
    /// Ties the records' counter to the system's clock.
    Clock(ClockSample),
    /// The loader whose tables the layer is in.
    Loader {
        /// Its file.
        path: String,
        /// Its version.
        version: String,
    },
    /// A function that the program can call without the layer seeing it.
    Untraced {
        /// Its name.
        function: String,
        /// Why.
        reason: String,
    },
    /// Calls that were forwarded and not recorded, because a signal handler made them inside the layer.
    Interrupting {
        /// How many.
        calls: u64,
    },
    /// A thread waited because the disk did not keep up.
    Stall {
        /// The thread.
        tid: u32,
        /// When the wait began.
        from: Ticks,
        /// When it ended.
        to: Ticks,
    },
    /// The process reached the end of `exit`.
    Exit,
}
