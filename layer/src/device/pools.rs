//! The program's event pools, which get the timestamp flag so that their events can time commands.

use std::ptr::null_mut;

use ddi_tables::ids;
use level_zero_sys::*;
use zetrace_recording::write::discreetly;

use super::Handle;
use super::intercept::Job;
use super::lane::Engine;
use super::tracker::Tracker;
use crate::driver::own;
use crate::extension::is_handed_out;
use crate::readable::Readable;

const TIMESTAMP_FLAGS: u32 = ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP | ZE_EVENT_POOL_FLAG_KERNEL_MAPPED_TIMESTAMP;
/// A longer `pNext` chain is taken for a cycle.
const MAX_LINKS: usize = 32;

/// Whether an event carries timestamps.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Stamps {
    #[default]
    None,
    /// The layer asked for them.
    Added,
    /// The program did, so they must stay those of its own commands.
    Wanted,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Pool {
    pub context: Handle,
    /// As the program gave them.
    pub flags: u32,
    pub stamps: Stamps,
    /// The flags of its counter-based descriptor, if it has one.
    pub counter_flags: Option<u32>,
    pub live_events: usize,
    /// Whether it was made here for other processes to open.
    pub is_exported: bool,
    /// The first device that it was made for; 0 if it is for all.
    device: Handle,
}

impl Pool {
    /// Once Intel's driver has seen an event of an exported pool signalled, it answers from memory, and misses a reset
    /// by another process. The layer's queries must not cause that. The driver never does it for an event that a
    /// regular list resets, so a list that never runs is given such a command.
    #[cold]
    pub fn keep_uncached(&self, event: Handle, mut engines: impl Iterator<Item = Engine>) -> Option<()> {
        let device = match self.device {
            0 => engines.find(|engine| engine.context == self.context)?.device,
            device => device,
        };
        let desc =
            ze_command_list_desc_t { stype: ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC, ..Default::default() };
        let mut list = null_mut();
        // SAFETY: the program is using the event, and so its pool's context and devices. The list is the layer's.
        discreetly(|| unsafe {
            own!(zeCommandListCreate(self.context as _, device as _, &desc, &mut list)).ok()?;
            _ = own!(zeCommandListAppendEventReset(list, event as _));
            own!(zeCommandListDestroy(list)).ok()
        })
    }
}

/// A pool that the driver is being asked for.
pub(super) struct NewPool {
    pool: Pool,
    /// What the driver is given in place of the program's descriptor.
    desc: Box<ze_event_pool_desc_t>,
}

impl NewPool {
    pub fn prepare(job: &mut Job) -> Option<Self> {
        let mut desc: Box<ze_event_pool_desc_t> = Box::new(job.call.pointee("desc", job.readable)?);
        let counter_flags =
            find_link(desc.pNext, &[ZE_STRUCTURE_TYPE_COUNTER_BASED_EVENT_POOL_EXP_DESC], job.readable)
                .and_then(|link| job.readable.value(link))
                .map(|counter: ze_event_pool_counter_based_exp_desc_t| counter.flags);
        let mut pool = Pool {
            context: job.call.subject(),
            flags: desc.flags,
            counter_flags,
            is_exported: desc.flags & ZE_EVENT_POOL_FLAG_IPC != 0 && counter_flags.is_none(),
            device: job.call.handles(job.call.named("phDevices"), job.readable).next().unwrap_or(0),
            ..Pool::default()
        };
        // Intel's driver gives no address for a pool's event that has timestamps.
        let may_need_addresses = is_handed_out(ids::zexEventGetDeviceAddress);
        if desc.flags & TIMESTAMP_FLAGS != 0 {
            pool.stamps = Stamps::Wanted;
        } else if counter_flags.is_none() && !may_need_addresses {
            pool.stamps = Stamps::Added;
            desc.flags |= ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP;
            job.call.set(job.call.named("desc"), &raw const *desc as usize);
        }
        Some(Self { pool, desc })
    }

    /// A driver may refuse timestamps on an IPC pool. Says whether the call is worth making again without.
    pub fn take_back_flag(&mut self) -> bool {
        let may_be_refused =
            self.pool.stamps == Stamps::Added && self.pool.flags & ZE_EVENT_POOL_FLAG_IPC != 0;
        if may_be_refused {
            (self.pool.stamps, self.desc.flags) = (Stamps::None, self.pool.flags);
        }
        may_be_refused
    }
}

/// The address of the first struct in a `pNext` chain that has one of these `stype` values.
pub(super) fn find_link(mut next: *const c_void, stypes: &[u32], readable: &mut Readable) -> Option<usize> {
    for _ in 0..MAX_LINKS {
        let link: ze_base_desc_t = readable.value(next as usize)?;
        if stypes.contains(&link.stype) {
            return Some(next as usize);
        }
        next = link.pNext;
    }
    None
}

impl Tracker {
    pub fn pool_created(&mut self, handle: Handle, new: &NewPool) {
        self.pools.insert(handle, new.pool);
    }

    pub fn pool_opened(&mut self, handle: Handle, context: Handle) {
        let mut flags = 0;
        // SAFETY: the driver has just returned the pool.
        _ = unsafe { own!(zeEventPoolGetFlags(handle as _, &mut flags)) };
        let stamps = if flags & TIMESTAMP_FLAGS != 0 { Stamps::Wanted } else { Stamps::None };
        self.pools.insert(
            handle,
            Pool { context, flags: flags | ZE_EVENT_POOL_FLAG_IPC, stamps, ..Pool::default() },
        );
    }

    /// Takes the layer's flag out of what `zeEventPoolGetFlags` has returned.
    pub fn hide_pool_flag(&self, job: &mut Job) {
        if self.pools.get(&job.call.subject()).is_some_and(|pool| pool.stamps == Stamps::Added)
            && let Some(flags) = job.call.pointee::<u32>("pFlags", job.readable)
        {
            // SAFETY: the driver has just written there.
            unsafe {
                (job.call.word("pFlags") as *mut u32)
                    .write_unaligned(flags & !ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP)
            };
        }
    }

    /// Call it before a pool is destroyed, which programs also do with its events alive.
    pub fn forget_pool(&mut self, handle: Handle) {
        if self.pools.get(&handle).is_some_and(|pool| pool.live_events > 0) {
            let events = self.events.iter().filter(|(_, event)| event.pool == handle);
            for event in events.map(|(&event, _)| event).collect::<Vec<_>>() {
                self.forget_event(event);
            }
        }
        self.pools.remove(&handle);
    }
}
