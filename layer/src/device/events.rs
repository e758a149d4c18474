//! The program's events.
//!
//! A counter-based event holds only its latest signal. When one with timestamps is signalled again before they are
//! read, a stand-in of the same make takes that signal, and replaces the event in the program's later calls.
//!
//! An event that adds up several signals is left alone: no one command's times or completion show in it.

use ddi_tables::{Type, ids};
use level_zero_sys::*;

use super::hook::passes_events;
use super::intercept::Job;
use super::pools::{Stamps, find_link};
use super::shelf::{Kind, Recipe, Scopes};
use super::tracker::Tracker;
use super::watch::{Asking, Owner, Place, WatchKey};
use super::{Handle, hints};

const COUNTER_TIMESTAMP_FLAGS: u32 =
    ZE_EVENT_COUNTER_BASED_FLAG_DEVICE_TIMESTAMP | ZE_EVENT_COUNTER_BASED_FLAG_HOST_TIMESTAMP;
/// Something other than the program's calls refers to such an event.
const COUNTER_SHARED_FLAGS: u32 =
    ZE_EVENT_COUNTER_BASED_FLAG_IPC | ZE_EVENT_COUNTER_BASED_FLAG_GRAPH_EXTERNAL;
/// The links that make a counter-based event add up its signals.
const AGGREGATE_STYPES: [u32; 2] = [
    ZE_STRUCTURE_TYPE_EVENT_COUNTER_BASED_EXTERNAL_AGGREGATE_STORAGE_DESC,
    ZEX_STRUCTURE_COUNTER_BASED_EVENT_EXTERNAL_STORAGE_ALLOC_PROPERTIES,
];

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
    /// Whether it is of an exported pool, and [`super::pools::Pool::keep_uncached`] is still to be called.
    may_be_cached: bool,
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
        let counter: Option<ze_event_counter_based_desc_t> = match job.call.id {
            // Intel's descriptor has the same layout and flags as the specification's.
            ids::zeEventCounterBasedCreate | ids::zexCounterBasedEventCreate2 => {
                job.call.pointee("desc", job.readable)
            }
            _ => None,
        };
        if counter.and_then(|desc| find_link(desc.pNext, &AGGREGATE_STYPES, job.readable)).is_some() {
            return;
        }
        let own = self.new_watch(Place::Event(handle), Owner::Program);
        let mut event = Event {
            own,
            current: own,
            stamps: Stamps::None,
            is_counter: true,
            pool: 0,
            recipe: None,
            may_be_cached: false,
        };
        if let Some(desc) = counter {
            describe_counter(&mut event, desc, job);
        } else if job.call.id == ids::zeEventCreate {
            self.describe_pooled(&mut event, job);
        }
        self.events.insert(handle, event);
    }

    fn describe_pooled(&mut self, event: &mut Event, job: &mut Job) -> Option<()> {
        let pool = self.pools.get_mut(&job.call.subject())?;
        pool.live_events += 1;
        event.may_be_cached = pool.is_exported;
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
        let event = self.named_in_list(handle)?;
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
            hints::add_stand_in(handle);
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
        let event = self.named_in_list(handle)?;
        event.recipe = None;
        Some(event.current)
    }

    /// An event that a command is about to name, after which the layer may query it.
    #[inline]
    fn named_in_list(&mut self, handle: Handle) -> Option<&mut Event> {
        let event = self.events.get_mut(&handle)?;
        if std::mem::take(&mut event.may_be_cached)
            && let Some(pool) = self.pools.get(&event.pool)
        {
            pool.keep_uncached(handle, self.lists.values().map(|list| list.engine));
        }
        Some(event)
    }
}

fn describe_counter(event: &mut Event, desc: ze_event_counter_based_desc_t, job: &Job) {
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
}
