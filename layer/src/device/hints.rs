//! A filter over the program's events, so that querying one that the tracker has no interest in takes no lock.
//!
//! It counts by hash, so it can say yes for an event of no interest, and never no for one of interest.

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};

use super::Handle;

const BUCKETS: usize = 1 << 13;

static COUNTS: [AtomicU32; BUCKETS] = [const { AtomicU32::new(0) }; BUCKETS];

static ANY_STAND_IN: AtomicBool = AtomicBool::new(false);

/// Whether any event has had a stand-in. In most programs none has, and a query needs no lock before the driver.
#[inline(always)]
pub(super) fn any_stand_in() -> bool {
    ANY_STAND_IN.load(Ordering::Acquire)
}

pub(super) fn add_stand_in(event: Handle) {
    ANY_STAND_IN.store(true, Ordering::Release);
    change(event, 1);
}

#[inline(always)]
fn count(event: Handle) -> &'static AtomicU32 {
    crate::spread::entry(&COUNTS, event)
}

/// Whether the event may have a command to collect, or a stand-in.
#[inline(always)]
pub(crate) fn concerns(event: Handle) -> bool {
    count(event).load(Ordering::Acquire) != 0
}

/// Only the holder of the tracker's lock changes a count, so that needs no locked instruction.
pub(super) fn change(event: Handle, by: i32) {
    if event != 0 {
        count(event).store(count(event).load(Ordering::Relaxed).wrapping_add_signed(by), Ordering::Release);
    }
}
