//! The devices' side of the timeline: which commands ran, where, when, and after what.

mod clock;
mod counters;
mod executions;
mod flows;
mod lanes;
mod scripts;
mod work;

use std::collections::BTreeMap;
use std::rc::Rc;

use zetrace_recording::{DeviceInfo, ExecutionId, Nanos, Untimed};

pub use counters::{Counter, Quantity};
pub(crate) use executions::{Executions, engine_kind};
pub use flows::{Flow, FlowKind};
pub use work::{Action, Endpoint, Images, Work};

use crate::ObjectName;
use crate::show::{Scalar, Visitor};

/// A device that was given work or memory.
#[derive(Clone, Debug)]
pub struct Device {
    /// Its handle's name.
    pub object: ObjectName,
    /// What it said about itself, if the layer asked.
    pub info: Option<DeviceInfo>,
    /// How far a time of its commands may be from the truth, if its clock could be read.
    pub clock_error_ns: Option<u64>,
}

impl Device {
    /// Such as `device2: Intel(R) Data Center GPU Max 1550, tile 1`.
    pub fn label(&self) -> String {
        match &self.info {
            Some(DeviceInfo { name, tile: Some(tile), .. }) => {
                format!("{}: {name}, tile {tile}", self.object)
            }
            Some(info) => format!("{}: {}", self.object, info.name),
            None => self.object.to_string(),
        }
    }
}

/// Where a queue or an immediate list runs its work.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Engine {
    /// The device.
    pub device: ObjectName,
    /// The queue group.
    pub ordinal: u32,
    /// The engine within the group.
    pub index: u32,
    /// `compute` or `copy`; `engine` if that is not known.
    pub kind: &'static str,
}

impl std::fmt::Display for Engine {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{} {}.{}", self.kind, self.ordinal, self.index)
    }
}

/// A row of the timeline, on which slices nest or do not overlap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Row {
    /// The thread with this id.
    Thread(u32),
    /// One of an engine's lanes, from 0. It has more than one where its commands overlap.
    Lane(Engine, u32),
    /// The ranges that the thread with this id has marked.
    Ranges(u32),
    /// Pauses, and what else the recording leaves out.
    Omissions,
}

/// Where a call or a command is on the timeline.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    /// Its row.
    pub row: Row,
    /// Its start.
    pub start: Nanos,
    /// Its end.
    pub end: Nanos,
}

/// One run of one command.
#[derive(Clone, Debug)]
pub struct Command {
    /// Its number, in the order of submission.
    pub execution: ExecutionId,
    /// What it does.
    pub work: Rc<Work>,
    /// The queue or immediate list that it was given to.
    pub queue: Option<ObjectName>,
    /// Where it ran.
    pub engine: Option<Engine>,
    /// The call that submitted it.
    pub submitted: Span,
    /// When it ran, or why that is not known.
    pub span: Result<Span, Untimed>,
}

/// One thing that a queue or an immediate list is told to do.
#[derive(Clone, Debug)]
pub enum Order {
    /// Go no further until this event is signalled.
    Wait(ObjectName),
    /// Run a command.
    Run(ExecutionId, Rc<Work>),
    /// Signal this event or fence.
    Signal(ObjectName),
    /// Reset this event.
    Reset(ObjectName),
}

/// The devices' totals: each command that was submitted is timed or untimed.
#[derive(Clone, Debug, Default)]
pub struct DeviceTotals {
    /// The devices, in the order of their first use.
    pub devices: Vec<Device>,
    /// How many commands have a time.
    pub timed: u64,
    /// How many have none, by reason.
    pub untimed: BTreeMap<Untimed, u64>,
}

impl Command {
    /// Gives its details to a visitor.
    pub fn show(&self, visitor: &mut impl Visitor) {
        self.work.show(self.span.ok().map(|span| span.end.0 - span.start.0), visitor);
        if let Some(queue) = self.queue.filter(|&queue| Some(queue) != self.work.list) {
            visitor.entry("queue", Scalar::Object(queue));
        }
        visitor.entry("execution", Scalar::Unsigned(self.execution.0));
    }
}
