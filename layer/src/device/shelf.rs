//! What the layer lends: events and slots, made in batches, used again, and destroyed with their context.

use std::ffi::c_void;
use std::ptr::{null, null_mut};

use ddi_tables::FunctionId;
use level_zero_sys::*;
use rustc_hash::FxHashMap;
use zetrace_recording::write::discreetly;

use super::Handle;
use super::lane::MAX_ENTRIES;
use super::tracker::Tracker;
use super::watch::{Owner, Place, Timestamps, Watch, WatchKey};
use crate::driver::{self, own};

/// Intel's driver opens a file for each IPC pool, so each later batch is as large as all before it.
const FIRST_BATCH: usize = 128;
/// The most of one kind that are out at once. It bounds memory when the host runs far ahead of the device.
const MAX_LENT: usize = 1 << 15;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct ShelfId(usize);

/// How the things on one shelf are made.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Recipe {
    pub context: Handle,
    /// 0 for all devices of the context.
    pub device: Handle,
    pub kind: Kind,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    /// A timestamp event that flushes no cache.
    Event,
    Slot,
    /// Like a counter-based event from a pool of the program's.
    PooledCounter {
        pool_flags: u32,
        counter_flags: u32,
        scopes: Scopes,
    },
    /// Like a counter-based event that the program made with the function at `address`.
    Counter {
        function: FunctionId,
        address: usize,
        stype: u32,
        flags: u32,
        scopes: Scopes,
    },
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Scopes {
    pub signal: u32,
    pub wait: u32,
}

#[derive(Default)]
pub(super) struct Shelves {
    by_recipe: FxHashMap<Recipe, ShelfId>,
    all: Vec<Shelf>,
}

struct Shelf {
    recipe: Recipe,
    free: Vec<WatchKey>,
    made: usize,
    /// How many of those were made for scripts, which may hold theirs for ever.
    made_for_scripts: usize,
    /// Event pools, or allocations of slots.
    batches: Vec<Handle>,
    /// The driver has refused to make one, and is not asked again.
    refused: bool,
}

impl Tracker {
    /// The shelf for a recipe. It is empty until something is taken from it.
    pub fn shelf(&mut self, recipe: Recipe) -> ShelfId {
        let Shelves { by_recipe, all } = &mut self.shelves;
        *by_recipe.entry(recipe).or_insert_with(|| {
            all.push(Shelf {
                recipe,
                free: Vec::new(),
                made: 0,
                made_for_scripts: 0,
                batches: Vec::new(),
                refused: false,
            });
            ShelfId(all.len() - 1)
        })
    }

    /// A watch with one user.
    pub fn take(&mut self, id: ShelfId) -> Option<WatchKey> {
        self.take_for(id, false)
    }

    /// [`Self::take`]. A script needs one for each of its commands, so scripts have a limit of their own.
    pub fn take_for(&mut self, id: ShelfId, is_for_script: bool) -> Option<WatchKey> {
        let shelf = &mut self.shelves.all[id.0];
        if let Some(key) = shelf.free.pop() {
            return Some(self.retain(key));
        }
        let is_at_limit = match is_for_script {
            true => shelf.made_for_scripts >= MAX_ENTRIES,
            false => shelf.made.saturating_sub(shelf.made_for_scripts) >= MAX_LENT,
        };
        if shelf.refused || is_at_limit {
            return None;
        }
        let place = discreetly(|| shelf.make());
        shelf.refused = place.is_none() && shelf.made == 0;
        shelf.made += usize::from(place.is_some());
        shelf.made_for_scripts += usize::from(place.is_some() && is_for_script);
        Some(self.new_watch(place?, Owner::Shelf(id)))
    }

    pub fn put_back(&mut self, key: WatchKey, id: ShelfId) {
        let shelf = &self.shelves.all[id.0];
        if self.watches[key].tainted || shelf.refused {
            return;
        }
        if shelf.recipe.kind == Kind::Event {
            self.freshen(key);
        }
        self.watches[key].read_for = None;
        self.shelves.all[id.0].free.push(key);
    }

    /// Destroys what was made for a context, or for all. A shelf that still has something lent stays.
    pub fn clear_shelves(&mut self, context: Option<Handle>) {
        for (index, shelf) in self.shelves.all.iter_mut().enumerate() {
            let Recipe { context: owner, kind, .. } = shelf.recipe;
            if context.is_some_and(|context| context != owner) || shelf.made == 0 {
                continue;
            }
            let on_shelf = |watch: &Watch| watch.owner == Owner::Shelf(ShelfId(index));
            if self.watches.values().any(|watch| on_shelf(watch) && watch.users > 0) {
                continue;
            }
            // SAFETY: all of this is the layer's own, and the program is done with the context.
            unsafe {
                self.watches.retain(|_, watch| {
                    if let (true, Place::Event(event)) = (on_shelf(watch), watch.place) {
                        _ = own!(zeEventDestroy(event as _));
                    }
                    !on_shelf(watch)
                });
                for batch in shelf.batches.drain(..) {
                    _ = match kind {
                        Kind::Slot => own!(zeMemFree(owner as _, batch as _)),
                        _ => own!(zeEventPoolDestroy(batch as _)),
                    };
                }
            }
            (shelf.free, shelf.made, shelf.made_for_scripts) = (Vec::new(), 0, 0);
        }
    }

    /// A context is gone, and its handle may come again.
    pub fn close_shelves(&mut self, context: Handle) {
        for (_, id) in self.shelves.by_recipe.extract_if(|recipe, _| recipe.context == context) {
            let shelf = &mut self.shelves.all[id.0];
            (shelf.free, shelf.made, shelf.refused) = (Vec::new(), 0, true);
        }
    }
}

impl Shelf {
    fn make(&mut self) -> Option<Place> {
        let Recipe { context, device, kind } = self.recipe;
        let (batch, before) = match (self.made / FIRST_BATCH).checked_ilog2() {
            Some(doublings) => (doublings as usize + 1, FIRST_BATCH << doublings),
            None => (0, 0),
        };
        let index = self.made - before;
        if batch == self.batches.len() && !matches!(kind, Kind::Counter { .. }) {
            self.batches.push(self.make_batch(before.max(FIRST_BATCH))?);
        }
        let mut event = null_mut();
        let scopes = match kind {
            Kind::Slot => return Some(Place::Slot(self.batches.last()? + index * size_of::<Timestamps>())),
            Kind::Counter { function, address, stype, flags, scopes: Scopes { signal, wait } } => {
                let desc = ze_event_counter_based_desc_t { stype, pNext: null(), flags, signal, wait };
                driver::count(function);
                // SAFETY: the program has made such an event with this function; Intel's has the same layout.
                let result = unsafe {
                    let create = std::mem::transmute::<usize, pfn::zeEventCounterBasedCreate>(address);
                    create(context as _, device as _, &desc, &mut event)
                };
                return driver::check(result).ok().map(|()| Place::Event(event as _));
            }
            Kind::PooledCounter { scopes, .. } => scopes,
            Kind::Event => Scopes::default(),
        };
        let Scopes { signal, wait } = scopes;
        let desc = ze_event_desc_t {
            stype: ZE_STRUCTURE_TYPE_EVENT_DESC,
            pNext: null(),
            index: index as u32,
            signal,
            wait,
        };
        // SAFETY: the pool is the layer's, and the index is unused.
        unsafe { own!(zeEventCreate(*self.batches.last()? as _, &desc, &mut event)) }.ok()?;
        Some(Place::Event(event as _))
    }

    fn make_batch(&self, count: usize) -> Option<Handle> {
        let timestamps = ZE_EVENT_POOL_FLAG_HOST_VISIBLE | ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP;
        match self.recipe.kind {
            Kind::Slot => host_memory(self.recipe.context, count),
            Kind::PooledCounter { pool_flags, counter_flags: flags, .. } => {
                let stype = ZE_STRUCTURE_TYPE_COUNTER_BASED_EVENT_POOL_EXP_DESC;
                let counter = ze_event_pool_counter_based_exp_desc_t { stype, pNext: null(), flags };
                self.make_pool(count, pool_flags, (&raw const counter).cast())
            }
            // On an in-order list Intel's driver turns any but an IPC event into a counter, whose query waits.
            _ => self
                .make_pool(count, timestamps | ZE_EVENT_POOL_FLAG_IPC, null())
                .or_else(|| self.make_pool(count, timestamps, null())),
        }
    }

    fn make_pool(&self, count: usize, flags: u32, next: *const c_void) -> Option<Handle> {
        let Recipe { context, mut device, .. } = self.recipe;
        let desc = ze_event_pool_desc_t {
            stype: ZE_STRUCTURE_TYPE_EVENT_POOL_DESC,
            pNext: next,
            flags,
            count: count as u32,
        };
        let (count, devices) = if device == 0 { (0, null_mut()) } else { (1, (&raw mut device).cast()) };
        let mut pool = null_mut();
        // SAFETY: the program is using this context and device.
        unsafe { own!(zeEventPoolCreate(context as _, &desc, count, devices, &mut pool)) }.ok()?;
        Some(pool as _)
    }
}

/// Zeroed room for so many timestamps, which devices of the context can write.
pub(super) fn host_memory(context: Handle, count: usize) -> Option<usize> {
    let desc =
        ze_host_mem_alloc_desc_t { stype: ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC, ..Default::default() };
    let size = size_of::<Timestamps>();
    let mut memory = null_mut();
    // SAFETY: the program is using this context, and the allocation has the size that is zeroed.
    unsafe {
        own!(zeMemAllocHost(context as _, &desc, count * size, size, &mut memory)).ok()?;
        memory.write_bytes(0, count * size);
    }
    Some(memory as usize)
}

impl Shelves {
    /// Whether the shelf has events that the host can reset.
    pub fn is_of_events(&self, id: ShelfId) -> bool {
        self.all[id.0].recipe.kind == Kind::Event
    }
}
