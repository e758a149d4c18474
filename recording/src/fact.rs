//! What the layer learns during a call, beyond its arguments. Stored as postcard: new variants go at the end.

use serde::{Deserialize, Serialize};

use crate::{CodePiece, KernelDescription, ModuleDescription, Profile};

/// One run of one command on a device. They are numbered in the order of their submission.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ExecutionId(pub u64);

/// Commands that are kept to be run later: the contents of a regular list or of a graph.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ScriptId(pub u64);

/// One thing learned, stored in the stream of the thread that learned it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Fact {
    /// The call gave its command to a device.
    Submitted(ExecutionId),
    /// The call added its command to a script.
    Recorded(ScriptId),
    /// The call added a wait, a signal or a reset to a script.
    Sequenced(ScriptId),
    /// The call gave a script to a device. Its commands are the executions from `first` on.
    Replayed {
        /// The script.
        script: ScriptId,
        /// The execution of its first command.
        first: ExecutionId,
    },
    /// The call made a new script with the commands of another.
    Copied {
        /// The original.
        from: ScriptId,
        /// The copy.
        to: ScriptId,
    },
    /// A script will not be given to a device again.
    Dropped(ScriptId),
    /// A command has finished. This can come before the fact that it was submitted, from another thread.
    Timed {
        /// Which.
        execution: ExecutionId,
        /// Its start on the device's clock, as the driver gave it.
        start: u64,
        /// Its end less its start, modulo 2^64.
        ticks: u64,
    },
    /// A command will get no time.
    Untimed(ExecutionId, Untimed),
    /// The call built a module, or failed to.
    Module(Box<ModuleDescription>),
    /// A piece of the code of the call's module.
    Code(Box<CodePiece>),
    /// The call created a kernel.
    Kernel(Box<KernelDescription>),
    /// What the program's call to `zetKernelGetProfileInfo` was given.
    Profile(Box<Profile>),
    /// The file name of the library that made the call. It is empty for the program itself.
    Caller(Box<str>),
    /// The stack of the thread's next call of a function, innermost frame first.
    Backtrace(ddi_tables::FunctionId, Box<[Frame]>),
    /// The program opened a range of its own on this thread.
    RangeBegun(Box<str>),
    /// It closed the innermost one.
    RangeEnded,
    /// Follows [`Self::Kernel`]: the index of one of its parameters, and [`crate::Parameter::padding`].
    Padding(u32, Box<[bool]>),
}

/// A return address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Frame {
    /// The `id` of the [`crate::Note::Image`] that it is in, or 0.
    pub image: u32,
    /// The address as that file has it.
    pub address: u64,
}

/// Why a command has no time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, thiserror::Error)]
#[allow(missing_docs)]
pub enum Untimed {
    #[error("it was not seen to finish before the recording ended")]
    Unfinished,
    #[error("its list was made by a call that the layer did not see")]
    UnknownList,
    #[error("its signal event cannot carry timestamps, and another would change the order of the work")]
    PlainEvent,
    #[error("its list can be visited, which would show the program a lent event")]
    VisitableList,
    #[error("no event could be lent to it: the driver refused, or too many commands are in flight")]
    NoEvent,
    #[error("its event was reset or destroyed before the command was seen to finish")]
    EventGone,
    #[error("its event was used again before its timestamps could be read or saved")]
    Overwritten,
    #[error("its event was not signalled when the work had finished")]
    NotSignalled,
    #[error("the driver gave no timestamps")]
    NoTimestamps,
    #[error("the driver's timestamps do not lie between its submission and its completion")]
    Implausible,
    #[error("the device's clock could not be read")]
    NoClock,
}
