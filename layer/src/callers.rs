//! Records which library makes an object, which ends it, and which is the first to use its handle after that.
//!
//! Finding a caller unwinds the stack, so it is rationed. Any other call pays one load for each handle among its
//! parameters. Whether a handle is really stale is for the reader to say: a driver reuses their values.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};

use ddi_tables::{FunctionId, Role, SCHEMA, Type, ids};
use zetrace_recording::Fact;
use zetrace_recording::write::{discreetly, now};

use crate::{frames, spread, thread};

const DESTROYED_KEPT: usize = 1 << 12;
const MOST_HANDLES: usize = 4;
/// Callers are found for so many calls in a row, and after that for one in each period.
const BURST: u64 = 1024;
/// Some tenths of a millisecond.
const PERIOD_TICKS: u64 = 1 << 20;

/// Handles that were destroyed and have not been passed since. A later one may take the place of an earlier.
static DESTROYED: [AtomicUsize; DESTROYED_KEPT] = [const { AtomicUsize::new(0) }; DESTROYED_KEPT];
/// When the ration will be whole again.
static RESTORED_AT: AtomicU64 = AtomicU64::new(0);

/// What to look at in the calls of one function.
#[derive(Clone, Copy)]
pub(crate) struct Watch {
    /// It makes or ends an object or an allocation.
    always: bool,
    /// Queues and lists pass between programs and runtimes, so their owners are found whatever the ration.
    is_unrationed: bool,
    /// The offsets of its first handles.
    handles: [Option<usize>; MOST_HANDLES],
    /// The offset of the handle that it destroys.
    released: Option<usize>,
}

impl Watch {
    pub const fn of(function: FunctionId) -> Self {
        let always = matches!(
            function,
            ids::zeMemAllocDevice
                | ids::zeMemAllocHost
                | ids::zeMemAllocShared
                | ids::zeMemFree
                | ids::zeMemFreeExt
                | ids::zeVirtualMemReserve
                | ids::zeVirtualMemFree
        );
        let is_unrationed = matches!(
            function,
            ids::zeCommandQueueCreate
                | ids::zeCommandQueueDestroy
                | ids::zeCommandListCreateImmediate
                | ids::zeCommandListDestroy
        );
        let mut watch = Self { always, is_unrationed, handles: [None; MOST_HANDLES], released: None };
        let (mut params, mut found) = (SCHEMA.functions[function.index()].params.fields, 0);
        while let [param, rest @ ..] = params {
            watch.always |= matches!(param.role, Role::Creates | Role::Releases);
            if matches!(param.ty, Type::Handle(_)) && found < MOST_HANDLES {
                watch.handles[found] = Some(param.offset as usize);
                if matches!(param.role, Role::Releases) {
                    watch.released = watch.handles[found];
                }
                found += 1;
            }
            params = rest;
        }
        watch
    }

    /// Records the caller, if this call needs one. It must be the next call that the thread records.
    #[inline(always)]
    pub fn before(self, params: &[u8]) {
        let handle = |offset: Option<usize>| {
            params[offset?..]
                .first_chunk()
                .map(|bytes| usize::from_ne_bytes(*bytes))
                .filter(|&value| value != 0)
        };
        let mut is_wanted = self.always;
        for offset in self.handles {
            if let Some(handle) = handle(offset)
                && place(handle).load(Relaxed) == handle
            {
                std::hint::cold_path();
                place(handle).store(0, Relaxed);
                is_wanted = true;
            }
        }
        if is_wanted {
            record(self.is_unrationed);
        }
        if let Some(handle) = handle(self.released) {
            place(handle).store(handle, Relaxed);
        }
    }
}

#[inline(always)]
fn place(handle: usize) -> &'static AtomicUsize {
    spread::entry(&DESTROYED, handle)
}

#[inline(never)]
fn record(is_unrationed: bool) {
    let now = now().0;
    let take = |restored_at: u64| {
        (restored_at.saturating_sub(now) < BURST * PERIOD_TICKS).then(|| restored_at.max(now) + PERIOD_TICKS)
    };
    if is_unrationed || RESTORED_AT.try_update(Relaxed, Relaxed, take).is_ok() {
        thread::current().with(|thread| {
            discreetly(frames::calling_file).map(|file| thread.stream.fact(&Fact::Caller(file.into())))
        });
    }
}
