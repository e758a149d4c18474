//! A watch: a place where one command's timestamps appear at a time.
//!
//! Whatever refers to a watch is one of its users. When the last one lets go, a lent one returns to its shelf.

use level_zero_sys::{ZE_RESULT_NOT_READY, ze_kernel_timestamp_result_t, ze_result_t};
use zetrace_recording::ScriptId;

use super::Handle;
use super::lane::Claim;
use super::shelf::ShelfId;
use super::tracker::Tracker;
use crate::driver::own;

slotmap::new_key_type! { pub(super) struct WatchKey; }

pub(super) type Timestamps = ze_kernel_timestamp_result_t;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Place {
    Event(Handle),
    /// Host memory that the device copies an event's timestamps to.
    Slot(usize),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Owner {
    Program,
    /// The program has destroyed the event, which the layer does once it has been read.
    Bequeathed,
    Shelf(ShelfId),
}

pub(super) struct Watch {
    pub place: Place,
    pub owner: Owner,
    pub users: u32,
    /// The entry that waits for it.
    pub holder: Option<Claim>,
    /// Whether it has been signalled since the host last reset it, so that it looks finished too early.
    pub stale: bool,
    /// The entry that it was last read for, unless a later signal went unread.
    pub read_for: Option<Claim>,
    /// The end that was last read from it.
    pub last_end: Option<u64>,
    /// The script that was last submitted with it.
    pub script: Option<ScriptId>,
    /// Two copies of that script may have run at once, and their runs are not followed from then on.
    pub contended: bool,
    /// The device may still signal it, so it is never lent again.
    pub tainted: bool,
}

impl Watch {
    /// Whether these are not the timestamps that were read from it before.
    pub fn is_new(&self, timestamps: &Timestamps) -> bool {
        self.last_end != Some(timestamps.global.kernelEnd)
    }
}

/// How to ask an event whether it is signalled.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Asking {
    /// `zeEventQueryStatus`. Intel's waits for the command if the event counts on an in-order list.
    Status,
    /// `zeEventHostSynchronize` with no time to wait, which has more side effects.
    ZeroWait,
}

impl Place {
    pub fn handle(self) -> Handle {
        let (Self::Event(word) | Self::Slot(word)) = self;
        word
    }

    /// `Ok(false)` if it is not signalled yet.
    pub fn is_signalled(self, asking: Asking) -> Result<bool, ze_result_t> {
        let Self::Event(event) = self else { return Ok(true) };
        // SAFETY: a watch is forgotten before its event is destroyed.
        let status = unsafe {
            match asking {
                Asking::Status => own!(zeEventQueryStatus(event as _)),
                Asking::ZeroWait => own!(zeEventHostSynchronize(event as _, 0)),
            }
        };
        match status {
            Err(ZE_RESULT_NOT_READY) => Ok(false),
            status => status.map(|()| true),
        }
    }

    /// The timestamps of a place that is signalled.
    pub fn timestamps(self) -> Option<Timestamps> {
        let mut timestamps = Timestamps::default();
        // SAFETY: the event is alive as above, and a slot is the layer's own memory.
        unsafe {
            match self {
                Self::Event(event) => own!(zeEventQueryKernelTimestamp(event as _, &mut timestamps)).ok()?,
                Self::Slot(address) => timestamps = (address as *const Timestamps).read_volatile(),
            }
        }
        Some(timestamps)
    }
}

impl Tracker {
    /// A watch with one user.
    pub fn new_watch(&mut self, place: Place, owner: Owner) -> WatchKey {
        let stale = matches!(place, Place::Slot(_));
        self.watches.insert(Watch {
            place,
            owner,
            users: 1,
            holder: None,
            stale,
            read_for: None,
            last_end: None,
            script: None,
            contended: false,
            tainted: false,
        })
    }

    pub fn retain(&mut self, key: WatchKey) -> WatchKey {
        if let Some(watch) = self.watches.get_mut(key) {
            watch.users += 1;
        }
        key
    }

    pub fn release(&mut self, key: WatchKey) {
        let Some(watch) = self.watches.get_mut(key) else { return };
        watch.users -= 1;
        if watch.users > 0 {
            return;
        }
        match watch.owner {
            Owner::Shelf(shelf) => return self.put_back(key, shelf),
            // SAFETY: the program has given the event up, and nothing refers to it.
            Owner::Bequeathed => _ = unsafe { own!(zeEventDestroy(watch.place.handle() as _)) },
            Owner::Program => {}
        }
        self.watches.remove(key);
    }

    /// Resets a lent event that the device is done with.
    pub fn freshen(&mut self, key: WatchKey) {
        if let Some(watch) = self.watches.get_mut(key)
            && let (Place::Event(event), true) = (watch.place, watch.stale)
        {
            // SAFETY: the event is the layer's.
            watch.stale = unsafe { own!(zeEventHostReset(event as _)) }.is_err();
        }
    }
}
