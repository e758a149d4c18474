//! Kernels that print. Intel's driver writes their output when the host waits on the event that the kernel itself
//! signals. Where that is a lent one, the layer waits on it when the program has waited on its own.

use ddi_tables::{HandleKind, SCHEMA, Type, ids};

use super::intercept::Job;
use super::tracker::Tracker;
use super::watch::{Asking, WatchKey};
use super::{Handle, hints};

const KERNEL: HandleKind = match SCHEMA.functions[ids::zeKernelDestroy.index()].params.fields[0].ty {
    Type::Handle(kind) => kind,
    _ => unreachable!(),
};

/// A lent event that a printing kernel signals in place of the program's.
#[derive(Clone, Copy)]
pub(super) struct Printer {
    lent: WatchKey,
    context: Handle,
}

impl Printer {
    /// If the call launches a kernel that prints.
    #[inline]
    pub fn of(job: &mut Job, lent: WatchKey, context: Handle) -> Option<Self> {
        if !crate::kernels::any_prints() {
            return None;
        }
        let param = job
            .call
            .function()
            .params
            .fields
            .get(1)
            .filter(|param| matches!(param.ty, Type::Handle(KERNEL)))?;
        job.kernels.may_print(job.call.get(param)).then_some(Self { lent, context })
    }
}

impl Tracker {
    /// Keeps the lent event from being lent again until the program has waited on its own, or is done with that.
    pub fn add_printer(&mut self, event: Handle, printer: Printer) {
        self.forget_printer(event);
        self.retain(printer.lent);
        self.printers.insert(event, printer);
        hints::change(event, 1);
    }

    /// The program's wait on this event has succeeded.
    pub fn flush_printer(&mut self, event: Handle) {
        let watch = self.printers.get(&event).and_then(|printer| self.watches.get(printer.lent));
        if watch.is_some_and(|watch| watch.place.is_signalled(Asking::ZeroWait) != Ok(false)) {
            self.forget_printer(event);
        }
    }

    pub fn forget_printer(&mut self, event: Handle) {
        if let Some(printer) = self.printers.remove(&event) {
            hints::change(event, -1);
            self.release(printer.lent);
        }
    }

    /// Call it before a context is destroyed.
    pub fn forget_printers(&mut self, context: Handle) {
        let owned = self.printers.iter().filter(|(_, printer)| printer.context == context);
        let events: Vec<Handle> = owned.map(|(&event, _)| event).collect();
        events.into_iter().for_each(|event| self.forget_printer(event));
    }
}
