//! The program's events.
//!
//! A counter-based event holds only its latest signal. When one with timestamps is signalled again before they are
//! read, a stand-in of the same make takes that signal, and replaces the event in the program's later calls.

use ddi_tables::{Type, ids};
use level_zero_sys::*;

use super::hook::passes_events;
use super::intercept::Job;
use super::pools::Stamps;
use super::shelf::{Kind, Recipe, Scopes};
use super::tracker::Tracker;
use super::watch::{Asking, Owner, Place, WatchKey};
use super::{Handle, hints};

const COUNTER_TIMESTAMP_FLAGS: u32 =
    ZE_EVENT_COUNTER_BASED_FLAG_DEVICE_TIMESTAMP | ZE_EVENT_COUNTER_BASED_FLAG_HOST_TIMESTAMP;
/// Something other than the program's calls refers to such an event.
const COUNTER_SHARED_FLAGS: u32 =
    ZE_EVENT_COUNTER_BASED_FLAG_IPC | ZE_EVENT_COUNTER_BASED_FLAG_GRAPH_EXTERNAL;

pub(super) struct Event {
    /// The event itself.
    own: WatchKey,
    /// What has its latest signal: itself or a stand-in.
    pub current: WatchKey,
    pub stamps: Stamps,
    pub is_counter: bool,
    /// 0 if it has none.
    pub pool: Handle,
    /// How to make a stand-in, unless the event cannot have one.
    pub recipe: Option<Recipe>,
}

/// Stand-ins that a call in the driver refers to.
#[derive(Default)]
pub(super) struct Replaced {
    watches: Vec<WatchKey>,
    arrays: Vec<Vec<Handle>>,
}

impl Replaced {
    pub fn is_empty(&self) -> bool {
        self.watches.is_empty()
    }
}

impl Tracker {
    /// The program has seen an event signalled, for which the driver was given the handle `passed`.
    pub fn event_seen(&mut self, handle: Handle, passed: Handle) {
        // Another thread may have signalled it again meanwhile, with a stand-in.
        if let Some(event) = self.events.get(&handle)
            && self.watches.get(event.current).is_some_and(|watch| watch.place.handle() == passed)
        {
            self.seen_signalled(event.current);
        } else {
            self.sweep();
        }
    }

    /// Call it when any function has returned a new event.
    pub fn event_created(&mut self, handle: Handle, job: &mut Job) {
        // The handle was freed with its context.
        if let Some(stale) = self.events.get(&handle) {
            self.watches.remove(stale.own);
            self.forget_event(handle);
        }
        let own = self.new_watch(Place::Event(handle), Owner::Program);
        let mut event =
            Event { own, current: own, stamps: Stamps::None, is_counter: true, pool: 0, recipe: None };
        match job.call.id {
            ids::zeEventCreate => self.describe_pooled(&mut event, job),
            ids::zeEventCounterBasedCreate | ids::zexCounterBasedEventCreate2 => {
                describe_counter(&mut event, job)
            }
            _ => None,
        };
        self.events.insert(handle, event);
    }

    fn describe_pooled(&mut self, event: &mut Event, job: &mut Job) -> Option<()> {
        let pool = self.pools.get_mut(&job.call.subject())?;
        pool.live_events += 1;
        (event.pool, event.stamps, event.is_counter) =
            (job.call.subject(), pool.stamps, pool.counter_flags.is_some());
        let counter_flags = pool.counter_flags.filter(|_| pool.flags & ZE_EVENT_POOL_FLAG_IPC == 0)?;
        let desc =
            job.call.pointee::<ze_event_desc_t>("desc", job.readable).filter(|desc| desc.pNext.is_null())?;
        let scopes = Scopes { signal: desc.signal, wait: desc.wait };
        let kind = Kind::PooledCounter { pool_flags: pool.flags, counter_flags, scopes };
        event.recipe = Some(Recipe { context: pool.context, device: 0, kind });
        Some(())
    }

    /// Call it before an event is destroyed. Says whether the layer will do that itself, once it has been read.
    pub fn forget_event(&mut self, handle: Handle) -> bool {
        self.make_current(handle, None);
        self.forget_printer(handle);
        let Some(event) = self.events.remove(&handle) else { return false };
        if let Some(pool) = self.pools.get_mut(&event.pool) {
            pool.live_events = pool.live_events.saturating_sub(1);
        }
        if let Some(claim) = self.watches.get(event.own).and_then(|watch| watch.holder) {
            let is_command = self.entry(claim).is_some_and(|entry| entry.execution.is_some());
            if !event.is_counter {
                self.evict(event.own, Asking::ZeroWait);
            } else if event.pool == 0 && is_command {
                self.watches[event.own].owner = Owner::Bequeathed;
                self.release(event.own);
                return true;
            } else {
                self.try_end(claim, false, Asking::Status);
                self.end_entry(claim, Some(Err(zetrace_recording::Untimed::EventGone)));
            }
        }
        self.watches.remove(event.own);
        false
    }

    /// Call it before the host resets an event.
    pub fn before_host_reset(&mut self, handle: Handle) {
        let Some(key) = self.events.get(&handle).filter(|event| !event.is_counter).map(|event| event.own)
        else {
            return;
        };
        let holder = self.watches.get(key).and_then(|watch| watch.holder);
        // The program knows that the signal came, perhaps by a way that the layer did not see.
        self.evict(key, Asking::ZeroWait);
        holder.inspect(|&claim| self.poll_before(claim));
        if let Some(watch) = self.watches.get_mut(key) {
            watch.stale = false;
        }
    }

    /// The watch for an event's next signal on an immediate list, with one use for the caller.
    pub fn next_watch(&mut self, handle: Handle) -> Option<WatchKey> {
        let event = self.events.get(&handle)?;
        let (own, current, recipe, is_counter) = (event.own, event.current, event.recipe, event.is_counter);
        let mut is_free = |key: WatchKey| {
            let holder = self.watches.get(key).and_then(|watch| watch.holder);
            holder.and_then(|claim| self.entry(claim)).is_none_or(|entry| entry.execution.is_none())
        };
        let key = match recipe {
            Some(_) if is_free(own) => self.retain(own),
            Some(recipe) if !is_free(current) => {
                let shelf = self.shelf(recipe);
                self.take(shelf).unwrap_or_else(|| self.retain(current))
            }
            _ => self.retain(current),
        };
        // A counter starts afresh with each signal.
        self.watches.get_mut(key)?.stale &= !is_counter;
        Some(key)
    }

    /// Makes a watch, or else the event itself, stand for an event from here on.
    pub fn make_current(&mut self, handle: Handle, key: Option<WatchKey>) {
        let Some(event) = self.events.get_mut(&handle) else { return };
        let (own, key) = (event.own, key.unwrap_or(event.own));
        let before = std::mem::replace(&mut event.current, key);
        if key != own {
            self.retain(key);
            self.redirected += 1;
            hints::change(handle, 1);
        }
        if before != own {
            self.release(before);
            self.redirected -= 1;
            hints::change(handle, -1);
        }
    }

    /// Puts stand-ins in place of the events that have one.
    pub fn replace_events(&mut self, job: &mut Job, replaced: &mut Replaced) {
        if self.redirected == 0 {
            return;
        }
        for param in job.call.function().params.fields.iter().filter(|param| passes_events(param)) {
            let before = replaced.watches.len();
            let mut replace = |handle| {
                let Some(event) = self.events.get(&handle).filter(|event| event.current != event.own) else {
                    return handle;
                };
                let key = self.retain(event.current);
                replaced.watches.push(key);
                self.watches.get(key).map_or(handle, |watch| watch.place.handle())
            };
            if let Type::Handle(_) = param.ty {
                job.call.set(param, replace(job.call.get(param)));
                continue;
            }
            let array: Vec<Handle> = job.call.handles(param, job.readable).map(replace).collect();
            if replaced.watches.len() > before {
                job.call.set_handles(param, &array);
                replaced.arrays.push(array);
            }
        }
    }

    /// The call that was given these stand-ins has returned.
    pub fn release_replaced(&mut self, replaced: &mut Replaced) {
        replaced.watches.drain(..).for_each(|key| self.release(key));
    }

    /// A script has the event's present watch built in, so that watch must stay its present one.
    pub fn pin(&mut self, handle: Handle) -> Option<WatchKey> {
        let event = self.events.get_mut(&handle)?;
        event.recipe = None;
        Some(event.current)
    }
}

fn describe_counter(event: &mut Event, job: &mut Job) -> Option<()> {
    // Intel's descriptor has the same layout and flags as the specification's.
    let desc: ze_event_counter_based_desc_t = job.call.pointee("desc", job.readable)?;
    if desc.flags & COUNTER_TIMESTAMP_FLAGS != 0 {
        event.stamps = Stamps::Wanted;
    }
    if desc.pNext.is_null() && desc.flags & COUNTER_SHARED_FLAGS == 0 {
        let scopes = Scopes { signal: desc.signal, wait: desc.wait };
        let kind = Kind::Counter {
            function: job.call.id,
            address: job.next,
            stype: desc.stype,
            flags: desc.flags,
            scopes,
        };
        event.recipe = Some(Recipe { context: job.call.subject(), device: job.call.word("hDevice"), kind });
    }
    Some(())
}
