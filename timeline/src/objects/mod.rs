//! Stable names for handles and allocations.
//!
//! Calls are tracked in the order in which they returned, so by then another thread may have destroyed what a call
//! used and been given the same value again. Every lookup therefore says when the value had its meaning.

mod allocations;
mod handles;
mod retired;

use ddi_tables::{HandleKind, Schema};
use zetrace_recording::Ticks;
use zetrace_recording::read::Step;

use crate::Value;
use crate::call::RawCall;
use allocations::Allocations;
pub(crate) use allocations::allocates_or_frees;
pub use allocations::{Allocation, AllocationId, MemoryKind, Pointer};
use handles::Handles;
pub use handles::{Change, ObjectName};

/// The objects of a process at one point of its recording.
pub struct Objects {
    handles: Handles,
    allocations: Allocations,
}

impl Objects {
    pub(crate) fn new(schema: &'static Schema) -> Self {
        Self { handles: Handles::new(schema), allocations: Allocations::new(schema) }
    }

    #[inline(always)]
    pub(crate) fn track(&mut self, call: RawCall, step: &Step) {
        self.pass_over();
        self.handles.track(call, step);
        self.allocations.track(call, step, &self.handles);
    }

    /// Moves on to a call that changes nothing.
    #[inline]
    pub(crate) fn pass_over(&mut self) {
        self.handles.changed.clear();
        self.allocations.changed.clear();
    }

    /// What the last call did with objects, beyond using them.
    #[inline]
    pub fn changed(&self) -> &[(ObjectName, Change)] {
        &self.handles.changed
    }

    /// The name that a handle had at a time, if any call has shown it.
    #[inline(always)]
    pub fn handle(&self, kind: HandleKind, value: u64, at: Ticks) -> Option<ObjectName> {
        self.handles.name(kind, value, at)
    }

    /// The name that the handle in a value had at a time.
    #[inline]
    pub fn name_of(&self, value: Value, at: Ticks) -> Option<ObjectName> {
        self.handles.name_of(value, at)
    }

    /// The allocations that the last call made, and with `true` those that it freed.
    #[inline]
    pub fn changed_allocations(&self) -> &[(Allocation, bool)] {
        &self.allocations.changed
    }

    /// What an address meant at a time.
    #[inline]
    pub fn pointer(&self, address: u64, at: Ticks) -> Pointer {
        self.allocations.pointer(address, at)
    }
}
