//! What a recording says about its process as a whole. A reader has all of it before the first call.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{ClockSample, Nanos, Ticks};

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
    /// The file could not be mapped, so calls reached it only some times a second.
    Unmapped,
    /// A thread waited because the disk did not keep up.
    Stall {
        /// The thread.
        tid: u32,
        /// When the wait began.
        from: Ticks,
        /// When it ended.
        to: Ticks,
    },
    /// A device that the program has made a queue or a list for.
    Device(DeviceInfo),
    /// Ties a device's clock to the host's.
    DeviceClock(DeviceSample),
    /// How often the layer called each function of the driver itself.
    AddedCalls(BTreeMap<String, u64>),
    /// Only some functions and kernels are shown.
    Filter(crate::Filter),
    /// A pause began.
    Paused(Ticks),
    /// It ended.
    Resumed(Ticks),
    /// The ring has turned.
    Dropped(crate::Dropped),
    /// For each of these streams, the time up to which the ring has dropped its records.
    Cuts(Vec<(u32, Ticks)>),
    /// This is a copy, made while the process ran. The last clock sample says when.
    Snapshot,
    /// A program or library that a backtrace leads through.
    Image {
        /// What frames call it.
        id: u32,
        /// Its file.
        path: String,
        /// When that was last changed, in seconds since 1970.
        modified: i64,
    },
    /// The process reached the end of `exit`.
    Exit,
}

impl Note {
    /// Whether it is about one time, so that a ring drops it with the calls of that time.
    pub(crate) fn is_dated(&self) -> bool {
        use Note::{Clock, DeviceClock, Paused, Resumed, Stall};
        matches!(self, Clock(_) | DeviceClock(_) | Stall { .. } | Paused(_) | Resumed(_))
    }
}

/// What a device says about itself.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct DeviceInfo {
    /// The value of its handle.
    pub handle: u64,
    /// Its product name.
    pub name: String,
    /// Its number within its parent, if it is a tile.
    pub tile: Option<u32>,
    /// Its clock's nominal ticks a second; 0 if it gives none.
    pub hertz: u64,
    /// The valid bits of its clock.
    pub clock_bits: u32,
    /// The valid bits of a command's timestamps.
    pub command_bits: u32,
    /// The `ze_command_queue_group_property_flags_t` of each queue group.
    pub groups: Vec<u32>,
}

/// One instant on a device's clock and on the host's.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct DeviceSample {
    /// The value of the device's handle.
    pub device: u64,
    /// The device's clock.
    pub ticks: u64,
    /// The host's.
    pub nanos: Nanos,
    /// How far apart the two readings may be, beyond what the driver hides.
    pub error_ns: u64,
}
