//! The allocations that the program made through Level Zero, so that an address can be told as `alloc7+0x40`.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::hash::BuildHasher;

use ddi_tables::Schema;
use rustc_hash::FxBuildHasher;
use zetrace_recording::Ticks;
use zetrace_recording::read::Step;

use super::ObjectName;
use super::handles::Handles;
use super::retired::Retired;
use crate::call::RawCall;

/// So many lookups are remembered.
const RECENT: usize = 16;

/// An allocation's number, from 1, in the order in which they were made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AllocationId(pub u64);

/// Where an allocation lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum MemoryKind {
    /// In host memory that devices can reach.
    Host,
    /// On a device.
    Device,
    /// It migrates between host and device.
    Shared,
    /// Reserved addresses, which physical memory can be mapped to.
    Virtual,
    /// In another process.
    Imported,
}

/// One allocation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Allocation {
    /// Its number.
    pub id: AllocationId,
    /// Its first address.
    pub base: u64,
    /// Its size. That of an imported one is 0 until the program asks for it.
    pub bytes: u64,
    /// Where it lives.
    pub kind: MemoryKind,
    /// The device that it was made for.
    pub device: Option<ObjectName>,
    born: Ticks,
}

/// What an address points to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pointer {
    /// Nothing.
    Null,
    /// So many bytes into an allocation.
    Into(Allocation, u64),
    /// Anything else.
    Other(u64),
}

#[derive(Clone, Copy)]
enum Effect {
    Allocates(MemoryKind),
    Frees,
    TellsRange,
}

fn effect_of(function: &str) -> Option<Effect> {
    Some(match function {
        "zeMemAllocHost" => Effect::Allocates(MemoryKind::Host),
        "zeMemAllocDevice" => Effect::Allocates(MemoryKind::Device),
        "zeMemAllocShared" => Effect::Allocates(MemoryKind::Shared),
        "zeVirtualMemReserve" => Effect::Allocates(MemoryKind::Virtual),
        "zeMemOpenIpcHandle" | "zexMemOpenIpcHandles" => Effect::Allocates(MemoryKind::Imported),
        "zeMemFree" | "zeMemFreeExt" | "zeVirtualMemFree" | "zeMemCloseIpcHandle" => Effect::Frees,
        "zeMemGetAddressRange" => Effect::TellsRange,
        _ => return None,
    })
}

pub(crate) fn allocates_or_frees(function: &str) -> bool {
    matches!(effect_of(function), Some(Effect::Allocates(_) | Effect::Frees))
}

pub(super) struct Allocations {
    effects: Vec<Option<Effect>>,
    live: BTreeMap<u64, Allocation>,
    freed: Retired<Allocation>,
    /// The live ones that were found lately. A launch's pointers are looked up again and again.
    recent: [Cell<Option<Allocation>>; RECENT],
    count: u64,
    /// By the last call, each with whether it was freed.
    pub changed: Vec<(Allocation, bool)>,
}

impl Allocations {
    pub fn new(schema: &Schema) -> Self {
        let effects = schema.functions.iter().map(|function| effect_of(function.name)).collect();
        Self {
            effects,
            live: BTreeMap::new(),
            freed: Retired::new(),
            recent: Default::default(),
            count: 0,
            changed: Vec::new(),
        }
    }

    pub fn pointer(&self, address: u64, at: Ticks) -> Pointer {
        if address == 0 {
            return Pointer::Null;
        }
        let holds =
            |allocation: &&Allocation| address.wrapping_sub(allocation.base) < allocation.bytes.max(1);
        let recent = &self.recent[FxBuildHasher.hash_one(address) as usize % RECENT];
        let live = recent.get().filter(|recent| holds(&recent)).or_else(|| {
            let (_, &below) = self.live.range(..=address).next_back().filter(|(_, below)| holds(below))?;
            recent.set(Some(below));
            Some(below)
        });
        match live.filter(|live| live.born <= at).or_else(|| self.freed.alive_at(at).find(holds).copied()) {
            Some(allocation) => Pointer::Into(allocation, address - allocation.base),
            None => Pointer::Other(address),
        }
    }

    #[inline]
    pub fn track(&mut self, call: RawCall, step: &Step, handles: &Handles) {
        if let Some(effect) = self.effects[call.call.function.index()].filter(|_| call.succeeded()) {
            self.apply(effect, call, step, handles);
        }
    }

    fn apply(&mut self, effect: Effect, call: RawCall, step: &Step, handles: &Handles) -> Option<()> {
        self.recent.iter().for_each(|recent| recent.set(None));
        match effect {
            Effect::Allocates(kind) => {
                self.count += 1;
                let allocation = Allocation {
                    id: AllocationId(self.count),
                    base: call.output("pptr")?,
                    bytes: call.word("size").unwrap_or(0),
                    kind,
                    device: call.param("hDevice").and_then(|device| handles.name_of(device, call.call.start)),
                    born: call.end(),
                };
                // What was there is being freed by a call that has not returned yet, or went with its context.
                let last = allocation.base.saturating_add(allocation.bytes.saturating_sub(1));
                while let Some((&base, old)) = self.live.range(..=last).next_back()
                    && base.saturating_add(old.bytes.max(1)) > allocation.base
                {
                    self.retire(base, call, step);
                }
                self.live.insert(allocation.base, allocation);
                self.changed.push((allocation, false));
            }
            Effect::Frees => {
                let base = call.word("ptr")?;
                if self.live.get(&base)?.born <= call.call.start {
                    self.retire(base, call, step);
                }
            }
            Effect::TellsRange => {
                let allocation =
                    self.live.get_mut(&call.output("pBase")?).filter(|found| found.bytes == 0)?;
                allocation.bytes = call.output("pSize")?;
                self.changed.push((*allocation, false));
            }
        }
        Some(())
    }

    fn retire(&mut self, base: u64, call: RawCall, step: &Step) {
        if let Some(allocation) = self.live.remove(&base) {
            self.changed.push((allocation, true));
            self.freed.push(allocation.born..=call.end(), allocation, step);
        }
    }
}
