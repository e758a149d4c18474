//! The one pointer that the schema cannot describe: `pArguments`, whose sizes only the kernel knows.

use ddi_tables::{FunctionId, ids};

use super::Capture;
use crate::generated::zeCommandListAppendLaunchKernelWithArguments::Args;
use crate::readable::Trust;
use crate::thread::Thread;

pub(super) const FUNCTION: FunctionId = ids::zeCommandListAppendLaunchKernelWithArguments;

impl Capture<'_> {
    /// Records the values, before the driver runs or once it has returned `value`. Call it only for [`FUNCTION`].
    #[inline(never)]
    pub(super) fn arguments(&mut self, thread: &mut Thread, value: Option<u64>) {
        let trust = if value == Some(0) { Trust::Accepted } else { Trust::None };
        // SAFETY: these are that function's parameters.
        let Args { hKernel, pArguments, .. } =
            unsafe { self.params.as_ptr().cast::<Args>().read_unaligned() };
        if crate::kernels::pack_arguments(
            thread,
            hKernel as usize,
            pArguments as usize,
            trust,
            value.is_none(),
        ) {
            self.awaits_arguments = false;
            let (source, len) = (thread.scratch.as_ptr(), thread.scratch.len());
            // SAFETY: writing the stream does not touch `scratch`.
            unsafe { self.bytes(thread, std::mem::offset_of!(Args, pArguments), source, len) };
        }
    }
}
