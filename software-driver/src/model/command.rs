//! A command: its work, its events, and what doing it means.

use std::sync::Arc;

use ddi_tables::FunctionId;

use crate::abi::process::now_ns;
use crate::faults::Quirk;
use crate::model::event::Binding;
use crate::model::graph::Recording;
use crate::model::kernel::{Dimensions, Kernel};
use crate::model::list::List;
use crate::model::memory::{Buffer, Extent, Layout};
use crate::model::objects::Handle;
use crate::model::usage::Usage;
use crate::settings::Settings;

/// The time of a barrier or a query, and of a copy or a fill before its bytes are counted.
const COMMAND_NS: u64 = 1_000;
const BYTES_PER_NS: u64 = 8;
const AXES: usize = 3;
pub const GROUP_COUNT_BYTES: usize = size_of::<Dimensions>();

#[derive(Clone)]
pub struct Command {
    pub function: FunctionId,
    pub list: Handle<List>,
    pub in_order: bool,
    pub work: Work,
    pub signal: Option<Binding>,
    pub waits: Vec<Binding>,
}

/// One side of a copy.
#[derive(Clone)]
pub struct Side {
    pub buffer: Buffer,
    pub layout: Layout,
}

/// A regular list as it was when it was submitted.
#[derive(Clone)]
pub struct Batch {
    pub commands: Vec<Arc<Command>>,
    pub usage: Usage,
}

#[derive(Clone)]
pub enum Work {
    Launch {
        kernel: Kernel,
        groups: Dimensions,
    },
    /// The group counts, and how many of the kernels run, are read from memory at the start.
    IndirectLaunch {
        kernels: Vec<Kernel>,
        count: Option<Buffer>,
        groups: Buffer,
    },
    Copy {
        to: Side,
        from: Side,
        extent: Extent,
    },
    Fill {
        to: Buffer,
        pattern: Vec<u8>,
    },
    Barrier,
    Signal,
    Wait,
    Reset(Binding),
    /// A prefetch or an advice.
    Hint,
    WriteTimestamp(Buffer),
    /// Each event with the offset of its result.
    QueryTimestamps {
        to: Buffer,
        events: Vec<(Binding, usize)>,
    },
    HostFunction(Arc<dyn Fn() + Send + Sync>),
    Lists(Vec<(Handle<List>, Batch)>),
    Graph(Arc<Recording>),
}

/// What became of a command's work.
#[derive(Default)]
pub struct Done {
    pub duration_ns: u64,
    /// The group count of each kernel that ran.
    pub groups: Vec<Dimensions>,
}

impl Command {
    /// All that must live, and stay as it is, while the command is pending.
    pub fn usages(&self) -> impl Iterator<Item = &Usage> {
        let events = self.signal.iter().chain(&self.waits).chain(self.work.events());
        let buffers = self.work.buffers().into_iter().filter_map(|buffer| buffer.usage.as_ref());
        events.filter_map(|binding| binding.usage.as_ref()).chain(buffers)
    }
}

impl Work {
    /// Whether it runs alone, even in an out-of-order list.
    pub fn is_exclusive(&self) -> bool {
        matches!(
            self,
            Self::Barrier | Self::Signal | Self::Reset(_) | Self::WriteTimestamp(_) | Self::HostFunction(_)
        )
    }

    pub fn kernels(&self) -> &[Kernel] {
        match self {
            Self::Launch { kernel, .. } => std::slice::from_ref(kernel),
            Self::IndirectLaunch { kernels, .. } => kernels,
            _ => &[],
        }
    }

    pub fn bytes(&self) -> Option<usize> {
        match self {
            Self::Copy { extent, .. } => Some(extent.iter().product()),
            Self::Fill { to, .. } => Some(to.span.len()),
            _ => None,
        }
    }

    /// The events that it resets or reads.
    pub fn events(&self) -> Vec<&Binding> {
        match self {
            Self::Reset(event) => vec![event],
            Self::QueryTimestamps { events, .. } => events.iter().map(|event| &event.0).collect(),
            _ => Vec::new(),
        }
    }

    fn buffers(&self) -> Vec<&Buffer> {
        let mut buffers = match self {
            Self::IndirectLaunch { count, groups, .. } => count.iter().chain([groups]).collect(),
            Self::Copy { to, from, .. } => vec![&to.buffer, &from.buffer],
            Self::Fill { to, .. } | Self::WriteTimestamp(to) | Self::QueryTimestamps { to, .. } => vec![to],
            _ => Vec::new(),
        };
        let arguments = self.kernels().iter().flat_map(|kernel| &kernel.arguments);
        buffers.extend(arguments.filter_map(|argument| argument.buffer.as_ref()));
        buffers
    }

    /// Has the effect at once, and tells how long it is said to take.
    pub fn perform(&self, settings: &Settings, device: u32, start_ns: u64) -> Done {
        let taking = |duration_ns| Done { duration_ns, groups: Vec::new() };
        match self {
            Self::Launch { groups, .. } => return self.launch(vec![*groups], settings),
            Self::IndirectLaunch { kernels, count, groups } => {
                let count = count.as_ref().map_or(1, |count| count.span.read_words(0, 1)[0] as usize);
                let words = groups.span.read_words(0, AXES * count.min(kernels.len()));
                return self.launch(words.as_chunks().0.to_vec(), settings);
            }
            Self::Copy { to, from, extent } => copy(to, from, *extent),
            Self::Fill { to, pattern } => fill(to, pattern),
            Self::Barrier => {}
            Self::WriteTimestamp(to) => to.span.write(0, &[settings.clock.device_ticks(device, start_ns)]),
            Self::QueryTimestamps { to, events } => {
                for (event, offset) in events {
                    to.span.write(*offset, &[event.signal.state().ticks; 2]);
                }
            }
            Self::Reset(event) => {
                event.signal.state().reset(settings.faults.strikes(Quirk::StaleTimestamps));
                return taking(0);
            }
            Self::HostFunction(function) => {
                function();
                return taking(now_ns().saturating_sub(start_ns));
            }
            Self::Signal | Self::Wait | Self::Hint | Self::Lists(_) | Self::Graph(_) => return taking(0),
        }
        taking(COMMAND_NS + self.bytes().unwrap_or(0) as u64 / BYTES_PER_NS)
    }

    fn launch(&self, groups: Vec<Dimensions>, settings: &Settings) -> Done {
        let mut duration_ns = 0_u64;
        for (kernel, &groups) in self.kernels().iter().zip(&groups) {
            kernel.compute(groups);
            duration_ns = duration_ns.saturating_add(kernel.duration_ns(groups, settings));
        }
        Done { duration_ns, groups }
    }
}

fn copy(to: &Side, from: &Side, [width, height, depth]: Extent) {
    for slice in 0..depth {
        for row in 0..height {
            let (target, source) = (to.layout.offset(row, slice), from.layout.offset(row, slice));
            to.buffer.span.copy_from(target, &from.buffer.span, source, width);
        }
    }
}

/// Writes the pattern once, then doubles what is there.
fn fill(Buffer { span, .. }: &Buffer, pattern: &[u8]) {
    let mut filled = pattern.len().min(span.len());
    span.write(0, &pattern[..filled]);
    while filled < span.len() {
        let len = filled.min(span.len() - filled);
        span.copy_from(filled, span, 0, len);
        filled += len;
    }
}
